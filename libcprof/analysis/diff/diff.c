/* Puts a comparison together: which tables it has, in what order, and what it says of itself. */
#include "analysis/diff/grid.h"
#include "analysis/heap/heap.h"
#include "events/event-period.h"
#include "events/heap-events.h"
#include "events/resolve.h"
#include "events/site-cache.h"
#include "util/order.h"

#include <math.h>

/* The chances that a comparison of an unchanged program marks a row of its tables, and a figure of
 * the whole run. */
#define TABLES_ALPHA 0.02
#define WHOLE_ALPHA 0.005
/* A wait is timed, not counted, so a long one is as sure as many of this length: about the time
 * slice that chance can add to any place. */
#define MAX_WAIT_GRAIN_NS 5e6
/* Chance may leave a run with no sample if its CPU time is worth no more than this many. */
#define MAX_MISSED_SAMPLES 5

typedef struct
{
  CprofDiff diff;
  GStringChunk *strings;
} Diff;

static const CprofSummary *
run_summary (const CprofDiff *diff, size_t run)
{
  return run < diff->before->len ? diff->before->pdata[run]
                                 : diff->after->pdata[run - diff->before->len];
}

static CprofDiffGrid
start_grid (const CprofDiff *diff, const char *event, const char *unit)
{
  CprofDiffGrid grid = {
    .table = { event, unit },
    .n_before = diff->before->len,
    .n_runs = diff->before->len + diff->after->len,
  };

  grid.runs = g_new (CprofDiffRun, grid.n_runs);
  for (size_t run = 0; run < grid.n_runs; run++)
    grid.runs[run] = (CprofDiffRun){ run_summary (diff, run), CPROF_SOURCE_SECTIONS, 1 };
  return grid;
}

static void
clear_grid (gpointer data)
{
  CprofDiffGrid *grid = data;

  g_clear_pointer (&grid->table.rows, g_array_unref);
  g_clear_pointer (&grid->values, g_array_unref);
  g_free (grid->runs);
}

/* Points @run at the grid's event. Returns FALSE if it has no samples of it, unless it recorded
 * waits or the heap: to have no wait or no leak is a result. */
static gboolean
find_event (const CprofDiffGrid *grid, CprofDiffRun *run)
{
  CprofCatalog *catalog = run->summary->catalog;

  for (uint32_t i = 0; i < run->summary->events->len; i++)
    {
      const CprofEventStats *stats = &g_array_index (run->summary->events, CprofEventStats, i);
      const CprofSampledEvent *event = cprof_catalog_event (catalog, i);

      if (!g_str_equal (event->name, grid->table.event)
          || !g_str_equal (event->unit, grid->table.unit))
        continue;
      run->source = i;
      if (!(stats->weight > 0))
        return grid->may_be_empty;
      /* A folded line stands for as many samples as its weight, if that is a count at all. */
      if (g_strcmp0 (cprof_catalog_info (catalog)->format, "folded") == 0)
        run->grain = stats->weight == floor (stats->weight);
      else if (cprof_event_period (catalog, i) > 0)
        run->grain = cprof_event_period (catalog, i);
      else if ((event->flags & CPROF_SAMPLED_HEAP) && run->summary->heap != NULL
               && run->summary->heap->interval_bytes == 0)
        run->grain = 0;
      else
        run->grain = stats->weight / (double) MAX (stats->n_samples, 1);
      if ((event->flags & CPROF_SAMPLED_WAITS) && (event->flags & CPROF_SAMPLED_TIME))
        run->grain = MIN (run->grain, MAX_WAIT_GRAIN_NS);
      return TRUE;
    }
  return FALSE;
}

static gboolean
has_samples (const CprofDiffRun *run)
{
  return run->source != CPROF_SOURCE_SECTIONS
         && g_array_index (run->summary->events, CprofEventStats, run->source).weight > 0;
}

/* A run with no samples takes the others' weight per sample, so that a few more waits still count
 * as noise. */
static void
lend_grain (CprofDiffGrid *grid)
{
  double grain = 0;

  for (size_t run = 0; run < grid->n_runs; run++)
    grain = MAX (grain, grid->runs[run].grain);
  for (size_t run = 0; run < grid->n_runs; run++)
    if (!has_samples (&grid->runs[run]))
      grid->runs[run].grain = grain;
}

