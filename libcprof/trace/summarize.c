/* Sums up a loaded trace. The sections of a large one are shared out, thread by thread, among
 * workers whose tallies are then merged. */
#include "trace/summary.h"

#define MAX_SHARES 4
/* Fewer sections than this take less time than merging would. */
#define MIN_SECTIONS_PER_SHARE (1 << 17)
#define POLL_US 2000

typedef struct
{
  CprofSink sink;
  CprofSink *next;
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

/* Gives each share a run of threads with about as many sections, and returns how many have any. */
static unsigned
divide (const CprofTrace *trace, const CprofFilter *filter, guint8 *owners)
{
  uint64_t n_all = 0, n_before = 0, n_wanted, last = UINT64_MAX;
  unsigned n_shares = 0;

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    n_all += count_sections (cprof_trace_track (trace, i), filter);
  n_wanted = MIN (MIN (g_get_num_processors (), MAX_SHARES), n_all / MIN_SECTIONS_PER_SHARE);
  for (uint32_t i = 0; n_wanted > 1 && i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);
      uint64_t n_own = count_sections (track, filter);
      uint64_t place = (n_before + n_own / 2) * n_wanted / n_all;

      if (n_own == 0)
        continue;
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

static void
pass_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  CPROF_PUSH (((Share *) sink)->next, edges, thread, edges, n_edges);
}

static void
pass_wait (CprofSink *sink, const CprofWait *wait)
{
  CPROF_PUSH (((Share *) sink)->next, wait, wait);
}

static gboolean
keep_going (double fraction, gpointer data, GError **error)
{
  if (!g_atomic_int_get (&((Share *) data)->is_stopped))
    return TRUE;
  g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED, "cancelled");
  return FALSE;
}

static gpointer
run_share (gpointer data)
{
  Share *share = data;

  cprof_trace_replay (share->trace, &share->filter, &share->sink,
                      &(CprofProgress){ keep_going, share }, NULL);
  g_atomic_int_set (&share->is_done, TRUE);
  return NULL;
}

static gboolean
replay_in_shares (const CprofTrace *trace, const CprofFilter *filter, CprofSummaryFlags flags,
                  const guint8 *owners, unsigned n_shares, CprofSummarizer *whole,
                  const CprofProgress *progress, GError **error)
{
  Share shares[MAX_SHARES] = { 0 };
  CprofSink *input = cprof_summarizer_input (whole);
  CprofSink all = *input;
  gboolean goes_on;

  for (unsigned i = 0; i < n_shares; i++)
    {
      Share *share = &shares[i];

      /* The first share goes straight into the whole, which has every thread's waits by then. */
      *share = (Share){ .sink = { .edges = pass_edges, .wait = i > 0 ? pass_wait : NULL },
                        .next = input,
                        .trace = trace,
                        .filter = { filter->from_ns, filter->to_ns, owns_thread, share },
                        .owners = owners,
                        .number = i + 1 };
      if (i == 0)
        continue;
      share->summarizer = cprof_summarizer_new (cprof_trace_catalog (trace), flags);
      share->next = cprof_summarizer_input (share->summarizer);
      share->thread = g_thread_new ("summarize", run_share, share);
    }

  input->edges = NULL;
  goes_on = cprof_trace_replay (trace, filter, input, progress, error);
  *input = all;
  goes_on =
      goes_on && cprof_trace_replay (trace, &shares[0].filter, &shares[0].sink, progress, error);

  for (Share *share = shares + 1; share < shares + n_shares; share++)
    {
      while (goes_on && !g_atomic_int_get (&share->is_done))
        {
          g_usleep (POLL_US);
          goes_on = cprof_progress_update (progress, 1, error);
        }
      g_atomic_int_set (&share->is_stopped, TRUE);
      g_thread_join (share->thread);
      if (goes_on)
        cprof_summarizer_merge_sections (whole, share->summarizer);
      cprof_summarizer_free (share->summarizer);
    }
  return goes_on;
}

CprofSummary *
cprof_summarize (const CprofTrace *trace, const CprofFilter *filter, CprofSummaryFlags flags,
                 const CprofProgress *progress, GError **error)
{
  CprofCatalog *catalog = cprof_trace_catalog (trace);
  g_autoptr (CprofSummarizer) whole = cprof_summarizer_new (catalog, flags);
  CprofFilter kept = filter != NULL ? *filter : CPROF_FILTER_ALL;
  g_autofree guint8 *owners = g_new0 (guint8, cprof_catalog_n_threads (catalog) + 1);
  unsigned n_shares = divide (trace, &kept, owners);

  if (n_shares > 1
          ? !replay_in_shares (trace, &kept, flags, owners, n_shares, whole, progress, error)
          : !cprof_trace_replay (trace, filter, cprof_summarizer_input (whole), progress, error))
    return NULL;
  return cprof_summarizer_snapshot (whole);
}
