/* The parts of `cprof report`. Each has a file of its own, and a row in report.c. */
#pragma once

#include "analysis/critical-path.h"
#include "analysis/tables/render.h"
#include "analysis/tables/tables.h"
#include "input.h"

typedef struct
{
  const char *name;              /* of the file */
  const CprofFilter *filter;     /* or NULL */
  const char *sort;              /* "total", "self", "calls", "max" or NULL */
  const CprofCriticalPath *path; /* or NULL */
  gboolean has_limit;            /* the page's was asked for */
  CprofTableScope scope;
  CprofCatalog *catalog;
  CprofTextPage page;
  CprofJson json;
} CprofReportJob;

/* A part with only a table is that table, in both forms. A function takes the place of either. */
typedef struct
{
  const CprofTableClass *table;
  void (*write_text) (CprofReportJob *job);
  void (*write_json) (CprofReportJob *job);
} CprofReportPart;

/* Starts a part of the text. */
void cprof_report_write_title (CprofReportJob *job, const char *title);
/* Writes @table under @title, unless it has no rows. */
void cprof_report_write_table (CprofReportJob *job, const char *title, const CprofTable *table);
/* Writes @title, and why there is nothing under it. */
void cprof_report_write_nothing (CprofReportJob *job, const char *title, const char *reason);
/* Appends "1,234 things" to a list between commas. */
void cprof_report_append_count (GString *line, uint64_t count, const char *one, const char *many);

void cprof_report_heading_text (CprofReportJob *job);
void cprof_report_heading_json (CprofReportJob *job);

/* Loads @file whole, since a path runs through threads that the options leave out. The path is
 * that of the slowest call of @section, unless that is NULL. */
CprofSummary *cprof_report_read_with_path (const CprofInput *input, const char *file,
                                           const char *section, CprofCriticalPath **path,
                                           GError **error);
void cprof_report_path_text (CprofReportJob *job);
void cprof_report_path_json (CprofReportJob *job);

/* A line for the heading, if a lock cost much. */
void cprof_report_locks_remark (CprofReportJob *job, int64_t wall_ns);
void cprof_report_locks_text (CprofReportJob *job);

void cprof_report_sections_text (CprofReportJob *job);

void cprof_report_samples_text (CprofReportJob *job);

void cprof_report_heap_text (CprofReportJob *job);
void cprof_report_heap_json (CprofReportJob *job);

void cprof_report_snapshots_text (CprofReportJob *job);

void cprof_report_deadlocks_text (CprofReportJob *job);
void cprof_report_waits_text (CprofReportJob *job);

void cprof_report_leading_processes_text (CprofReportJob *job);
void cprof_report_processes_text (CprofReportJob *job);
void cprof_report_threads_text (CprofReportJob *job);

void cprof_report_calibration_text (CprofReportJob *job);
void cprof_report_calibration_json (CprofReportJob *job);
