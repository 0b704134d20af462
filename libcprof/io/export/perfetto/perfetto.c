/* Streams every kind of event as a Perfetto trace.
 *
 * Each thread's sections, and each lane of sample spans, have a sequence of their own, where an
 * event needs no track and only a short step in time. All else shares one sequence, with absolute
 * times. */
#include "analysis/section-tally.h"
#include "events/flows.h"
#include "io/export/long-texts.h"
#include "io/export/measure.h"
#include "io/export/perfetto/samples.h"
#include "io/export/perfetto/tracks.h"
#include "io/export/sample-spans.h"
#include "util/spool.h"

#include <math.h>

/* A section with this many inside it states the recorder's overhead. On every one, that would
 * double the size of the file. */
#define MIN_INNER_FOR_OVERHEAD 256

typedef struct
{
  CprofOpenNote note;
  uint64_t ordinal; /* among its lane's begins */
} Open;

/* Slices that nest on one track. */
typedef struct
{
  CprofSequence sequence;
  const CprofProcess *process; /* NULL for sample spans */
  int64_t time_ns;
  uint64_t n_begun;
  uint64_t depth; /* may pass the limit; those are not written */
  uint32_t n_slots;
  Open *open;
  CprofFullTimes full;
} Lane;

typedef struct
{
  Lane *sections;
  CprofPoint last_frame;
  uint64_t frames_uuid; /* 0 before the first frame */
} Thread;

typedef struct
{
  CprofSink sink;
  CprofExportJob *job;
  CprofTimelineTally tally;
  CprofPackets packets;
  CprofSequence shared;
  CprofIds *ids;
  CprofPerfettoTracks *tracks;
  CprofPerfettoSamples *samples;
  CprofSampleSpans *spans;
  GPtrArray *lanes;
  GArray *threads;   /* of Thread */
  GArray *flow_ends; /* or NULL */
  CprofSpool *marks; /* of CprofPoint */
  int64_t first_ns;
} Perfetto;

/* A track event being built. */
typedef struct
{
  size_t packet;
  size_t event;
} Draft;

/* Starts an event on the track @uuid, or the sequence's own for 0. @site may be CPROF_NONE. */
static Draft
open_event (Perfetto *self, CprofSequence *sequence, int64_t time_ns, uint64_t uuid, unsigned type,
            uint32_t site)
{
  GString *out = self->packets.bytes;
  CprofSiteIids iids = { 0 };
  Draft draft;

  if (site != CPROF_NONE)
    iids = cprof_sequence_intern_site (sequence, &self->packets, site);
  draft.packet = cprof_packets_open (&self->packets, sequence, time_ns);
  draft.event = cprof_proto_open (out, PACKET_TRACK_EVENT);
  cprof_proto_uint (out, EVENT_TYPE, type);
  if (uuid != 0)
    cprof_proto_uint (out, EVENT_TRACK_UUID, uuid);
  if (iids.name != 0)
    cprof_proto_uint (out, EVENT_NAME_IID, iids.name);
  if (iids.category != 0)
    cprof_proto_uint (out, EVENT_CATEGORY_IID, iids.category);
  if (iids.has_location)
    cprof_proto_uint (out, EVENT_LOCATION_IID, iids.name);
  return draft;
}

static Draft
open_shared (Perfetto *self, int64_t time_ns, uint64_t uuid, unsigned type, uint32_t site)
{
  self->first_ns = MIN (self->first_ns, time_ns);
  return open_event (self, &self->shared, time_ns, uuid, type, site);
}

static void
close_event (Perfetto *self, Draft draft)
{
  cprof_proto_close (self->packets.bytes, draft.event);
  cprof_packets_close (&self->packets, draft.packet);
}

static size_t
open_annotation (GString *out, const char *name)
{
  size_t annotation = cprof_proto_open (out, EVENT_ANNOTATION);

  cprof_proto_string (out, ANNOTATION_NAME, name);
  return annotation;
}

static void
annotate_text (GString *out, const char *name, const char *text)
{
  size_t annotation = open_annotation (out, name);

  cprof_proto_string (out, ANNOTATION_STRING, text);
  cprof_proto_close (out, annotation);
}

