/* Prints a summary as JSON, one row to a line. It streams, since a trace may have a million names.
 */
#include "json.h"
#include "report/report.h"

#include <json-glib/json-glib.h>
#include <math.h>
#include <stdio.h>

#define REPORT_VERSION 1

typedef struct
{
  const CprofSummary *summary;
  CprofCatalog *catalog;
  CprofJsonOut out;
} Printer;

static void
put_place (Printer *self, const CprofSite *site)
{
  cprof_json_put_text (&self->out, "file", site->file);
  cprof_json_put_integer (&self->out, "line",
                          site->line != 0 ? (int64_t) site->line : CPROF_UNKNOWN);
}

static void
put_ids (Printer *self, uint32_t number)
{
  const CprofThread *thread = cprof_catalog_thread (self->catalog, number);

  cprof_json_put_integer (&self->out, "pid",
                          cprof_catalog_process (self->catalog, thread->process)->pid);
  cprof_json_put_integer (&self->out, "tid", thread->tid);
}

static void
put_warnings (Printer *self)
{
  g_auto (GStrv) warnings = cprof_catalog_dup_warnings (self->catalog);

  cprof_json_open_array (&self->out, "warnings");
  for (char **warning = warnings; *warning != NULL; warning++)
    {
      g_autofree char *valid = g_utf8_make_valid (*warning, -1);

      cprof_json_start_element (&self->out);
      cprof_json_put_escaped (valid);
    }
  cprof_json_close_array (&self->out);
}

static void
put_thread (Printer *self, gconstpointer row)
{
  const CprofThreadStats *stats = row;
  const CprofThread *thread = cprof_catalog_thread (self->catalog, stats->thread);

  put_ids (self, stats->thread);
  cprof_json_put_text (&self->out, "name", thread->name);
  cprof_json_put_text (&self->out, "process",
                       cprof_catalog_process (self->catalog, thread->process)->name);
  cprof_json_put_integer (&self->out, "wait_ns", stats->wait_ns);
}

static void
put_section (Printer *self, gconstpointer row)
{
  const CprofSectionStats *stats = row;
  const CprofSite *site = cprof_catalog_site (self->catalog, stats->site);

  cprof_json_put_text (&self->out, "subsystem", site->subsystem);
  cprof_json_put_text (&self->out, "name", site->name);
  put_place (self, site);
  cprof_json_put_count (&self->out, "calls", stats->n_calls);
  cprof_json_put_count (&self->out, "unfinished", stats->n_unfinished);
  cprof_json_put_count (&self->out, "cut", stats->n_cut);
  cprof_json_put_integer (&self->out, "total_ns", stats->total_ns);
  cprof_json_put_integer (&self->out, "self_ns", stats->self_ns);
  cprof_json_put_integer (&self->out, "avg_ns", stats->avg_ns);
  cprof_json_put_integer (&self->out, "min_ns", stats->min_ns);
  cprof_json_put_integer (&self->out, "max_ns", stats->max_ns);
  cprof_json_put_integer (&self->out, "p50_ns", stats->p50_ns);
  cprof_json_put_integer (&self->out, "p99_ns", stats->p99_ns);
  cprof_json_put_integer (&self->out, "slowest_start_ns",
                          stats->max_ns != CPROF_UNKNOWN ? stats->slowest_start_ns : CPROF_UNKNOWN);
  cprof_json_put_integer (&self->out, "wait_ns", stats->wait_ns);
  cprof_json_put_integer (&self->out, "self_wait_ns", stats->self_wait_ns);
  cprof_json_put_integer (&self->out, "preempted_ns", stats->preempted_ns);
  cprof_json_put_integer (&self->out, "overhead_ns", stats->overhead_ns);
}

static void
put_snapshot (Printer *self, gconstpointer row)
{
  const CprofSnapshotStats *stats = row;

  cprof_json_put_text (&self->out, "label",
                       cprof_catalog_site (self->catalog, stats->point.site)->name);
  cprof_json_put_text (&self->out, "kind", cprof_report_snapshot_kind (stats->point.kind));
  cprof_json_put_count (&self->out, "bytes", stats->point.bytes);
  cprof_json_put_integer (&self->out, "growth_bytes", stats->growth_bytes);
  cprof_json_put_integer (&self->out, "time_ns", stats->point.time_ns);
  put_ids (self, stats->point.thread);
}

static void
put_rows (Printer *self, const char *key, GArray *rows, void (*put_row) (Printer *, gconstpointer))
{
  cprof_json_open_array (&self->out, key);
  for (size_t i = 0; i < rows->len; i++)
    {
      cprof_json_open_row (&self->out);
      put_row (self, rows->data + i * g_array_get_element_size (rows));
      cprof_json_close_row (&self->out);
    }
  cprof_json_close_array (&self->out);
}

static void
put_function (Printer *self, gconstpointer row)
{
  const CprofFunctionStats *stats = row;
  const CprofSite *site = cprof_catalog_site (self->catalog, stats->hot_site);

  cprof_json_put_text (&self->out, "module", site->module);
  cprof_json_put_text (&self->out, "name", site->name);
  put_place (self, site);
  cprof_json_put_real (&self->out, "self", stats->self);
  cprof_json_put_real (&self->out, "total", stats->total);
}

