/* Prints a summary as JSON, one row to a line. It streams, since a trace may have a million names.
 */
#include "report.h"

#include <inttypes.h>
#include <json-glib/json-glib.h>
#include <math.h>
#include <stdio.h>

#define REPORT_VERSION 1
#define MAX_EXACT_DOUBLE 9007199254740992.0

typedef struct
{
  const CprofSummary *summary;
  CprofCatalog *catalog;
  int depth;         /* of the arrays that are open */
  gboolean is_first; /* nothing is in the innermost array or object yet */
} Printer;

static void
put_escaped (const char *text)
{
  putchar ('"');
  for (; *text != '\0'; text = g_utf8_next_char (text))
    {
      gunichar c = g_utf8_get_char (text);

      if (c == '"' || c == '\\')
        printf ("\\%c", c);
      else if (c >= ' ' && c <= '~')
        putchar_unlocked (c);
      else if (c < 0x10000 && !g_unichar_isprint (c))
        printf ("\\u%04x", c);
      else
        fwrite (text, 1, g_utf8_next_char (text) - text, stdout);
    }
  putchar ('"');
}

static void
put_key (Printer *self, const char *key)
{
  if (self->depth == 0)
    fputs (self->is_first ? "\n  \"" : ",\n  \"", stdout);
  else
    fputs (self->is_first ? "\"" : ", \"", stdout);
  fputs (key, stdout);
  fputs ("\": ", stdout);
  self->is_first = FALSE;
}

static void
put_literal (Printer *self, const char *key, const char *literal)
{
  put_key (self, key);
  fputs (literal, stdout);
}

static void
put_text (Printer *self, const char *key, const char *text)
{
  put_literal (self, key, text == NULL ? "null" : "");
  if (text != NULL)
    put_escaped (text);
}

static void
put_count (Printer *self, const char *key, uint64_t value)
{
  put_key (self, key);
  printf ("%" PRIu64, value);
}

static void
put_integer (Printer *self, const char *key, int64_t value)
{
  put_literal (self, key, value == CPROF_UNKNOWN ? "null" : "");
  if (value != CPROF_UNKNOWN)
    printf ("%" PRId64, value);
}

static void
put_real (Printer *self, const char *key, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite (value))
    put_literal (self, key, "null");
  else if (fabs (value) <= MAX_EXACT_DOUBLE && value == trunc (value))
    put_integer (self, key, (int64_t) value);
  else if (g_ascii_strtod (g_ascii_formatd (text, sizeof text, "%.15g", value), NULL) == value)
    put_literal (self, key, text);
  else
    put_literal (self, key, g_ascii_dtostr (text, sizeof text, value));
}

static void
open_array (Printer *self, const char *key)
{
  put_literal (self, key, "[");
  self->depth++;
  self->is_first = TRUE;
}

static void
start_element (Printer *self)
{
  printf ("%s\n%*s", self->is_first ? "" : ",", 2 + 2 * self->depth, "");
  self->is_first = FALSE;
}

static void
open_row (Printer *self)
{
  start_element (self);
  putchar ('{');
  self->is_first = TRUE;
}

static void
close_row (Printer *self)
{
  putchar ('}');
  self->is_first = FALSE;
}

static void
close_array (Printer *self)
{
  if (!self->is_first)
    printf ("\n%*s", 2 * self->depth, "");
  putchar (']');
  self->depth--;
  self->is_first = FALSE;
}

static void
put_place (Printer *self, const CprofSite *site)
{
  put_text (self, "file", site->file);
  put_integer (self, "line", site->line != 0 ? (int64_t) site->line : CPROF_UNKNOWN);
}

static void
put_ids (Printer *self, uint32_t number)
{
  const CprofThread *thread = cprof_catalog_thread (self->catalog, number);

  put_integer (self, "pid", cprof_catalog_process (self->catalog, thread->process)->pid);
  put_integer (self, "tid", thread->tid);
}

