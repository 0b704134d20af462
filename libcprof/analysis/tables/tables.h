/* Every kind of table. Each is declared in the file of its name in this folder. */
#pragma once

#include "analysis/tables/table.h"

extern const CprofTableClass cprof_sections_table; /* of CprofSectionStats */

extern const CprofTableClass cprof_events_table;    /* of CprofEventStats */
extern const CprofTableClass cprof_functions_table; /* of CprofFunctionStats */

extern const CprofTableClass cprof_wait_stacks_table;

extern const CprofTableClass cprof_snapshots_table; /* of CprofSnapshotStats */

/* Of CprofSeriesStats: all of them, then those of each kind. */
extern const CprofTableClass cprof_series_table;
extern const CprofTableClass cprof_frames_table, cprof_plots_table, cprof_marks_table;

extern const CprofTableClass cprof_threads_table; /* of CprofThreadStats */

extern const CprofTableClass cprof_rounds_table;

/* Of CprofDiffRow. Returns the kind of table that shows diff->tables[@index]. */
const CprofTableClass *cprof_changes_table (const CprofDiff *diff, guint index);
