/* Sorts the events that a reader pushes into tracks and lanes. */
#include "store/store-private.h"

/* A bar's share of the index. Its own bytes are in the pool. */
#define INDEX_BYTES 3

static void
clear_depth (gpointer data)
{
  cprof_open_note_clear (&((CprofStoreDepth *) data)->note);
}

static void
free_track (gpointer data)
{
  CprofStoreTrack *track = data;

  g_ptr_array_unref (track->lanes);
  g_clear_pointer (&track->series, cprof_series_free);
  g_clear_pointer (&track->depths, g_array_unref);
  g_clear_pointer (&track->pending, g_array_unref);
  cprof_packer_clear (&track->packer);
  g_free (track);
}

/* A track's identity: whose it is, its kind, and which of several. */
typedef struct
{
  CprofTrackKind kind;
  uint32_t thread;
  uint32_t event;
  uint32_t site;
  CprofPointKind point_kind;
} Key;

static CprofStoreTrack *
find_track (CprofStore *store, Key key)
{
  gboolean of_process = key.kind < CPROF_TRACK_FRAMES;
  uint32_t process = cprof_catalog_thread (store->catalog, key.thread)->process;
  uint32_t owner =
      cprof_pair_map_add (&store->owners, of_process ? process : key.thread,
                          key.kind << 8 | key.point_kind, (uint32_t) store->owners.n_pairs);
  uint32_t id =
      cprof_pair_map_add (&store->track_ids, owner, key.event | key.site, store->tracks->len);
  CprofStoreTrack *track;

  if (id < store->tracks->len)
    return store->tracks->pdata[id];

  track = g_new0 (CprofStoreTrack, 1);
  track->track = (CprofTrack){
    .id = id,
    .kind = key.kind,
    .process = process,
    .thread = of_process ? CPROF_NONE : key.thread,
    .event = key.kind == CPROF_TRACK_SAMPLES ? key.event : CPROF_NONE,
    .site = key.kind == CPROF_TRACK_PLOT ? key.site : CPROF_NONE,
    .point_kind = key.point_kind,
    .catalog = store->catalog,
  };
  track->lanes = g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_lane_free);
  g_ptr_array_add (store->tracks, track);
  store->size_bytes += sizeof *track + sizeof (CprofLane);
  return track;
}

static CprofLane *
find_lane (CprofStore *store, CprofStoreTrack *track, uint32_t index)
{
  while (index >= track->lanes->len)
    g_ptr_array_add (track->lanes, cprof_lane_new (&store->pool));
  return track->lanes->pdata[index];
}

static void
cover (CprofStore *store, int64_t start_ns, int64_t end_ns)
{
  store->start_ns = MIN (store->start_ns, start_ns);
  store->end_ns = MAX (store->end_ns, end_ns);
}

static const char *
keep_text (CprofStore *store, const char *text)
{
  if (text == NULL)
    return NULL;
  store->size_bytes += strlen (text) + 1;
  return g_string_chunk_insert (store->texts, text);
}

static CprofStoreDepth *
deepen (CprofStore *store, CprofStoreTrack *track)
{
  CprofStoreDepth depth = { find_lane (store, track, track->lanes->len),
                            .note = CPROF_OPEN_NOTE_EMPTY };

  if (track->depths == NULL)
    {
      track->depths = g_array_new (FALSE, FALSE, sizeof depth);
      g_array_set_clear_func (track->depths, clear_depth);
    }
  g_array_append_val (track->depths, depth);
  track->track.n_rows++;
  store->size_bytes += 2 * sizeof (CprofLane);
  return &g_array_index (track->depths, CprofStoreDepth, 0);
}

static void
keep_note (CprofStore *store, CprofStoreDepth *depth)
{
  const GString *text = depth->note.text;

  cprof_lane_add_extra (depth->lane, (CprofLaneExtra){
                                         .text = keep_text (store, text ? text->str : NULL),
                                         .rgb = depth->note.rgb,
                                     });
  cprof_open_note_clear (&depth->note);
  store->size_bytes += sizeof (CprofLaneExtra);
}

