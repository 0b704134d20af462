/* Weighs threads and processes, and puts the busy ones first. */
#include "timeline/activity.h"

#include "events/site-cache.h"

#include <stdlib.h>

/* Shares of the busiest thread's work. */
#define BUSY_SHARE 0.2
#define IDLE_SHARE 0.02
/* Among many processes few threads lead, to leave room for the others. */
#define MAX_LEADING_AMONG_PROCESSES 2
/* How much busier a thread must be to take the lead from another in a live trace. */
#define LEAD_FACTOR 2
#define N_PROBES 64

gboolean
cprof_track_shows_running (const CprofTrack *track)
{
  return track->kind == CPROF_TRACK_SAMPLES && track->n_rows > 0
         && !cprof_catalog_event_is (track->catalog, track->event,
                                     CPROF_SAMPLED_WAITS | CPROF_SAMPLED_BYTES);
}

static int
compare_depths (const void *a, const void *b)
{
  return CPROF_COMPARE (*(const uint32_t *) a, *(const uint32_t *) b);
}

void
cprof_track_main_rows (const CprofTrack *track, uint32_t *first_row, uint32_t *end_row)
{
  uint64_t n_samples = cprof_track_n_bars (track, 0);
  uint64_t n_probes = MIN (n_samples, N_PROBES);
  uint32_t outermost = CPROF_NONE;
  uint32_t depths[N_PROBES] = { 0 };

  for (uint64_t i = 0; i < n_probes; i++)
    {
      uint32_t stack = cprof_track_sample_stack (track, (2 * i + 1) * n_samples / (2 * n_probes));

      depths[i] = cprof_catalog_stack (track->catalog, stack)->depth;
      while (stack != CPROF_NONE)
        {
          const CprofStack *frame = cprof_catalog_stack (track->catalog, stack);

          if (frame->depth < outermost && cprof_site_is_own (track->catalog, frame->site))
            outermost = frame->depth;
          stack = frame->parent;
        }
    }
  *first_row = outermost != CPROF_NONE ? outermost : 0;
  qsort (depths, n_probes, sizeof *depths, compare_depths);
  *end_row = MAX (depths[n_probes * 9 / 10], *first_row + 1) + 1;
  *end_row = MIN (*end_row, track->n_rows);
}

static void
add_track (CprofThreadActivity *thread, const CprofTrack *track)
{
  int64_t cpu_ns = cprof_catalog_thread (track->catalog, track->thread)->cpu_ns;

  thread->tracks.end++;
  if (cprof_track_shows_running (track) && thread->work == 0)
    thread->work = cpu_ns != CPROF_UNKNOWN ? cpu_ns : cprof_track_estimate_weight (track);
  else if (track->kind != CPROF_TRACK_SAMPLES && track->kind != CPROF_TRACK_WAITS)
    thread->is_annotated = TRUE;
}

static void
gather (CprofActivity *self, const CprofTrace *trace)
{
  CprofProcessActivity *process = NULL;
  CprofThreadActivity *thread = NULL;

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (process == NULL || process->process != track->process)
        {
          CprofProcessActivity next = { track->process, { i, i }, self->threads->len };

          g_array_append_val (self->processes, next);
          process =
              &g_array_index (self->processes, CprofProcessActivity, self->processes->len - 1);
        }
      if (track->thread == CPROF_NONE)
        {
          process->tracks.end++;
          continue;
        }
      if (thread == NULL || thread->thread != track->thread)
        {
          CprofThreadActivity next = { track->thread, track->process, { i, i } };

          g_array_append_val (self->threads, next);
          thread = cprof_activity_thread (self, process, process->n_threads++);
        }
      add_track (thread, track);
    }
}

static double
claim_to_lead (const CprofThreadActivity *thread, const CprofActivity *earlier)
{
  for (guint i = 0; earlier != NULL && i < earlier->n_leading; i++)
    if (earlier->leaders[i] == thread->thread)
      return thread->work * LEAD_FACTOR;
  return thread->work;
}

