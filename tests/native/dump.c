/* The sink behind a dump. */
#include "dump.h"

#include "import/checker.h"
#include "load/reader.h"

#include <inttypes.h>

typedef enum
{
  EDGES,
  SPANS,
  POINTS,
  SAMPLES,
  WAITS,
  N_PARTS,
} Part;

typedef struct
{
  CprofSink sink;
  CprofCatalog *catalog;
  GPtrArray *parts; /* of GString or NULL, N_PARTS for each thread */
  GHashTable *sites;
} Dumper;

static const char endings[] = {
  [CPROF_EDGE_END] = '-',
  [CPROF_EDGE_END_CUT] = '~',
  [CPROF_EDGE_END_UNFINISHED] = '?',
};

static GString *
part_of (CprofSink *sink, uint32_t thread, Part part)
{
  GPtrArray *parts = ((Dumper *) sink)->parts;

  while (parts->len < (thread + 1) * N_PARTS)
    g_ptr_array_add (parts, g_string_new (NULL));
  return parts->pdata[thread * N_PARTS + part];
}

static const char *
name_of (CprofSink *sink, uint32_t number)
{
  const CprofSite *site = cprof_catalog_site (((Dumper *) sink)->catalog, number);

  g_hash_table_add (((Dumper *) sink)->sites, (gpointer) site);
  return site->name;
}

static void
dump_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  GString *text = part_of (sink, thread, EDGES);

  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    {
      gboolean begins = edge->kind == CPROF_EDGE_BEGIN;
      char word[32];

      g_snprintf (word, sizeof word, "%c%" PRId64, begins ? '+' : endings[edge->kind],
                  edge->time_ns);
      g_string_append (g_string_append_c (text, ' '), begins ? name_of (sink, edge->site) : "");
      g_string_append (text, word);
    }
}

static void
append_note (GString *text, const CprofNote *note)
{
  if (note->text != NULL)
    g_string_append_printf (text, " {%s}", note->text);
  if (note->rgb != CPROF_NO_COLOR)
    g_string_append_printf (text, " #%06x", note->rgb);
}

static void
dump_note (CprofSink *sink, uint32_t thread, const CprofNote *note)
{
  append_note (part_of (sink, thread, EDGES), note);
}

static void
dump_span (CprofSink *sink, const CprofEvent *span)
{
  GString *text = part_of (sink, span->thread, SPANS);

  g_string_append_printf (text, "  span %s+%" PRId64 " %c%" PRId64 "%s", name_of (sink, span->site),
                          span->time_ns, endings[cprof_ending (span->flags)],
                          cprof_event_end_ns (span),
                          span->flags & CPROF_SPAN_RECURSIVE ? " recursive" : "");
  if (span->kind == CPROF_EVENT_ASYNC)
    g_string_append_printf (text, " async %" PRIu64, span->id);
  append_note (text, &span->note);
  g_string_append_c (text, '\n');
}

static void
dump_point (CprofSink *sink, const CprofEvent *point)
{
  static const char *const kinds[] = {
    "snapshot", "resident", "heap", "plot", "size-plot", "mark", "frame",
  };
  GString *text = part_of (sink, point->thread, POINTS);

  g_string_append_printf (text, "  %s %s@%" PRId64, kinds[point->kind], name_of (sink, point->site),
                          point->time_ns);
  if (point->kind <= CPROF_EVENT_SNAPSHOT_HEAP)
    g_string_append_printf (text, " %" PRIu64, point->bytes);
  else if (point->kind <= CPROF_EVENT_PLOT_BYTES)
    g_string_append_printf (text, " %.17g", point->value);
  g_string_append_c (text, '\n');
}

static void
dump_sample (CprofSink *sink, const CprofEvent *sample)
{
  CprofCatalog *catalog = ((Dumper *) sink)->catalog;
  GString *text = part_of (sink, sample->thread, SAMPLES);
  gsize root;

  g_string_append_printf (text, "  %s", cprof_catalog_event (catalog, sample->event)->name);
  if (sample->time_ns != CPROF_UNKNOWN)
    g_string_append_printf (text, "@%" PRId64, sample->time_ns);
  root = text->len;
  for (uint32_t number = sample->stack; number != CPROF_NONE;)
    {
      const CprofStack *stack = cprof_catalog_stack (catalog, number);

      number = stack->parent;
      g_string_insert (text, root, name_of (sink, stack->site));
      g_string_insert_c (text, root, number != CPROF_NONE ? ';' : ' ');
    }
  g_string_append_printf (text, " %.17g\n", sample->weight);
}

