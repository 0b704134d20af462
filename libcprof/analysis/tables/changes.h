/* More tables of a comparison, beside cprof_changes_table(). Their rows are CprofDiffRow. */
#pragma once

#include "analysis/tables/tables.h"

extern const CprofTableClass cprof_whole_changes_table;
extern const CprofTableClass cprof_function_changes_table; /* only for a table of an event */

/* One of @row's weights as a table shows it, such as "1.25 ms" or "2.00 MiB"; g_free() it. */
char *cprof_diff_row_format (const CprofDiffRow *row, double weight);
/* Whether people see the verdict of @row, a row of @table. A place leads with its own weight, so it
 * shows none for a change in the other places that it calls. */
gboolean cprof_changes_table_marks (const CprofTable *table, const CprofDiffRow *row);
