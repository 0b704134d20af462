/* One table of a comparison in the making: the value of each row in each run. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/diff/stats.h"

/* With fewer runs on a side, a change that is not proved may still get a question mark. */
#define CPROF_DIFF_FEW_RUNS 3

typedef struct
{
  const CprofSummary *summary;
  uint32_t source;
  double scale; /* its length, the mean before run being 1 */
  double grain; /* the weight of one sample; 0 where values are not counted in samples */
} CprofDiffRun;

typedef struct
{
  CprofDiffTable table;
  CprofDiffRun *runs; /* those before, then those after */
  size_t n_before;
  size_t n_runs;
  GArray *values;
  gboolean is_of_waits;
} CprofDiffGrid;

static inline CprofDiffRow *
cprof_diff_grid_row (const CprofDiffGrid *grid, guint row)
{
  return &g_array_index (grid->table.rows, CprofDiffRow, row);
}

/* Returns a row's value in each run. */
static inline double *
cprof_diff_grid_values (const CprofDiffGrid *grid, guint row, CprofDiffMetric metric)
{
  return &g_array_index (grid->values, double,
                         ((size_t) row * CPROF_DIFF_N_METRICS + metric) * grid->n_runs);
}

/* Fills the rows and values from the runs. Names that are not the runs' own go into @strings. */
void cprof_diff_grid_gather (CprofDiffGrid *grid, GStringChunk *strings);

/* Each sets the runs' scales and returns a sentence that says how; g_free() it. The first also says
 * whether the calls of a section measure the work done. If they do, pass its grid to the second. */
char *cprof_diff_grid_scale_sections (CprofDiffGrid *grid, gboolean same_work,
                                      gboolean *counts_work);
char *cprof_diff_grid_scale_samples (CprofDiffGrid *grid, gboolean same_work,
                                     const CprofDiffGrid *sections);

/* Fills in each row's means, changes and verdict. With nothing changed, the chance that any row
 * is called slower or faster is at most @alpha. */
void cprof_diff_grid_judge (CprofDiffGrid *grid, double alpha, const CprofDiffOptions *options);

/* The name that @site is matched by; g_free() it. An offset moves with every build, so code with
 * no symbol goes by its module. */
char *cprof_diff_dup_name (const CprofSite *site);
