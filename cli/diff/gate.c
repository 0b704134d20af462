/* --fail-above: decides whether a comparison fails a build. */
#include "cli.h"
#include "diff/diff.h"

#include <math.h>

/* Unless it is named, a row that has grown by less than this share of the run is not worth a doubt.
 */
#define MIN_SHARE 0.001
/* A change of exactly the limit passes, however it was rounded. */
#define SLACK 1e-9
#define MAX_DOUBTS 5

static gboolean
is_named (const CprofGate *gate, const CprofDiffRow *row, gboolean *found)
{
  gboolean named = FALSE;

  for (size_t i = 0; gate->names[i] != NULL; i++)
    if (cprof_diff_row_is_called (row, gate->names[i]))
      named = found[i] = TRUE;
  return named;
}

static void
judge_table (CprofGate *gate, const CprofDiffTable *table, gboolean *found)
{
  double whole = 0;

  for (guint i = 0; i < table->rows->len; i++)
    whole += g_array_index (table->rows, CprofDiffRow, i).before[CPROF_DIFF_SELF];

  for (guint i = 0; i < table->rows->len; i++)
    {
      CprofDiffRow *row = &g_array_index (table->rows, CprofDiffRow, i);
      double change = row->change[row->basis];
      gboolean matters =
          gate->names != NULL || change * row->before[CPROF_DIFF_TOTAL] >= MIN_SHARE * whole;

      if (row->presence != CPROF_DIFF_IN_BOTH
          || (gate->names != NULL && !is_named (gate, row, found))
          || !(change > gate->limit + SLACK))
        continue;
      if (row->verdict == CPROF_DIFF_SLOWER || row->verdict == CPROF_DIFF_MAYBE_SLOWER)
        g_ptr_array_add (gate->failures, row);
      else if (matters)
        g_ptr_array_add (gate->doubts, row);
    }
}

gboolean
cprof_gate_judge (CprofGate *gate, const CprofDiff *diff, GError **error)
{
  guint n_names = gate->names != NULL ? g_strv_length ((char **) gate->names) : 0;
  g_autofree gboolean *found = g_new0 (gboolean, n_names + 1);

  gate->failures = g_ptr_array_new ();
  gate->doubts = g_ptr_array_new ();
  for (guint i = 0; i < diff->tables->len; i++)
    judge_table (gate, &g_array_index (diff->tables, CprofDiffTable, i), found);

  /* A misspelt name must not make a gate that always passes. */
  for (guint i = 0; i < n_names; i++)
    if (!found[i])
      {
        g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                     "--section: no section or function called \"%s\" is in both before and after; "
                     "`cprof diff --limit 0` lists them",
                     gate->names[i]);
        return FALSE;
      }
  return TRUE;
}

static char *
describe (const CprofDiffRow *row)
{
  static const char *const metrics[] = { "calls", "total", "self", "median", "99th percentile" };
  g_autofree char *name = cprof_diff_row_dup_name (row);
  g_autofree char *change = cprof_diff_format_change (row->change[row->basis]);

  return g_strdup_printf ("%s: %s %s", name, metrics[row->basis], change);
}

void
cprof_gate_print (const CprofGate *gate)
{
  double limit = gate->limit * 100;
  gboolean is_proved = FALSE;

  for (guint i = 0; i < MIN (gate->doubts->len, MAX_DOUBTS) && gate->failures->len == 0; i++)
    {
      g_autofree char *text = describe (gate->doubts->pdata[i]);

      cprof_cli_message ("%s cannot be told from noise; more or longer runs would settle it", text);
    }
  for (guint i = 0; i < gate->failures->len; i++)
    {
      const CprofDiffRow *row = gate->failures->pdata[i];
      g_autofree char *text = describe (row);

      is_proved |= row->verdict == CPROF_DIFF_SLOWER;
      cprof_cli_message ("%s is above the limit of %g%%%s", text, limit,
                         row->verdict == CPROF_DIFF_SLOWER ? ""
                                                           : " (too few runs to rule out noise)");
    }
  if (gate->failures->len == 0)
    cprof_cli_message ("nothing is shown to be more than %g%% slower", limit);
  else if (!is_proved)
    cprof_cli_message ("an unchanged program can fail with so few runs; give the gate ten a side: "
                       "`cprof diff BEFORE… --against AFTER…`");
}

void
cprof_gate_clear (CprofGate *gate)
{
  g_clear_pointer (&gate->failures, g_ptr_array_unref);
  g_clear_pointer (&gate->doubts, g_ptr_array_unref);
}
