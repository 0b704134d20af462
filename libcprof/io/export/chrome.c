/* Streams a trace as trace-event JSON.
 *
 * Slices on threads are all X events, since readers order a mix of kinds wrongly at equal times. */
#include "events/flows.h"
#include "io/export/chrome-events.h"
#include "io/export/ids.h"
#include "io/export/long-texts.h"
#include "io/export/measure.h"
#include "io/export/sample-spans.h"
#include "util/spool.h"

#include <math.h>

#define I64 G_GINT64_FORMAT

typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t site;
  uint32_t ending;
  CprofOpenNote note;
} Slice;

/* Slices that nest on one row of the viewer: a real thread, or a made-up one beside it. */
typedef struct
{
  CprofChromeRow row;
  uint32_t thread;
  char *purpose; /* what a made-up thread shows; NULL for a real one */
  uint64_t depth;
  CprofFullTimes full;
  GArray *open; /* of Slice */
  /* Ended slices of one extent, innermost first. Only the order in the file says which of those is
   * the parent, so they wait until it is known that no other joins them. */
  GArray *tied;
} Lane;

typedef struct
{
  Lane *own;
  Lane *waits;
  Lane *marks;
  gboolean is_lent; /* to its samples, in an export without sections */
} Thread;

typedef struct
{
  CprofSink sink;
  CprofExportJob *job;
  CprofChromeEvents events;
  CprofTimelineTally tally;
  CprofIds *ids;
  CprofSampleSpans *spans;
  GPtrArray *lanes;
  GArray *threads;      /* of Thread */
  GArray *flow_ends;    /* or NULL */
  CprofSpool *instants; /* of CprofPoint: their lanes are known once all slices are */
  uint64_t n_spans;
  gboolean has_wide_ids;
} Chrome;

static void
clear_slice (gpointer slice)
{
  cprof_open_note_clear (&((Slice *) slice)->note);
}

static uint32_t
process_of (Chrome *self, uint32_t thread)
{
  return cprof_catalog_thread (self->job->catalog, thread)->process;
}

/* Takes @purpose. */
static Lane *
new_lane (Chrome *self, uint32_t thread, char *purpose)
{
  Lane *lane = g_new (Lane, 1);
  int64_t pid = cprof_ids_pid (self->ids, process_of (self, thread));
  int64_t tid = purpose != NULL ? cprof_ids_make_up_tid (self->ids, process_of (self, thread))
                                : cprof_ids_tid (self->ids, thread);

  *lane = (Lane){
    .row = { pid, tid },
    .thread = thread,
    .purpose = purpose,
    .open = g_array_new (FALSE, FALSE, sizeof (Slice)),
    .tied = g_array_new (FALSE, FALSE, sizeof (Slice)),
  };
  g_array_set_clear_func (lane->open, clear_slice);
  g_array_set_clear_func (lane->tied, clear_slice);
  g_ptr_array_add (self->lanes, lane);
  self->has_wide_ids |= tid > UINT32_MAX;
  return lane;
}

static void
free_lane (gpointer data)
{
  Lane *lane = data;

  g_array_unref (lane->open);
  g_array_unref (lane->tied);
  cprof_full_times_clear (&lane->full);
  g_free (lane->purpose);
  g_free (lane);
}

static Thread *
find_thread (Chrome *self, uint32_t thread)
{
  if (thread >= self->threads->len)
    g_array_set_size (self->threads, thread + 1);
  return &g_array_index (self->threads, Thread, thread);
}

static Lane *
own_lane (Chrome *self, uint32_t number)
{
  Thread *thread = find_thread (self, number);

  if (thread->own == NULL)
    thread->own = new_lane (self, number, NULL);
  return thread->own;
}

static void
write_tied (Chrome *self, Lane *lane)
{
  for (guint i = lane->tied->len; i-- > 0;)
    {
      const Slice *slice = &g_array_index (lane->tied, Slice, i);
      CprofNote note = cprof_timeline_note (&slice->note);

      cprof_chrome_events_open_site (&self->events, 'X', lane->row, slice->site);
      cprof_chrome_events_add_extent (&self->events, slice->start_ns, slice->end_ns);
      cprof_chrome_events_add_section_args (&self->events, slice->site, &note, slice->ending);
      cprof_chrome_events_close (&self->events);
    }
  g_array_set_size (lane->tied, 0);
}

static void
end_slice (Chrome *self, Lane *lane, const CprofEdge *edge)
{
  Slice *slice = &g_array_index (lane->open, Slice, lane->open->len - 1);
  const Slice *inner = (const Slice *) lane->tied->data;

  slice->end_ns = edge->time_ns;
  slice->ending = edge->kind;
  if (lane->tied->len > 0 && (inner->start_ns != slice->start_ns || inner->end_ns != slice->end_ns))
    write_tied (self, lane);
  g_array_append_vals (lane->tied, slice, 1);
  slice->note = CPROF_OPEN_NOTE_EMPTY;
  g_array_set_size (lane->open, lane->open->len - 1);
}