/* @field is ANNOTATION_UINT or ANNOTATION_BOOL. */
static void
annotate_number (GString *out, const char *name, unsigned field, uint64_t value)
{
  size_t annotation = open_annotation (out, name);

  cprof_proto_uint (out, field, value);
  cprof_proto_close (out, annotation);
}

static void
annotate_section (GString *out, const CprofNote *note, uint32_t ending)
{
  if (note->text != NULL)
    annotate_text (out, "annotation", note->text);
  if (note->rgb != CPROF_NO_COLOR)
    {
      char color[8];

      g_snprintf (color, sizeof color, "#%06x", note->rgb & 0xffffff);
      annotate_text (out, "color", color);
    }
  if (ending != CPROF_EDGE_END)
    annotate_number (out, cprof_ending_name (ending), ANNOTATION_BOOL, TRUE);
}

static Lane *
new_lane (Perfetto *self, uint64_t uuid)
{
  Lane *lane = g_new0 (Lane, 1);

  cprof_sequence_init_for_track (&lane->sequence, &self->packets, uuid);
  g_ptr_array_add (self->lanes, lane);
  return lane;
}

static void
free_lane (gpointer data)
{
  Lane *lane = data;

  for (uint32_t i = 0; i < MIN (lane->depth, lane->n_slots); i++)
    cprof_open_note_clear (&lane->open[i].note);
  cprof_sequence_clear (&lane->sequence);
  cprof_full_times_clear (&lane->full);
  g_free (lane->open);
  g_free (lane);
}

static inline void
begin_slice (Perfetto *self, Lane *lane, const CprofEdge *edge)
{
  CprofSiteIids iids = cprof_sequence_intern_site (&lane->sequence, &self->packets, edge->site);

  if (G_UNLIKELY (lane->depth == lane->n_slots))
    {
      lane->n_slots = MAX (4, lane->n_slots * 2);
      lane->open = g_renew (Open, lane->open, lane->n_slots);
    }
  lane->open[lane->depth] = (Open){ CPROF_OPEN_NOTE_EMPTY, lane->n_begun };
  cprof_packets_add_bare_event (&self->packets, &lane->sequence, edge->time_ns - lane->time_ns,
                                TYPE_BEGIN, &iids);
  lane->time_ns = edge->time_ns;
}

/* Notes come after the begin has been written, and Perfetto joins those of an end to its slice. */
static inline void
end_slice (Perfetto *self, Lane *lane, const CprofEdge *edge)
{
  Open *open = &lane->open[lane->depth];
  uint64_t n_inner = lane->n_begun - open->ordinal - 1;
  int64_t delta_ns = edge->time_ns - lane->time_ns;
  gboolean has_overhead = n_inner >= MIN_INNER_FOR_OVERHEAD && lane->process != NULL
                          && lane->process->section_cost_ns > 0;

  lane->time_ns = edge->time_ns;
  if (!cprof_open_note_is_empty (&open->note) || edge->kind != CPROF_EDGE_END || has_overhead)
    {
      Draft draft = open_event (self, &lane->sequence, delta_ns, 0, TYPE_END, CPROF_NONE);
      CprofNote note = cprof_timeline_note (&open->note);

      annotate_section (self->packets.bytes, &note, edge->kind);
      if (has_overhead)
        annotate_number (self->packets.bytes, "overhead_ns", ANNOTATION_UINT,
                         (uint64_t) llround (cprof_overhead_ns (lane->process->section_cost_ns, 1,
                                                                (double) n_inner)));
      close_event (self, draft);
      cprof_open_note_clear (&open->note);
    }
  else
    cprof_packets_add_bare_event (&self->packets, &lane->sequence, delta_ns, TYPE_END, NULL);
}

static void
write_edges (gpointer data, gpointer of_lane, const CprofEdge *edges, size_t n_edges)
{
  Perfetto *self = data;
  Lane *lane = of_lane;

  if (n_edges > 0)
    self->first_ns = MIN (self->first_ns, edges->time_ns);
  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    if (edge->kind == CPROF_EDGE_BEGIN)
      {
        if (G_LIKELY (lane->depth < CPROF_TIMELINE_MAX_DEPTH))
          begin_slice (self, lane, edge);
        else
          self->tally.n_too_deep++;
        if (G_UNLIKELY (++lane->depth == CPROF_TIMELINE_MAX_DEPTH))
          cprof_full_times_add (&lane->full, edge->time_ns);
        lane->n_begun++;
      }
    else if (--lane->depth < CPROF_TIMELINE_MAX_DEPTH)
      {
        if (G_UNLIKELY (lane->depth == CPROF_TIMELINE_MAX_DEPTH - 1))
          cprof_full_times_add (&lane->full, edge->time_ns);
        end_slice (self, lane, edge);
      }
}