static void
store_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  CprofStore *store = (CprofStore *) sink;
  CprofStoreTrack *track;
  CprofStoreDepth *depths;
  uint32_t n_open;

  if (n_edges == 0)
    return;
  track = find_track (store, (Key){ CPROF_TRACK_SECTIONS, thread });
  depths = track->depths != NULL ? (void *) track->depths->data : deepen (store, track);
  n_open = track->n_open;

  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    if (edge->kind == CPROF_EDGE_BEGIN)
      {
        uint32_t word = edge->site & CPROF_WORD_SITE;

        if (G_UNLIKELY (n_open == track->track.n_rows))
          depths = deepen (store, track);
        if (n_open > 0)
          {
            CprofStoreDepth *parent = &depths[n_open - 1];

            if (G_UNLIKELY (edge->time_ns == parent->start_ns)
                && (parent->word & CPROF_WORD_HAS_CHILDREN) == 0)
              word |= CPROF_WORD_FIRST_CHILD;
            parent->word |= CPROF_WORD_HAS_CHILDREN;
          }
        /* Most sections have no children, and end with the next edge. */
        if (edge + 1 < edges + n_edges && edge[1].kind == CPROF_EDGE_END)
          {
            cprof_lane_append (depths[n_open].lane, edge[0].time_ns, edge[1].time_ns, word);
            edge++;
            continue;
          }
        depths[n_open].start_ns = edge->time_ns;
        depths[n_open++].word = word;
      }
    else
      {
        CprofStoreDepth *depth = &depths[--n_open];

        if (G_UNLIKELY (depth->word & CPROF_WORD_HAS_EXTRA))
          keep_note (store, depth);
        cprof_lane_append (depth->lane, depth->start_ns, edge->time_ns,
                           depth->word | edge->kind << CPROF_WORD_ENDING_SHIFT);
      }

  track->n_open = n_open;
  track->last_ns = edges[n_edges - 1].time_ns;
  cover (store, edges[0].time_ns, track->last_ns);
  store->size_bytes += n_edges * INDEX_BYTES / 2;
}

static void
store_note (CprofSink *sink, uint32_t thread, const CprofNote *note)
{
  CprofStoreTrack *track = find_track ((CprofStore *) sink, (Key){ CPROF_TRACK_SECTIONS, thread });
  CprofStoreDepth *depth = &g_array_index (track->depths, CprofStoreDepth, track->n_open - 1);

  cprof_open_note_add (&depth->note, note);
  depth->word |= CPROF_WORD_HAS_EXTRA;
}

static void
store_span (CprofSink *sink, const CprofSpan *span)
{
  CprofStore *store = (CprofStore *) sink;
  Key key = { span->is_async ? CPROF_TRACK_ASYNC : CPROF_TRACK_OVERLAPS, span->thread };
  CprofStoreTrack *track = find_track (store, key);
  CprofSpan copy = *span;

  if (track->pending == NULL)
    track->pending = g_array_new (FALSE, FALSE, sizeof copy);
  copy.note.text = keep_text (store, span->note.text);
  g_array_append_val (track->pending, copy);
  cover (store, span->start_ns, span->end_ns);
  store->size_bytes += sizeof copy + INDEX_BYTES + sizeof (CprofLaneExtra);
}

static int
compare_spans (gconstpointer a, gconstpointer b)
{
  const CprofSpan *x = a, *y = b;

  return CPROF_COMPARE (x->start_ns, y->start_ns) ?: CPROF_COMPARE (y->end_ns, x->end_ns);
}

void
cprof_store_track_settle (CprofStore *store, CprofStoreTrack *track)
{
  g_autoptr (GArray) pending = g_steal_pointer (&track->pending);

  if (pending == NULL)
    return;
  g_array_sort (pending, compare_spans);
  for (guint i = 0; i < pending->len; i++)
    {
      const CprofSpan *span = &g_array_index (pending, CprofSpan, i);
      uint32_t row = cprof_packer_place (&track->packer, span->start_ns, span->end_ns);
      CprofLane *lane = find_lane (store, track, row);

      cprof_lane_add_extra (lane, (CprofLaneExtra){
                                      .async_id = span->id,
                                      .text = span->note.text,
                                      .rgb = span->note.rgb,
                                      .thread = span->thread,
                                      .is_recursive = span->is_recursive != FALSE,
                                  });
      cprof_lane_append (lane, span->start_ns, span->end_ns,
                         (span->site & CPROF_WORD_SITE) | CPROF_WORD_HAS_EXTRA
                             | (uint32_t) span->ending << CPROF_WORD_ENDING_SHIFT);
    }
  track->track.n_rows = track->lanes->len;
}

static void
store_instant (CprofStore *store, const CprofPoint *point)
{
  gboolean is_frame = point->kind == CPROF_POINT_FRAME;
  Key key = { is_frame ? CPROF_TRACK_FRAMES : CPROF_TRACK_MARKS, point->thread,
              .point_kind = point->kind };
  CprofStoreTrack *track = find_track (store, key);
  CprofLane *points = find_lane (store, track, is_frame ? CPROF_LANE_FRAME_POINTS : 0);
  uint32_t word = point->site & CPROF_WORD_SITE;

  if (is_frame && points->n_bars > 0)
    cprof_lane_append (find_lane (store, track, 0), cprof_lane_end_ns (points), point->time_ns,
                       word);
  cprof_lane_append (points, point->time_ns, point->time_ns, word);
  track->track.n_rows = 1;
}

