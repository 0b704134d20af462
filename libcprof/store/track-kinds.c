/* How each kind of track keeps its events in lanes, and gives them back. */
#include "store/store-private.h"

/* A section that does not nest, until a snapshot gives it a row. */
typedef struct
{
  CprofLaneBar bar;
  CprofLaneExtra extra;
} Pending;

static void
add_note (CprofStore *store, CprofStoreTrack *track, const CprofEvent *event)
{
  CprofStoreDepth *depth = &g_array_index (track->depths, CprofStoreDepth, track->n_open - 1);

  cprof_open_note_add (&depth->note, &event->note);
  depth->word |= CPROF_WORD_HAS_EXTRA;
}

static void
add_span (CprofStore *store, CprofStoreTrack *track, const CprofEvent *span)
{
  uint32_t ending = (uint32_t) cprof_ending (span->flags) << CPROF_WORD_ENDING_SHIFT;
  Pending pending = {
    .bar = { span->time_ns, cprof_event_end_ns (span),
             (span->site & CPROF_WORD_SITE) | CPROF_WORD_HAS_EXTRA | ending },
    .extra.async_id = span->id,
    .extra.text = cprof_store_keep_text (store, span->note.text),
    .extra.rgb = span->note.rgb,
    .extra.thread = span->thread,
    .extra.is_recursive = (span->flags & CPROF_SPAN_RECURSIVE) != 0,
  };

  if (track->pending == NULL)
    track->pending = g_array_new (FALSE, FALSE, sizeof pending);
  g_array_append_val (track->pending, pending);
  store->size_bytes += sizeof pending + CPROF_INDEX_BYTES + sizeof (CprofLaneExtra);
}

static int
compare_pending (gconstpointer a, gconstpointer b)
{
  const CprofLaneBar *x = &((const Pending *) a)->bar, *y = &((const Pending *) b)->bar;

  return CPROF_COMPARE (x->start_ns, y->start_ns) ?: CPROF_COMPARE (y->end_ns, x->end_ns);
}

void
cprof_store_track_settle (CprofStore *store, CprofStoreTrack *track)
{
  g_autoptr (GArray) pending = g_steal_pointer (&track->pending);

  if (pending == NULL)
    return;
  g_array_sort (pending, compare_pending);
  for (guint i = 0; i < pending->len; i++)
    {
      const Pending *span = &g_array_index (pending, Pending, i);
      uint32_t row = cprof_packer_place (&track->packer, span->bar.start_ns, span->bar.end_ns);
      CprofLane *lane = cprof_store_lane (store, track, row);

      cprof_lane_add_extra (lane, span->extra);
      cprof_lane_append (lane, span->bar.start_ns, span->bar.end_ns, span->bar.word);
    }
  track->track.n_rows = track->lanes->len;
}

static void
push_span (const CprofTrack *track, const CprofLaneView *lane, uint64_t index, CprofSink *sink)
{
  CprofLaneBar bar = cprof_lane_view_at (lane, index);
  const CprofLaneExtra *extra = cprof_lane_view_extra (lane, index);
  CprofEvent span = {
    .kind = track->point_kind,
    .thread = extra->thread,
    .time_ns = bar.start_ns,
    .length_ns = bar.end_ns - bar.start_ns,
    .site = bar.word & CPROF_WORD_SITE,
    .flags = cprof_word_ending (bar.word) | (extra->is_recursive ? CPROF_SPAN_RECURSIVE : 0),
    .id = extra->async_id,
    .note = { extra->text, extra->rgb },
  };

  cprof_sink_push (sink, &span);
}

static void
add_value (CprofStore *store, CprofStoreTrack *track, const CprofEvent *event)
{
  CprofPoint point = cprof_event_to_point (event);

  if (track->series == NULL)
    track->series = cprof_series_new ();
  cprof_series_add (track->series, &point);
  store->size_bytes += 2 * sizeof point;
}

static void
add_instant (CprofStore *store, CprofStoreTrack *track, const CprofEvent *event)
{
  uint32_t lane = cprof_track_classes[track->track.kind].first_lane;

  cprof_lane_append (cprof_store_lane (store, track, lane), event->time_ns, event->time_ns,
                     event->site & CPROF_WORD_SITE);
  track->track.n_rows = 1;
  store->size_bytes += 2 * sizeof (CprofPoint);
}

static void
add_frame (CprofStore *store, CprofStoreTrack *track, const CprofEvent *event)
{
  const CprofLane *points = cprof_store_lane (store, track, CPROF_LANE_FRAME_POINTS);

  if (points->n_bars > 0)
    cprof_lane_append (cprof_store_lane (store, track, 0), cprof_lane_end_ns (points),
                       event->time_ns, event->site & CPROF_WORD_SITE);
  add_instant (store, track, event);
}