static void
choose_leaders (CprofActivity *self, const CprofActivity *earlier)
{
  guint max_leading =
      self->processes->len > CPROF_MAX_LEADING ? MAX_LEADING_AMONG_PROCESSES : CPROF_MAX_LEADING;
  double most = 0;

  for (; self->n_leading < max_leading; self->n_leading++)
    {
      CprofThreadActivity *best = NULL;

      for (guint i = 0; i < self->threads->len; i++)
        {
          CprofThreadActivity *thread = &g_array_index (self->threads, CprofThreadActivity, i);

          if (!thread->is_leading
              && claim_to_lead (thread, earlier)
                     > (best != NULL ? claim_to_lead (best, earlier) : most * BUSY_SHARE))
            best = thread;
        }
      if (best == NULL)
        break;
      best->is_leading = TRUE;
      self->leaders[self->n_leading] = best->thread;
      most = MAX (most, best->work);
    }
  for (guint i = 0; i < self->threads->len; i++)
    {
      CprofThreadActivity *thread = &g_array_index (self->threads, CprofThreadActivity, i);

      thread->tier = thread->is_annotated || thread->is_leading ? CPROF_TIER_MAIN
                     : thread->work > most * IDLE_SHARE         ? CPROF_TIER_BUSY
                                                                : CPROF_TIER_IDLE;
    }
}

/* Where the sampler did not watch a thread, the process may have lived for the whole trace. */
static void
sum_up_process (CprofActivity *self, CprofProcessActivity *process, const CprofTrace *trace)
{
  const CprofProcessLife *whole =
      &cprof_catalog_process (cprof_trace_catalog (trace), process->process)->life;
  gboolean is_known = process->n_threads > 0;

  process->start_ns = INT64_MAX;
  for (guint i = 0; i < process->n_threads; i++)
    {
      const CprofThreadActivity *thread = cprof_activity_thread (self, process, i);
      const CprofThread *life = cprof_catalog_thread (cprof_trace_catalog (trace), thread->thread);

      process->work += thread->work;
      process->is_annotated |= thread->is_annotated;
      process->is_leading |= thread->is_leading;
      process->start_ns = MIN (process->start_ns, life->start_ns);
      process->end_ns = MAX (process->end_ns, life->end_ns);
      is_known &= life->end_ns != CPROF_UNKNOWN;
    }
  if (whole->start_ns != CPROF_UNKNOWN && whole->end_ns != CPROF_UNKNOWN)
    {
      process->start_ns = whole->start_ns;
      process->end_ns = whole->end_ns;
    }
  else if (!is_known)
    {
      process->start_ns = cprof_trace_start_ns (trace);
      process->end_ns = cprof_trace_end_ns (trace);
    }
}

static int
compare_threads (gconstpointer a, gconstpointer b, gpointer data)
{
  return CPROF_COMPARE (((const CprofThreadActivity *) a)->tier,
                        ((const CprofThreadActivity *) b)->tier);
}

/* The rest keep the order in which they started, so that a build reads like a schedule. */
static int
compare_processes (gconstpointer a, gconstpointer b)
{
  const CprofProcessActivity *x = a, *y = b;

  return CPROF_COMPARE (y->is_leading ? y->work : 0, x->is_leading ? x->work : 0);
}

CprofActivity *
cprof_activity_new (const CprofTrace *trace, const CprofActivity *earlier)
{
  CprofActivity *self = g_new0 (CprofActivity, 1);
  gboolean is_live;

  self->processes = g_array_new (FALSE, FALSE, sizeof (CprofProcessActivity));
  self->threads = g_array_new (FALSE, FALSE, sizeof (CprofThreadActivity));
  if (trace == NULL)
    return self;
  gather (self, trace);
  /* Rows that changed places while the program runs could not be followed. */
  is_live = cprof_catalog_info (cprof_trace_catalog (trace))->state == CPROF_STATE_LIVE;
  choose_leaders (self, is_live ? earlier : NULL);
  for (guint i = 0; i < self->processes->len; i++)
    {
      CprofProcessActivity *process = &g_array_index (self->processes, CprofProcessActivity, i);

      sum_up_process (self, process, trace);
      if (!is_live && process->n_threads > 1)
        g_qsort_with_data (cprof_activity_thread (self, process, 0), (int) process->n_threads,
                           sizeof (CprofThreadActivity), compare_threads, NULL);
    }
  if (!is_live)
    g_array_sort (self->processes, compare_processes);
  return self;
}

void
cprof_activity_free (CprofActivity *self)
{
  g_array_unref (self->processes);
  g_array_unref (self->threads);
  g_free (self);
}
