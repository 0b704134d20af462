/* A report's samples: for each event, its hottest functions. */
#include "report/report.h"

#include "analysis/places.h"
#include "events/own-code.h"
#include "symbols/names.h"
#include "util/text.h"

#include <math.h>

static void
append_stacks (GString *line, const CprofSampledEvent *event, const CprofEventStats *stats)
{
  gboolean is_count =
      event->flags == 0 && stats->weight < 0x1p53 && stats->weight == floor (stats->weight);
  g_autofree char *weight = is_count ? cprof_text_count ((uint64_t) stats->weight)
                                     : cprof_text_weight (stats->weight, event->unit);
  g_autofree char *count = cprof_text_count (stats->n_samples);

  g_string_append_printf (line, "a weight of %s in %s stack%s", weight, count,
                          stats->n_samples == 1 ? "" : "s");
}

static void
write_totals (CprofReportJob *job, const CprofSampledEvent *event, const CprofEventStats *stats)
{
  g_autofree char *weight = cprof_text_weight (stats->weight, event->unit);
  g_autofree char *unsampled = cprof_text_duration (event->unsampled_ns);
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GString) gaps = g_string_new (NULL);

  /* Without times, each line of the file stands for any number of samples. */
  if (job->scope.summary->start_ns == CPROF_UNKNOWN && stats->n_samples > 0
      && g_strcmp0 (cprof_catalog_info (job->catalog)->format, "perf-script") != 0)
    append_stacks (line, event, stats);
  else
    {
      cprof_report_append_count (line, stats->n_samples, "sample", "samples");
      if (stats->n_samples > 0)
        g_string_append_printf (line, " that weigh%s %s", stats->n_samples == 1 ? "s" : "", weight);
    }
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

/* Of a program that is a thin shell around a library, the places say little. */
static void
suggest_library (CprofReportJob *job, const CprofTable *places)
{
  const CprofPlaceStats *top = cprof_table_row (places, 0);
  const char *module;

  if (top->call == CPROF_NONE || top->call_weight < places->whole / 2)
    return;
  module = cprof_catalog_site (job->catalog, top->call)->module;
  if (module != NULL && module != cprof_catalog_site (job->catalog, top->site)->module
      && !cprof_module_is_runtime (module))
    cprof_text_page_line (&job->page,
                          "  Most is in one call to a library; `--own %s` looks inside.",
                          cprof_path_base (module));
}

/* Places say more than functions only where they have lines or library calls. Returns whether it
 * wrote them, and the event's totals above them. */
static gboolean
write_places (CprofReportJob *job, const CprofTableScope *scope, const CprofEventStats *stats)
{
  const CprofSampledEvent *event = cprof_catalog_event (job->catalog, stats->event);
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_places_table, scope);
  g_autofree char *title = g_strdup_printf ("Hottest places (%s)", event->name);

  if (!cprof_table_has_values (table, cprof_table_class_find (table->klass, "call"), G_MAXUINT)
      && !cprof_table_has_values (table, cprof_table_class_find (table->klass, "line"), G_MAXUINT))
    return FALSE;
  cprof_report_write_title (job, title);
  write_totals (job, event, stats);
  suggest_library (job, table);
  cprof_table_write_text (table, &job->page);
  return TRUE;
}

static void
write_event (CprofReportJob *job, const CprofEventStats *stats)
{
  const CprofSampledEvent *event = cprof_catalog_event (job->catalog, stats->event);
  g_autofree char *title = g_strdup_printf ("Hottest functions (%s)", event->name);
  g_autoptr (CprofTable) table = NULL;
  CprofTableScope scope = job->scope;
  gboolean has_places;

  if (event->flags & (CPROF_SAMPLED_WAITS | CPROF_SAMPLED_HEAP))
    return;
  scope.event = stats->event;
  table = cprof_table_new (&cprof_functions_table, &scope);
  if (g_strcmp0 (job->sort, "total") == 0)
    cprof_table_sort (table, cprof_table_class_find (table->klass, "total"), TRUE);
  has_places = write_places (job, &scope, stats);
  cprof_report_write_title (job, title);
  if (!has_places)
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