static void
write_edges (gpointer data, gpointer of_lane, const CprofEdge *edges, size_t n_edges)
{
  Chrome *self = data;
  Lane *lane = of_lane;

  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    if (edge->kind != CPROF_EDGE_BEGIN)
      {
        if (lane->depth == CPROF_TIMELINE_MAX_DEPTH)
          cprof_full_times_add (&lane->full, edge->time_ns);
        if (--lane->depth < CPROF_TIMELINE_MAX_DEPTH)
          end_slice (self, lane, edge);
      }
    else if (lane->depth++ < CPROF_TIMELINE_MAX_DEPTH)
      {
        Slice slice = { .start_ns = edge->time_ns,
                        .site = edge->site,
                        .note = CPROF_OPEN_NOTE_EMPTY };

        write_tied (self, lane);
        g_array_append_val (lane->open, slice);
        if (lane->depth == CPROF_TIMELINE_MAX_DEPTH)
          cprof_full_times_add (&lane->full, edge->time_ns);
      }
    else
      self->tally.n_too_deep++;
}

static void
on_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  Chrome *self = (Chrome *) sink;

  self->tally.has_sections = TRUE;
  write_edges (self, own_lane (self, thread), edges, n_edges);
}

static void
add_note (Chrome *self, uint32_t thread, const CprofNote *note)
{
  Lane *lane = own_lane (self, thread);

  if (lane->depth <= CPROF_TIMELINE_MAX_DEPTH)
    cprof_open_note_add (&g_array_index (lane->open, Slice, lane->depth - 1).note, note);
}

static void
open_async (Chrome *self, char phase, const CprofEvent *span, int64_t time_ns)
{
  char id[24];

  cprof_chrome_events_open_site (&self->events, phase, own_lane (self, span->thread)->row,
                                 span->site);
  if (cprof_catalog_site (self->job->catalog, span->site)->subsystem == NULL)
    cprof_json_text (&self->events.json, "cat", "");
  /* Readers pair the two by their id, which a program may have used for several at once. */
  g_snprintf (id, sizeof id, "0x%" G_GINT64_MODIFIER "x", self->n_spans);
  cprof_json_text (&self->events.json, "id", id);
  cprof_chrome_events_add_time (&self->events, time_ns);
}

static void
write_span (Chrome *self, const CprofEvent *span)
{
  self->tally.has_sections = TRUE;
  self->n_spans++;
  open_async (self, 'b', span, span->time_ns);
  cprof_chrome_events_add_section_args (&self->events, span->site, &span->note,
                                        cprof_ending (span->flags));
  if (span->kind == CPROF_EVENT_ASYNC)
    cprof_chrome_events_add_id_arg (&self->events, span->id);
  cprof_chrome_events_close (&self->events);
  open_async (self, 'e', span, cprof_event_end_ns (span));
  cprof_chrome_events_close (&self->events);
}

static void
write_counter (Chrome *self, const Lane *lane, const CprofEvent *point)
{
  CprofJson *args;

  cprof_chrome_events_open (&self->events, 'C', lane->row,
                            cprof_point_counter_name (self->job->catalog, point));
  cprof_chrome_events_add_time (&self->events, point->time_ns);
  args = cprof_chrome_events_args (&self->events);
  if (cprof_point_is_snapshot (point))
    cprof_json_count (args, "bytes", point->bytes);
  else
    cprof_json_real (args, point->kind == CPROF_EVENT_PLOT ? "value" : "bytes", point->value);
  cprof_chrome_events_close (&self->events);
}

/* An instant counts as one more level, so where its thread has none left it goes beside it. Call it
 * once all slices have come. */
static CprofChromeRow
find_instant_row (Chrome *self, uint32_t number, int64_t time_ns)
{
  const Lane *own = own_lane (self, number);
  Thread *thread = find_thread (self, number);

  if (!cprof_full_times_contain (&own->full, time_ns))
    return own->row;
  if (thread->marks == NULL)
    thread->marks = new_lane (self, number, g_strdup ("marks"));
  return thread->marks->row;
}

/* A mark, a frame, or a snapshot's label. */
static void
write_instant (const void *record, gpointer data)
{
  const CprofPoint *point = record;
  Chrome *self = data;

  cprof_chrome_events_open_site (
      &self->events, 'i', find_instant_row (self, point->thread, point->time_ns), point->site);
  cprof_json_text (&self->events.json, "s", "t");
  cprof_chrome_events_add_time (&self->events, point->time_ns);
  if (cprof_event_traits (point->kind) & CPROF_HAS_BYTES)
    cprof_json_count (cprof_chrome_events_args (&self->events), "bytes", point->bytes);
  cprof_chrome_events_close (&self->events);
}

