/* The figures of the whole run: wall time, CPU time, peak memory, and the sum of each other event.
 */
#include "analysis/diff/grid.h"
#include "analysis/heap/heap.h"
#include "analysis/tables/tables.h"

#include <math.h>

/* Each figure has a grid of one row, since each has its own scales. */
typedef struct
{
  const CprofDiff *diff;
  size_t n_runs;
  const CprofDiffRun *runs; /* of any table, for the summaries */
  GArray *grids;
} Figures;

static const CprofDiffRun *
runs_of (const CprofDiffTable *table)
{
  return &g_array_index (table->runs, CprofDiffRun, 0);
}

static gboolean
has_flag (const CprofDiffTable *table, uint32_t flags)
{
  return table->event != NULL
         && cprof_catalog_event_is (runs_of (table)->summary->catalog, runs_of (table)->source,
                                    flags);
}

/* Adds a figure and returns its grid, unless a run lacks it: then its value is negative. The figure
 * is evened out as @like is, which may be NULL. */
static CprofDiffGrid *
add_figure (Figures *self, const char *name, const char *unit, const double *values,
            const CprofDiffTable *like, gboolean is_sampled)
{
  CprofDiffGrid grid = { { name, unit },
                         .n_before = self->diff->before->len,
                         .n_runs = self->n_runs };

  for (size_t run = 0; run < self->n_runs; run++)
    if (values[run] < 0)
      return NULL;
  if (cprof_diff_mean (values, self->n_runs) == 0)
    return NULL;

  grid.runs = g_new (CprofDiffRun, grid.n_runs);
  grid.table.rows = g_array_new (FALSE, FALSE, sizeof (CprofDiffRow));
  g_array_append_vals (grid.table.rows, &(CprofDiffRow){ name, NULL, unit, NULL, CPROF_NONE }, 1);
  grid.values = g_array_set_size (g_array_new (FALSE, FALSE, sizeof (double)),
                                  CPROF_DIFF_N_METRICS * grid.n_runs);
  for (size_t run = 0; run < grid.n_runs; run++)
    {
      grid.runs[run] = like != NULL ? runs_of (like)[run] : (CprofDiffRun){ .scale = 1 };
      if (!is_sampled)
        grid.runs[run].grain = 0;
      for (CprofDiffMetric metric = 0; metric < CPROF_DIFF_N_METRICS; metric++)
        cprof_diff_grid_values (&grid, 0, metric)[run] =
            metric == CPROF_DIFF_TOTAL || metric == CPROF_DIFF_SELF ? values[run] : NAN;
    }
  g_array_append_val (self->grids, grid);
  return &g_array_index (self->grids, CprofDiffGrid, self->grids->len - 1);
}

/* That of the largest process, as `time` gives it; or -1. */
static double
peak_bytes (CprofCatalog *catalog)
{
  int64_t peak = 0;

  for (uint32_t i = 0; i < cprof_catalog_n_processes (catalog); i++)
    peak = MAX (peak, cprof_catalog_process (catalog, i)->life.peak_resident_bytes);
  return peak > 0 ? (double) peak : -1;
}

static gboolean
has_measured_cpu (CprofCatalog *catalog)
{
  for (uint32_t i = 0; i < cprof_catalog_n_threads (catalog); i++)
    if (cprof_catalog_thread (catalog, i)->cpu_ns != CPROF_UNKNOWN)
      return TRUE;
  return FALSE;
}

