/* Runs requests on GLib's thread pool, and hands the newest one's answer to the main thread. */
#include "common/job.h"

#include "cprof-trace.h"

typedef struct
{
  const CprofJobClass *klass;
  gpointer request;
} Work;

/* Only the main thread counts. */
static unsigned n_requests;

static gboolean
keep_going (double fraction, gpointer cancellable, GError **error)
{
  if (!g_cancellable_is_cancelled (cancellable))
    return TRUE;
  g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED, "cancelled");
  return FALSE;
}

static void
run_work (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Work *work = data;
  CprofProgress progress = { keep_going, cancellable };

  if (!g_cancellable_is_cancelled (cancellable))
    work->klass->work (work->request, &progress);
  g_task_return_boolean (task, TRUE);
}

static void start_when_rested (CprofJob *job);

static void
on_work_done (GObject *source, GAsyncResult *result, gpointer data)
{
  Work *work = g_task_get_task_data (G_TASK (result));
  CprofJob *job = data;

  /* After a cancel the job may be gone. */
  if (!g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (result))))
    {
      int64_t now_us = g_get_monotonic_time ();

      g_clear_object (&job->running);
      job->rested_us = now_us + 2 * (now_us - job->started_us);
      start_when_rested (job);
      work->klass->done (work->request, job->owner);
    }
  work->klass->free (work->request);
  n_requests--;
}

static void
start_waiting (CprofJob *job)
{
  g_autoptr (GTask) task = NULL;
  Work *work = g_new (Work, 1);

  *work = (Work){ job->klass, g_steal_pointer (&job->waiting) };
  job->skips_rest = FALSE;
  job->running = g_cancellable_new ();
  job->started_us = g_get_monotonic_time ();
  task = g_task_new (NULL, job->running, on_work_done, job);
  g_task_set_task_data (task, work, g_free);
  g_task_run_in_thread (task, run_work);
}

static gboolean
on_rested (gpointer data)
{
  CprofJob *job = data;

  job->rest_source = 0;
  start_waiting (job);
  return G_SOURCE_REMOVE;
}

static void
start_when_rested (CprofJob *job)
{
  int64_t rest_us = job->skips_rest ? 0 : MAX (job->rested_us - g_get_monotonic_time (), 0);

  if (job->waiting != NULL && job->running == NULL && job->rest_source == 0)
    job->rest_source = g_timeout_add (rest_us / 1000, on_rested, job);
}

static void
set_waiting (CprofJob *job, gpointer request)
{
  if (job->waiting != NULL)
    {
      job->klass->free (job->waiting);
      n_requests--;
    }
  job->waiting = request;
  n_requests += request != NULL;
}

void
cprof_job_init (CprofJob *job, const CprofJobClass *klass, gpointer owner)
{
  *job = (CprofJob){ .klass = klass, .owner = owner };
}

void
cprof_job_start (CprofJob *job, gpointer request)
{
  cprof_job_cancel (job);
  set_waiting (job, request);
  start_waiting (job);
}

void
cprof_job_queue (CprofJob *job, gpointer request)
{
  set_waiting (job, request);
  start_when_rested (job);
}

void
cprof_job_follow (CprofJob *job, gpointer request)
{
  g_clear_handle_id (&job->rest_source, g_source_remove);
  job->skips_rest = TRUE;
  cprof_job_queue (job, request);
}

void
cprof_job_cancel (CprofJob *job)
{
  g_cancellable_cancel (job->running);
  g_clear_object (&job->running);
  g_clear_handle_id (&job->rest_source, g_source_remove);
  set_waiting (job, NULL);
}

gboolean
cprof_job_is_busy (const CprofJob *job)
{
  return job->running != NULL || job->waiting != NULL;
}

gboolean
cprof_jobs_are_busy (void)
{
  return n_requests > 0;
}