static Thread *
find_thread (Perfetto *self, uint32_t thread)
{
  if (thread >= self->threads->len)
    g_array_set_size (self->threads, thread + 1);
  return &g_array_index (self->threads, Thread, thread);
}

static uint32_t
process_of (Perfetto *self, uint32_t thread)
{
  return cprof_catalog_thread (self->job->catalog, thread)->process;
}

static void
on_edges (CprofSink *sink, uint32_t number, const CprofEdge *edges, size_t n_edges)
{
  Perfetto *self = (Perfetto *) sink;
  Thread *thread = find_thread (self, number);

  if (thread->sections == NULL)
    {
      thread->sections = new_lane (self, cprof_perfetto_sections_track (self->tracks, number));
      thread->sections->process =
          cprof_catalog_process (self->job->catalog, process_of (self, number));
      self->tally.has_sections = TRUE;
    }
  write_edges (self, thread->sections, edges, n_edges);
}

static void
add_note (Perfetto *self, uint32_t thread, const CprofNote *note)
{
  Lane *lane = find_thread (self, thread)->sections;

  if (lane->depth <= CPROF_TIMELINE_MAX_DEPTH)
    cprof_open_note_add (&lane->open[lane->depth - 1].note, note);
}

/* Ends a slice on the shared sequence whose begin is @begin. */
static void
close_slice (Perfetto *self, Draft begin, uint64_t uuid, int64_t end_ns)
{
  close_event (self, begin);
  close_event (self, open_shared (self, end_ns, uuid, TYPE_END, CPROF_NONE));
}

static void
write_span (Perfetto *self, const CprofEvent *span)
{
  static const char *const names[] = { OWN_TRACK_OVERLAPS, OWN_TRACK_ASYNCS };
  uint64_t parent =
      span->kind == CPROF_EVENT_ASYNC
          ? cprof_perfetto_process_track (self->tracks, process_of (self, span->thread))
          : cprof_perfetto_thread_track (self->tracks, span->thread);
  uint64_t uuid =
      cprof_perfetto_free_row (self->tracks, parent, names[span->kind == CPROF_EVENT_ASYNC],
                               span->time_ns, cprof_event_end_ns (span));
  Draft draft = open_shared (self, span->time_ns, uuid, TYPE_BEGIN, span->site);

  annotate_section (self->packets.bytes, &span->note, cprof_ending (span->flags));
  if (span->kind == CPROF_EVENT_ASYNC)
    annotate_number (self->packets.bytes, "id", ANNOTATION_UINT, span->id);
  if (span->flags & CPROF_SPAN_RECURSIVE)
    annotate_number (self->packets.bytes, "recursive", ANNOTATION_BOOL, TRUE);
  close_slice (self, draft, uuid, cprof_event_end_ns (span));
  self->tally.has_sections = TRUE;
}

static void
write_value (Perfetto *self, const CprofEvent *point)
{
  gboolean is_snapshot = cprof_point_is_snapshot (point);
  const char *name = cprof_point_counter_name (self->job->catalog, point);
  uint64_t process = cprof_perfetto_process_track (self->tracks, process_of (self, point->thread));
  uint64_t uuid = cprof_perfetto_track (self->tracks, process, name,
                                        point->kind == CPROF_EVENT_PLOT ? CPROF_PERFETTO_NUMBERS
                                                                        : CPROF_PERFETTO_BYTES);
  Draft draft = open_shared (self, point->time_ns, uuid, TYPE_COUNTER, CPROF_NONE);
  GString *out = self->packets.bytes;

  if (is_snapshot && point->bytes <= INT64_MAX)
    cprof_proto_uint (out, EVENT_COUNTER_VALUE, point->bytes);
  else
    cprof_proto_double (out, EVENT_DOUBLE_COUNTER_VALUE,
                        is_snapshot ? (double) point->bytes : point->value);
  close_event (self, draft);
  if (!is_snapshot)
    return;

  /* A counter has no place for a label. */
  uuid = cprof_perfetto_track (self->tracks, process, OWN_TRACK_SNAPSHOTS, CPROF_PERFETTO_SLICES);
  draft = open_shared (self, point->time_ns, uuid, TYPE_INSTANT, point->site);
  annotate_text (out, "counter", name);
  annotate_number (out, "bytes", ANNOTATION_UINT, point->bytes);
  close_event (self, draft);
}

