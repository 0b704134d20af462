/* Takes a snapshot of the store, and finds its tracks. */
#include "store/store-private.h"

struct CprofTrace
{
  CprofStore *store;
  CprofTrack *tracks;
  uint32_t *places; /* of each id in tracks */
  uint32_t n_tracks;
  uint32_t n_ids;
  int64_t start_ns;
  int64_t end_ns;
  GStringChunk *open_texts;
  /* Of an overlay, whose tracks borrow their lanes from these two; else NULL. */
  CprofTrace *base;
  CprofTrace *stacks;
  CprofEventLogView log;
};

static void
view_open_sections (CprofTrace *trace, const CprofStoreTrack *source, CprofLaneView *lanes)
{
  /* A running thread is still inside them now. During a load, more of its events are to come. */
  gboolean is_live = cprof_catalog_info (trace->store->catalog)->state == CPROF_STATE_LIVE;
  int64_t end_ns = is_live ? trace->end_ns : source->last_ns;

  for (uint32_t i = 0; i < source->n_open; i++)
    {
      const CprofStoreDepth *depth = &g_array_index (source->depths, CprofStoreDepth, i);
      uint32_t ending = (uint32_t) CPROF_EDGE_END_UNFINISHED << CPROF_WORD_ENDING_SHIFT;

      lanes[i].n_bars++;
      lanes[i].open = (CprofLaneBar){ depth->start_ns, end_ns, depth->word | ending };
      lanes[i].open_extra.rgb = depth->note.rgb;
      lanes[i].has_colors |= depth->note.rgb != CPROF_NO_COLOR;
      if (depth->note.text != NULL)
        lanes[i].open_extra.text = g_string_chunk_insert (trace->open_texts, depth->note.text->str);
    }
}

static CprofTrack
view_track (CprofTrace *trace, CprofStoreTrack *source)
{
  CprofTrack track;

  cprof_store_track_settle (trace->store, source);
  track = source->track;
  track.n_lanes = source->lanes->len;
  track.lanes = g_new (CprofLaneView, track.n_lanes);
  for (uint32_t i = 0; i < track.n_lanes; i++)
    track.lanes[i] = cprof_lane_view (source->lanes->pdata[i]);
  view_open_sections (trace, source, track.lanes);
  if (source->series != NULL)
    track.series = cprof_series_snapshot (source->series);
  return track;
}

static int64_t
tid_of (const CprofTrack *track)
{
  if (track->thread == CPROF_NONE)
    return CPROF_UNKNOWN;
  return cprof_catalog_thread (track->catalog, track->thread)->tid;
}

/* Threads go by id, which is mostly the order in which they were started. CPROF_NONE wraps to 0,
 * which puts a process's own tracks first. */
static int
compare_places (const CprofTrack *x, const CprofTrack *y)
{
  int order = CPROF_COMPARE (x->process, y->process) ?: CPROF_COMPARE (tid_of (x), tid_of (y));

  return order ?: CPROF_COMPARE (x->thread + 1, y->thread + 1) ?: CPROF_COMPARE (x->kind, y->kind);
}

static int
compare_tracks (gconstpointer a, gconstpointer b, gpointer data)
{
  const CprofTrack *x = a, *y = b;

  return compare_places (x, y)
             ?: CPROF_COMPARE (x->point_kind, y->point_kind) ?: CPROF_COMPARE (x->event, y->event);
}

/* A thread's waits come before its samples in the list. */
static void
link_waits (CprofTrace *trace)
{
  const CprofTrack *waits = NULL;

  for (uint32_t i = 0; i < trace->n_tracks; i++)
    {
      CprofTrack *track = &trace->tracks[i];

      if (track->kind == CPROF_TRACK_WAITS)
        waits = track;
      else if (track->kind == CPROF_TRACK_SAMPLES && waits != NULL && waits->thread == track->thread
               && !cprof_catalog_event_is (track->catalog, track->event,
                                           CPROF_SAMPLED_WAITS | CPROF_SAMPLED_BYTES))
        track->waits = waits->lanes;
    }
}

CprofTrace *
cprof_store_snapshot (CprofStore *store)
{
  CprofTrace *trace = g_atomic_rc_box_new0 (CprofTrace);

  trace->store = g_atomic_rc_box_acquire (store);
  trace->log = cprof_event_log_view (&store->log);
  trace->open_texts = g_string_chunk_new (256);
  if (store->end_ns != CPROF_UNKNOWN)
    {
      trace->start_ns = store->start_ns;
      trace->end_ns = store->end_ns;
    }

  trace->n_ids = trace->n_tracks = store->tracks->len;
  trace->tracks = g_new (CprofTrack, trace->n_tracks);
  trace->places = g_new (uint32_t, trace->n_tracks);
  for (uint32_t i = 0; i < trace->n_tracks; i++)
    trace->tracks[i] = view_track (trace, store->tracks->pdata[i]);
  if (trace->n_tracks > 1)
    g_qsort_with_data (trace->tracks, (int) trace->n_tracks, sizeof (CprofTrack), compare_tracks,
                       NULL);
  for (uint32_t i = 0; i < trace->n_tracks; i++)
    trace->places[trace->tracks[i].id] = i;
  link_waits (trace);
  return trace;
}