static void
put_event (Printer *self, gconstpointer row)
{
  const CprofEventStats *stats = row;
  const CprofEvent *event = cprof_catalog_event (self->catalog, stats->event);

  cprof_json_put_text (&self->out, "event", event->name);
  cprof_json_put_text (&self->out, "unit", event->unit);
  cprof_json_put_count (&self->out, "count", stats->n_samples);
  cprof_json_put_real (&self->out, "weight", stats->weight);
  cprof_json_put_integer (&self->out, "lost", event->n_lost);
  cprof_json_put_count (&self->out, "truncated", stats->n_truncated);
  cprof_json_put_count (&self->out, "unnamed", stats->n_unnamed);
  cprof_json_put_integer (&self->out, "unsampled_ns", event->unsampled_ns);
  put_rows (self, "functions", stats->functions, put_function);
}

static void
put_series_values (Printer *self, const CprofSeriesStats *stats)
{
  if (stats->kind == CPROF_POINT_FRAME)
    {
      cprof_json_put_real (&self->out, "avg_ns", round (stats->mean));
      cprof_json_put_real (&self->out, "min_ns", stats->min);
      cprof_json_put_real (&self->out, "max_ns", stats->max);
    }
  else if (stats->kind != CPROF_POINT_MARK)
    {
      cprof_json_put_text (&self->out, "unit",
                           stats->kind == CPROF_POINT_PLOT_BYTES ? "bytes" : NULL);
      cprof_json_put_real (&self->out, "min", stats->min);
      cprof_json_put_real (&self->out, "max", stats->max);
      cprof_json_put_real (&self->out, "mean", stats->mean);
      cprof_json_put_real (&self->out, "last", stats->last);
    }
}

static void
put_series (Printer *self, const char *key, CprofPointKind kind)
{
  cprof_json_open_array (&self->out, key);
  for (guint i = 0; i < self->summary->series->len; i++)
    {
      const CprofSeriesStats *stats = &g_array_index (self->summary->series, CprofSeriesStats, i);

      if (!cprof_report_series_is (stats, kind))
        continue;
      cprof_json_open_row (&self->out);
      cprof_json_put_text (&self->out, "name",
                           cprof_catalog_site (self->catalog, stats->site)->name);
      cprof_json_put_integer (&self->out, "pid",
                              cprof_catalog_process (self->catalog, stats->process)->pid);
      cprof_json_put_count (&self->out, "count", stats->n_values);
      put_series_values (self, stats);
      cprof_json_close_row (&self->out);
    }
  cprof_json_close_array (&self->out);
}

static void
put_calibration (Printer *self)
{
  g_autoptr (GPtrArray) rounds = cprof_report_rounds (self->catalog);
  const char *kept = cprof_catalog_find_property (self->catalog, "calibration.kept");
  gint64 kept_round = CPROF_UNKNOWN;

  if (rounds->len == 0)
    {
      cprof_json_put_literal (&self->out, "calibration", "null");
      return;
    }
  if (kept != NULL)
    g_ascii_string_to_signed (kept, 10, 0, G_MAXINT, &kept_round, NULL);

  cprof_json_put_literal (&self->out, "calibration", "{");
  self->out.depth++;
  self->out.is_first = TRUE;
  cprof_json_put_text (&self->out, "stop",
                       cprof_catalog_find_property (self->catalog, "calibration.reason"));
  cprof_json_put_text (&self->out, "stop_message",
                       cprof_catalog_find_property (self->catalog, "calibration.stop"));
  cprof_json_put_integer (&self->out, "kept_round", kept_round);
  cprof_json_open_array (&self->out, "rounds");
  for (guint i = 0; i < rounds->len; i++)
    {
      g_autoptr (JsonNode) node = json_node_init_object (json_node_alloc (), rounds->pdata[i]);
      g_autofree char *text = NULL;

      json_object_remove_member (rounds->pdata[i], "type");
      text = json_to_string (node, FALSE);
      cprof_json_start_element (&self->out);
      fputs (text, stdout);
    }
  cprof_json_close_array (&self->out);
  self->out.depth--;
  cprof_json_close_row (&self->out);
}

void
cprof_report_print_json (const CprofSummary *summary)
{
  Printer self = { .summary = summary, .catalog = summary->catalog, .out.is_first = TRUE };
  const CprofRunInfo *info = cprof_catalog_info (summary->catalog);
  g_autoptr (GArray) threads = cprof_report_threads (summary);

  putchar ('{');
  cprof_json_put_count (&self.out, "version", REPORT_VERSION);
  cprof_json_put_text (&self.out, "format", info->format);
  cprof_json_put_text (&self.out, "title", info->title);
  cprof_json_put_literal (&self.out, "complete",
                          info->state == CPROF_STATE_COMPLETE ? "true" : "false");
  cprof_json_put_literal (&self.out, "live", info->state == CPROF_STATE_LIVE ? "true" : "false");
  cprof_json_put_integer (&self.out, "start_ns", summary->start_ns);
  cprof_json_put_integer (&self.out, "duration_ns",
                          summary->start_ns != CPROF_UNKNOWN ? summary->end_ns - summary->start_ns
                                                             : CPROF_UNKNOWN);
  cprof_json_put_count (&self.out, "dropped", info->n_dropped);
  put_warnings (&self);
  put_rows (&self, "threads", threads, put_thread);
  put_rows (&self, "sections", summary->sections, put_section);
  put_rows (&self, "memory", summary->snapshots, put_snapshot);
  put_series (&self, "plots", CPROF_POINT_PLOT);
  put_series (&self, "marks", CPROF_POINT_MARK);
  put_series (&self, "frames", CPROF_POINT_FRAME);
  put_rows (&self, "samples", summary->events, put_event);
  put_calibration (&self);
  puts ("\n}");
}
