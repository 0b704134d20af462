/* The start of a report: what ran, and for how long. */
#include "report/report.h"

#include "util/text.h"

#define REPORT_VERSION 1

static int64_t
wall_ns (const CprofSummary *summary)
{
  return summary->start_ns != CPROF_UNKNOWN ? summary->end_ns - summary->start_ns : CPROF_UNKNOWN;
}

void
cprof_report_heading_text (CprofReportJob *job)
{
  const CprofSummary *summary = job->scope.summary;
  const CprofRunInfo *info = cprof_catalog_info (job->catalog);
  g_autoptr (GString) line = g_string_new (NULL);

  cprof_text_page_title (&job->page, info->title != NULL ? info->title : job->name);
  if (summary->threads->len == 0)
    {
      cprof_text_page_line (&job->page, "The trace has no events.");
      return;
    }

  if (summary->start_ns != CPROF_UNKNOWN)
    {
      g_autofree char *length = cprof_text_duration (wall_ns (summary));
      g_autofree char *start = cprof_text_duration (summary->start_ns);

      g_string_append (line, length);
      if (job->filter != NULL && job->filter->from_ns > 0)
        g_string_append_printf (line, " from %s on", start);
    }
  if (job->scope.n_processes > 1)
    cprof_report_append_count (line, job->scope.n_processes, "process", "processes");
  cprof_report_append_count (line, summary->threads->len, "thread", "threads");
  if (info->n_dropped > 0)
    cprof_report_append_count (line, info->n_dropped, "event dropped", "events dropped");
  if (info->state != CPROF_STATE_COMPLETE)
    g_string_append (line, info->state == CPROF_STATE_LIVE ? ", still running" : ", incomplete");
  cprof_text_page_line (&job->page, "%s", line->str);
}

void
cprof_report_heading_json (CprofReportJob *job)
{
  const CprofRunInfo *info = cprof_catalog_info (job->catalog);
  g_auto (GStrv) warnings = cprof_catalog_dup_warnings (job->catalog);
  CprofJson *json = &job->json;

  cprof_json_count (json, "version", REPORT_VERSION);
  cprof_json_text (json, "format", info->format);
  cprof_json_text (json, "title", info->title);
  cprof_json_boolean (json, "complete", info->state == CPROF_STATE_COMPLETE);
  cprof_json_boolean (json, "live", info->state == CPROF_STATE_LIVE);
  cprof_json_integer (json, "start_ns", job->scope.summary->start_ns);
  cprof_json_integer (json, "duration_ns", wall_ns (job->scope.summary));
  cprof_json_count (json, "dropped", info->n_dropped);
  cprof_json_texts (json, "warnings", warnings, g_strv_length (warnings));
}
