/* A pool of workers, each of which goes through the segments of the latest snapshot. */
#include "analysis/digester.h"

/* The reader cannot feed more workers than this. */
#define MAX_WORKERS 3

struct CprofDigester
{
  GThreadPool *pool;
  guint n_workers;
  int is_stopped;
  GMutex lock;
  CprofTrace *latest;
};

static void
work (gpointer data, gpointer unused)
{
  CprofDigester *self = data;
  g_autoptr (CprofTrace) trace = NULL;

  g_mutex_lock (&self->lock);
  trace = cprof_trace_ref (self->latest);
  g_mutex_unlock (&self->lock);
  cprof_trace_make_digests (trace, &(CprofProgress){ cprof_progress_check_flag, &self->is_stopped },
                            NULL);
}

CprofDigester *
cprof_digester_new (void)
{
  CprofDigester *self = g_new0 (CprofDigester, 1);

  self->n_workers = MIN (g_get_num_processors () - 1, MAX_WORKERS);
  self->pool = g_thread_pool_new (work, NULL, (int) MAX (self->n_workers, 1), FALSE, NULL);
  g_mutex_init (&self->lock);
  return self;
}

void
cprof_digester_offer (CprofDigester *self, CprofTrace *trace)
{
  g_mutex_lock (&self->lock);
  g_clear_pointer (&self->latest, cprof_trace_unref);
  self->latest = cprof_trace_ref (trace);
  g_mutex_unlock (&self->lock);
  for (guint i = g_thread_pool_unprocessed (self->pool); i < self->n_workers; i++)
    g_thread_pool_push (self->pool, self, NULL);
}

void
cprof_digester_free (CprofDigester *self)
{
  g_atomic_int_set (&self->is_stopped, TRUE);
  g_thread_pool_free (self->pool, TRUE, TRUE);
  g_clear_pointer (&self->latest, cprof_trace_unref);
  g_mutex_clear (&self->lock);
  g_free (self);
}
