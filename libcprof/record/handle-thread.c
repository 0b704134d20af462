/* The life of a profiler handle, and of each thread's part of it. */
#include "record/handle.h"

#include <pthread.h>
#include <stdlib.h>

__thread CprofHandleThread *cprof_handle_threads;
unsigned cprof_handle_n_forks;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

void
cprof_handle_lock (void)
{
  pthread_mutex_lock (&lock);
}

void
cprof_handle_unlock (void)
{
  pthread_mutex_unlock (&lock);
}

/* Tells the trace that the caller's active sections will never end. */
static void
give_up_actives (const CprofHandleThread *thread)
{
  for (uint32_t i = thread->last_pushed; i != 0; i = thread->actives[i].parent)
    cprof_nested_end_ (cprof_handle_tally_of (thread, i)->name, false);
  for (uint32_t i = 1; i < thread->n_actives; i++)
    if (thread->actives[i].tally != 0 && !thread->actives[i].is_pushed)
      cprof_span_end_ (&cprof_handle_tally_of (thread, i)->name->site, thread->actives[i].ticket,
                       false);
}

static void
drop_actives (CprofHandleThread *thread)
{
  for (uint32_t i = 1; i < thread->n_actives; i++)
    if (thread->actives[i].tally != 0)
      cprof_handle_tally_of (thread, i)->innermost = 0;
  free (thread->actives);
  thread->actives = NULL;
  thread->n_actives = thread->first_gap = thread->last_pushed = thread->latest = 0;
}

static void
empty (CprofHandleThread *thread)
{
  drop_actives (thread);
  cprof_tallies_clear (&thread->tallies);
  free (thread->scratch);
  thread->scratch = NULL;
  thread->scratch_size = 0;
}

static void
on_thread_exit (void *unused)
{
  cprof_handle_lock ();
  while (cprof_handle_threads != NULL)
    {
      CprofHandleThread *thread = cprof_handle_threads;

      cprof_handle_threads = thread->next_of_owner;
      drop_actives (thread);
      thread->has_owner = false;
      if (thread->profiler == NULL)
        free (thread);
    }
  cprof_handle_unlock ();
}

static void
on_fork_in_child (void)
{
  cprof_handle_n_forks++;
  for (CprofHandleThread *thread = cprof_handle_threads; thread != NULL;
       thread = thread->next_of_owner)
    thread->n_forks = cprof_handle_n_forks;
  cprof_handle_unlock ();
}

static void
set_up (void)
{
  has_exit_key = pthread_key_create (&exit_key, on_thread_exit) == 0;
  /* A child must not inherit the lock from a thread that it does not have. */
  pthread_atfork (cprof_handle_lock, cprof_handle_unlock, on_fork_in_child);
}

/* In a plugin that is unloaded, the key would call code that is gone. */
__attribute__ ((destructor)) static void
tear_down (void)
{
  if (__atomic_exchange_n (&has_exit_key, false, __ATOMIC_RELAXED))
    pthread_key_delete (exit_key);
}

/* Takes the caller's part of @profiler out of its list, if it has one, and frees the parts of freed
 * handles that it passes. */
static CprofHandleThread *
unlink_own (const CprofProfiler *profiler)
{
  CprofHandleThread **link = &cprof_handle_threads;

  while (*link != NULL)
    {
      CprofHandleThread *thread = *link;
      const CprofProfiler *owner = __atomic_load_n (&thread->profiler, __ATOMIC_ACQUIRE);

      if (owner != NULL && owner != profiler)
        {
          link = &thread->next_of_owner;
          continue;
        }
      *link = thread->next_of_owner;
      if (owner != NULL)
        return thread;
      free (thread);
    }
  return NULL;
}

static CprofHandleThread *
adopt (CprofProfiler *profiler)
{
  CprofHandleThread *thread;

  cprof_handle_lock ();
  for (thread = profiler->threads; thread != NULL && thread->has_owner;)
    thread = thread->next_of_profiler;
  if (thread == NULL && (thread = calloc (1, sizeof *thread)) != NULL)
    {
      thread->profiler = profiler;
      thread->next_of_profiler = profiler->threads;
      profiler->threads = thread;
    }
  if (thread != NULL)
    {
      thread->has_owner = true;
      thread->n_forks = cprof_handle_n_forks;
    }
  cprof_handle_unlock ();

  if (__atomic_load_n (&has_exit_key, __ATOMIC_RELAXED))
    pthread_setspecific (exit_key, &exit_key);
  return thread;
}

CprofHandleThread *
cprof_handle_thread_find (CprofProfiler *profiler)
{
  CprofHandleThread *thread = unlink_own (profiler);

  if (thread == NULL && (thread = adopt (profiler)) == NULL)
    return NULL;
  thread->next_of_owner = cprof_handle_threads;
  cprof_handle_threads = thread;

  if (thread->epoch != __atomic_load_n (&profiler->epoch, __ATOMIC_RELAXED))
    {
      give_up_actives (thread);
      cprof_handle_lock ();
      empty (thread);
      thread->epoch = profiler->epoch;
      cprof_handle_unlock ();
    }
  return thread;
}

CprofProfiler *
cprof_profiler_new (void)
{
  CprofProfiler *profiler = calloc (1, sizeof *profiler);

  pthread_once (&once, set_up);
  if (profiler != NULL)
    profiler->epoch = 1;
  return profiler;
}

void
cprof_profiler_free (CprofProfiler *profiler)
{
  if (profiler == NULL)
    return;

  cprof_reset (profiler);
  cprof_handle_lock ();
  while (profiler->threads != NULL)
    {
      CprofHandleThread *thread = profiler->threads;

      profiler->threads = thread->next_of_profiler;
      empty (thread);
      if (thread->has_owner)
        __atomic_store_n (&thread->profiler, NULL, __ATOMIC_RELEASE);
      else
        free (thread);
    }
  cprof_handle_unlock ();

  unlink_own (NULL);
  cprof_clear_memory (profiler);
  cprof_byte_table_clear (&profiler->names);
  free (profiler);
}

void
cprof_reset (CprofProfiler *profiler)
{
  if (profiler == NULL)
    return;
  cprof_handle_lock ();
  __atomic_store_n (&profiler->epoch, profiler->epoch + 1, __ATOMIC_RELAXED);
  profiler->ended = NULL;
  profiler->n_ended = 0;
  cprof_handle_unlock ();

  /* The calling thread applies the reset now, and each other thread at its next call. */
  cprof_handle_thread_find (profiler);
}
