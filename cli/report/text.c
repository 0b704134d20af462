/* Prints a summary as tables for people. */
#include "report/report.h"

#include "table.h"
#include "util/text.h"

#include <inttypes.h>
#include <json-glib/json-glib.h>
#include <math.h>
#include <stdio.h>

/* A section's overhead is shown from this share of its total on. */
#define MIN_OVERHEAD_SHARE 0.05

#define NEW_TABLE(headings) cprof_table_new (headings, G_N_ELEMENTS (headings))

typedef struct
{
  const CprofSummary *summary;
  const CprofReportOptions *options;
  CprofCatalog *catalog;
  guint n_processes;
} Printer;

/* "1,234,567". */
static char *
format_count (uint64_t count)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%" PRIu64, count);
  for (gssize i = (gssize) text->len - 3; i > 0; i -= 3)
    g_string_insert_c (text, i, ',');
  return g_string_free (text, FALSE);
}

static void
append_count (GString *line, uint64_t count, const char *one, const char *many)
{
  g_autofree char *text = format_count (count);

  g_string_append_printf (line, "%s%s %s", line->len > 0 ? ", " : "", text,
                          count == 1 ? one : many);
}

static char *
format_time (int64_t ns)
{
  return ns != CPROF_UNKNOWN ? cprof_text_duration (ns) : g_strdup ("-");
}

static char *
format_share (double part, double whole)
{
  return g_strdup_printf ("%.1f%%", whole > 0 ? 100 * part / whole : 0);
}

static const char *
last_name (const char *path)
{
  const char *slash = path != NULL ? strrchr (path, '/') : NULL;

  return slash != NULL ? slash + 1 : path;
}

static char *
format_place (const CprofSite *site)
{
  if (site->file != NULL && site->line != 0)
    return g_strdup_printf ("%s:%" PRIu32, last_name (site->file), site->line);
  return g_strdup (last_name (site->file));
}

/* Names the process only where there are several. */
static char *
format_process (const Printer *self, uint32_t number)
{
  const CprofProcess *process = cprof_catalog_process (self->catalog, number);

  if (self->n_processes < 2)
    return NULL;
  if (process->pid == CPROF_UNKNOWN)
    return g_strdup (process->name);
  return g_strdup_printf ("%" PRId64 " %s", process->pid,
                          process->name != NULL ? process->name : "");
}

static void
print_title (const char *title)
{
  putchar ('\n');
  cprof_table_print_title (title);
}

/* @n_rows is how many there would be with no limit. */
static void
print_table (const Printer *self, const char *title, CprofTable *table, guint n_rows)
{
  if (n_rows == 0)
    return;
  if (title != NULL)
    print_title (title);
  cprof_table_print (table);
  if (n_rows > self->options->limit)
    {
      g_autofree char *rest = format_count (n_rows - self->options->limit);

      printf ("  … and %s more; --limit 0 shows all\n", rest);
    }
}

static guint
n_shown (const Printer *self, const GArray *rows)
{
  return MIN (rows->len, self->options->limit);
}

static guint
count_processes (const CprofSummary *summary)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < summary->threads->len; i++)
    {
      uint32_t thread = g_array_index (summary->threads, CprofThreadStats, i).thread;

      g_hash_table_add (
          seen, GUINT_TO_POINTER (cprof_catalog_thread (summary->catalog, thread)->process));
    }
  return g_hash_table_size (seen);
}

static void
print_heading (const Printer *self)
{
  const CprofSummary *summary = self->summary;
  const CprofRunInfo *info = cprof_catalog_info (self->catalog);
  const CprofFilter *filter = self->options->filter;
  g_autoptr (GString) line = g_string_new (NULL);

  cprof_table_print_title (info->title != NULL ? info->title : self->options->name);
  if (summary->threads->len == 0)
    {
      puts ("The trace has no events.");
      return;
    }

  if (summary->start_ns != CPROF_UNKNOWN)
    {
      g_autofree char *length = format_time (summary->end_ns - summary->start_ns);
      g_autofree char *start = format_time (summary->start_ns);

      g_string_append (line, length);
      if (filter != NULL && filter->from_ns > 0)
        g_string_append_printf (line, " from %s on", start);
    }
  if (self->n_processes > 1)
    append_count (line, self->n_processes, "process", "processes");
  append_count (line, summary->threads->len, "thread", "threads");
  if (info->n_dropped > 0)
    append_count (line, info->n_dropped, "event dropped", "events dropped");
  if (info->state != CPROF_STATE_COMPLETE)
    g_string_append (line, info->state == CPROF_STATE_LIVE ? ", still running" : ", incomplete");
  puts (line->str);
}

