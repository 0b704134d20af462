/* Makes each segment's digest once, and keeps it in the store's cache. */
#include "analysis/digest.h"

#include "analysis/section-tally.h"
#include "store/walk.h"

/* About a tenth of a second's walk. */
#define MAX_SECTIONS (1 << 21)
#define MAX_SECTION_BYTES 4
#define BATCHES_PER_UPDATE 128

/* What a digest depends on, and a later snapshot may know more of. */
typedef struct
{
  uint64_t n_waits;
  double section_cost_ns;
} Basis;

typedef struct
{
  uint32_t track_id;
  CprofSegment segment;
  GMutex lock; /* guards the rest, and is held while the digest is made */
  gboolean is_made;
  Basis basis;
  CprofDigest *digest; /* NULL if it was too large to keep */
} Entry;

struct CprofDigestCache
{
  uint64_t max_sections;
  double max_section_bytes;
  int n_digests;
  GMutex lock;
  GHashTable *entries;
};

static guint
hash_entry (gconstpointer data)
{
  const Entry *entry = data;

  return g_int64_hash (&entry->segment.start_ns) ^ entry->track_id;
}

static gboolean
equal_entries (gconstpointer a, gconstpointer b)
{
  const Entry *x = a, *y = b;

  return x->track_id == y->track_id && x->segment.row == y->segment.row
         && x->segment.start_ns == y->segment.start_ns && x->segment.end_ns == y->segment.end_ns;
}

static void
free_entry (gpointer data)
{
  Entry *entry = data;

  g_clear_pointer (&entry->digest, cprof_digest_unref);
  g_mutex_clear (&entry->lock);
  g_free (entry);
}

static gpointer
new_cache (void)
{
  CprofDigestCache *self = g_new0 (CprofDigestCache, 1);

  cprof_digest_cache_set_sizes (self, MAX_SECTIONS, MAX_SECTION_BYTES);
  g_mutex_init (&self->lock);
  self->entries = g_hash_table_new_full (hash_entry, equal_entries, free_entry, NULL);
  return self;
}

static void
free_cache (gpointer data)
{
  CprofDigestCache *self = data;

  g_hash_table_unref (self->entries);
  g_mutex_clear (&self->lock);
  g_free (self);
}

CprofDigestCache *
cprof_trace_digest_cache (const CprofTrace *trace)
{
  return cprof_trace_cache (trace, new_cache, free_cache);
}

void
cprof_digest_cache_set_sizes (CprofDigestCache *self, uint64_t max_sections,
                              double max_section_bytes)
{
  self->max_sections = max_sections;
  self->max_section_bytes = max_section_bytes;
}

uint64_t
cprof_digest_cache_min_sections (CprofDigestCache *self)
{
  return self->max_sections / CPROF_STRETCH_SPREAD;
}

guint
cprof_digest_cache_n_digests (CprofDigestCache *self)
{
  return (guint) g_atomic_int_get (&self->n_digests);
}

GArray *
cprof_trace_segments (const CprofTrace *trace, const CprofTrack *track)
{
  return cprof_track_segments (track, cprof_trace_digest_cache (trace)->max_sections);
}

static Entry *
find_entry (CprofDigestCache *self, const CprofTrack *track, const CprofSegment *segment)
{
  Entry key = { track->id, *segment }, *entry;

  g_mutex_lock (&self->lock);
  entry = g_hash_table_lookup (self->entries, &key);
  if (entry == NULL)
    {
      entry = g_memdup2 (&key, sizeof key);
      g_mutex_init (&entry->lock);
      g_hash_table_add (self->entries, entry);
    }
  g_mutex_unlock (&self->lock);
  return entry;
}

/* The waits of a thread that may reach into a segment. */
typedef struct
{
  const CprofLaneView *lane;
  uint64_t first;
  uint64_t end;
} Waits;

static Waits
find_waits (const CprofTrace *trace, const CprofTrack *track, const CprofSegment *segment)
{
  const CprofTrack *owner = cprof_trace_thread_track (trace, track->thread, CPROF_TRACK_WAITS);
  Waits waits = { 0 };

  if (owner == NULL)
    return waits;
  waits.lane = owner->lanes;
  waits.first = cprof_lane_view_seek (waits.lane, segment->start_ns);
  waits.end = cprof_lane_view_seek_past (waits.lane, segment->end_ns);
  return waits;
}

