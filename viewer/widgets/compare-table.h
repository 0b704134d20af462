/* One table of a comparison, sortable by each column.
 *
 * Its signal row-selected has a const CprofDiffRow pointer. */
#pragma once

#include "trace/diff.h"

#include <adwaita.h>

#define CPROF_TYPE_COMPARE_TABLE (cprof_compare_table_get_type ())
G_DECLARE_FINAL_TYPE (CprofCompareTable, cprof_compare_table, CPROF, COMPARE_TABLE, AdwBin)

/* @table is one of @diff's. */
void cprof_compare_table_set (CprofCompareTable *self, CprofDiff *diff,
                              const CprofDiffTable *table);
