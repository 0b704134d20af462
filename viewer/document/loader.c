/* The loading thread, and the mailbox between it and the main thread. */
#include "document/loader.h"

#include "load/load.h"

#include <malloc.h>
#include <math.h>

/* A finer step would not move a progress bar. */
#define PROGRESS_STEP 0.005

struct CprofLoader
{
  char *path;
  CprofFilter filter;
  CprofTransforms *naming; /* the filter's chain without its steps, which the document applies */
  gboolean has_filter;
  CprofLoadUpdateFunc func;
  gpointer data;
  int is_stopped;

  GMutex lock; /* guards the rest */
  CprofLoadUpdate update;
  gboolean is_posted;
};

static void
clear_update (CprofLoadUpdate *update)
{
  g_clear_pointer (&update->trace, cprof_trace_unref);
  g_clear_pointer (&update->summary, cprof_summary_unref);
  g_clear_error (&update->error);
}

static void
clear_loader (gpointer data)
{
  CprofLoader *self = data;

  clear_update (&self->update);
  g_mutex_clear (&self->lock);
  g_clear_pointer (&self->naming, cprof_transforms_unref);
  g_free (self->path);
}

static void
release (gpointer self)
{
  g_atomic_rc_box_release_full (self, clear_loader);
}

static gboolean
deliver (gpointer data)
{
  CprofLoader *self = data;
  CprofLoadUpdate update;

  g_mutex_lock (&self->lock);
  update = self->update;
  self->update = (CprofLoadUpdate){ .is_live = update.is_live, .progress = update.progress };
  self->is_posted = FALSE;
  g_mutex_unlock (&self->lock);

  if (!g_atomic_int_get (&self->is_stopped))
    self->func (&update, self->data);
  clear_update (&update);
  return G_SOURCE_REMOVE;
}

/* Call it with the lock held. */
static void
post (CprofLoader *self)
{
  if (!self->is_posted)
    g_idle_add_full (G_PRIORITY_DEFAULT, deliver, g_atomic_rc_box_acquire (self), release);
  self->is_posted = TRUE;
}

static gboolean
on_progress (double fraction, gpointer data, GError **error)
{
  CprofLoader *self = data;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!cprof_progress_check_flag (fraction, &self->is_stopped, error))
    return FALSE;
  if (fabs (fraction - self->update.progress) >= PROGRESS_STEP)
    {
      self->update.progress = fraction;
      post (self);
    }
  return TRUE;
}

static void
on_update (CprofTrace *trace, CprofSummary *summary, gpointer data)
{
  CprofLoader *self = data;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_clear_pointer (&self->update.trace, cprof_trace_unref);
  self->update.trace = cprof_trace_ref (trace);
  if (summary != NULL)
    {
      g_clear_pointer (&self->update.summary, cprof_summary_unref);
      self->update.summary = cprof_summary_ref (summary);
      self->update.is_live = cprof_catalog_info (summary->catalog)->state == CPROF_STATE_LIVE;
    }
  post (self);
}

static gpointer
run_loader (gpointer data)
{
  CprofLoader *self = data;
  CprofProgress progress = { on_progress, self };
  CprofLoadOptions options = { .filter = self->has_filter ? &self->filter : NULL,
                               .follow = TRUE,
                               .progress = &progress,
                               .update = on_update,
                               .data = self };
  GError *error = NULL;
  CprofTrace *trace;

#ifdef M_MMAP_THRESHOLD
  /* By default glibc raises its mmap threshold up to 32 MiB. Each worker's arena would then keep
   * the memory of the large summaries that it once made. */
  mallopt (M_MMAP_THRESHOLD, 1 << 20);
#endif
  trace = cprof_load (self->path, &options, &error);

  /* The last update has brought it already. */
  g_clear_pointer (&trace, cprof_trace_unref);
  g_mutex_lock (&self->lock);
  self->update.has_ended = TRUE;
  self->update.error = error;
  post (self);
  g_mutex_unlock (&self->lock);
  release (self);
  return NULL;
}

CprofLoader *
cprof_loader_start (const char *path, const CprofFilter *filter, CprofLoadUpdateFunc func,
                    gpointer data)
{
  CprofLoader *self = g_atomic_rc_box_new0 (CprofLoader);

  self->path = g_strdup (path);
  self->has_filter = filter != NULL;
  self->filter = filter != NULL ? *filter : CPROF_FILTER_ALL;
  if (self->filter.transforms != NULL)
    self->filter.transforms = self->naming = cprof_transforms_new (
        self->filter.transforms->own, self->filter.transforms->shows_full_names);
  self->func = func;
  self->data = data;
  g_mutex_init (&self->lock);
  g_thread_unref (g_thread_new ("load", run_loader, g_atomic_rc_box_acquire (self)));
  return self;
}

void
cprof_loader_stop (CprofLoader *self)
{
  g_atomic_int_set (&self->is_stopped, TRUE);
  release (self);
}
