/* One table of a comparison, sortable by each column.
 *
 * Its signal row-selected has a const CprofDiffRow pointer. */
#pragma once

#include "analysis/diff/diff.h"

#include <adwaita.h>

#define CPROF_TYPE_COMPARE_TABLE (cprof_compare_table_get_type ())
G_DECLARE_FINAL_TYPE (CprofCompareTable, cprof_compare_table, CPROF, COMPARE_TABLE, AdwBin)

/* @table is one of @diff's. */
void cprof_compare_table_set (CprofCompareTable *self, CprofDiff *diff,
                              const CprofDiffTable *table);
/* Highlights the rows whose names match. @pattern is as in trace/match.h. */
void cprof_compare_table_set_search (CprofCompareTable *self, const char *pattern);
/* Selects the next or the previous of them, wrapping round. */
void cprof_compare_table_step_match (CprofCompareTable *self, gboolean backwards);
