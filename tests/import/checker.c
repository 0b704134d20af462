/* Checks every event against the promises of events/sink.h. */
#include "import/checker.h"

#include <inttypes.h>
#include <math.h>

typedef enum
{
  ORDER_EDGES,
  ORDER_MARKS,
  ORDER_FRAMES,
  ORDER_WAITS,
  ORDER_SAMPLES, /* plus the event */
} Order;

typedef struct
{
  uint32_t site;
  uint32_t depth;
  int64_t start_ns;
  int64_t end_ns;
  gboolean is_unfinished;
  char *note;
} Section;

typedef struct
{
  GArray *sections; /* in the order in which they began */
  GArray *open;     /* of indexes into them */
  gboolean has_edges;
} Thread;

struct CprofChecker
{
  CprofSink sink;
  CprofCatalog *catalog;
  gboolean keeps_text;
  GArray *threads;
  GHashTable *last_times; /* from a thread and an Order to a time */
  GHashTable *timed;      /* from an event to whether its samples have times */
  GString *text;
};

static Thread *
find_thread (CprofChecker *self, uint32_t number)
{
  Thread *thread;

  g_assert_cmpuint (number, <, cprof_catalog_n_threads (self->catalog));
  g_assert_cmpuint (cprof_catalog_thread (self->catalog, number)->process, <,
                    cprof_catalog_n_processes (self->catalog));
  g_array_set_size (self->threads, MAX (self->threads->len, number + 1));
  thread = &g_array_index (self->threads, Thread, number);
  if (thread->sections == NULL)
    {
      thread->sections = g_array_new (FALSE, FALSE, sizeof (Section));
      thread->open = g_array_new (FALSE, FALSE, sizeof (guint));
    }
  return thread;
}

static const char *
site_name (CprofChecker *self, uint32_t site)
{
  g_assert_cmpuint (site, <, cprof_catalog_n_sites (self->catalog));
  g_assert_nonnull (cprof_catalog_site (self->catalog, site)->name);
  return cprof_catalog_site (self->catalog, site)->name;
}

static void
check_order (CprofChecker *self, uint32_t thread, uint32_t order, int64_t time_ns)
{
  int64_t key[2] = { (int64_t) ((uint64_t) thread << 32 | order), 0 };
  int64_t *entry = g_hash_table_lookup (self->last_times, key);

  if (entry == NULL)
    g_hash_table_add (self->last_times, entry = g_memdup2 (key, sizeof key));
  g_assert_cmpint (time_ns, >=, entry[1]);
  entry[1] = time_ns;
}

static char *
describe_note (const CprofNote *note)
{
  const char *text = note->text != NULL ? note->text : "";

  g_assert_true (g_utf8_validate (text, -1, NULL));
  if (note->rgb != CPROF_NO_COLOR)
    return g_strdup_printf ("{%s#%06x}", text, note->rgb);
  return note->text != NULL ? g_strdup_printf ("{%s}", text) : g_strdup ("");
}

static Section *
innermost (Thread *thread)
{
  g_assert_cmpuint (thread->open->len, >, 0);
  return &g_array_index (thread->sections, Section,
                         g_array_index (thread->open, guint, thread->open->len - 1));
}

static void
on_edges (CprofSink *sink, uint32_t number, const CprofEdge *edges, size_t n_edges)
{
  CprofChecker *self = (CprofChecker *) sink;
  Thread *thread = find_thread (self, number);

  for (size_t i = 0; i < n_edges; i++)
    {
      thread->has_edges = TRUE;
      check_order (self, number, ORDER_EDGES, edges[i].time_ns);
      g_assert_cmpuint (edges[i].kind, <=, CPROF_EDGE_BEGIN);
      if (edges[i].kind == CPROF_EDGE_BEGIN)
        {
          Section section = { edges[i].site, thread->open->len, edges[i].time_ns };

          site_name (self, section.site);
          g_array_append_val (thread->open, thread->sections->len);
          g_array_append_val (thread->sections, section);
          continue;
        }
      innermost (thread)->end_ns = edges[i].time_ns;
      innermost (thread)->is_unfinished = edges[i].kind == CPROF_EDGE_END_UNFINISHED;
      g_array_set_size (thread->open, thread->open->len - 1);
    }
}