/* Whether @run has no samples for want of CPU time, and not because it could not be sampled. */
static gboolean
is_too_brief (const CprofDiffRun *run)
{
  const CprofSampledEvent *event;

  if (run->source == CPROF_SOURCE_SECTIONS || has_samples (run))
    return FALSE;
  event = cprof_catalog_event (run->summary->catalog, run->source);
  return (event->flags & CPROF_SAMPLED_CPU_TIME) && event->unsampled_ns != CPROF_UNKNOWN
         && (double) event->unsampled_ns <= MAX_MISSED_SAMPLES * run->grain;
}

static gboolean
has_sections (const CprofSummary *summary)
{
  for (guint i = 0; i < summary->sections->len; i++)
    if (g_array_index (summary->sections, CprofSectionStats, i).n_calls > 0)
      return TRUE;
  return FALSE;
}

static gboolean
shares_a_row (const CprofDiffGrid *grid)
{
  CprofDiffMetric metric = grid->table.event == NULL ? CPROF_DIFF_CALLS : CPROF_DIFF_TOTAL;

  for (guint row = 0; row < grid->table.rows->len; row++)
    {
      const double *values = cprof_diff_grid_values (grid, row, metric);
      gboolean is_in_side[2] = { FALSE, FALSE };

      for (size_t run = 0; run < grid->n_runs; run++)
        is_in_side[run >= grid->n_before] |= values[run] > 0;
      if (is_in_side[0] && is_in_side[1])
        return TRUE;
    }
  return FALSE;
}

/* Adds the grid of @event, or of sections with none. Or else says why not: in @only, a list for
 * each side of what the other lacks, or in a warning. */
static void
add_grid (Diff *self, GArray *grids, const CprofSampledEvent *event, GPtrArray *const *only)
{
  CprofDiffGrid grid = event != NULL ? start_grid (&self->diff, event->name, event->unit)
                                     : start_grid (&self->diff, NULL, CPROF_UNIT_NS);
  g_autofree char *what = event != NULL
                              ? g_strdup_printf ("samples of %s (%s)", event->name, event->unit)
                              : g_strdup ("finished sections");
  size_t n_having[2] = { 0, 0 };
  size_t n_found = 0;

  grid.may_be_empty = event != NULL && (event->flags & (CPROF_SAMPLED_WAITS | CPROF_SAMPLED_HEAP));
  for (size_t run = 0; run < grid.n_runs; run++)
    {
      CprofDiffRun *each = &grid.runs[run];
      gboolean is_found = event != NULL ? find_event (&grid, each) : has_sections (each->summary);

      n_found += is_found;
      n_having[run >= grid.n_before] += event != NULL ? has_samples (each) : is_found;
    }
  if (event != NULL)
    lend_grain (&grid);
  for (size_t run = 0; run < grid.n_runs; run++)
    n_found += is_too_brief (&grid.runs[run]);

  if (n_found == grid.n_runs && n_having[0] + n_having[1] > 0)
    {
      gboolean has_brief_side = !grid.may_be_empty && MIN (n_having[0], n_having[1]) == 0;

      cprof_diff_grid_gather (&grid, self->diff.section_names, self->strings);
      /* Two runs of one program may wait in quite different places, and a leak may be new. So those
       * need no row in common if another table has one. */
      if (shares_a_row (&grid) || has_brief_side || (grid.may_be_empty && grids->len > 0))
        {
          g_array_append_val (grids, grid);
          return;
        }
    }
  if (n_having[0] > 0 && n_having[1] > 0)
    g_ptr_array_add (self->diff.warnings,
                     n_found == grid.n_runs
                         ? g_strdup_printf ("the %s share no name between before and after", what)
                         : g_strdup_printf ("only %zu of the %zu runs have %s",
                                            n_having[0] + n_having[1], grid.n_runs, what));
  else if (n_having[0] + n_having[1] > 0)
    g_ptr_array_add (only[n_having[0] == 0], g_steal_pointer (&what));
  clear_grid (&grid);
}

/* "only before has a, b and c". */
static char *
describe_only (const char *side, const GPtrArray *list)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "only %s has", side);
  for (guint i = 0; i < list->len; i++)
    g_string_append_printf (text, "%s %s",
                            i == 0              ? ""
                            : i + 1 < list->len ? ","
                                                : " and",
                            (char *) list->pdata[i]);
  return g_string_free (text, FALSE);
}

