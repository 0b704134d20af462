/* Sums up a loaded trace, from its digests where it can. The sections of a large one are shared
 * out, thread by thread, among workers whose tallies are then merged. */
#include "analysis/summary.h"
#include "events/heap-events.h"
#include "store/walk.h"

#define MAX_SHARES 4
/* Fewer sections than this take less time than merging would. */
#define MIN_SECTIONS_PER_SHARE (1 << 17)
#define BATCHES_PER_UPDATE 128
#define POLL_US 2000

typedef struct
{
  const CprofTrace *trace;
  CprofFilter filter;
  const guint8 *owners; /* of each thread, from 1 */
  guint8 number;
  CprofSummarizer *summarizer;
  GThread *thread;
  int is_stopped;
  int is_done;
} Share;

static uint64_t
count_sections (const CprofTrack *track, const CprofFilter *filter)
{
  uint64_t n_sections = 0;

  if (track->kind != CPROF_TRACK_SECTIONS
      || (filter->keeps_thread != NULL
          && !filter->keeps_thread (track->catalog, track->thread, filter->data)))
    return 0;
  /* One more for each row, since a section may cross the whole range. */
  for (uint32_t row = 0; row < track->n_rows; row++)
    n_sections += 1 + cprof_track_seek (track, row, MAX (filter->to_ns, filter->from_ns))
                  - cprof_track_seek (track, row, filter->from_ns);
  return n_sections;
}

/* Splits the threads among the workers, with about as many sections for each. Returns how many
 * workers got any. */
static unsigned
divide (const CprofTrace *trace, const CprofFilter *filter, guint8 *owners)
{
  uint64_t n_all = 0, n_before = 0, n_wanted, last = UINT64_MAX;
  unsigned n_shares = 0;

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    n_all += count_sections (cprof_trace_track (trace, i), filter);
  n_wanted = MIN (MIN (g_get_num_processors (), MAX_SHARES), n_all / MIN_SECTIONS_PER_SHARE);
  /* Only the summarizer that has had the allocations can charge them to sections. */
  n_wanted = cprof_catalog_has_heap (cprof_trace_catalog (trace)) ? 1 : MAX (n_wanted, 1);
  for (uint32_t i = 0; n_all > 0 && i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);
      uint64_t n_own = count_sections (track, filter);
      uint64_t place;

      if (n_own == 0)
        continue;
      place = (n_before + n_own / 2) * n_wanted / n_all;
      n_shares += place != last;
      last = place;
      owners[track->thread] = n_shares;
      n_before += n_own;
    }
  return n_shares;
}

static gboolean
owns_thread (CprofCatalog *catalog, uint32_t thread, gpointer data)
{
  const Share *share = data;

  return share->owners[thread] == share->number;
}

/* Pushes edges until the walk stops. */
static gboolean
walk_on (CprofWalk *walk, uint32_t thread, CprofSink *sink, const CprofProgress *progress,
         GError **error)
{
  CprofEdge edges[CPROF_WALK_BATCH];
  size_t n_edges;

  for (unsigned i = 0; i % BATCHES_PER_UPDATE != 0 || cprof_progress_update (progress, -1, error);
       i++)
    {
      if ((n_edges = cprof_walk_read (walk, edges, NULL)) == 0)
        return TRUE;
      cprof_sink_push_edges (sink, thread, edges, n_edges);
    }
  return FALSE;
}

/* The filter holds back a segment's parents until it has seen an edge inside the range. */
static gboolean
lies_well_inside (const CprofSegment *segment, const CprofFilter *filter)
{
  return (filter->from_ns == 0 || segment->before_ns > filter->from_ns)
         && segment->end_ns < filter->to_ns;
}

static gboolean
sum_track (Share *share, const CprofTrack *track, CprofSink *cutter, const CprofProgress *progress,
           GError **error)
{
  /* Planning covers the whole track, which may cost more than walking a short range. And a digest
   * knows nothing of allocations. */
  gboolean is_short = count_sections (track, &share->filter) < cprof_digest_cache_min_sections (
                          cprof_trace_digest_cache (share->trace))
                      || cprof_catalog_has_heap (track->catalog);
  g_autoptr (GArray) segments = is_short ? NULL : cprof_trace_segments (share->trace, track);
  g_autoptr (CprofWalk) walk =
      cprof_walk_new (track, 0, share->filter.from_ns, share->filter.to_ns);

  for (guint i = 0; !is_short && i < segments->len; i++)
    {
      const CprofSegment *segment = &g_array_index (segments, CprofSegment, i);
      g_autoptr (CprofDigest) digest = NULL;

      if (!lies_well_inside (segment, &share->filter))
        continue;
      cprof_walk_set_fence (walk, segment->row, segment->start_ns);
      if (!walk_on (walk, track->thread, cutter, progress, error))
        return FALSE;
      digest = cprof_trace_digest (share->trace, track, segment, progress, error);
      if (digest == NULL)
        return FALSE;
      cprof_summarizer_add_digest (share->summarizer, track->thread, segment, digest);
      cprof_walk_skip (walk, segment->end_ns);
    }
  cprof_walk_clear_fence (walk);
  return walk_on (walk, track->thread, cutter, progress, error);
}

