/* Compares a trace with earlier runs, on a worker. Its signal `changed` has no arguments. */
#pragma once

#include "analysis/diff/diff.h"

#include <gio/gio.h>

#define CPROF_TYPE_COMPARISON (cprof_comparison_get_type ())
G_DECLARE_FINAL_TYPE (CprofComparison, cprof_comparison, CPROF, COMPARISON, GObject)

typedef struct
{
  guint table; /* of the diff */
  CprofDiffLengths lengths;
} CprofComparisonOptions;

/* Dropping it stops the work. */
CprofComparison *cprof_comparison_new (const char *const *before_paths);
/* Starts to read the earlier runs through @transforms, which made @after and may be NULL. @after
 * has paths. A newer summary of the same stacks, as of a live trace, changes nothing. */
void cprof_comparison_set_after (CprofComparison *self, CprofSummary *after,
                                 CprofTransforms *transforms);
void cprof_comparison_set_options (CprofComparison *self, const CprofComparisonOptions *options);

/* The diff and the tree of the chosen table are NULL until first made, and after a failure. */
CprofDiff *cprof_comparison_get_diff (CprofComparison *self);
const CprofDiffTable *cprof_comparison_get_table (CprofComparison *self);
CprofDiffTree *cprof_comparison_get_tree (CprofComparison *self);
const GError *cprof_comparison_get_error (CprofComparison *self);

/* Returns the earlier run that @catalog belongs to and sets @path, or returns NULL. */
CprofSummary *cprof_comparison_find_before (CprofComparison *self, CprofCatalog *catalog,
                                            const char **path);
/* The number in @catalog of the event of @table, or CPROF_SOURCE_SECTIONS. */
uint32_t cprof_comparison_source (const CprofDiffTable *table, CprofCatalog *catalog);