static void
store_value (CprofStore *store, const CprofPoint *point)
{
  gboolean is_plot = point->kind == CPROF_POINT_PLOT || point->kind == CPROF_POINT_PLOT_BYTES;
  Key key = { is_plot ? CPROF_TRACK_PLOT : CPROF_TRACK_MEMORY, point->thread,
              .site = is_plot ? point->site : 0, .point_kind = point->kind };
  CprofStoreTrack *track = find_track (store, key);

  if (track->series == NULL)
    track->series = cprof_series_new ();
  cprof_series_add (track->series, point);
}

static void
store_point (CprofSink *sink, const CprofPoint *point)
{
  CprofStore *store = (CprofStore *) sink;

  if (point->kind == CPROF_POINT_MARK || point->kind == CPROF_POINT_FRAME)
    store_instant (store, point);
  else
    store_value (store, point);
  cover (store, point->time_ns, point->time_ns);
  store->size_bytes += 2 * sizeof *point;
}

static void
store_sample (CprofSink *sink, const CprofSample *sample)
{
  CprofStore *store = (CprofStore *) sink;
  CprofStoreTrack *track =
      find_track (store, (Key){ CPROF_TRACK_SAMPLES, sample->thread, sample->event });
  CprofLane *lane = find_lane (store, track, 0);
  int64_t start_ns = 0, end_ns = 0;

  if (lane->n_bars == 0)
    track->extent = cprof_extent_kind (cprof_catalog_event (store->catalog, sample->event));
  if (sample->time_ns != CPROF_UNKNOWN)
    {
      uint32_t depth = cprof_catalog_stack (store->catalog, sample->stack)->depth;

      cprof_sample_extent (track->extent, sample, cprof_lane_end_ns (lane), &start_ns, &end_ns);
      track->track.n_rows = MAX (track->track.n_rows, depth + 1);
      cover (store, sample->time_ns, end_ns);
    }
  cprof_lane_add_sample (lane, (CprofLaneSample){ sample->time_ns, sample->weight });
  cprof_lane_append (lane, start_ns, end_ns, sample->stack);
  store->size_bytes += INDEX_BYTES + sizeof (CprofLaneSample);
}

static void
store_wait (CprofSink *sink, const CprofWait *wait)
{
  CprofStore *store = (CprofStore *) sink;
  CprofStoreTrack *track = find_track (store, (Key){ CPROF_TRACK_WAITS, wait->thread });

  cprof_lane_append (find_lane (store, track, 0), wait->start_ns, wait->end_ns,
                     wait->preempted ? CPROF_WAIT_PREEMPTED : CPROF_WAIT_BLOCKED);
  track->track.n_rows = 1;
  cover (store, wait->start_ns, wait->end_ns);
  store->size_bytes += INDEX_BYTES;
}

CprofStore *
cprof_store_new (CprofCatalog *catalog)
{
  CprofStore *store = g_atomic_rc_box_new0 (CprofStore);

  store->sink = (CprofSink){
    store_edges, store_note, store_span, store_point, store_sample, store_wait,
  };
  store->catalog = cprof_catalog_ref (catalog);
  store->tracks = g_ptr_array_new_with_free_func (free_track);
  store->digests = cprof_digest_cache_new ();
  store->texts = g_string_chunk_new (65536);
  store->start_ns = INT64_MAX;
  store->end_ns = CPROF_UNKNOWN;
  return store;
}

CprofSink *
cprof_store_input (CprofStore *store)
{
  return &store->sink;
}

uint64_t
cprof_store_size_bytes (const CprofStore *store)
{
  return store->size_bytes + cprof_pack_pool_size_bytes (&store->pool);
}

static void
clear_store (gpointer data)
{
  CprofStore *store = data;

  g_ptr_array_unref (store->tracks);
  cprof_digest_cache_free (store->digests);
  cprof_pack_pool_clear (&store->pool);
  cprof_pair_map_clear (&store->owners);
  cprof_pair_map_clear (&store->track_ids);
  g_string_chunk_free (store->texts);
  cprof_catalog_unref (store->catalog);
}

void
cprof_store_unref (CprofStore *store)
{
  g_atomic_rc_box_release_full (store, clear_store);
}