static int64_t
section_key (const CprofSectionStats *stats, CprofSort sort)
{
  if (sort == CPROF_SORT_CALLS)
    return stats->n_calls;
  return sort == CPROF_SORT_SELF ? stats->self_ns : stats->max_ns;
}

static int
compare_sections (gconstpointer a, gconstpointer b, gpointer sort)
{
  int64_t first = section_key (a, GPOINTER_TO_INT (sort));
  int64_t second = section_key (b, GPOINTER_TO_INT (sort));

  return CPROF_COMPARE (second, first);
}

static void
add_section (const Printer *self, CprofTable *table, const CprofSectionStats *stats)
{
  const CprofSite *site = cprof_catalog_site (self->catalog, stats->site);
  gboolean shows_overhead =
      stats->total_ns > 0 && stats->overhead_ns >= MIN_OVERHEAD_SHARE * stats->total_ns;

  cprof_table_take (table, format_time (stats->total_ns));
  cprof_table_take (table, format_time (stats->self_ns));
  cprof_table_take (table, stats->wait_ns != CPROF_UNKNOWN ? format_time (stats->wait_ns) : NULL);
  cprof_table_take (table, shows_overhead ? format_time (stats->overhead_ns) : NULL);
  cprof_table_take (table, format_count (stats->n_calls));
  cprof_table_take (table, stats->n_unfinished > 0 ? format_count (stats->n_unfinished) : NULL);
  cprof_table_take (table, format_time (stats->avg_ns));
  cprof_table_take (table, format_time (stats->p50_ns));
  cprof_table_take (table, format_time (stats->p99_ns));
  cprof_table_take (table, format_time (stats->max_ns));
  if (site->subsystem != NULL)
    cprof_table_take (table, g_strdup_printf ("%s/%s", site->subsystem, site->name));
  else
    cprof_table_add_cell (table, site->name);
  cprof_table_take (table, format_place (site));
}

/* A summary's arrays may be shared, and may clear their elements. */
static GArray *
sorted_copy (GArray *rows, GCompareDataFunc compare, gpointer data)
{
  GArray *copy = g_array_new (FALSE, FALSE, g_array_get_element_size (rows));

  g_array_sort_with_data (g_array_append_vals (copy, rows->data, rows->len), compare, data);
  return copy;
}

static void
print_sections (const Printer *self)
{
  static const char *const headings[] = {
    "Total",   "Self",   "Waiting", "Overhead", "Calls",    "Unfinished",
    "Average", "Median", "p99",     "Max",      "<Section", "<Source",
  };
  CprofSort sort = self->options->sort;
  g_autoptr (CprofTable) table = NEW_TABLE (headings);
  g_autoptr (GArray) rows =
      sort == CPROF_SORT_DEFAULT || sort == CPROF_SORT_TOTAL
          ? g_array_ref (self->summary->sections)
          : sorted_copy (self->summary->sections, compare_sections, GINT_TO_POINTER (sort));

  for (guint i = 0; i < n_shown (self, rows); i++)
    add_section (self, table, &g_array_index (rows, CprofSectionStats, i));
  print_table (self, "Sections", table, rows->len);
}

static int
compare_totals (gconstpointer a, gconstpointer b, gpointer data)
{
  const CprofFunctionStats *first = a, *second = b;

  return CPROF_COMPARE (second->total, first->total);
}