static void
write_frame (Perfetto *self, const CprofEvent *point)
{
  Thread *thread = find_thread (self, point->thread);
  uint64_t uuid = thread->frames_uuid;

  if (uuid == 0)
    thread->frames_uuid = cprof_perfetto_new_track (
        self->tracks, cprof_perfetto_thread_track (self->tracks, point->thread), OWN_TRACK_FRAMES,
        CPROF_PERFETTO_SLICES);
  else
    close_slice (self,
                 open_shared (self, thread->last_frame.time_ns, uuid, TYPE_BEGIN, point->site),
                 uuid, point->time_ns);
  thread->last_frame = cprof_event_to_point (point);
}

/* An instant counts as one more level, so where its thread has none left it goes beside it. Call it
 * once all sections have come. */
static uint64_t
find_instant_track (Perfetto *self, uint32_t thread, int64_t time_ns)
{
  const Lane *sections = find_thread (self, thread)->sections;

  if (sections == NULL || !cprof_full_times_contain (&sections->full, time_ns))
    return cprof_perfetto_sections_track (self->tracks, thread);
  return cprof_perfetto_track (self->tracks, cprof_perfetto_thread_track (self->tracks, thread),
                               OWN_TRACK_MARKS, CPROF_PERFETTO_SLICES);
}

static void
write_mark (const void *record, gpointer data)
{
  const CprofPoint *mark = record;
  Perfetto *self = data;

  close_event (self, open_shared (self, mark->time_ns,
                                  find_instant_track (self, mark->thread, mark->time_ns),
                                  TYPE_INSTANT, mark->site));
}

static void
write_point (Perfetto *self, const CprofEvent *point)
{
  self->tally.has_points = TRUE;
  if (point->kind == CPROF_EVENT_FRAME)
    write_frame (self, point);
  else if (point->kind == CPROF_EVENT_MARK)
    cprof_spool_add (self->marks,
                     &(CprofPoint){ point->time_ns, .site = point->site, .thread = point->thread });
  else if (cprof_point_is_snapshot (point) || isfinite (point->value))
    write_value (self, point);
  else
    self->tally.n_not_finite++;
}

static void
write_wait (Perfetto *self, const CprofEvent *wait)
{
  uint64_t uuid =
      cprof_perfetto_track (self->tracks, cprof_perfetto_thread_track (self->tracks, wait->thread),
                            OWN_TRACK_WAITS, CPROF_PERFETTO_SLICES);
  Draft draft = open_shared (self, wait->time_ns, uuid, TYPE_BEGIN, CPROF_NONE);

  cprof_proto_string (self->packets.bytes, EVENT_NAME, cprof_wait_name (wait));
  close_slice (self, draft, uuid, cprof_event_end_ns (wait));
}

/* Stacks of waits would be most of all slices, so they are drawn only where nothing else is. */
static gpointer
new_sample_lane (gpointer data, uint32_t thread, uint32_t event)
{
  Perfetto *self = data;
  g_autofree char *source =
      cprof_long_text_dup_start (cprof_measure_name (self->job->catalog, event));
  g_autofree char *name = g_strconcat (OWN_TRACK_SAMPLES, source, NULL);
  uint64_t parent = cprof_perfetto_thread_track (self->tracks, thread);

  if (cprof_catalog_event_is (self->job->catalog, event, CPROF_SAMPLED_WAITS)
      && cprof_perfetto_first_event (self->job) != CPROF_NONE)
    return NULL;
  return new_lane (self,
                   cprof_perfetto_new_track (self->tracks, parent, name, CPROF_PERFETTO_SLICES));
}