static void
add_grids (Diff *self, GArray *grids)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) only_before = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) only_after = g_ptr_array_new_with_free_func (g_free);
  GPtrArray *only[] = { only_before, only_after };

  add_grid (self, grids, NULL, only);
  for (size_t run = 0; run < self->diff.before->len + self->diff.after->len; run++)
    {
      const CprofSummary *summary = run_summary (&self->diff, run);

      for (uint32_t i = 0; i < summary->events->len; i++)
        {
          const CprofSampledEvent *event = cprof_catalog_event (summary->catalog, i);

          if (g_hash_table_add (seen, g_strconcat (event->name, "\n", event->unit, NULL)))
            add_grid (self, grids, event, only);
        }
    }
  if (only_before->len > 0)
    g_ptr_array_add (self->diff.warnings, describe_only ("before", only_before));
  if (only_after->len > 0)
    g_ptr_array_add (self->diff.warnings, describe_only ("after", only_after));
}

static void
choose_typical_runs (CprofDiffGrid *grid)
{
  g_autofree double *weights = g_new0 (double, grid->n_runs);
  const CprofDiffRun *chosen[2];

  for (guint row = 0; row < grid->table.rows->len; row++)
    for (size_t run = 0; run < grid->n_runs; run++)
      weights[run] +=
          cprof_diff_grid_values (grid, row, CPROF_DIFF_SELF)[run] / grid->runs[run].scale;

  for (int side = 0; side < 2; side++)
    {
      size_t run = side == 0 ? 0 : grid->n_before;
      size_t n = side == 0 ? grid->n_before : grid->n_runs - grid->n_before;
      g_autofree double *sorted = g_memdup2 (weights + run, n * sizeof (double));

      cprof_diff_sort (sorted, n);
      while (run + 1 < grid->n_runs && weights[run] != sorted[(n - 1) / 2])
        run++;
      chosen[side] = &grid->runs[run];
      grid->table.typical[side] = chosen[side]->summary;
      grid->table.typical_source[side] = chosen[side]->source;
    }
  grid->table.typical_scale = chosen[1]->scale / chosen[0]->scale;
}

static uint64_t
get_row_key (gconstpointer rows, guint item, unsigned which)
{
  const CprofDiffRow *row = (const CprofDiffRow *) rows + item;
  double keys[] = { fabs (row->delta), row->verdict != CPROF_DIFF_SAME,
                    fabs (row->after[CPROF_DIFF_TOTAL] - row->before[CPROF_DIFF_TOTAL]) };

  return cprof_order_falling (keys[which]);
}

static const char *
get_row_text (gconstpointer rows, guint item, unsigned which)
{
  const CprofDiffRow *row = (const CprofDiffRow *) rows + item;

  return which == 0 ? row->name : row->subsystem;
}

/* Rows are large, so they are permuted in place, cycle by cycle, and each moves once. */
static void
sort_rows (GArray *array)
{
  static const CprofOrderKeys keys = { 3, get_row_key, 2, get_row_text };
  CprofDiffRow *rows = (CprofDiffRow *) array->data;
  g_autofree guint *order = cprof_order_new (array->len, &keys, rows);

  for (guint start = 0; start < array->len; start++)
    {
      CprofDiffRow first = rows[start];

      for (guint place = start, from; order[place] != place; place = from)
        {
          from = order[place];
          rows[place] = from == start ? first : rows[from];
          order[place] = place;
        }
    }
}

static char *
describe_method (size_t n_before, size_t n_after)
{
  if (n_before + n_after == 2)
    return g_strdup ("One run a side cannot show how much runs vary, so a change marked \"?\" may "
                     "be noise. Several runs a side give a verdict.");
  return g_strdup_printf ("Means of %zu before and %zu after. A row is marked when its change is "
                          "larger than the runs' own variation explains, allowing for the number "
                          "of rows.%s",
                          n_before, n_after,
                          MIN (n_before, n_after) < CPROF_DIFF_FEW_RUNS
                              ? " With so few runs, a change marked \"?\" may be noise."
                              : "");
}

static const char *
keep (Diff *self, char *text)
{
  const char *kept = g_string_chunk_insert (self->strings, text);

  g_free (text);
  return kept;
}