static CprofDigest *
make_digest (const CprofDigestCache *cache, const CprofTrack *track, const CprofSegment *segment,
             const Waits *waits, const CprofProgress *progress, GError **error)
{
  /* Enough for the paths of nearly any digest that is small enough to keep. */
  uint32_t n_slots = 1u << (g_bit_storage (cache->max_sections / 4) - 1);
  g_autoptr (CprofSectionTally) tally =
      cprof_section_tally_new_for_digest (track->catalog, track->thread, n_slots);
  g_autoptr (CprofWalk) walk =
      cprof_walk_new (track, segment->row, segment->start_ns, segment->end_ns);
  CprofEdge edges[CPROF_WALK_BATCH];
  size_t n_edges;

  for (uint64_t i = waits->first; i < waits->end; i++)
    {
      CprofEvent wait = cprof_lane_view_wait (waits->lane, i, track->thread);

      cprof_section_tally_wait (tally, &wait);
    }
  for (unsigned i = 0; (n_edges = cprof_walk_read (walk, edges, NULL)) > 0; i++)
    {
      if (i % BATCHES_PER_UPDATE == 0 && !cprof_progress_update (progress, -1, error))
        return NULL;
      cprof_section_tally_edges (tally, track->thread, edges, n_edges);
    }
  return cprof_section_tally_take_digest (tally);
}

/* Call it with the entry's lock held. */
static CprofDigest *
fill_entry (const CprofTrace *trace, const CprofTrack *track, Entry *entry,
            const CprofProgress *progress, GError **error)
{
  CprofDigestCache *cache = cprof_trace_digest_cache (trace);
  Waits waits = find_waits (trace, track, &entry->segment);
  Basis basis = { waits.end - waits.first,
                  cprof_catalog_process (track->catalog, track->process)->section_cost_ns };
  CprofDigest *digest;

  if (entry->digest != NULL && basis.n_waits == entry->basis.n_waits
      && basis.section_cost_ns == entry->basis.section_cost_ns)
    return cprof_digest_ref (entry->digest);
  digest = make_digest (cache, track, &entry->segment, &waits, progress, error);
  entry->is_made |= digest != NULL;
  if (digest == NULL || cprof_digest_section_bytes (digest) > cache->max_section_bytes)
    return digest;

  g_atomic_int_add (&cache->n_digests, entry->digest == NULL);
  g_clear_pointer (&entry->digest, cprof_digest_unref);
  entry->digest = cprof_digest_ref (digest);
  entry->basis = basis;
  return digest;
}

CprofDigest *
cprof_trace_digest (const CprofTrace *trace, const CprofTrack *track, const CprofSegment *segment,
                    const CprofProgress *progress, GError **error)
{
  Entry *entry = find_entry (cprof_trace_digest_cache (trace), track, segment);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&entry->lock);

  return fill_entry (trace, track, entry, progress, error);
}

static gboolean
make_track_digests (const CprofTrace *trace, const CprofTrack *track, const CprofProgress *progress,
                    GError **error)
{
  g_autoptr (GArray) segments = cprof_trace_segments (trace, track);
  gboolean goes_on = TRUE, are_kept = TRUE;

  /* After one that was too large, the rest would most likely be made for nothing. */
  for (guint i = 0; i < segments->len && goes_on && are_kept; i++)
    {
      Entry *entry = find_entry (cprof_trace_digest_cache (trace), track,
                                 &g_array_index (segments, CprofSegment, i));

      if (!g_mutex_trylock (&entry->lock))
        continue;
      if (!entry->is_made)
        {
          g_autoptr (CprofDigest) digest = fill_entry (trace, track, entry, progress, error);

          goes_on = digest != NULL;
        }
      are_kept = entry->digest != NULL;
      g_mutex_unlock (&entry->lock);
    }
  return goes_on;
}

gboolean
cprof_trace_make_digests (const CprofTrace *trace, const CprofProgress *progress, GError **error)
{
  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    if (!make_track_digests (trace, cprof_trace_track (trace, i), progress, error))
      return FALSE;
  return TRUE;
}