static void
push_instant (const CprofTrack *track, const CprofLaneView *lane, uint64_t index, CprofSink *sink)
{
  CprofLaneBar bar = cprof_lane_view_at (lane, index);

  cprof_sink_push (
      sink, &(CprofEvent){ track->point_kind, track->thread, bar.start_ns, .site = bar.word });
}

static void
add_wait (CprofStore *store, CprofStoreTrack *track, const CprofEvent *wait)
{
  cprof_lane_append (cprof_store_lane (store, track, 0), wait->time_ns, cprof_event_end_ns (wait),
                     wait->flags & CPROF_WAS_PREEMPTED ? CPROF_WAIT_PREEMPTED : CPROF_WAIT_BLOCKED);
  track->track.n_rows = 1;
  store->size_bytes += CPROF_INDEX_BYTES;
}

static void
push_wait (const CprofTrack *track, const CprofLaneView *lane, uint64_t index, CprofSink *sink)
{
  CprofEvent wait = cprof_lane_view_wait (lane, index, track->thread);

  cprof_sink_push (sink, &wait);
}

static void
add_sample (CprofStore *store, CprofStoreTrack *track, const CprofEvent *sample)
{
  CprofLane *lane = cprof_store_lane (store, track, 0);
  int64_t start_ns = 0, end_ns = 0;

  if (lane->n_bars == 0)
    track->extent = cprof_extent_kind (cprof_catalog_event (store->catalog, sample->event));
  if (sample->time_ns != CPROF_UNKNOWN)
    {
      uint32_t depth = cprof_catalog_stack (store->catalog, sample->stack)->depth;

      cprof_sample_extent (track->extent, sample, cprof_lane_end_ns (lane), &start_ns, &end_ns);
      track->track.n_rows = MAX (track->track.n_rows, depth + 1);
      store->end_ns = MAX (store->end_ns, end_ns);
    }
  cprof_lane_add_sample (lane, (CprofLaneSample){ sample->time_ns, sample->weight });
  cprof_lane_append (lane, start_ns, end_ns, sample->stack);
  store->size_bytes += CPROF_INDEX_BYTES + sizeof (CprofLaneSample);
}

static void
push_sample (const CprofTrack *track, const CprofLaneView *lane, uint64_t index, CprofSink *sink)
{
  const CprofLaneSample *stored = cprof_lane_view_sample (lane, index);
  CprofEvent sample =
      cprof_sample_event (stored->time_ns, stored->weight, cprof_lane_view_at (lane, index).word,
                          track->thread, track->event);

  cprof_sink_push (sink, &sample);
}

#define KIND(name) CPROF_KIND (CPROF_EVENT_##name)
#define SERIES (CPROF_TRACK_OF_PROCESS | CPROF_TRACK_HAS_VALUES | CPROF_TRACK_IS_GRAPH)
#define SECTIONS (CPROF_TRACK_HAS_SECTIONS | CPROF_TRACK_HAS_NAMES)

/* A kind of event that is in no row goes to the store's log. */
const CprofTrackClass cprof_track_classes[CPROF_N_TRACK_KINDS] = {
  [CPROF_TRACK_MEMORY] = { SERIES,
                           KIND (SNAPSHOT) | KIND (SNAPSHOT_RESIDENT) | KIND (SNAPSHOT_HEAP),
                           add_value },
  [CPROF_TRACK_PLOT] = { SERIES, KIND (PLOT) | KIND (PLOT_BYTES), add_value },
  [CPROF_TRACK_ASYNC] = { SECTIONS | CPROF_TRACK_OF_PROCESS, KIND (ASYNC), add_span, push_span },
  [CPROF_TRACK_FRAMES] = { CPROF_TRACK_IS_GRAPH, KIND (FRAME), add_frame, push_instant,
                           CPROF_LANE_FRAME_POINTS },
  [CPROF_TRACK_MARKS] = { CPROF_TRACK_HAS_NAMES, KIND (MARK), add_instant, push_instant },
  [CPROF_TRACK_WAITS] = { 0, KIND (WAIT), add_wait, push_wait },
  [CPROF_TRACK_SECTIONS] = { SECTIONS | CPROF_TRACK_IS_CHART, KIND (NOTE), add_note },
  [CPROF_TRACK_OVERLAPS] = { SECTIONS | CPROF_TRACK_IS_CHART, KIND (OVERLAP), add_span, push_span },
  [CPROF_TRACK_SAMPLES] = { CPROF_TRACK_HAS_NAMES | CPROF_TRACK_IS_CHART, KIND (SAMPLE), add_sample,
                            push_sample },
};