static void
put_warnings (Printer *self)
{
  g_auto (GStrv) warnings = cprof_catalog_dup_warnings (self->catalog);

  open_array (self, "warnings");
  for (char **warning = warnings; *warning != NULL; warning++)
    {
      g_autofree char *valid = g_utf8_make_valid (*warning, -1);

      start_element (self);
      put_escaped (valid);
    }
  close_array (self);
}

static void
put_thread (Printer *self, gconstpointer row)
{
  const CprofThreadStats *stats = row;
  const CprofThread *thread = cprof_catalog_thread (self->catalog, stats->thread);

  put_ids (self, stats->thread);
  put_text (self, "name", thread->name);
  put_text (self, "process", cprof_catalog_process (self->catalog, thread->process)->name);
  put_integer (self, "wait_ns", stats->wait_ns);
}

static void
put_section (Printer *self, gconstpointer row)
{
  const CprofSectionStats *stats = row;
  const CprofSite *site = cprof_catalog_site (self->catalog, stats->site);

  put_text (self, "subsystem", site->subsystem);
  put_text (self, "name", site->name);
  put_place (self, site);
  put_count (self, "calls", stats->n_calls);
  put_count (self, "unfinished", stats->n_unfinished);
  put_count (self, "cut", stats->n_cut);
  put_integer (self, "total_ns", stats->total_ns);
  put_integer (self, "self_ns", stats->self_ns);
  put_integer (self, "avg_ns", stats->avg_ns);
  put_integer (self, "min_ns", stats->min_ns);
  put_integer (self, "max_ns", stats->max_ns);
  put_integer (self, "p50_ns", stats->p50_ns);
  put_integer (self, "p99_ns", stats->p99_ns);
  put_integer (self, "slowest_start_ns",
               stats->max_ns != CPROF_UNKNOWN ? stats->slowest_start_ns : CPROF_UNKNOWN);
  put_integer (self, "wait_ns", stats->wait_ns);
  put_integer (self, "self_wait_ns", stats->self_wait_ns);
  put_integer (self, "preempted_ns", stats->preempted_ns);
  put_integer (self, "overhead_ns", stats->overhead_ns);
}

static void
put_snapshot (Printer *self, gconstpointer row)
{
  const CprofSnapshotStats *stats = row;

  put_text (self, "label", cprof_catalog_site (self->catalog, stats->point.site)->name);
  put_text (self, "kind", cprof_report_snapshot_kind (stats->point.kind));
  put_count (self, "bytes", stats->point.bytes);
  put_integer (self, "growth_bytes", stats->growth_bytes);
  put_integer (self, "time_ns", stats->point.time_ns);
  put_ids (self, stats->point.thread);
}

static void
put_rows (Printer *self, const char *key, GArray *rows, void (*put_row) (Printer *, gconstpointer))
{
  open_array (self, key);
  for (size_t i = 0; i < rows->len; i++)
    {
      open_row (self);
      put_row (self, rows->data + i * g_array_get_element_size (rows));
      close_row (self);
    }
  close_array (self);
}

static void
put_function (Printer *self, gconstpointer row)
{
  const CprofFunctionStats *stats = row;
  const CprofSite *site = cprof_catalog_site (self->catalog, stats->hot_site);

  put_text (self, "module", site->module);
  put_text (self, "name", site->name);
  put_place (self, site);
  put_real (self, "self", stats->self);
  put_real (self, "total", stats->total);
}

static void
put_event (Printer *self, gconstpointer row)
{
  const CprofEventStats *stats = row;
  const CprofEvent *event = cprof_catalog_event (self->catalog, stats->event);

  put_text (self, "event", event->name);
  put_text (self, "unit", event->unit);
  put_count (self, "count", stats->n_samples);
  put_real (self, "weight", stats->weight);
  put_integer (self, "lost", event->n_lost);
  put_count (self, "truncated", stats->n_truncated);
  put_count (self, "unnamed", stats->n_unnamed);
  put_integer (self, "unsampled_ns", event->unsampled_ns);
  put_rows (self, "functions", stats->functions, put_function);
}