/* Makes the places the rows of @table, in place of the functions that @grid has judged. */
static void
add_places (Diff *self, CprofDiffTable *table, const CprofDiffGrid *grid, double alpha,
            const CprofDiffOptions *options)
{
  CprofDiffGrid places = *grid;

  places.is_of_places = TRUE;
  cprof_diff_grid_gather (&places, self->diff.section_names, self->strings);
  cprof_diff_grid_judge (&places, alpha, options);
  sort_rows (places.table.rows);
  for (guint i = 0; i < places.table.rows->len; i++)
    {
      const CprofDiffRow *row = cprof_diff_grid_row (&places, i);
      gboolean is_place = row->before[CPROF_DIFF_SELF] > 0 || row->after[CPROF_DIFF_SELF] > 0;

      g_array_append_vals (is_place ? table->rows : table->callers, row, 1);
    }
  g_array_unref (places.table.rows);
  g_array_unref (places.values);
}

static void
add_table (Diff *self, CprofDiffGrid *grid, double alpha, const CprofDiffOptions *options)
{
  CprofDiffTable table;

  cprof_diff_grid_judge (grid, alpha, options);
  choose_typical_runs (grid);
  sort_rows (grid->table.rows);

  table = grid->table;
  table.runs = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (CprofDiffRun)), grid->runs,
                                    grid->n_runs);
  table.callers = g_array_new (FALSE, FALSE, sizeof (CprofDiffRow));
  if (table.event == NULL)
    table.functions = g_array_new (FALSE, FALSE, sizeof (CprofDiffRow));
  else
    {
      table.functions = table.rows;
      table.rows = g_array_new (FALSE, FALSE, sizeof (CprofDiffRow));
      add_places (self, &table, grid, alpha, options);
    }
  g_array_append_val (self->diff.tables, table);
  grid->table.rows = NULL;
}

/* A leak that doubles everywhere is no sign of a longer run, and a peak does not grow with length.
 */
static char *
scale_event (CprofDiffGrid *grid, CprofDiffEvening evening, const CprofDiffGrid *work)
{
  CprofHeapMeasure measure;

  if (cprof_heap_event_parse (grid->table.event, &measure, NULL))
    return cprof_diff_grid_scale_samples (grid, CPROF_DIFF_BY_NOTHING,
                                          measure == CPROF_HEAP_PEAK ? NULL : work);
  return cprof_diff_grid_scale_samples (grid, evening, work);
}

static void
add_tables (Diff *self, GArray *grids, const CprofDiffOptions *options)
{
  CprofDiffEvening evening = cprof_diff_choose_evening (&self->diff, options);
  const CprofDiffGrid *work = NULL;

  for (guint i = 0; i < grids->len; i++)
    {
      CprofDiffGrid *grid = &g_array_index (grids, CprofDiffGrid, i);
      gboolean counts_work = FALSE;

      grid->table.method =
          keep (self, grid->table.event == NULL
                          ? cprof_diff_grid_scale_sections (grid, evening, &counts_work)
                          : scale_event (grid, evening, work));
      if (counts_work)
        work = grid;
      add_table (self, grid, TABLES_ALPHA / grids->len, options);
    }
  /* How long somebody chose to record says nothing, unless it is known what was done meanwhile. */
  cprof_diff_add_whole (
      &self->diff, work != NULL ? &g_array_index (self->diff.tables, CprofDiffTable, 0) : NULL,
      work != NULL || evening != CPROF_DIFF_BY_CALLS_OR_SAMPLES, WHOLE_ALPHA, options);
}

static GPtrArray *
ref_summaries (CprofSummary *const *summaries, size_t n_summaries)
{
  GPtrArray *array = g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_summary_unref);

  for (size_t i = 0; i < n_summaries; i++)
    g_ptr_array_add (array, cprof_summary_ref (summaries[i]));
  return array;
}