static void
on_note (CprofSink *sink, uint32_t number, const CprofNote *note)
{
  Section *section = innermost (find_thread ((CprofChecker *) sink, number));

  g_free (section->note);
  section->note = describe_note (note);
}

static void
on_span (CprofSink *sink, const CprofEvent *span)
{
  CprofChecker *self = (CprofChecker *) sink;
  g_autofree char *note = describe_note (&span->note);
  const char *name = site_name (self, span->site);

  find_thread (self, span->thread);
  g_assert_cmpint (span->time_ns, >=, 0);
  g_assert_cmpint (cprof_event_end_ns (span), >=, span->time_ns);
  g_assert_cmpuint (cprof_ending (span->flags), <, CPROF_EDGE_BEGIN);
  if (self->keeps_text)
    g_string_append_printf (self->text, "%s %s@%" PRId64 "-%" PRId64 "%s%s%s\n",
                            span->kind == CPROF_EVENT_ASYNC ? "async" : "span", name, span->time_ns,
                            cprof_event_end_ns (span),
                            cprof_ending (span->flags) == CPROF_EDGE_END_UNFINISHED ? "?" : "",
                            note, span->flags & CPROF_SPAN_RECURSIVE ? " recursive" : "");
}

static void
on_point (CprofSink *sink, const CprofEvent *point)
{
  static const char *const kinds[] = { "snapshot", "resident", "heap", "plot",
                                       "bytes",    "mark",     "frame" };
  CprofChecker *self = (CprofChecker *) sink;
  const char *name = site_name (self, point->site);

  find_thread (self, point->thread);
  g_assert_cmpint (point->time_ns, >=, 0);
  g_assert_cmpuint (point->kind, <, G_N_ELEMENTS (kinds));
  if (point->kind >= CPROF_EVENT_MARK)
    check_order (self, point->thread, point->kind == CPROF_EVENT_MARK ? ORDER_MARKS : ORDER_FRAMES,
                 point->time_ns);
  if (!self->keeps_text)
    return;

  g_string_append_printf (self->text, "%s %s@%" PRId64, kinds[point->kind], name, point->time_ns);
  if (point->kind < CPROF_EVENT_MARK)
    g_string_append_printf (self->text, " %g",
                            point->kind < CPROF_EVENT_PLOT ? (double) point->bytes : point->value);
  g_string_append_c (self->text, '\n');
}

static void
append_stack (CprofChecker *self, uint32_t stack)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  for (; stack != CPROF_NONE; stack = cprof_catalog_stack (self->catalog, stack)->parent)
    g_ptr_array_add (names,
                     (gpointer) site_name (self, cprof_catalog_stack (self->catalog, stack)->site));
  for (guint i = names->len; i-- > 0;)
    g_string_append_printf (self->text, "%s%c", (char *) names->pdata[i], i > 0 ? ';' : ' ');
}

static void
on_sample (CprofSink *sink, const CprofEvent *sample)
{
  CprofChecker *self = (CprofChecker *) sink;
  gboolean has_time = sample->time_ns != CPROF_UNKNOWN;
  gpointer had_time;

  find_thread (self, sample->thread);
  g_assert_cmpuint (sample->stack, <, cprof_catalog_n_stacks (self->catalog));
  g_assert_cmpuint (sample->event, <, cprof_catalog_n_events (self->catalog));
  g_assert_true (isfinite (sample->weight) && sample->weight >= 0);
  site_name (self, cprof_catalog_stack (self->catalog, sample->stack)->site);
  if (g_hash_table_lookup_extended (self->timed, GUINT_TO_POINTER (sample->event), NULL, &had_time))
    g_assert_cmpint (GPOINTER_TO_INT (had_time), ==, has_time);
  g_hash_table_insert (self->timed, GUINT_TO_POINTER (sample->event), GINT_TO_POINTER (has_time));
  if (has_time)
    check_order (self, sample->thread, ORDER_SAMPLES + sample->event, sample->time_ns);
  if (!self->keeps_text)
    return;

  append_stack (self, sample->stack);
  g_string_append_printf (self->text, "%.15g", sample->weight);
  if (has_time)
    g_string_append_printf (self->text, " @%" PRId64, sample->time_ns);
  g_string_append_c (self->text, '\n');
}

