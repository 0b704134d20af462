/* A series: the points of one memory or plot track, with the least and greatest of each group. */
#pragma once

#include "store/trace.h"

typedef struct CprofSeries CprofSeries;

CprofSeries *cprof_series_new (void);
void cprof_series_free (CprofSeries *series);
/* Points may come in any order. */
void cprof_series_add (CprofSeries *series, const CprofPoint *point);
/* Returns the series as it is now; g_free() it. */
CprofSeriesView *cprof_series_snapshot (CprofSeries *series);
/* Pushes at least the points from @from_ns to before @to_ns. */
void cprof_series_view_replay (const CprofSeriesView *view, int64_t from_ns, int64_t to_ns,
                               CprofSink *sink);