static void
dump_wait (CprofSink *sink, const CprofEvent *wait)
{
  g_string_append_printf (part_of (sink, wait->thread, WAITS), "  %s %" PRId64 "-%" PRId64 "\n",
                          wait->flags & CPROF_WAS_PREEMPTED ? "preempted" : "blocked",
                          wait->time_ns, cprof_event_end_ns (wait));
}

static void
dump_event (CprofSink *sink, const CprofEvent *event)
{
  if (event->kind == CPROF_EVENT_NOTE)
    dump_note (sink, event->thread, &event->note);
  else if (event->kind == CPROF_EVENT_OVERLAP || event->kind == CPROF_EVENT_ASYNC)
    dump_span (sink, event);
  else if (event->kind == CPROF_EVENT_SAMPLE)
    dump_sample (sink, event);
  else if (event->kind == CPROF_EVENT_WAIT)
    dump_wait (sink, event);
  else if (event->kind <= CPROF_EVENT_FRAME)
    dump_point (sink, event);
}

static const char *
or_dash (const char *text)
{
  return text != NULL ? text : "-";
}

static void
append_number (GString *text, const char *before, int64_t number)
{
  if (number == CPROF_UNKNOWN)
    g_string_append_printf (text, "%s?", before);
  else
    g_string_append_printf (text, "%s%" PRId64, before, number);
}