CprofDiff *
cprof_diff_new (CprofSummary *const *before, size_t n_before, CprofSummary *const *after,
                size_t n_after, const CprofDiffOptions *options, GError **error)
{
  g_autoptr (GArray) grids = g_array_new (FALSE, FALSE, sizeof (CprofDiffGrid));
  Diff *self = g_atomic_rc_box_new0 (Diff);
  CprofDiff *diff = &self->diff;

  g_assert (n_before > 0 && n_after > 0);
  g_array_set_clear_func (grids, clear_grid);
  self->strings = g_string_chunk_new (4096);
  diff->before = ref_summaries (before, n_before);
  diff->after = ref_summaries (after, n_after);
  diff->whole = g_array_new (FALSE, FALSE, sizeof (CprofDiffRow));
  diff->tables = g_array_new (FALSE, FALSE, sizeof (CprofDiffTable));
  diff->warnings = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  diff->method = keep (self, describe_method (n_before, n_after));
  diff->section_names = cprof_diff_match_section_names (diff, self->strings);

  add_grids (self, grids);
  if (grids->len == 0)
    {
      g_autofree char *causes = diff->warnings->len > 0
                                    ? g_strjoinv (", and ", (char **) diff->warnings->pdata)
                                    : g_strdup ("neither has samples or finished sections");

      g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                   "the traces have nothing in common: %s. Record the same program with the same "
                   "events on both sides",
                   causes);
      cprof_diff_unref (diff);
      return NULL;
    }
  for (guint i = 0; i < diff->warnings->len; i++)
    {
      g_autofree char *cause = diff->warnings->pdata[i];

      diff->warnings->pdata[i] = g_strconcat (cause, ", so those are not compared", NULL);
    }
  add_tables (self, grids, options != NULL ? options : &(CprofDiffOptions){ 0 });
  return diff;
}

CprofDiff *
cprof_diff_ref (CprofDiff *diff)
{
  return g_atomic_rc_box_acquire (diff);
}

static void
clear_diff (gpointer data)
{
  Diff *self = data;

  for (guint i = 0; i < self->diff.tables->len; i++)
    {
      CprofDiffTable *table = &g_array_index (self->diff.tables, CprofDiffTable, i);

      g_array_unref (table->rows);
      g_array_unref (table->callers);
      g_array_unref (table->functions);
      g_array_unref (table->runs);
    }
  g_array_unref (self->diff.whole);
  g_array_unref (self->diff.tables);
  g_ptr_array_unref (self->diff.before);
  g_ptr_array_unref (self->diff.after);
  g_ptr_array_unref (self->diff.warnings);
  g_hash_table_unref (self->diff.section_names);
  g_string_chunk_free (self->strings);
}

void
cprof_diff_unref (CprofDiff *diff)
{
  g_atomic_rc_box_release_full (diff, clear_diff);
}

const char *
cprof_diff_row_label (const CprofDiffRow *row)
{
  static const char *const verdicts[] = { "", "slower", "faster", "slower?", "faster?" };

  if (row->presence != CPROF_DIFF_IN_BOTH)
    return row->presence == CPROF_DIFF_NEW ? "new" : "vanished";
  return verdicts[row->verdict];
}

const char *
cprof_diff_row_bare_name (const CprofDiffRow *row)
{
  const char *name =
      row->catalog != NULL ? cprof_catalog_site (row->catalog, row->site)->bare_name : NULL;

  return name ?: row->name;
}

gboolean
cprof_diff_row_is_called (const CprofDiffRow *row, const char *name)
{
  size_t length = row->subsystem != NULL ? strlen (row->subsystem) : 0;

  /* People type "CPU time" in either case. */
  if (row->catalog == NULL)
    return g_ascii_strcasecmp (name, row->name) == 0;
  if (!g_str_equal (row->name, cprof_diff_row_bare_name (row)))
    return g_str_equal (name, row->name)
           || cprof_resolve_may_fit (row->catalog, CPROF_RESOLVE_SECTION, name, row->site);
  if (cprof_catalog_site (row->catalog, row->site)->bare_name != NULL)
    return g_str_equal (name, row->name);
  return g_str_equal (name, row->name)
         || g_str_equal (name, cprof_site_short_name (row->catalog, row->site))
         || (row->subsystem != NULL && g_str_has_prefix (name, row->subsystem)
             && name[length] == '/' && g_str_equal (name + length + 1, row->name));
}

char *
cprof_diff_format_change (double change)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite (change))
    return g_strdup ("-");
  if (fabs (change) < 0.0005)
    return g_strdup ("0.0%");
  g_ascii_formatd (digits, sizeof digits, change < 9.9995 ? "%.1f" : "%.0f", change * 100);
  return g_strconcat (change > 0 ? "+" : "", digits, "%", NULL);
}
