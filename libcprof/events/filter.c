/* The sink that drops other threads' events and cuts the rest to a time range. */
#include "events/filter.h"

#include "events/sample-extent.h"

/* A section that began before the range, held until it is known to reach into it. */
typedef struct
{
  uint32_t site;
  CprofOpenNote note;
} Held;

typedef enum
{
  UNDECIDED,
  KEPT,
  DROPPED,
} Verdict;

typedef struct
{
  Verdict verdict;
  gboolean reached_range;
  GArray *held;
  uint64_t n_open;    /* sections passed on and still open; exact only while some are cut */
  uint64_t n_cut;     /* the outermost of those, which began before the range */
  uint64_t n_skipped; /* open inside them, and begun after the range */
} Thread;

struct CprofFilterSink
{
  CprofSink sink;
  CprofSink *next;
  CprofCatalog *catalog;
  CprofFilter filter;
  gboolean keeps_all;
  GArray *threads;
};

/* Returns NULL if the thread is dropped. */
static Thread *
find_thread (CprofFilterSink *self, uint32_t number)
{
  Thread *thread;

  if (number >= self->threads->len)
    g_array_set_size (self->threads, number + 1);
  thread = &g_array_index (self->threads, Thread, number);
  if (thread->verdict == UNDECIDED)
    thread->verdict =
        self->filter.keeps_thread == NULL
                || self->filter.keeps_thread (self->catalog, number, self->filter.data)
            ? KEPT
            : DROPPED;
  return thread->verdict == KEPT ? thread : NULL;
}

static void
clear_held (gpointer data)
{
  cprof_open_note_clear (&((Held *) data)->note);
}

static void
hold (Thread *thread, const CprofEdge *edge)
{
  Held held = { edge->site, CPROF_OPEN_NOTE_EMPTY };

  if (thread->held == NULL)
    {
      thread->held = g_array_new (FALSE, FALSE, sizeof (Held));
      g_array_set_clear_func (thread->held, clear_held);
    }
  if (edge->kind == CPROF_EDGE_BEGIN)
    g_array_append_val (thread->held, held);
  else
    g_array_remove_index (thread->held, thread->held->len - 1);
}

static void
enter_range (CprofFilterSink *self, Thread *thread, uint32_t number)
{
  g_autoptr (GArray) all_held = g_steal_pointer (&thread->held);

  thread->reached_range = TRUE;
  thread->n_open = thread->n_cut = all_held != NULL ? all_held->len : 0;
  for (guint i = 0; i < thread->n_open; i++)
    {
      const Held *held = &g_array_index (all_held, Held, i);
      CprofEdge edge = { self->filter.from_ns, held->site, CPROF_EDGE_BEGIN };
      CprofNote note = { held->note.text != NULL ? held->note.text->str : NULL, held->note.rgb };

      cprof_sink_push_edges (self->next, number, &edge, 1);
      if (!cprof_open_note_is_empty (&held->note))
        cprof_sink_push_note (self->next, number, &note);
    }
}

/* Takes an edge that cannot be passed on as it is. */
static void
cut_edge (CprofFilterSink *self, Thread *thread, uint32_t number, CprofEdge edge)
{
  if (edge.kind == CPROF_EDGE_BEGIN)
    thread->n_skipped++;
  else if (thread->n_skipped > 0)
    thread->n_skipped--;
  else
    {
      if (edge.kind == CPROF_EDGE_END)
        edge.kind = CPROF_EDGE_END_CUT;
      edge.time_ns = MIN (edge.time_ns, self->filter.to_ns);
      thread->n_open--;
      thread->n_cut = MIN (thread->n_cut, thread->n_open);
      cprof_sink_push_edges (self->next, number, &edge, 1);
    }
}

/* Returns how many edges at the start can be passed on unchanged, and keeps n_open in step. */
static size_t
count_plain (const CprofFilter *filter, Thread *thread, const CprofEdge *edges, size_t n_edges)
{
  uint64_t n_open = thread->n_open;
  size_t i = 0;

  if (thread->n_cut == 0 && thread->n_skipped == 0 && edges[n_edges - 1].time_ns < filter->to_ns)
    return n_edges;
  for (; i < n_edges && thread->n_skipped == 0; i++)
    {
      gboolean begins = edges[i].kind == CPROF_EDGE_BEGIN;

      if (edges[i].time_ns > filter->to_ns - begins
          || (n_open + begins <= thread->n_cut && thread->n_cut > 0))
        break;
      n_open += begins ? 1 : -1;
    }
  thread->n_open = n_open;
  return i;
}

