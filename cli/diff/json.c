/* Writes a comparison as JSON. */
#include "diff/diff.h"

#include <math.h>

#define DIFF_VERSION 1

static void
write_warnings (CprofJson *json, const CprofDiff *diff, char *const *paths)
{
  guint n_before = diff->before->len;

  cprof_json_open_array (json, "warnings");
  for (guint i = 0; i < n_before + diff->after->len; i++)
    {
      const CprofSummary *run =
          i < n_before ? diff->before->pdata[i] : diff->after->pdata[i - n_before];
      g_auto (GStrv) warnings = cprof_catalog_dup_warnings (run->catalog);

      for (char **warning = warnings; *warning != NULL; warning++)
        {
          g_autofree char *text = g_strconcat (paths[i], ": ", *warning, NULL);

          cprof_json_text (json, NULL, text);
        }
    }
  for (guint i = 0; i < diff->warnings->len; i++)
    cprof_json_text (json, NULL, diff->warnings->pdata[i]);
  cprof_json_close (json);
}

static void
write_gate (CprofJson *json, const CprofGate *gate)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; gate->failures != NULL && i < gate->failures->len; i++)
    {
      CprofDiffRow row = *(const CprofDiffRow *) gate->failures->pdata[i];

      row.name = cprof_diff_row_bare_name (&row);
      g_ptr_array_add (names, cprof_diff_row_dup_name (&row));
    }
  cprof_json_real (json, "fail_above", gate->limit >= 0 ? gate->limit : NAN);
  cprof_json_texts (json, "failures", (char **) names->pdata, names->len);
}

static void
write_rows (CprofJson *json, CprofDiff *diff, guint index, gboolean by_function)
{
  g_autoptr (CprofTable) table = cprof_diff_new_table (diff, index, by_function);

  cprof_table_write_json (table, table->klass->key, json);
}

void
cprof_diff_write_json (CprofDiff *diff, char *const *paths, const CprofGate *gate,
                       CprofOutput *output)
{
  const CprofDiffTable *tables = &g_array_index (diff->tables, CprofDiffTable, 0);
  gboolean has_sections = tables[0].event == NULL;
  g_autoptr (CprofTable) whole = cprof_diff_new_whole_table (diff);
  CprofJson json = { output };

  cprof_json_open_object (&json, NULL);
  cprof_json_count (&json, "version", DIFF_VERSION);
  cprof_json_texts (&json, "before", paths, diff->before->len);
  cprof_json_texts (&json, "after", paths + diff->before->len, diff->after->len);
  cprof_json_text (&json, "method", diff->method);
  write_warnings (&json, diff, paths);
  write_gate (&json, gate);
  cprof_table_write_json (whole, whole->klass->key, &json);

  cprof_json_real (&json, "sections_scale", has_sections ? tables[0].scale : NAN);
  cprof_json_text (&json, "sections_method", has_sections ? tables[0].method : NULL);
  if (has_sections)
    write_rows (&json, diff, 0, FALSE);
  else
    cprof_json_texts (&json, "sections", NULL, 0);

  cprof_json_open_array (&json, "samples");
  for (guint i = has_sections; i < diff->tables->len; i++)
    {
      cprof_json_open_object (&json, NULL);
      cprof_json_text (&json, "event", tables[i].event);
      cprof_json_text (&json, "unit", tables[i].unit);
      cprof_json_real (&json, "scale", tables[i].scale);
      cprof_json_text (&json, "method", tables[i].method);
      write_rows (&json, diff, i, FALSE);
      write_rows (&json, diff, i, TRUE);
      cprof_json_close (&json);
    }
  cprof_json_close (&json);
  cprof_json_close (&json);
}
