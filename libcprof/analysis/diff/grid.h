/* One table of a comparison in the making: the value of each row in each run. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/diff/stats.h"

/* With fewer runs on a side, a change that is not proved may still get a question mark. */
#define CPROF_DIFF_FEW_RUNS 3

/* What may be taken as the measure of a run's length. */
typedef enum
{
  CPROF_DIFF_BY_NOTHING,
  CPROF_DIFF_BY_CALLS,
  CPROF_DIFF_BY_CALLS_OR_SAMPLES,
} CprofDiffEvening;

typedef struct
{
  CprofDiffTable table;
  CprofDiffRun *runs; /* those before, then those after */
  size_t n_before;
  size_t n_runs;
  GArray *values;
  gboolean may_be_empty; /* a run with no samples of its event counts as zero */
  gboolean is_of_places;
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
void cprof_diff_grid_gather (CprofDiffGrid *grid, GHashTable *section_names, GStringChunk *strings);

/* Makes diff->section_names, and looks a site up in it. */
GHashTable *cprof_diff_match_section_names (const CprofDiff *diff, GStringChunk *strings);
const char *cprof_diff_section_name (GHashTable *names, const CprofSite *site);

CprofDiffEvening cprof_diff_choose_evening (const CprofDiff *diff, const CprofDiffOptions *options);
/* Each sets the runs' scales and returns a sentence that says how; g_free() it. The first also says
 * whether the calls of a section measure the work done. If they do, pass its grid to the second. */
char *cprof_diff_grid_scale_sections (CprofDiffGrid *grid, CprofDiffEvening evening,
                                      gboolean *counts_work);
char *cprof_diff_grid_scale_samples (CprofDiffGrid *grid, CprofDiffEvening evening,
                                     const CprofDiffGrid *sections);

/* Fills in each row's means, changes and verdict. With nothing changed, the chance that any row
 * is called slower or faster is at most @alpha. */
void cprof_diff_grid_judge (CprofDiffGrid *grid, double alpha, const CprofDiffOptions *options);

/* Fills diff->whole, once the tables are made. @work is the table whose calls measure the work
 * done, or NULL. The wall time is judged only if @judges_wall. */
void cprof_diff_add_whole (CprofDiff *diff, const CprofDiffTable *work, gboolean judges_wall,
                           double alpha, const CprofDiffOptions *options);

/* The name of the row that a place at @site is in; g_free() it. */
char *cprof_diff_dup_place_name (CprofCatalog *catalog, uint32_t site);
/* The name that @site is matched by; g_free() it. An offset moves with every build, so code with
 * no symbol goes by its module. */
char *cprof_diff_dup_name (const CprofDiff *diff, const CprofSite *site);