static void
write_point (Chrome *self, const CprofEvent *point)
{
  const Lane *lane = own_lane (self, point->thread);
  gboolean is_plot = point->kind == CPROF_EVENT_PLOT || point->kind == CPROF_EVENT_PLOT_BYTES;
  CprofPoint instant = cprof_event_to_point (point);

  self->tally.has_points = TRUE;
  if (is_plot && !isfinite (point->value))
    self->tally.n_not_finite++;
  else if (is_plot || cprof_point_is_snapshot (point))
    write_counter (self, lane, point);
  if (!is_plot)
    cprof_spool_add (self->instants, &instant);
}

static void
write_wait (Chrome *self, const CprofEvent *wait)
{
  Thread *thread = find_thread (self, wait->thread);

  if (thread->waits == NULL)
    thread->waits = new_lane (self, wait->thread, g_strdup ("off the CPU"));
  cprof_chrome_events_open (&self->events, 'X', thread->waits->row, cprof_wait_name (wait));
  cprof_chrome_events_add_extent (&self->events, wait->time_ns, cprof_event_end_ns (wait));
  cprof_chrome_events_close (&self->events);
}

static gpointer
new_sample_lane (gpointer data, uint32_t number, uint32_t event)
{
  static const char *const only_samples[] = { "folded", "perf-script", "cpuprofile",
                                              "pprof",  "gperftools",  NULL };
  Chrome *self = data;
  const char *format = cprof_catalog_info (self->job->catalog)->format;
  g_autofree char *name =
      cprof_long_text_dup_start (cprof_measure_name (self->job->catalog, event));
  Thread *thread = find_thread (self, number);

  /* Spans and sections would overlap, and sections may yet come. */
  if (thread->is_lent || cprof_catalog_event_is (self->job->catalog, event, CPROF_SAMPLED_WAITS)
      || (self->sink.edges != NULL && (format == NULL || !g_strv_contains (only_samples, format))))
    return new_lane (self, number, g_strconcat (name, " samples", NULL));
  thread->is_lent = TRUE;
  return own_lane (self, number);
}

static void
write_sample (Chrome *self, const CprofEvent *sample)
{
  if (!cprof_measure_is_wanted (self->job->catalog, self->job->options, sample->event))
    return;
  self->tally.has_samples = TRUE;
  cprof_sample_spans_add (self->spans, sample);
}

static void
on_event (CprofSink *sink, const CprofEvent *event)
{
  Chrome *self = (Chrome *) sink;

  switch (event->kind)
    {
    case CPROF_EVENT_NOTE:
      add_note (self, event->thread, &event->note);
      break;
    case CPROF_EVENT_OVERLAP:
    case CPROF_EVENT_ASYNC:
      write_span (self, event);
      break;
    case CPROF_EVENT_SNAPSHOT:
    case CPROF_EVENT_SNAPSHOT_RESIDENT:
    case CPROF_EVENT_SNAPSHOT_HEAP:
    case CPROF_EVENT_PLOT:
    case CPROF_EVENT_PLOT_BYTES:
    case CPROF_EVENT_MARK:
    case CPROF_EVENT_FRAME:
      write_point (self, event);
      break;
    case CPROF_EVENT_SAMPLE:
      write_sample (self, event);
      break;
    case CPROF_EVENT_WAIT:
      write_wait (self, event);
      break;
    case CPROF_EVENT_ALLOC:
    case CPROF_EVENT_FREE:
    case CPROF_EVENT_HEAP_COUNT:
    case CPROF_EVENT_HEAP_END:
    case CPROF_EVENT_BLOCKED_CALL:
    case CPROF_EVENT_CONTENTION:
    case CPROF_EVENT_WAKE:
      break;
    case CPROF_EVENT_FLOW_OUT:
    case CPROF_EVENT_FLOW_IN:
      cprof_flow_ends_add (&self->flow_ends, event);
      break;
    }
}

static void
open_flow_event (Chrome *self, char phase, CprofChromeRow row, const char *name)
{
  cprof_chrome_events_open (&self->events, phase, row, NULL);
  cprof_json_text (&self->events.json, "cat", CPROF_FLOW_CATEGORY);
  cprof_json_text (&self->events.json, "name", cprof_long_text_fit (self->job, name));
}