static void
print_event_heading (const Printer *self, const CprofEvent *event, const CprofEventStats *stats)
{
  gboolean is_waiting = g_str_equal (event->name, CPROF_EVENT_OFF_CPU);
  g_autofree char *weight = cprof_text_weight (stats->weight, event->unit);
  g_autofree char *title = g_strdup_printf (
      "%s (%s)", is_waiting ? "Where threads wait" : "Hottest functions", event->name);
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GString) gaps = g_string_new (NULL);

  append_count (line, stats->n_samples, "sample", "samples");
  if (stats->n_samples > 0)
    g_string_append_printf (line, " that weigh%s %s", stats->n_samples == 1 ? "s" : "", weight);
  if (stats->n_truncated > 0)
    append_count (line, stats->n_truncated, "with a cut stack", "with cut stacks");
  if (event->n_lost > 0)
    append_count (gaps, event->n_lost, "lost", "lost");
  if (event->unsampled_ns > 0)
    {
      g_autofree char *unsampled = format_time (event->unsampled_ns);

      g_string_append_printf (gaps, "%s%s of CPU time unsampled", gaps->len > 0 ? ", " : "",
                              unsampled);
    }
  /* What is missing has no time and no thread, so a selection cannot narrow it. */
  if (gaps->len > 0)
    g_string_append_printf (
        line, "%s%s", self->options->filter != NULL ? "; in the whole trace, " : ", ", gaps->str);
  print_title (title);
  printf ("  %s\n", line->str);
}

static void
print_event (const Printer *self, const CprofEventStats *stats)
{
  static const char *const headings[] = {
    "Self", "", "Total", "", "<Function", "<Hottest line", "<Module",
  };
  const CprofEvent *event = cprof_catalog_event (self->catalog, stats->event);
  g_autoptr (CprofTable) table = NEW_TABLE (headings);
  g_autoptr (GArray) rows = self->options->sort == CPROF_SORT_TOTAL
                                ? sorted_copy (stats->functions, compare_totals, NULL)
                                : g_array_ref (stats->functions);

  for (guint i = 0; i < n_shown (self, rows); i++)
    {
      const CprofFunctionStats *function = &g_array_index (rows, CprofFunctionStats, i);
      const CprofSite *site = cprof_catalog_site (self->catalog, function->hot_site);

      cprof_table_take (table, format_share (function->self, stats->weight));
      cprof_table_take (table, cprof_text_weight (function->self, event->unit));
      cprof_table_take (table, format_share (function->total, stats->weight));
      cprof_table_take (table, cprof_text_weight (function->total, event->unit));
      cprof_table_take (
          table,
          g_strconcat (site->name, site->flags & CPROF_SITE_INLINED ? " (inlined)" : "", NULL));
      cprof_table_take (table, format_place (site));
      cprof_table_add_cell (table, last_name (site->module));
    }
  print_event_heading (self, event, stats);
  print_table (self, NULL, table, rows->len);
}

static void
print_waits (const Printer *self, const CprofEventStats *stats)
{
  static const char *const headings[] = { "Time", "", "<In", "<Called from", "<Source" };
  static const CprofSite nowhere = { .name = "-" };
  const CprofEvent *event = cprof_catalog_event (self->catalog, stats->event);
  g_autoptr (GArray) rows = cprof_report_wait_places (self->catalog, stats);
  g_autoptr (CprofTable) table = NEW_TABLE (headings);

  for (guint i = 0; i < n_shown (self, rows); i++)
    {
      const CprofWaitPlace *place = &g_array_index (rows, CprofWaitPlace, i);
      const CprofSite *call =
          place->call != CPROF_NONE ? cprof_catalog_site (self->catalog, place->call) : &nowhere;
      const CprofSite *caller = place->caller != CPROF_NONE
                                    ? cprof_catalog_site (self->catalog, place->caller)
                                    : &nowhere;

      cprof_table_take (table, format_share (place->weight, stats->weight));
      cprof_table_take (table, cprof_text_weight (place->weight, event->unit));
      cprof_table_add_cell (table, call->name);
      cprof_table_add_cell (table, caller->name);
      cprof_table_take (table, format_place (caller));
    }
  print_event_heading (self, event, stats);
  print_table (self, NULL, table, rows->len);
}

