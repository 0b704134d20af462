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
/* Two changes are taken for the same time if the smaller is at least this share of the larger. */
#define MATCH 0.75

static gboolean
is_named (const CprofGate *gate, const CprofDiffRow *row, gboolean *found)
{
  gboolean named = FALSE;

  for (size_t i = 0; gate->names[i] != NULL; i++)
    if (cprof_diff_row_is_called (row, gate->names[i]))
      named = found[i] = TRUE;
  return named;
}

static gboolean
is_slower (const CprofDiffRow *row)
{
  return row->verdict == CPROF_DIFF_SLOWER || row->verdict == CPROF_DIFF_MAYBE_SLOWER;
}

/* A function may be a section and a place of several events, and is still one cause. */
static void
add_once (GPtrArray *list, GHashTable *names, CprofDiffRow *row)
{
  if (g_hash_table_add (names, cprof_diff_row_dup_name (row)))
    g_ptr_array_add (list, row);
}

typedef struct
{
  CprofGate *gate;
  gboolean *found; /* for each of the gate's names */
  gboolean has_whole_failed;
  gboolean has_wall_failed;
  GHashTable *failed; /* these two are sets of names */
  GHashTable *doubted;
} Judge;

/* Adds to @slower those of @rows that are above the limit. @whole is the weight of a run before. */
static void
judge_rows (Judge *self, GArray *rows, double whole, GPtrArray *slower)
{
  CprofGate *gate = self->gate;

  for (guint i = 0; i < rows->len; i++)
    {
      CprofDiffRow *row = &g_array_index (rows, CprofDiffRow, i);
      double change = row->change[row->basis];

      /* A new name may stand for old work that was renamed or moved. So it is only ever named as
       * the cause of a slower run. */
      if (row->presence == CPROF_DIFF_NEW && gate->names == NULL && self->has_whole_failed
          && is_slower (row) && row->after[CPROF_DIFF_TOTAL] > gate->limit * whole)
        g_ptr_array_add (slower, row);
      /* A sum that grew from nothing, such as the bytes leaked, is above every limit. */
      if (row->presence == CPROF_DIFF_NEW && row->catalog == NULL)
        change = INFINITY;
      if ((row->presence != CPROF_DIFF_IN_BOTH && row->catalog != NULL)
          || (gate->names != NULL && !is_named (gate, row, self->found))
          || !(change > gate->limit + SLACK))
        continue;
      if (is_slower (row))
        g_ptr_array_add (slower, row);
      else if (gate->names != NULL
               || change
                          * row->before[row->basis == CPROF_DIFF_SELF ? CPROF_DIFF_SELF
                                                                      : CPROF_DIFF_TOTAL]
                      >= MIN_SHARE * whole)
        add_once (gate->doubts, self->doubted, row);
    }
}

static void
judge_whole (Judge *self, const CprofDiff *diff)
{
  g_autoptr (GPtrArray) slower = g_ptr_array_new ();

  judge_rows (self, diff->whole, 0, slower);
  for (guint i = 0; i < diff->whole->len && self->gate->names == NULL; i++)
    {
      CprofDiffRow *row = &g_array_index (diff->whole, CprofDiffRow, i);

      /* The resident size also depends on what the system had cached, so it counts only if named.
       */
      if (g_str_equal (row->name, CPROF_DIFF_PEAK_MEMORY))
        {
          g_ptr_array_remove (slower, row);
          g_ptr_array_remove (self->gate->doubts, row);
        }
    }
  self->has_whole_failed = slower->len > 0;
  for (guint i = 0; i < slower->len; i++)
    self->has_wall_failed |=
        g_str_equal (((CprofDiffRow *) slower->pdata[i])->name, CPROF_DIFF_WALL_TIME);
  g_ptr_array_extend (self->gate->failures, slower, NULL, NULL);
}

static double
growth (const CprofDiffRow *row, CprofDiffMetric metric)
{
  return row->before[metric] * row->change[metric];
}

static gboolean
match (double a, double b)
{
  return a >= MATCH * b && b >= MATCH * a;
}

/* Whether the section @row grew only by waiting out the CPU time that the run saved. @shrinkage is
 * the self time that the other sections lost. */
static gboolean
is_slack (const CprofDiffRow *row, double saved, double shrinkage)
{
  CprofDiffMetric metric = row->basis == CPROF_DIFF_SELF ? CPROF_DIFF_SELF : CPROF_DIFF_TOTAL;
  double grown = growth (row, metric);
  double waited = row->after[CPROF_DIFF_BLOCKED] - row->before[CPROF_DIFF_BLOCKED];

  /* Slack does not explain a few calls that got much slower. */
  if (!(row->change[metric] >= row->change[row->basis] / 2))
    return FALSE;
  if (isnan (waited))
    return match (grown, saved) && match (grown, shrinkage);
  return waited >= MATCH * grown && saved >= MATCH * waited;
}

