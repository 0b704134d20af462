/* Sorts the events that a reader pushes into tracks and lanes. */
#include "store/store-private.h"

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

/* Returns the track that @event belongs in. Each owner has one for each kind of event, and for each
 * sampled event or plot. */
static CprofStoreTrack *
find_track (CprofStore *store, const CprofEvent *event)
{
  const CprofTrackClass *class = store->classes[event->kind];
  CprofTrackKind kind = (CprofTrackKind) (class - cprof_track_classes);
  gboolean of_process = (class->flags & CPROF_TRACK_OF_PROCESS) != 0;
  uint32_t process = cprof_catalog_thread (store->catalog, event->thread)->process;
  uint32_t sampled = kind == CPROF_TRACK_SAMPLES ? event->event : CPROF_NONE;
  uint32_t site = kind == CPROF_TRACK_PLOT ? event->site : CPROF_NONE;
  uint32_t owner = cprof_pair_map_add (&store->owners, of_process ? process : event->thread,
                                       event->kind, (uint32_t) store->owners.n_used);
  uint32_t id =
      cprof_pair_map_add (&store->track_ids, owner, MIN (sampled, site), store->tracks->len);
  CprofStoreTrack *track;

  if (id < store->tracks->len)
    return store->tracks->pdata[id];

  track = g_new0 (CprofStoreTrack, 1);
  track->track = (CprofTrack){
    .id = id,
    .kind = kind,
    .flags = class->flags,
    .process = process,
    .thread = of_process ? CPROF_NONE : event->thread,
    .event = sampled,
    .site = site,
    .point_kind = event->kind,
    .catalog = store->catalog,
  };
  track->lanes = g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_lane_free);
  g_ptr_array_add (store->tracks, track);
  store->size_bytes += sizeof *track + sizeof (CprofLane);
  return track;
}

const char *
cprof_store_keep_text (CprofStore *store, const char *text)
{
  if (text == NULL)
    return NULL;
  store->size_bytes += strlen (text) + 1;
  return g_string_chunk_insert (store->texts, text);
}

static CprofStoreDepth *
deepen (CprofStore *store, CprofStoreTrack *track)
{
  CprofStoreDepth depth = { cprof_store_lane (store, track, track->lanes->len),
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

  cprof_lane_add_extra (depth->lane,
                        (CprofLaneExtra){
                            .text = cprof_store_keep_text (store, text ? text->str : NULL),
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
  /* Sections share their track with their notes. */
  track = find_track (store, &(CprofEvent){ CPROF_EVENT_NOTE, thread });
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
  cprof_store_cover (store, edges[0].time_ns, track->last_ns);
  store->size_bytes += n_edges * CPROF_INDEX_BYTES / 2;
}

static void
store_event (CprofSink *sink, const CprofEvent *event)
{
  CprofStore *store = (CprofStore *) sink;
  const CprofTrackClass *class = store->classes[event->kind];

  if (event->time_ns != CPROF_UNKNOWN)
    cprof_store_cover (store, event->time_ns, cprof_event_end_ns (event));
  if (class != NULL)
    class->add (store, find_track (store, event), event);
  else
    cprof_event_log_add (&store->log, event);
}

CprofStore *
cprof_store_new (CprofCatalog *catalog)
{
  CprofStore *store = g_atomic_rc_box_new0 (CprofStore);

  store->sink = (CprofSink){ store_edges, store_event };
  for (int i = 0; i < CPROF_N_TRACK_KINDS; i++)
    for (int kind = 0; kind < CPROF_N_EVENT_KINDS; kind++)
      if (cprof_track_classes[i].kinds & CPROF_KIND (kind))
        store->classes[kind] = &cprof_track_classes[i];
  store->catalog = cprof_catalog_ref (catalog);
  store->tracks = g_ptr_array_new_with_free_func (free_track);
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
  return store->size_bytes + store->log.size_bytes + cprof_pack_pool_size_bytes (&store->pool);
}

static void
clear_store (gpointer data)
{
  CprofStore *store = data;

  g_ptr_array_unref (store->tracks);
  if (store->cache != NULL)
    store->free_cache (store->cache);
  cprof_event_log_clear (&store->log);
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