static gboolean
sum_share (Share *share, const CprofProgress *progress, GError **error)
{
  CprofFilter range = { share->filter.from_ns, share->filter.to_ns };
  g_autoptr (CprofFilterSink) cutter = cprof_filter_sink_new (
      cprof_trace_catalog (share->trace), &range, cprof_summarizer_input (share->summarizer));

  for (uint32_t i = 0; i < cprof_trace_n_tracks (share->trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (share->trace, i);

      if (track->kind == CPROF_TRACK_SECTIONS && share->owners[track->thread] == share->number
          && !sum_track (share, track, cprof_filter_sink_input (cutter), progress, error))
        return FALSE;
    }
  return TRUE;
}

/* A sink that passes on events but no edges, which are summed up apart. */
typedef struct
{
  CprofSink sink;
  CprofSink *next;
} EventRelay;

static void
relay_event (CprofSink *sink, const CprofEvent *event)
{
  CprofSink *next = ((EventRelay *) sink)->next;

  next->event (next, event);
}

static gboolean
replay_events (const CprofTrace *trace, const CprofFilter *filter, CprofEventKinds kinds,
               CprofSummarizer *summarizer, const CprofProgress *progress, GError **error)
{
  CprofSink *input = cprof_summarizer_input (summarizer);
  EventRelay relay = { { NULL, relay_event, input->ignored | ~kinds }, input };

  return cprof_trace_replay (trace, filter, &relay.sink, progress, error);
}

static gpointer
run_share (gpointer data)
{
  Share *share = data;
  CprofProgress progress = { cprof_progress_check_flag, &share->is_stopped };

  replay_events (share->trace, &share->filter, CPROF_KIND (CPROF_EVENT_WAIT), share->summarizer,
                 &progress, NULL);
  sum_share (share, &progress, NULL);
  g_atomic_int_set (&share->is_done, TRUE);
  return NULL;
}

CprofSummary *
cprof_summarize (const CprofTrace *trace, const CprofFilter *filter, CprofSummaryFlags flags,
                 const CprofProgress *progress, GError **error)
{
  CprofCatalog *catalog = cprof_trace_catalog (trace);
  g_autoptr (CprofSummarizer) whole = cprof_summarizer_new (catalog, flags);
  g_autofree guint8 *owners = g_new0 (guint8, cprof_catalog_n_threads (catalog) + 1);
  CprofFilter kept = filter != NULL ? *filter : CPROF_FILTER_ALL;
  Share shares[MAX_SHARES] = { 0 };
  unsigned n_shares;
  gboolean goes_on;

  kept.from_ns = MAX (kept.from_ns, 0);
  kept.to_ns = MAX (kept.to_ns, kept.from_ns);
  n_shares = divide (trace, &kept, owners);
  for (unsigned i = 0; i < n_shares; i++)
    {
      Share *share = &shares[i];

      /* The first worker's sections go straight into the final tally, which has every thread's
       * waits by then. */
      *share =
          (Share){ trace, { kept.from_ns, kept.to_ns, owns_thread, share }, owners, i + 1, whole };
      if (i == 0)
        continue;
      share->summarizer = cprof_summarizer_new (catalog, flags);
      share->thread = g_thread_new ("summarize", run_share, share);
    }

  goes_on = replay_events (trace, filter, UINT64_MAX, whole, progress, error)
            && (n_shares == 0 || sum_share (&shares[0], progress, error));

  for (Share *share = shares + 1; share < shares + n_shares; share++)
    {
      while (goes_on && !g_atomic_int_get (&share->is_done))
        {
          g_usleep (POLL_US);
          goes_on = cprof_progress_update (progress, -1, error);
        }
      g_atomic_int_set (&share->is_stopped, TRUE);
      g_thread_join (share->thread);
      if (goes_on)
        cprof_summarizer_merge_sections (whole, share->summarizer);
      cprof_summarizer_free (share->summarizer);
    }
  return goes_on ? cprof_summarizer_snapshot (whole) : NULL;
}