static void
drop_slack (const CprofDiff *diff, const CprofDiffTable *sections, GPtrArray *slower)
{
  double saved = NAN, shrinkage = 0;

  for (guint i = 0; i < diff->whole->len; i++)
    if (g_str_equal (g_array_index (diff->whole, CprofDiffRow, i).name, CPROF_DIFF_CPU_TIME))
      saved = -growth (&g_array_index (diff->whole, CprofDiffRow, i), CPROF_DIFF_TOTAL);
  for (guint i = 0; i < sections->rows->len; i++)
    shrinkage +=
        fmax (-growth (&g_array_index (sections->rows, CprofDiffRow, i), CPROF_DIFF_SELF), 0);
  for (guint i = slower->len; i-- > 0;)
    if (is_slack (slower->pdata[i], saved, shrinkage))
      g_ptr_array_remove_index (slower, i);
}

static void
judge_table (Judge *self, const CprofDiff *diff, const CprofDiffTable *table)
{
  g_autoptr (GPtrArray) slower = g_ptr_array_new ();
  const CprofDiffRun *run = &g_array_index (table->runs, CprofDiffRun, 0);
  gboolean excuses_waits = self->gate->names == NULL && !self->has_wall_failed;
  double whole = 0;

  /* A thread that gets its work done sooner waits longer for the next frame or request. So a wait
   * is only ever named as the cause of a longer run. */
  if (excuses_waits && table->event != NULL
      && cprof_catalog_event_is (run->summary->catalog, run->source, CPROF_SAMPLED_WAITS))
    return;
  for (guint i = 0; i < table->rows->len; i++)
    whole += g_array_index (table->rows, CprofDiffRow, i).before[CPROF_DIFF_SELF];
  judge_rows (self, table->rows, whole, slower);
  judge_rows (self, table->callers, whole, slower);
  if (excuses_waits && table->event == NULL)
    drop_slack (diff, table, slower);
  if (self->gate->names != NULL)
    judge_rows (self, table->functions, whole, slower);
  else
    cprof_diff_keep_causes (diff, table, self->gate->limit, slower);
  for (guint i = 0; i < slower->len; i++)
    add_once (self->gate->failures, self->failed, slower->pdata[i]);
}

gboolean
cprof_gate_judge (CprofGate *gate, const CprofDiff *diff, GError **error)
{
  guint n_names = gate->names != NULL ? g_strv_length ((char **) gate->names) : 0;
  g_autofree gboolean *found = g_new0 (gboolean, n_names + 1);
  g_autoptr (GHashTable) failed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) doubted = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Judge self = { gate, found, FALSE, FALSE, failed, doubted };

  gate->failures = g_ptr_array_new ();
  gate->doubts = g_ptr_array_new ();
  judge_whole (&self, diff);
  for (guint i = 0; i < diff->tables->len; i++)
    judge_table (&self, diff, &g_array_index (diff->tables, CprofDiffTable, i));

  /* A misspelt name must not make a gate that always passes. */
  for (guint i = 0; i < n_names; i++)
    if (!found[i])
      {
        g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                     "--section: no section or function called \"%s\" is in both before and after; "
                     "`cprof diff --functions --limit 0` lists them",
                     gate->names[i]);
        return FALSE;
      }
  return TRUE;
}

char *
cprof_gate_describe (const CprofDiffRow *row)
{
  static const char *const metrics[] = { "calls", "total", "self", "median", "99th percentile" };
  g_autofree char *name = cprof_diff_row_dup_name (row);
  g_autofree char *change = cprof_diff_format_change (row->change[row->basis]);
  g_autofree char *weight = cprof_diff_row_format (row, row->after[CPROF_DIFF_TOTAL]);

  if (row->presence == CPROF_DIFF_NEW)
    return g_strdup_printf ("%s: %s of new work", name, weight);
  if (row->catalog == NULL)
    return g_strdup_printf ("%s: %s", name, change);
  return g_strdup_printf ("%s: %s %s", name, metrics[row->basis], change);
}

void
cprof_gate_print (const CprofGate *gate)
{
  double limit = gate->limit * 100;
  gboolean is_proved = FALSE;

  for (guint i = 0; i < MIN (gate->doubts->len, MAX_DOUBTS) && gate->failures->len == 0; i++)
    {
      g_autofree char *text = cprof_gate_describe (gate->doubts->pdata[i]);

      cprof_cli_message ("%s cannot be told from noise; more or longer runs would settle it", text);
    }
  for (guint i = 0; i < gate->failures->len; i++)
    {
      const CprofDiffRow *row = gate->failures->pdata[i];
      g_autofree char *text = cprof_gate_describe (row);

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