static void
filter_edges (CprofSink *sink, uint32_t number, const CprofEdge *edges, size_t n_edges)
{
  CprofFilterSink *self = (CprofFilterSink *) sink;
  Thread *thread = find_thread (self, number);
  const CprofEdge *end = edges + n_edges;

  if (thread == NULL)
    return;

  while (edges < end && !thread->reached_range)
    if (edges->time_ns > self->filter.from_ns - (edges->kind == CPROF_EDGE_BEGIN))
      enter_range (self, thread, number);
    else
      hold (thread, edges++);

  while (edges < end)
    {
      size_t n_plain = count_plain (&self->filter, thread, edges, (size_t) (end - edges));

      if (n_plain > 0)
        cprof_sink_push_edges (self->next, number, edges, n_plain);
      edges += n_plain;
      if (edges < end)
        cut_edge (self, thread, number, *edges++);
    }
}

/* A note goes wherever its section went. */
static void
filter_note (CprofFilterSink *self, Thread *thread, const CprofEvent *event)
{
  if (!thread->reached_range)
    cprof_open_note_add (&g_array_index (thread->held, Held, thread->held->len - 1).note,
                         &event->note);
  else if (thread->n_skipped == 0)
    cprof_sink_push (self->next, event);
}

/* Passes on the part inside the range of @event, which ends at @end_ns. */
static void
cut_event (CprofFilterSink *self, CprofEvent event, int64_t end_ns)
{
  event.time_ns = MAX (event.time_ns, self->filter.from_ns);
  end_ns = MIN (end_ns, self->filter.to_ns);
  if (event.kind == CPROF_EVENT_SAMPLE)
    event.weight = (double) (end_ns - event.time_ns);
  else
    event.length_ns = end_ns - event.time_ns;
  if ((cprof_event_traits (event.kind) & CPROF_HAS_ENDING)
      && cprof_ending (event.flags) == CPROF_EDGE_END)
    event.flags |= CPROF_ENDING_CUT;
  cprof_sink_push (self->next, &event);
}

static void
filter_event (CprofSink *sink, const CprofEvent *event)
{
  CprofFilterSink *self = (CprofFilterSink *) sink;
  const CprofFilter *filter = &self->filter;
  gboolean is_inside = TRUE;
  int64_t end_ns = 0;
  Thread *thread;

  if (event->time_ns != CPROF_UNKNOWN)
    {
      end_ns = event->time_ns + cprof_event_extent_ns (self->catalog, event);
      if (event->time_ns >= filter->to_ns
          || (event->time_ns < filter->from_ns && end_ns <= filter->from_ns))
        return;
      is_inside = event->time_ns >= filter->from_ns && end_ns <= filter->to_ns;
    }

  thread = find_thread (self, event->thread);
  if (thread == NULL && !(cprof_event_traits (event->kind) & CPROF_FOR_ALL_THREADS))
    return;
  if (thread != NULL && event->kind == CPROF_EVENT_NOTE)
    filter_note (self, thread, event);
  else if (is_inside)
    cprof_sink_push (self->next, event);
  else
    cut_event (self, *event, end_ns);
}

static void
clear_thread (gpointer data)
{
  g_clear_pointer (&((Thread *) data)->held, g_array_unref);
}

CprofFilterSink *
cprof_filter_sink_new (CprofCatalog *catalog, const CprofFilter *filter, CprofSink *next)
{
  CprofFilterSink *self = g_new0 (CprofFilterSink, 1);

  self->sink = (CprofSink){ filter_edges, filter_event, next->ignored };
  self->next = next;
  self->catalog = cprof_catalog_ref (catalog);
  self->filter = filter != NULL ? *filter : CPROF_FILTER_ALL;
  self->filter.from_ns = MAX (self->filter.from_ns, 0);
  self->filter.to_ns = MAX (self->filter.to_ns, self->filter.from_ns);
  self->keeps_all = self->filter.from_ns == 0 && self->filter.to_ns == INT64_MAX
                    && self->filter.keeps_thread == NULL;
  self->threads = g_array_new (FALSE, TRUE, sizeof (Thread));
  g_array_set_clear_func (self->threads, clear_thread);
  return self;
}

CprofSink *
cprof_filter_sink_input (CprofFilterSink *self)
{
  return self->keeps_all ? self->next : &self->sink;
}

void
cprof_filter_sink_free (CprofFilterSink *self)
{
  cprof_catalog_unref (self->catalog);
  g_array_unref (self->threads);
  g_free (self);
}
