/* A report's samples: for each event, its hottest functions. */
#include "report/report.h"

#include "util/text.h"

static void
write_totals (CprofReportJob *job, const CprofSampledEvent *event, const CprofEventStats *stats)
{
  g_autofree char *weight = cprof_text_weight (stats->weight, event->unit);
  g_autofree char *unsampled = cprof_text_duration (event->unsampled_ns);
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GString) gaps = g_string_new (NULL);

  cprof_report_append_count (line, stats->n_samples, "sample", "samples");
  if (stats->n_samples > 0)
    g_string_append_printf (line, " that weigh%s %s", stats->n_samples == 1 ? "s" : "", weight);
  if (stats->n_truncated > 0)
    cprof_report_append_count (line, stats->n_truncated, "with a cut stack", "with cut stacks");
  if (event->n_lost > 0)
    cprof_report_append_count (gaps, event->n_lost, "lost", "lost");
  if (event->unsampled_ns > 0)
    g_string_append_printf (gaps, "%s%s of CPU time unsampled", gaps->len > 0 ? ", " : "",
                            unsampled);
  /* What is missing has no time and no thread, so a selection cannot narrow it. */
  if (gaps->len > 0)
    g_string_append_printf (line, "%s%s", job->scope.is_part ? "; in the whole trace, " : ", ",
                            gaps->str);
  cprof_text_page_line (&job->page, "  %s", line->str);
}

static void
write_event (CprofReportJob *job, const CprofEventStats *stats)
{
  const CprofSampledEvent *event = cprof_catalog_event (job->catalog, stats->event);
  g_autofree char *title = g_strdup_printf ("Hottest functions (%s)", event->name);
  g_autoptr (CprofTable) table = NULL;
  CprofTableScope scope = job->scope;

  if (event->flags & CPROF_SAMPLED_WAITS)
    return;
  scope.event = stats->event;
  table = cprof_table_new (&cprof_functions_table, &scope);
  if (g_strcmp0 (job->sort, "total") == 0)
    cprof_table_sort (table, cprof_table_class_find (table->klass, "total"), TRUE);
  cprof_report_write_title (job, title);
  write_totals (job, event, stats);
  cprof_table_write_text (table, &job->page);
}

void
cprof_report_samples_text (CprofReportJob *job)
{
  const GArray *events = job->scope.summary->events;

  for (guint i = 0; i < events->len; i++)
    write_event (job, &g_array_index (events, CprofEventStats, i));
}
