/* The start of a report: what ran, and where its time went. */
#include "report/report.h"

#include "base/duration.h"
#include "format/saved.h"

#define REPORT_VERSION 1
#define NOTABLE_OVERHEAD_SHARE 0.05

static void
write_counts (CprofReportJob *job, guint n_threads)
{
  const CprofRunInfo *info = cprof_catalog_info (job->catalog);
  int64_t start_ns = job->scope.summary->start_ns;
  g_autoptr (GString) line = g_string_new (NULL);

  if (job->scope.n_processes > 1)
    cprof_report_append_count (line, job->scope.n_processes, "process", "processes");
  cprof_report_append_count (line, n_threads, "thread", "threads");
  if (start_ns != CPROF_UNKNOWN && job->filter != NULL && job->filter->from_ns > 0)
    g_string_append_printf (line, ", from %s on", cprof_format_duration (start_ns).text);
  if (info->n_dropped > 0)
    cprof_report_append_count (line, info->n_dropped, "event dropped", "events dropped");
  if (info->state != CPROF_STATE_COMPLETE)
    g_string_append (line, info->state == CPROF_STATE_LIVE ? ", still running" : ", incomplete");
  cprof_text_page_line (&job->page, "%s", line->str);
}

/* Idle threads are blocked in any program, so the test is whether the CPU time fills the run. */
static void
write_remarks (CprofReportJob *job, const CprofTimes *times)
{
  int64_t overhead_ns = cprof_catalog_info (job->catalog)->overhead_ns;
  int64_t idle_ns = times->blocked_ns != CPROF_UNKNOWN ? times->blocked_ns : times->wait_ns;

  if (times->cpu_ns == CPROF_UNKNOWN)
    return;
  if (times->cpu_ns < times->wall_ns / 2 && idle_ns > times->wall_ns / 2)
    cprof_text_page_line (&job->page, "Most of the run went to waiting; CPU time is %.1f%% of it.",
                          100.0 * times->cpu_ns / times->wall_ns);
  if (!job->scope.is_part && times->cpu_ns > 0
      && overhead_ns > NOTABLE_OVERHEAD_SHARE * times->cpu_ns)
    cprof_text_page_line (
        &job->page, "Recording cost the program about %s, %.0f%% of its CPU time.",
        cprof_format_duration (overhead_ns).text, fmin (100.0 * overhead_ns / times->cpu_ns, 100));
}

void
cprof_report_heading_text (CprofReportJob *job)
{
  g_autoptr (CprofTable) threads = cprof_table_new (&cprof_threads_table, &job->scope);
  CprofTimes times = cprof_threads_table_sum (threads);
  g_autofree char *line = cprof_times_describe (&times);
  const char *reason = cprof_catalog_find_property (job->catalog, CPROF_KEY_SAVED_REASON);

  cprof_text_page_title (&job->page, cprof_catalog_info (job->catalog)->title ?: job->name);
  if (cprof_table_n_rows (threads) == 0)
    {
      cprof_text_page_line (&job->page, "The trace has no events.");
      return;
    }
  if (*line != '\0')
    cprof_text_page_line (&job->page, "%s", line);
  write_counts (job, cprof_table_n_rows (threads));
  if (reason != NULL)
    cprof_text_page_line (&job->page, "Saved because %s.", reason);
  write_remarks (job, &times);
  cprof_report_locks_remark (job, times.wall_ns);
}

void
cprof_report_heading_json (CprofReportJob *job)
{
  const CprofSummary *summary = job->scope.summary;
  const CprofRunInfo *info = cprof_catalog_info (job->catalog);
  g_autoptr (CprofTable) threads = cprof_table_new (&cprof_threads_table, &job->scope);
  g_auto (GStrv) warnings = cprof_catalog_dup_warnings (job->catalog);
  CprofTimes times = cprof_threads_table_sum (threads);
  CprofJson *json = &job->json;

  cprof_json_count (json, "version", REPORT_VERSION);
  cprof_json_text (json, "format", info->format);
  cprof_json_text (json, "title", info->title);
  cprof_json_boolean (json, "complete", info->state == CPROF_STATE_COMPLETE);
  cprof_json_boolean (json, "live", info->state == CPROF_STATE_LIVE);
  cprof_json_integer (json, "start_ns", summary->start_ns);
  cprof_json_integer (json, "duration_ns",
                      summary->start_ns != CPROF_UNKNOWN ? summary->end_ns - summary->start_ns
                                                         : CPROF_UNKNOWN);
  cprof_json_integer (json, "wall_ns", times.wall_ns);
  cprof_json_integer (json, "cpu_ns", times.cpu_ns);
  cprof_json_integer (json, "blocked_ns", times.blocked_ns);
  cprof_json_integer (json, "preempted_ns", times.preempted_ns);
  cprof_json_integer (json, "overhead_ns", info->overhead_ns);
  cprof_json_count (json, "dropped", info->n_dropped);
  cprof_json_texts (json, "warnings", warnings, g_strv_length (warnings));
}