CprofTrace *
cprof_trace_new_overlay (CprofTrace *base, CprofTrace *stacks)
{
  CprofTrace *trace = g_atomic_rc_box_new0 (CprofTrace);
  uint32_t next = 0; /* both list their tracks in one order */

  *trace = (CprofTrace){
    .store = stacks->store,
    .tracks = g_new (CprofTrack, base->n_tracks),
    .places = g_new (uint32_t, base->n_ids),
    .n_ids = base->n_ids,
    .start_ns = base->start_ns,
    .end_ns = base->end_ns,
    .log = stacks->log,
    .base = cprof_trace_ref (base),
    .stacks = cprof_trace_ref (stacks),
  };
  for (uint32_t id = 0; id < trace->n_ids; id++)
    trace->places[id] = CPROF_NONE;
  for (uint32_t i = 0; i < base->n_tracks; i++)
    {
      CprofTrack track = base->tracks[i];

      if (track.kind == CPROF_TRACK_SAMPLES)
        {
          if (next == stacks->n_tracks || compare_tracks (&track, &stacks->tracks[next], NULL) != 0)
            continue;
          track = stacks->tracks[next++];
          track.id = base->tracks[i].id;
          track.waits = base->tracks[i].waits;
        }
      track.catalog = stacks->store->catalog;
      trace->places[track.id] = trace->n_tracks;
      trace->tracks[trace->n_tracks++] = track;
    }
  return trace;
}

CprofTrace *
cprof_trace_ref (CprofTrace *trace)
{
  return g_atomic_rc_box_acquire (trace);
}

static void
clear_trace (gpointer data)
{
  CprofTrace *trace = data;

  for (uint32_t i = 0; trace->base == NULL && i < trace->n_tracks; i++)
    {
      g_free (trace->tracks[i].lanes);
      g_free (trace->tracks[i].series);
    }
  g_free (trace->tracks);
  g_free (trace->places);
  if (trace->base != NULL)
    {
      cprof_trace_unref (trace->base);
      cprof_trace_unref (trace->stacks);
      return;
    }
  g_string_chunk_free (trace->open_texts);
  cprof_store_unref (trace->store);
}

void
cprof_trace_unref (CprofTrace *trace)
{
  g_atomic_rc_box_release_full (trace, clear_trace);
}

CprofCatalog *
cprof_trace_catalog (const CprofTrace *trace)
{
  return trace->store->catalog;
}

gpointer
cprof_trace_cache (const CprofTrace *trace, gpointer (*create) (void), GDestroyNotify destroy)
{
  CprofStore *store;

  while (trace->base != NULL)
    trace = trace->base;
  store = trace->store;
  if (g_once_init_enter (&store->cache))
    {
      store->free_cache = destroy;
      g_once_init_leave (&store->cache, create ());
    }
  return store->cache;
}

const CprofEventLogView *
cprof_trace_event_log (const CprofTrace *trace)
{
  return &trace->log;
}

uint32_t
cprof_trace_n_tracks (const CprofTrace *trace)
{
  return trace->n_tracks;
}

const CprofTrack *
cprof_trace_track (const CprofTrace *trace, uint32_t index)
{
  return &trace->tracks[index];
}

const CprofTrack *
cprof_trace_track_by_id (const CprofTrace *trace, uint32_t id)
{
  if (id >= trace->n_ids || trace->places[id] == CPROF_NONE)
    return NULL;
  return &trace->tracks[trace->places[id]];
}

const CprofTrack *
cprof_trace_thread_track (const CprofTrace *trace, uint32_t thread, CprofTrackKind kind)
{
  CprofTrack key = { .thread = thread, .kind = kind, .catalog = trace->store->catalog };
  uint32_t low = 0, high = trace->n_tracks;

  if (thread == CPROF_NONE)
    return NULL;
  key.process = cprof_catalog_thread (trace->store->catalog, thread)->process;
  while (low < high)
    {
      uint32_t middle = low + (high - low) / 2;

      if (compare_places (&trace->tracks[middle], &key) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  return low < trace->n_tracks && compare_places (&trace->tracks[low], &key) == 0
             ? &trace->tracks[low]
             : NULL;
}

int64_t
cprof_trace_start_ns (const CprofTrace *trace)
{
  return trace->start_ns;
}

int64_t
cprof_trace_end_ns (const CprofTrace *trace)
{
  return trace->end_ns;
}