static void
put_series_values (Printer *self, const CprofSeriesStats *stats)
{
  if (stats->kind == CPROF_POINT_FRAME)
    {
      put_real (self, "avg_ns", round (stats->mean));
      put_real (self, "min_ns", stats->min);
      put_real (self, "max_ns", stats->max);
    }
  else if (stats->kind != CPROF_POINT_MARK)
    {
      put_text (self, "unit", stats->kind == CPROF_POINT_PLOT_BYTES ? "bytes" : NULL);
      put_real (self, "min", stats->min);
      put_real (self, "max", stats->max);
      put_real (self, "mean", stats->mean);
      put_real (self, "last", stats->last);
    }
}

static void
put_series (Printer *self, const char *key, CprofPointKind kind)
{
  open_array (self, key);
  for (guint i = 0; i < self->summary->series->len; i++)
    {
      const CprofSeriesStats *stats = &g_array_index (self->summary->series, CprofSeriesStats, i);

      if (!cprof_report_series_is (stats, kind))
        continue;
      open_row (self);
      put_text (self, "name", cprof_catalog_site (self->catalog, stats->site)->name);
      put_integer (self, "pid", cprof_catalog_process (self->catalog, stats->process)->pid);
      put_count (self, "count", stats->n_values);
      put_series_values (self, stats);
      close_row (self);
    }
  close_array (self);
}

static void
put_calibration (Printer *self)
{
  g_autoptr (GPtrArray) rounds = cprof_report_rounds (self->catalog);
  const char *kept = cprof_catalog_find_property (self->catalog, "calibration.kept");
  gint64 kept_round = CPROF_UNKNOWN;

  if (rounds->len == 0)
    {
      put_literal (self, "calibration", "null");
      return;
    }
  if (kept != NULL)
    g_ascii_string_to_signed (kept, 10, 0, G_MAXINT, &kept_round, NULL);

  put_literal (self, "calibration", "{");
  self->depth++;
  self->is_first = TRUE;
  put_text (self, "stop", cprof_catalog_find_property (self->catalog, "calibration.reason"));
  put_text (self, "stop_message", cprof_catalog_find_property (self->catalog, "calibration.stop"));
  put_integer (self, "kept_round", kept_round);
  open_array (self, "rounds");
  for (guint i = 0; i < rounds->len; i++)
    {
      g_autoptr (JsonNode) node = json_node_init_object (json_node_alloc (), rounds->pdata[i]);
      g_autofree char *text = NULL;

      json_object_remove_member (rounds->pdata[i], "type");
      text = json_to_string (node, FALSE);
      start_element (self);
      fputs (text, stdout);
    }
  close_array (self);
  self->depth--;
  close_row (self);
}

void
cprof_report_print_json (const CprofSummary *summary)
{
  Printer self = { .summary = summary, .catalog = summary->catalog, .is_first = TRUE };
  const CprofRunInfo *info = cprof_catalog_info (summary->catalog);

  putchar ('{');
  put_count (&self, "version", REPORT_VERSION);
  put_text (&self, "format", info->format);
  put_text (&self, "title", info->title);
  put_literal (&self, "complete", info->state == CPROF_STATE_COMPLETE ? "true" : "false");
  put_literal (&self, "live", info->state == CPROF_STATE_LIVE ? "true" : "false");
  put_integer (&self, "start_ns", summary->start_ns);
  put_integer (&self, "duration_ns",
               summary->start_ns != CPROF_UNKNOWN ? summary->end_ns - summary->start_ns
                                                  : CPROF_UNKNOWN);
  put_count (&self, "dropped", info->n_dropped);
  put_warnings (&self);
  put_rows (&self, "threads", summary->threads, put_thread);
  put_rows (&self, "sections", summary->sections, put_section);
  put_rows (&self, "memory", summary->snapshots, put_snapshot);
  put_series (&self, "plots", CPROF_POINT_PLOT);
  put_series (&self, "marks", CPROF_POINT_MARK);
  put_series (&self, "frames", CPROF_POINT_FRAME);
  put_rows (&self, "samples", summary->events, put_event);
  put_calibration (&self);
  puts ("\n}");
}
