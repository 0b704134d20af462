/* Prints a comparison as JSON, one row to a line. */
#include "json.h"
#include "diff/diff.h"

#include <math.h>
#include <stdio.h>

#define DIFF_VERSION 1

/* By whether the table is of functions. */
static const char *const metric_keys[2][CPROF_DIFF_N_METRICS] = {
  { "calls", "total_ns", "self_ns", "p50_ns", "p99_ns" },
  { NULL, "total", "self" },
};
static const char *const change_keys[] = { "calls", "total", "self", "p50", "p99" };

static void
put_side (CprofJsonOut *out, const char *key, const double *values, gboolean is_function)
{
  cprof_json_open_object (out, key);
  for (int metric = 0; metric < CPROF_DIFF_N_METRICS; metric++)
    if (metric_keys[is_function][metric] != NULL)
      cprof_json_put_real (out, metric_keys[is_function][metric],
                           is_function || metric == CPROF_DIFF_CALLS ? values[metric]
                                                                     : round (values[metric]));
  cprof_json_close_row (out);
}

static void
put_row (CprofJsonOut *out, const CprofDiffRow *row, gboolean is_function)
{
  static const char *const presences[] = { "both", "new", "vanished" };
  static const char *const verdicts[] = { "same", "slower", "faster", "maybe-slower",
                                          "maybe-faster" };
  const CprofSite *site = cprof_catalog_site (row->catalog, row->site);

  cprof_json_open_row (out);
  cprof_json_put_text (out, is_function ? "module" : "subsystem",
                       is_function ? site->module : row->subsystem);
  cprof_json_put_text (out, "name", row->name);
  cprof_json_put_text (out, "file", site->file);
  cprof_json_put_integer (out, "line", site->line != 0 ? (int64_t) site->line : CPROF_UNKNOWN);
  cprof_json_put_text (out, "presence", presences[row->presence]);
  cprof_json_put_text (out, "verdict", verdicts[row->verdict]);
  cprof_json_put_text (out, "basis", change_keys[row->basis]);
  cprof_json_put_real (out, "noise", row->noise);
  put_side (out, "before", row->before, is_function);
  put_side (out, "after", row->after, is_function);
  cprof_json_open_object (out, "change");
  for (int metric = 0; metric < CPROF_DIFF_N_METRICS; metric++)
    if (metric_keys[is_function][metric] != NULL)
      cprof_json_put_real (out, change_keys[metric], row->change[metric]);
  cprof_json_close_row (out);
  cprof_json_close_row (out);
}

static void
put_rows (CprofJsonOut *out, const char *key, const CprofDiffTable *table)
{
  cprof_json_open_array (out, key);
  for (guint i = 0; table != NULL && i < table->rows->len; i++)
    put_row (out, &g_array_index (table->rows, CprofDiffRow, i), table->event != NULL);
  cprof_json_close_array (out);
}

static void
put_texts (CprofJsonOut *out, const char *key, char *const *texts, guint n_texts)
{
  cprof_json_open_array (out, key);
  for (guint i = 0; i < n_texts; i++)
    {
      g_autofree char *valid = g_utf8_make_valid (texts[i], -1);

      cprof_json_start_element (out);
      cprof_json_put_escaped (valid);
    }
  cprof_json_close_array (out);
}

static void
put_warnings (CprofJsonOut *out, const CprofDiff *diff, char *const *paths)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);
  guint n_before = diff->before->len;

  for (guint i = 0; i < n_before + diff->after->len; i++)
    {
      const CprofSummary *run =
          i < n_before ? diff->before->pdata[i] : diff->after->pdata[i - n_before];
      g_auto (GStrv) warnings = cprof_catalog_dup_warnings (run->catalog);

      for (char **warning = warnings; *warning != NULL; warning++)
        g_ptr_array_add (texts, g_strconcat (paths[i], ": ", *warning, NULL));
    }
  for (guint i = 0; i < diff->warnings->len; i++)
    g_ptr_array_add (texts, g_strdup (diff->warnings->pdata[i]));
  put_texts (out, "warnings", (char **) texts->pdata, texts->len);
}

static void
put_gate (CprofJsonOut *out, const CprofGate *gate)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; gate->failures != NULL && i < gate->failures->len; i++)
    g_ptr_array_add (names, cprof_diff_row_dup_name (gate->failures->pdata[i]));
  cprof_json_put_real (out, "fail_above", gate->limit >= 0 ? gate->limit : NAN);
  put_texts (out, "failures", (char **) names->pdata, names->len);
}

void
cprof_diff_print_json (const CprofDiff *diff, char *const *paths, const CprofGate *gate)
{
  const CprofDiffTable *tables = &g_array_index (diff->tables, CprofDiffTable, 0);
  const CprofDiffTable *sections = tables->event == NULL ? tables : NULL;
  CprofJsonOut out = { .is_first = TRUE };

  putchar ('{');
  cprof_json_put_count (&out, "version", DIFF_VERSION);
  put_texts (&out, "before", paths, diff->before->len);
  put_texts (&out, "after", paths + diff->before->len, diff->after->len);
  cprof_json_put_text (&out, "method", diff->method);
  put_warnings (&out, diff, paths);
  put_gate (&out, gate);

  cprof_json_put_real (&out, "sections_scale", sections != NULL ? sections->scale : NAN);
  cprof_json_put_text (&out, "sections_method", sections != NULL ? sections->method : NULL);
  put_rows (&out, "sections", sections);

  cprof_json_open_array (&out, "samples");
  for (guint i = sections != NULL; i < diff->tables->len; i++)
    {
      cprof_json_open_row (&out);
      cprof_json_put_text (&out, "event", tables[i].event);
      cprof_json_put_text (&out, "unit", tables[i].unit);
      cprof_json_put_real (&out, "scale", tables[i].scale);
      cprof_json_put_text (&out, "method", tables[i].method);
      put_rows (&out, "functions", &tables[i]);
      cprof_json_close_row (&out);
    }
  cprof_json_close_array (&out);
  puts ("\n}");
}