/* An arrow needs a slice at each end, and a flow may lie outside any section. */
static void
write_flow_end (Chrome *self, const CprofFlowEnd *end, const char *name, guint number)
{
  CprofChromeRow row = find_instant_row (self, end->thread, end->time_ns);

  open_flow_event (self, 'X', row, name);
  cprof_chrome_events_add_extent (&self->events, end->time_ns, end->time_ns);
  cprof_chrome_events_add_id_arg (&self->events, end->id);
  cprof_chrome_events_close (&self->events);
  open_flow_event (self, end->is_in ? 'f' : 's', row, name);
  cprof_json_count (&self->events.json, "id", number);
  if (end->is_in)
    cprof_json_text (&self->events.json, "bp", "e");
  cprof_chrome_events_add_time (&self->events, end->time_ns);
  cprof_chrome_events_close (&self->events);
}

/* Each gets an id of its own, since readers chain all that share one. */
static void
write_flows (Chrome *self)
{
  g_autoptr (GArray) flows = cprof_flow_ends_pair (self->flow_ends, self->job->catalog);

  for (guint i = 0; i < flows->len; i++)
    {
      const CprofFlow *flow = &g_array_index (flows, CprofFlow, i);
      const char *name = cprof_flow_name (self->job->catalog, flow);

      write_flow_end (self, &flow->out, name, i + 1);
      write_flow_end (self, &flow->in, name, i + 1);
      self->tally.has_points = TRUE;
    }
}

static void
write_name (Chrome *self, const Lane *lane, const char *what, const char *name)
{
  if (name == NULL)
    return;
  cprof_chrome_events_open (&self->events, 'M', lane->row, what);
  cprof_json_text (cprof_chrome_events_args (&self->events), "name", name);
  cprof_chrome_events_close (&self->events);
}

static char *
dup_lane_name (Chrome *self, const Lane *lane)
{
  const CprofThread *thread = cprof_catalog_thread (self->job->catalog, lane->thread);
  g_autofree char *name = cprof_long_text_dup_start (thread->name ?: "thread");

  if (lane->purpose == NULL)
    return cprof_ids_dup_thread_name (self->ids, lane->thread);
  if (thread->tid == CPROF_UNKNOWN)
    return g_strdup_printf ("%s: %s", name, lane->purpose);
  return g_strdup_printf ("%s %" I64 ": %s", name, thread->tid, lane->purpose);
}

static CprofSink *
new_stream (CprofExportJob *job)
{
  static const CprofSpanTarget target = { new_sample_lane, write_edges };
  Chrome *self = g_new (Chrome, 1);

  *self = (Chrome){
    .sink = cprof_timeline_limit (job, (CprofSink){ on_edges, on_event }),
    .job = job,
    .ids = cprof_ids_new (job->catalog, INT64_MIN, INT64_MAX),
    .lanes = g_ptr_array_new_with_free_func (free_lane),
    .threads = g_array_new (FALSE, TRUE, sizeof (Thread)),
    .instants = cprof_spool_new (sizeof (CprofPoint)),
  };
  self->spans = cprof_sample_spans_new (job, &self->tally, TRUE, &target, self);
  cprof_chrome_events_init (&self->events, job);
  return &self->sink;
}

static gboolean
end_stream (CprofSink *stream, GError **error)
{
  Chrome *self = (Chrome *) stream;
  g_autoptr (GHashTable) named = g_hash_table_new (NULL, NULL);
  g_autofree char *title = cprof_export_dup_title (self->job);

  if (!cprof_sample_spans_finish (self->spans, error)
      || !cprof_spool_replay (self->instants, write_instant, self, error))
    return FALSE;
  write_flows (self);
  if (!cprof_timeline_conclude (self->job, &self->tally, error))
    return FALSE;

  for (guint i = 0; i < self->lanes->len; i++)
    {
      Lane *lane = self->lanes->pdata[i];
      uint32_t process = process_of (self, lane->thread);
      g_autofree char *name = dup_lane_name (self, lane);
      g_autofree char *process_name = cprof_ids_dup_process_name (self->ids, process);

      write_tied (self, lane);
      write_name (self, lane, "thread_name", name);
      if (g_hash_table_add (named, GUINT_TO_POINTER (process)))
        write_name (self, lane, "process_name", process_name);
    }
  if (self->has_wide_ids)
    cprof_export_warn (self->job, "Perfetto joins the threads of a JSON trace whose ids pass 32 "
                                  "bits; the perfetto format keeps them apart");

  cprof_chrome_events_finish (&self->events, title);
  return TRUE;
}

static void
free_stream (CprofSink *stream)
{
  Chrome *self = (Chrome *) stream;

  cprof_sample_spans_free (self->spans);
  cprof_ids_free (self->ids);
  g_ptr_array_unref (self->lanes);
  g_array_unref (self->threads);
  cprof_spool_free (self->instants);
  g_clear_pointer (&self->flow_ends, g_array_unref);
  cprof_chrome_events_clear (&self->events);
  g_free (self);
}

const CprofWriterClass cprof_chrome_writer = { new_stream, end_stream, free_stream };