/* Returns whether it added the CPU time. */
static gboolean
add_times_and_memory (Figures *self, const CprofDiffTable *work, const CprofFilter *filter)
{
  g_autofree double *wall = g_new0 (double, 3 * self->n_runs);
  double *cpu = wall + self->n_runs, *peak = cpu + self->n_runs;
  const CprofDiffTable *samples = NULL;
  gboolean is_sampled = FALSE;
  gboolean has_cpu;

  for (guint i = self->diff->tables->len; i-- > 0;)
    if (has_flag (&g_array_index (self->diff->tables, CprofDiffTable, i), CPROF_SAMPLED_CPU_TIME))
      samples = &g_array_index (self->diff->tables, CprofDiffTable, i);

  for (size_t run = 0; run < self->n_runs; run++)
    {
      CprofTableScope scope = cprof_table_scope ((CprofSummary *) self->runs[run].summary, filter);
      g_autoptr (CprofTable) threads = cprof_table_new (&cprof_threads_table, &scope);
      CprofTimes times = cprof_threads_table_sum (threads);

      wall[run] = times.wall_ns > 0 ? (double) times.wall_ns : -1;
      cpu[run] = times.cpu_ns != CPROF_UNKNOWN ? (double) times.cpu_ns : -1;
      peak[run] = scope.is_part ? -1 : peak_bytes (threads->catalog);
      is_sampled |= !has_measured_cpu (threads->catalog);
    }
  add_figure (self, CPROF_DIFF_WALL_TIME, CPROF_UNIT_NS, wall, work, FALSE);
  has_cpu = add_figure (self, CPROF_DIFF_CPU_TIME, CPROF_UNIT_NS, cpu, samples ?: work, is_sampled)
            != NULL;
  add_figure (self, CPROF_DIFF_PEAK_MEMORY, "bytes", peak, NULL, FALSE);
  return has_cpu;
}

/* The heap's calls and bytes are counted exactly, even where its stacks are sampled. */
static double
sum_of (const CprofDiffRun *run, const CprofFilter *filter)
{
  CprofHeapMeasure measure;
  const CprofHeapStats *heap = cprof_summary_heap_of_event (run->summary, run->source, &measure);
  CprofHeapCosts total;

  if (heap == NULL || measure == CPROF_HEAP_PEAK || measure == CPROF_HEAP_LEAKED)
    return g_array_index (run->summary->events, CprofEventStats, run->source).weight;
  total = cprof_heap_totals (run->summary, heap,
                             cprof_table_scope ((CprofSummary *) run->summary, filter).is_part);
  return cprof_heap_costs_value (&total, measure);
}

static void
add_sum (Figures *self, const CprofDiffTable *table, const CprofFilter *filter)
{
  g_autofree double *sums = g_new0 (double, self->n_runs);

  for (size_t run = 0; run < self->n_runs; run++)
    sums[run] = sum_of (&runs_of (table)[run], filter);
  add_figure (self, table->event, table->unit, sums, table, TRUE);
}

void
cprof_diff_add_whole (CprofDiff *diff, const CprofDiffTable *work, gboolean judges_wall,
                      double alpha, const CprofDiffOptions *options)
{
  const CprofDiffTable *tables = &g_array_index (diff->tables, CprofDiffTable, 0);
  g_autoptr (GArray) grids = g_array_new (FALSE, FALSE, sizeof (CprofDiffGrid));
  Figures self = { diff, tables->runs->len, runs_of (tables), grids };
  /* The threads' times would still cover the samples that a filter drops. */
  gboolean has_cpu = !cprof_filter_drops_samples (options->filter)
                     && add_times_and_memory (&self, work, options->filter);

  /* The sum of waits grows with every idle thread; the wall time says what they cost. */
  for (guint i = 0; i < diff->tables->len; i++)
    if (tables[i].event != NULL
        && !has_flag (&tables[i], CPROF_SAMPLED_WAITS | (has_cpu ? CPROF_SAMPLED_CPU_TIME : 0)))
      add_sum (&self, &tables[i], options->filter);

  for (guint i = 0; i < grids->len; i++)
    {
      CprofDiffGrid *grid = &g_array_index (grids, CprofDiffGrid, i);
      CprofDiffRow *row = cprof_diff_grid_row (grid, 0);

      /* The grid splits alpha between the total and the self weight, which are one test here. */
      cprof_diff_grid_judge (grid, 2 * alpha / grids->len, options);
      if (!judges_wall && g_str_equal (row->name, CPROF_DIFF_WALL_TIME))
        {
          row->verdict = CPROF_DIFF_SAME;
          row->change[CPROF_DIFF_TOTAL] = row->change[CPROF_DIFF_SELF] = row->noise = NAN;
        }
      g_array_append_vals (diff->whole, row, 1);
      g_array_unref (grid->table.rows);
      g_array_unref (grid->values);
      g_free (grid->runs);
    }
}