static void
on_wait (CprofSink *sink, const CprofEvent *wait)
{
  CprofChecker *self = (CprofChecker *) sink;

  g_assert_false (find_thread (self, wait->thread)->has_edges);
  check_order (self, wait->thread, ORDER_WAITS, wait->time_ns);
  check_order (self, wait->thread, ORDER_WAITS, cprof_event_end_ns (wait));
}

static void
on_event (CprofSink *sink, const CprofEvent *event)
{
  if (event->kind == CPROF_EVENT_NOTE)
    on_note (sink, event->thread, &event->note);
  else if (event->kind == CPROF_EVENT_OVERLAP || event->kind == CPROF_EVENT_ASYNC)
    on_span (sink, event);
  else if (event->kind == CPROF_EVENT_SAMPLE)
    on_sample (sink, event);
  else if (event->kind == CPROF_EVENT_WAIT)
    on_wait (sink, event);
  else if (event->kind <= CPROF_EVENT_FRAME)
    on_point (sink, event);
}

CprofChecker *
cprof_checker_new (CprofCatalog *catalog, gboolean keeps_text)
{
  CprofChecker *self = g_new (CprofChecker, 1);

  *self = (CprofChecker){
    .sink = { on_edges, on_event },
    .catalog = catalog,
    .keeps_text = keeps_text,
    .threads = g_array_new (FALSE, TRUE, sizeof (Thread)),
    .last_times = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL),
    .timed = g_hash_table_new (NULL, NULL),
    .text = g_string_new (NULL),
  };
  return self;
}

CprofSink *
cprof_checker_input (CprofChecker *self)
{
  return &self->sink;
}

static void
append_sections (CprofChecker *self, GString *out, const GArray *sections)
{
  for (guint i = 0; i < sections->len; i++)
    {
      const Section *section = &g_array_index (sections, Section, i);
      uint32_t next_depth = i + 1 < sections->len ? section[1].depth : 0;

      g_string_append_printf (out, "%s@%" PRId64 "-%" PRId64 "%s%s",
                              site_name (self, section->site), section->start_ns, section->end_ns,
                              section->is_unfinished ? "?" : "",
                              section->note != NULL ? section->note : "");
      for (uint32_t depth = section->depth; depth > next_depth; depth--)
        g_string_append_c (out, ')');
      g_string_append (out, i + 1 == sections->len        ? "\n"
                            : next_depth > section->depth ? "("
                                                          : " ");
    }
}

char *
cprof_checker_finish (CprofChecker *self)
{
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < self->threads->len; i++)
    {
      const Thread *thread = &g_array_index (self->threads, Thread, i);

      if (thread->sections == NULL)
        continue;
      g_assert_cmpuint (thread->open->len, ==, 0);
      if (self->keeps_text)
        append_sections (self, out, thread->sections);
    }
  g_string_append (out, self->text->str);
  return g_string_free (out, FALSE);
}

void
cprof_checker_free (CprofChecker *self)
{
  for (guint i = 0; i < self->threads->len; i++)
    {
      Thread *thread = &g_array_index (self->threads, Thread, i);

      if (thread->sections == NULL)
        continue;
      for (guint k = 0; k < thread->sections->len; k++)
        g_free (g_array_index (thread->sections, Section, k).note);
      g_array_unref (thread->sections);
      g_array_unref (thread->open);
    }
  g_array_unref (self->threads);
  g_hash_table_unref (self->last_times);
  g_hash_table_unref (self->timed);
  g_string_free (self->text, TRUE);
  g_free (self);
}