static void
write_sample (Perfetto *self, const CprofEvent *sample)
{
  int64_t time_ns;

  if (!cprof_measure_is_wanted (self->job->catalog, self->job->options, sample->event))
    return;
  cprof_perfetto_thread_track (self->tracks, sample->thread);
  time_ns = cprof_sample_spans_add (self->spans, sample);
  cprof_perfetto_samples_add (self->samples, sample, time_ns);
  self->first_ns = MIN (self->first_ns, time_ns);
  self->tally.has_samples = TRUE;
}

static void
on_event (CprofSink *sink, const CprofEvent *event)
{
  Perfetto *self = (Perfetto *) sink;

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
write_flow_end (Perfetto *self, const CprofFlowEnd *end, const char *name, guint number)
{
  Draft draft =
      open_shared (self, end->time_ns, find_instant_track (self, end->thread, end->time_ns),
                   TYPE_INSTANT, CPROF_NONE);
  GString *out = self->packets.bytes;

  cprof_proto_string (out, EVENT_NAME, cprof_long_text_fit (self->job, name));
  cprof_proto_fixed (out, end->is_in ? EVENT_TERMINATING_FLOW_ID : EVENT_FLOW_ID, number);
  annotate_number (out, "id", ANNOTATION_UINT, end->id);
  close_event (self, draft);
}

/* Each gets an id of its own, since Perfetto chains all that share one. */
static void
write_flows (Perfetto *self)
{
  g_autoptr (GArray) flows = cprof_flow_ends_pair (self->flow_ends, self->job->catalog);

  for (guint i = 0; i < flows->len; i++)
    {
      const CprofFlow *flow = &g_array_index (flows, CprofFlow, i);

      write_flow_end (self, &flow->out, cprof_flow_name (self->job->catalog, flow), i + 1);
      write_flow_end (self, &flow->in, cprof_flow_name (self->job->catalog, flow), i + 1);
      self->tally.has_points = TRUE;
    }
}

static void
annotate_costs (Perfetto *self, GString *out)
{
  for (uint32_t i = 0; i < cprof_catalog_n_processes (self->job->catalog); i++)
    {
      double cost_ns = cprof_catalog_process (self->job->catalog, i)->section_cost_ns;
      g_autofree char *name = NULL;
      size_t annotation;

      if (cost_ns <= 0)
        continue;
      name = g_strdup_printf (OWN_SECTION_COST "%" G_GINT64_FORMAT, cprof_ids_pid (self->ids, i));
      annotation = open_annotation (out, name);
      cprof_proto_double (out, ANNOTATION_DOUBLE, cost_ns);
      cprof_proto_close (out, annotation);
    }
}

/* Threads' times, and the time without samples, are known only for a whole run. */
static gboolean
holds_whole_run (const CprofExportJob *job)
{
  return !cprof_filter_selects (job->options->filter)
         && !cprof_filter_drops_samples (job->options->filter)
         && cprof_catalog_find_property (job->catalog, CPROF_PROPERTY_RANGE) == NULL
         && cprof_catalog_find_property (job->catalog, CPROF_PROPERTY_THREADS) == NULL;
}

static void
annotate_unsampled (const CprofExportJob *job, GString *out)
{
  for (uint32_t i = 0; i < cprof_catalog_n_events (job->catalog); i++)
    {
      const CprofSampledEvent *event = cprof_catalog_event (job->catalog, i);
      g_autofree char *name = g_strconcat (OWN_UNSAMPLED, event->name, NULL);

      if (event->unsampled_ns > 0 && cprof_measure_is_wanted (job->catalog, job->options, i))
        annotate_number (out, name, ANNOTATION_UINT, (uint64_t) event->unsampled_ns);
    }
}

/* The format has no title, so a track is named for it. Its one instant holds the facts of the run.
 */
static void
write_about (Perfetto *self)
{
  CprofCatalog *catalog = self->job->catalog;
  g_autofree char *title = cprof_export_dup_title (self->job);
  g_auto (GStrv) warnings = cprof_catalog_dup_warnings (catalog);
  g_autofree char *joined = g_strjoinv ("\n", warnings);
  g_autoptr (GString) properties = g_string_new (NULL);
  uint64_t uuid = cprof_perfetto_new_track (self->tracks, 0, title, CPROF_PERFETTO_SLICES);
  Draft draft = open_shared (self, self->first_ns == INT64_MAX ? 0 : self->first_ns, uuid,
                             TYPE_INSTANT, CPROF_NONE);
  GString *out = self->packets.bytes;

  for (uint32_t i = 0; i < cprof_catalog_n_properties (catalog); i++)
    g_string_append_printf (properties, "%s: %s\n", cprof_catalog_property (catalog, i)->key,
                            cprof_catalog_property (catalog, i)->value);

  cprof_proto_string (out, EVENT_NAME, OWN_ABOUT);
  annotate_text (out, "title", title);
  annotate_number (out, "complete", ANNOTATION_BOOL,
                   cprof_catalog_info (catalog)->state == CPROF_STATE_COMPLETE);
  annotate_number (out, "dropped", ANNOTATION_UINT, cprof_catalog_info (catalog)->n_dropped);
  annotate_number (out, OWN_EVERY_WAIT, ANNOTATION_BOOL,
                   cprof_catalog_info (catalog)->has_waits
                       && cprof_sink_takes (&self->sink, CPROF_KIND (CPROF_EVENT_WAIT)));
  annotate_costs (self, out);
  if (holds_whole_run (self->job))
    annotate_unsampled (self->job, out);
  if (*joined != '\0')
    annotate_text (out, "warnings", joined);
  if (properties->len > 0)
    annotate_text (out, "properties", properties->str);
  close_event (self, draft);
}

static CprofSink *
new_stream (CprofExportJob *job)
{
  static const CprofSpanTarget target = { new_sample_lane, write_edges };
  Perfetto *self = g_new (Perfetto, 1);
  size_t first_packet;

  *self = (Perfetto){
    .sink = cprof_timeline_limit (job, (CprofSink){ on_edges, on_event }),
    .job = job,
    /* Id 0 is the kernel's idle task. */
    .ids = cprof_ids_new (job->catalog, 1, INT32_MAX),
    .lanes = g_ptr_array_new_with_free_func (free_lane),
    .threads = g_array_new (FALSE, TRUE, sizeof (Thread)),
    .marks = cprof_spool_new (sizeof (CprofPoint)),
    .first_ns = INT64_MAX,
  };
  cprof_packets_init (&self->packets, job);
  first_packet = cprof_sequence_open (&self->shared, &self->packets);
  cprof_proto_uint (self->packets.bytes, PACKET_IS_OWN, TRUE);
  cprof_packets_close (&self->packets, first_packet);
  self->tracks = cprof_perfetto_tracks_new (&self->packets, &self->shared, self->ids);
  self->samples = cprof_perfetto_samples_new (job, &self->packets, self->ids);
  self->spans = cprof_sample_spans_new (job, &self->tally, FALSE,
                                        job->options->no_sample_spans ? NULL : &target, self);
  return &self->sink;
}

static gboolean
end_stream (CprofSink *stream, GError **error)
{
  Perfetto *self = (Perfetto *) stream;

  write_flows (self);
  if (!cprof_spool_replay (self->marks, write_mark, self, error)
      || !cprof_sample_spans_finish (self->spans, error)
      || !cprof_timeline_conclude (self->job, &self->tally, error))
    return FALSE;

  /* A thread's last frame has a start and no end. */
  for (guint i = 0; i < self->threads->len; i++)
    {
      const Thread *thread = find_thread (self, i);

      if (thread->frames_uuid != 0)
        close_event (self, open_shared (self, thread->last_frame.time_ns, thread->frames_uuid,
                                        TYPE_INSTANT, thread->last_frame.site));
    }
  cprof_perfetto_samples_finish (self->samples);
  cprof_perfetto_tracks_finish (self->tracks, holds_whole_run (self->job));
  write_about (self);
  cprof_packets_flush (&self->packets);
  return TRUE;
}

static void
free_stream (CprofSink *stream)
{
  Perfetto *self = (Perfetto *) stream;

  cprof_sample_spans_free (self->spans);
  cprof_perfetto_samples_free (self->samples);
  cprof_perfetto_tracks_free (self->tracks);
  cprof_sequence_clear (&self->shared);
  cprof_packets_clear (&self->packets);
  cprof_ids_free (self->ids);
  g_ptr_array_unref (self->lanes);
  g_array_unref (self->threads);
  cprof_spool_free (self->marks);
  g_clear_pointer (&self->flow_ends, g_array_unref);
  g_free (self);
}

const CprofWriterClass cprof_perfetto_writer = { new_stream, end_stream, free_stream };