static char *
format_growth (int64_t bytes)
{
  g_autofree char *size = bytes != CPROF_UNKNOWN ? cprof_text_bytes (bytes) : NULL;

  return size != NULL ? g_strconcat (bytes > 0 ? "+" : "", size, NULL) : NULL;
}

static uint64_t
change_of (const CprofSnapshotStats *stats)
{
  if (stats->growth_bytes == CPROF_UNKNOWN)
    return stats->point.bytes;
  return ABS (stats->growth_bytes);
}

static int
compare_changes (gconstpointer a, gconstpointer b, gpointer data)
{
  return CPROF_COMPARE (change_of (b), change_of (a));
}

static int
compare_snapshot_times (gconstpointer a, gconstpointer b)
{
  const CprofSnapshotStats *first = a, *second = b;

  return CPROF_COMPARE (first->point.time_ns, second->point.time_ns);
}

/* Where there are too many, the first few would say the least. */
static GArray *
pick_snapshots (const Printer *self)
{
  GArray *all = self->summary->snapshots, *picked;

  if (all->len <= self->options->limit)
    return g_array_ref (all);
  picked = g_array_set_size (sorted_copy (all, compare_changes, NULL), self->options->limit);
  g_array_sort (picked, compare_snapshot_times);
  return picked;
}

static void
print_snapshots (const Printer *self)
{
  static const char *const headings[] = { "Time", "Size", "Growth", "<Of", "<Process", "<Label" };
  guint n_rows = self->summary->snapshots->len;
  g_autoptr (GArray) rows = pick_snapshots (self);
  g_autoptr (CprofTable) table = NEW_TABLE (headings);

  for (guint i = 0; i < n_shown (self, rows); i++)
    {
      const CprofSnapshotStats *stats = &g_array_index (rows, CprofSnapshotStats, i);
      const CprofPoint *point = &stats->point;

      cprof_table_take (table, format_time (point->time_ns));
      cprof_table_take (table, cprof_text_bytes (point->bytes));
      cprof_table_take (table, format_growth (stats->growth_bytes));
      cprof_table_add_cell (table, point->kind != CPROF_POINT_SNAPSHOT
                                       ? cprof_report_snapshot_kind (point->kind)
                                       : NULL);
      cprof_table_take (
          table,
          format_process (self, cprof_catalog_thread (self->catalog, point->thread)->process));
      cprof_table_add_cell (table, cprof_catalog_site (self->catalog, point->site)->name);
    }
  print_table (self, n_rows > rows->len ? "Memory snapshots that changed most" : "Memory snapshots",
               table, n_rows);
}

static char *
format_value (CprofPointKind kind, double value)
{
  if (isnan (value))
    return NULL;
  if (kind == CPROF_POINT_FRAME)
    return cprof_text_duration (value);
  return kind == CPROF_POINT_PLOT_BYTES ? cprof_text_bytes (value) : g_strdup_printf ("%g", value);
}

static void
print_series (const Printer *self, const char *title, CprofPointKind kind)
{
  static const char *const headings[] = {
    "Count", "Min", "Average", "Max", "Last", "<Process", "<Name",
  };
  g_autoptr (CprofTable) table = NEW_TABLE (headings);
  guint n_rows = 0;

  for (guint i = 0; i < self->summary->series->len; i++)
    {
      const CprofSeriesStats *stats = &g_array_index (self->summary->series, CprofSeriesStats, i);

      if (!cprof_report_series_is (stats, kind) || n_rows++ >= self->options->limit)
        continue;
      cprof_table_take (table, format_count (stats->n_values));
      cprof_table_take (table, format_value (stats->kind, stats->min));
      cprof_table_take (table, format_value (stats->kind, stats->mean));
      cprof_table_take (table, format_value (stats->kind, stats->max));
      cprof_table_take (table, format_value (stats->kind, stats->last));
      cprof_table_take (table, format_process (self, stats->process));
      cprof_table_add_cell (table, cprof_catalog_site (self->catalog, stats->site)->name);
    }
  print_table (self, title, table, n_rows);
}

