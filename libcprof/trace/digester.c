/* A pool of workers, each of which goes through one snapshot's stretches. */
#include "trace/digester.h"

/* Reading keeps no more than this many busy. */
#define MAX_WORKERS 3

struct CprofDigester
{
  GThreadPool *pool;
  guint n_workers;
  int is_stopped;
};

static void
work (gpointer trace, gpointer data)
{
  CprofDigester *self = data;

  cprof_trace_make_digests (trace, &(CprofProgress){ cprof_progress_check_flag, &self->is_stopped },
                            NULL);
  cprof_trace_unref (trace);
}

CprofDigester *
cprof_digester_new (void)
{
  CprofDigester *self = g_new0 (CprofDigester, 1);

  self->n_workers = MIN (g_get_num_processors () - 1, MAX_WORKERS);
  self->pool = g_thread_pool_new (work, self, (int) MAX (self->n_workers, 1), FALSE, NULL);
  return self;
}

void
cprof_digester_offer (CprofDigester *self, CprofTrace *trace)
{
  for (guint i = g_thread_pool_unprocessed (self->pool); i < self->n_workers; i++)
    g_thread_pool_push (self->pool, cprof_trace_ref (trace), NULL);
}

void
cprof_digester_free (CprofDigester *self)
{
  g_atomic_int_set (&self->is_stopped, TRUE);
  g_thread_pool_free (self->pool, FALSE, TRUE);
  g_free (self);
}
