/* The two forms of `cprof report`. Both print to standard output. */
#pragma once

#include "analysis/summary.h"

typedef enum
{
  CPROF_SORT_DEFAULT, /* sections by total, functions by self */
  CPROF_SORT_TOTAL,
  CPROF_SORT_SELF,
  CPROF_SORT_CALLS,
  CPROF_SORT_MAX,
} CprofSort;

typedef struct
{
  const char *name;          /* of the file */
  const CprofFilter *filter; /* or NULL */
  guint limit;               /* rows in each table */
  CprofSort sort;
} CprofReportOptions;

void cprof_report_print_text (const CprofSummary *summary, const CprofReportOptions *options);
void cprof_report_print_json (const CprofSummary *summary);

/* Either site may be CPROF_NONE. */
typedef struct
{
  uint32_t call;   /* the function of the C or C++ library that waits */
  uint32_t caller; /* the line outside it, its headers and the kernel */
  double weight;
} CprofWaitPlace;

/* Returns the CprofWaitPlaces of an event's stacks, heaviest first. */
GArray *cprof_report_wait_places (CprofCatalog *catalog, const CprofEventStats *stats);

/* Returns the CprofThreadStats of @summary, by pid and then by tid. */
GArray *cprof_report_threads (const CprofSummary *summary);

/* Returns the calibration rounds that @catalog has, as JsonObjects, in order. */
GPtrArray *cprof_report_rounds (CprofCatalog *catalog);

/* "resident" or "heap" for the halves of a process's snapshot, else "given". */
static inline const char *
cprof_report_snapshot_kind (CprofPointKind kind)
{
  if (kind == CPROF_POINT_SNAPSHOT)
    return "given";
  return kind == CPROF_POINT_SNAPSHOT_RESIDENT ? "resident" : "heap";
}

/* Whether @stats is of @kind, where plots of sizes count as plots. */
static inline gboolean
cprof_report_series_is (const CprofSeriesStats *stats, CprofPointKind kind)
{
  return kind == (stats->kind == CPROF_POINT_PLOT_BYTES ? CPROF_POINT_PLOT : stats->kind);
}
