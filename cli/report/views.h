/* The options that ask `cprof report` one question. In text, the answers take the place of the
 * usual tables; in JSON they follow them. */
#pragma once

#include "analysis/instances.h"
#include "analysis/stalls.h"
#include "report/report.h"

typedef struct
{
  /* As typed. */
  gboolean wants_tree;
  char *callers;
  char *callees;
  char *min_percent;
  char *by;
  char *section;
  char *stall_time;

  double min_share;
  int64_t min_stall_ns;

  /* Once the trace has been read. */
  CprofMatch *called;
  CprofMatch *calling;
  CprofInstances *instances;
  GArray *stalls;
} CprofReportViews;

void cprof_report_views_clear (CprofReportViews *views);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CprofReportViews, cprof_report_views_clear)

void cprof_report_views_add_options (CprofReportViews *views, GOptionContext *context);
/* Reads the options' values. Prints what is wrong and returns FALSE on wrong usage. */
gboolean cprof_report_views_check (CprofReportViews *views);
gboolean cprof_report_views_are_wanted (const CprofReportViews *views);
/* Sums up @file, and finds in the same pass what the views need, for @limit rows or, with 0, all.
 */
CprofSummary *cprof_report_views_read (CprofReportViews *views, const CprofInput *input,
                                       const char *file, guint limit, GError **error);
void cprof_report_views_write (const CprofReportViews *views, CprofReportJob *job,
                               gboolean as_json);

/* Writes an outline of each source that has one, under the JSON key @key or else under @title. */
void cprof_report_outlines (CprofReportJob *job, CprofOutlineOptions options, const char *title,
                            const char *key);