static int
compare_lines (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

static void
append_sites (GString *names, GHashTable *sites)
{
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  GHashTableIter iter;
  gpointer key;

  g_hash_table_iter_init (&iter, sites);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    {
      const CprofSite *site = key;

      g_ptr_array_add (
          lines, g_strdup_printf ("%s %s/%s in %s at %s:%u:%u%s%s%s%s\n",
                                  site->flags & CPROF_SITE_FRAME ? "frame" : "site",
                                  or_dash (site->subsystem), site->name, or_dash (site->module),
                                  or_dash (site->file), site->line, site->function_line,
                                  site->flags & CPROF_SITE_INLINED ? " inlined" : "",
                                  site->flags & CPROF_SITE_KERNEL ? " kernel" : "",
                                  site->flags & CPROF_SITE_TRUNCATED ? " truncated" : "",
                                  site->flags & CPROF_SITE_UNNAMED ? " unnamed" : ""));
    }
  g_ptr_array_sort (lines, compare_lines);
  for (guint i = 0; i < lines->len; i++)
    g_string_append (names, lines->pdata[i]);
}

static void
append_thread (Dumper *self, uint32_t number, GString *events, GString *names)
{
  const CprofThread *thread = cprof_catalog_thread (self->catalog, number);
  const CprofProcess *process = cprof_catalog_process (self->catalog, thread->process);
  g_autoptr (GString) ids = g_string_new (NULL);
  gsize size = 0;

  for (Part part = 0; part < N_PARTS; part++)
    size += part_of (&self->sink, number, part)->len;
  if (size == 0)
    return;

  append_number (ids, "", process->pid);
  append_number (ids, "/", thread->tid);
  g_string_append_printf (names, "thread %s %s of %s, cost %g\n", ids->str, or_dash (thread->name),
                          or_dash (process->name), process->section_cost_ns);
  g_string_append_printf (events, "%s:%s\n", ids->str, part_of (&self->sink, number, EDGES)->str);
  for (Part part = SPANS; part < N_PARTS; part++)
    g_string_append (events, part_of (&self->sink, number, part)->str);
}

static char *
list_facts (CprofCatalog *catalog)
{
  static const char *const states[] = { "complete", "live", "cut" };
  const CprofRunInfo *info = cprof_catalog_info (catalog);
  GString *facts = g_string_new (NULL);

  g_string_printf (facts, "title %s\n%s, %" PRIu64 " dropped, %s waits\nboot %s",
                   or_dash (info->title), states[info->state], info->n_dropped,
                   info->has_waits ? "with" : "without", or_dash (info->boot_id));
  append_number (facts, ", monotonic ", info->origin_monotonic_ns);
  append_number (facts, ", wall ", info->origin_wall_ns);
  g_string_append_c (facts, '\n');
  /* Only a reader that is given the filter knows that it reads a part. */
  for (uint32_t i = 0; i < cprof_catalog_n_properties (catalog); i++)
    if (!g_str_has_prefix (cprof_catalog_property (catalog, i)->key, "part."))
      g_string_append_printf (facts, "%s = %s\n", cprof_catalog_property (catalog, i)->key,
                              cprof_catalog_property (catalog, i)->value);
  return g_string_free (facts, FALSE);
}

static Dump *
finish (Dumper *self)
{
  GString *events = g_string_new (NULL), *names = g_string_new (NULL);
  g_auto (GStrv) warnings = cprof_catalog_dup_warnings (self->catalog);
  Dump *dump = g_new (Dump, 1);

  for (uint32_t i = 0; i < self->parts->len / N_PARTS; i++)
    append_thread (self, i, events, names);
  for (uint32_t i = 0; i < cprof_catalog_n_events (self->catalog); i++)
    {
      const CprofSampledEvent *event = cprof_catalog_event (self->catalog, i);

      g_string_append_printf (names, "event %s in %s", event->name, event->unit);
      append_number (names, ", lost ", event->n_lost);
      append_number (names, ", unsampled ", event->unsampled_ns);
      g_string_append_c (names, '\n');
    }
  append_sites (names, self->sites);

  *dump = (Dump){
    .catalog = self->catalog,
    .events = g_string_free (events, FALSE),
    .names = g_string_free (names, FALSE),
    .facts = list_facts (self->catalog),
    .warnings = g_strjoinv ("\n", warnings),
  };
  g_ptr_array_unref (self->parts);
  g_hash_table_unref (self->sites);
  return dump;
}

static void
free_text (gpointer text)
{
  g_string_free (text, TRUE);
}

static Dump *
dump_through (const char *path, const CprofFilter *told, const CprofFilter *afterwards)
{
  Dumper self = {
    .sink = { dump_edges, dump_event },
    .catalog = cprof_catalog_new (),
    .parts = g_ptr_array_new_with_free_func (free_text),
    .sites = g_hash_table_new (NULL, NULL),
  };
  g_autoptr (CprofChecker) checker = cprof_checker_new (self.catalog, FALSE);
  g_autoptr (CprofFilterSink) filter = NULL;
  g_autoptr (GError) error = NULL;
  CprofTee tee;

  cprof_tee_init (&tee, cprof_checker_input (checker), &self.sink);
  filter = cprof_filter_sink_new (self.catalog, afterwards, &tee.sink);
  cprof_read_filtered (path, told, self.catalog, cprof_filter_sink_input (filter), NULL, &error);
  g_assert_no_error (error);
  g_free (cprof_checker_finish (checker));
  return finish (&self);
}

Dump *
cprof_dump_filtered (const char *path, const CprofFilter *filter)
{
  return dump_through (path, filter, NULL);
}

Dump *
cprof_dump_filtered_afterwards (const char *path, const CprofFilter *filter)
{
  return dump_through (path, NULL, filter);
}

void
cprof_dump_free (Dump *self)
{
  cprof_catalog_unref (self->catalog);
  g_free (self->events);
  g_free (self->names);
  g_free (self->facts);
  g_free (self->warnings);
  g_free (self);
}

void
cprof_assert_same_text (const char *text, const char *expected)
{
  size_t i = 0;

  while (text[i] == expected[i] && text[i] != '\0')
    i++;
  if (text[i] != expected[i])
    g_error ("at byte %zu there is\n%.300s\nin place of\n%.300s", i, text + i - MIN (i, 100),
             expected + i - MIN (i, 100));
}

void
cprof_assert_same_dump (const Dump *dump, const Dump *expected)
{
  cprof_assert_same_text (dump->events, expected->events);
  cprof_assert_same_text (dump->names, expected->names);
  cprof_assert_same_text (dump->facts, expected->facts);
}
