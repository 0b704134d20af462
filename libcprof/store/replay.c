/* Pushes a loaded trace to a sink. It seeks to the time range, and a filter sink does the cutting.
 */
#include "store/store-private.h"
#include "store/walk.h"

#define STEPS_PER_UPDATE (1 << 16)

typedef struct
{
  CprofSink *sink;
  gboolean wants_notes;
  int64_t from_ns;
  int64_t to_ns;
  const CprofProgress *progress;
  GError **error;
  uint64_t n_steps;
  uint64_t n_steps_done;
  uint64_t next_update;
} Replay;

static gboolean
advance (Replay *replay, uint64_t n_steps)
{
  replay->n_steps_done += n_steps;
  if (replay->n_steps_done < replay->next_update)
    return TRUE;
  replay->next_update = replay->n_steps_done + STEPS_PER_UPDATE;
  return cprof_progress_update (
      replay->progress, MIN (1, (double) replay->n_steps_done / (double) MAX (replay->n_steps, 1)),
      replay->error);
}

static gboolean
replay_sections (Replay *replay, const CprofTrack *track)
{
  g_autoptr (CprofWalk) walk = cprof_walk_new (track, 0, replay->from_ns, replay->to_ns);
  const CprofLaneExtra *extra = NULL;
  CprofEdge edges[CPROF_WALK_BATCH];
  size_t n_edges;

  while ((n_edges = cprof_walk_read (walk, edges, replay->wants_notes ? &extra : NULL)) > 0)
    {
      cprof_sink_push_edges (replay->sink, track->thread, edges, n_edges);
      if (extra != NULL)
        cprof_sink_push_note (replay->sink, track->thread, &(CprofNote){ extra->text, extra->rgb });
      if (!advance (replay, (n_edges + 1) / 2))
        return FALSE;
    }
  return TRUE;
}

static gboolean
replay_track (Replay *replay, const CprofTrack *track)
{
  const CprofTrackClass *class = &cprof_track_classes[track->kind];
  int64_t from_ns = track->n_rows > 0 ? replay->from_ns : 0;

  if (track->kind == CPROF_TRACK_SECTIONS)
    return replay_sections (replay, track);
  if (track->series != NULL)
    cprof_series_view_replay (track->series, replay->from_ns, replay->to_ns, replay->sink);

  for (uint32_t i = class->first_lane; i < track->n_lanes; i++)
    {
      const CprofLaneView *lane = &track->lanes[i];

      for (uint64_t index = cprof_lane_view_seek (lane, from_ns);
           index < lane->n_bars && cprof_lane_view_at (lane, index).start_ns <= replay->to_ns;
           index++)
        {
          class->push (track, lane, index, replay->sink);
          if (!advance (replay, 1))
            return FALSE;
        }
    }
  return TRUE;
}

gboolean
cprof_trace_replay (const CprofTrace *trace, const CprofFilter *filter, CprofSink *sink,
                    const CprofProgress *progress, GError **error)
{
  CprofCatalog *catalog = cprof_trace_catalog (trace);
  g_autoptr (CprofFilterSink) cutter = cprof_filter_sink_new (catalog, filter, sink);
  g_autoptr (GPtrArray) tracks = g_ptr_array_new ();
  const CprofEventLogView *log = cprof_trace_event_log (trace);
  Replay replay = {
    .sink = cprof_filter_sink_input (cutter),
    .wants_notes = cprof_sink_takes (sink, CPROF_KIND (CPROF_EVENT_NOTE)),
    .from_ns = filter != NULL ? filter->from_ns : 0,
    .to_ns = filter != NULL ? MAX (filter->to_ns, 0) : INT64_MAX,
    .progress = progress,
    .error = error,
  };

  g_assert (filter == NULL || filter->transforms == NULL);
  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (filter != NULL && filter->keeps_thread != NULL && track->thread != CPROF_NONE
          && !filter->keeps_thread (catalog, track->thread, filter->data))
        continue;
      if (!cprof_sink_takes (sink, CPROF_KIND (track->point_kind))
          && (track->kind != CPROF_TRACK_SECTIONS || sink->edges == NULL))
        continue;
      g_ptr_array_add (tracks, (gpointer) track);
      for (uint32_t k = 0; k < track->n_lanes; k++)
        replay.n_steps +=
            cprof_lane_view_seek (&track->lanes[k], replay.to_ns)
            - cprof_lane_view_seek (&track->lanes[k], MIN (replay.from_ns, replay.to_ns));
    }

  /* The log's allocations come before sections, and by the order of the kinds, so do waits. */
  for (uint64_t i = 0; i < log->n_blocks; i++)
    if (!advance (&replay,
                  cprof_event_log_replay_block (log, i, replay.from_ns, replay.to_ns, replay.sink)))
      return FALSE;
  for (guint i = 0; i < tracks->len; i++)
    if (!replay_track (&replay, tracks->pdata[i]))
      return FALSE;
  return TRUE;
}