static void
print_threads (const Printer *self)
{
  static const char *const headings[] = { "Id", "Waiting", "<Process", "<Name" };
  g_autoptr (GArray) rows = cprof_report_threads (self->summary);
  g_autoptr (CprofTable) table = NEW_TABLE (headings);

  if (rows->len < 2)
    return;
  for (guint i = 0; i < n_shown (self, rows); i++)
    {
      const CprofThreadStats *stats = &g_array_index (rows, CprofThreadStats, i);
      const CprofThread *thread = cprof_catalog_thread (self->catalog, stats->thread);

      cprof_table_take (table, thread->tid != CPROF_UNKNOWN
                                   ? g_strdup_printf ("%" PRId64, thread->tid)
                                   : g_strdup ("-"));
      cprof_table_take (table,
                        stats->wait_ns != CPROF_UNKNOWN ? format_time (stats->wait_ns) : NULL);
      cprof_table_take (table, format_process (self, thread->process));
      cprof_table_add_cell (table, thread->name);
    }
  print_table (self, "Threads", table, rows->len);
}

static double
number_in (JsonObject *round, const char *key)
{
  JsonNode *node = json_object_get_member (round, key);

  return node != NULL && JSON_NODE_HOLDS_VALUE (node) ? json_node_get_double (node) : 0;
}

static void
print_calibration (const Printer *self)
{
  static const char *const headings[] = {
    "Round", "Period", "Samples", "Fill", "Wall time", "Inflation", "<",
  };
  const char *stop = cprof_catalog_find_property (self->catalog, "calibration.stop");
  const char *kept = cprof_catalog_find_property (self->catalog, "calibration.kept");
  g_autoptr (GPtrArray) rounds = cprof_report_rounds (self->catalog);
  g_autoptr (CprofTable) table = NEW_TABLE (headings);
  g_autofree char *safe_stop = cprof_text_printable (stop != NULL ? stop : "");

  if (rounds->len == 0)
    return;
  for (guint i = 0; i < rounds->len; i++)
    {
      JsonObject *round = rounds->pdata[i];
      g_autofree char *number = g_strdup_printf ("%.0f", number_in (round, "round"));

      cprof_table_add_cell (table, number);
      cprof_table_take (table, cprof_text_duration (number_in (round, "period_ns")));
      cprof_table_take (table, format_count (CLAMP (number_in (round, "samples"), 0, 1e18)));
      cprof_table_take (table, format_share (number_in (round, "fill"), 1));
      cprof_table_take (table, cprof_text_duration (number_in (round, "wall_ns")));
      cprof_table_take (table, g_strdup_printf ("%.2f×", number_in (round, "inflation")));
      cprof_table_add_cell (table, g_strcmp0 (kept, number) == 0 ? "this trace" : NULL);
    }
  print_title ("Calibration");
  cprof_table_print (table);
  if (stop != NULL)
    printf ("  %s\n", safe_stop);
}

void
cprof_report_print_text (const CprofSummary *summary, const CprofReportOptions *options)
{
  Printer self = { summary, options, summary->catalog, count_processes (summary) };

  print_heading (&self);
  print_sections (&self);
  for (guint i = 0; i < summary->events->len; i++)
    {
      const CprofEventStats *stats = &g_array_index (summary->events, CprofEventStats, i);

      if (!g_str_equal (cprof_catalog_event (self.catalog, stats->event)->name,
                        CPROF_EVENT_OFF_CPU))
        print_event (&self, stats);
      else if (stats->n_samples > 0)
        print_waits (&self, stats);
    }
  print_snapshots (&self);
  print_series (&self, "Frames", CPROF_POINT_FRAME);
  print_series (&self, "Plots", CPROF_POINT_PLOT);
  print_series (&self, "Marks", CPROF_POINT_MARK);
  print_threads (&self);
  print_calibration (&self);
}
