/* Ends the zones that a thread leaves open, when it exits or when the program does. */
#include "backends/tracy-threads.h"

#include "record/host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Tracy's C API can only end a zone of the calling thread. These are tracy::GetToken(), which
 * returns that thread's queue, and the thread-local pointer that it reads. */
#define GET_QUEUE_SYMBOL "_ZN5tracy8GetTokenEv"
#define QUEUE_POINTER_SYMBOL "_ZN5tracy7s_tokenE"

/* A thread may never leave a call, as when a signal handler jumped out of it. */
#define MAX_WAIT_STEPS 2000
#define WAIT_STEP_US 1000

/* What C++ registers the destructors of thread-local objects with. They run newest first. */
int __cxa_thread_atexit_impl (void (*destroy) (void *), void *object, void *module)
    __attribute__ ((weak));

static void *(*get_queue) (void);
static pid_t starter_pid;
static bool is_stopped;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CprofTracyThread *threads;

static __thread CprofTracyThread *this_thread;
static __thread bool is_named;

void
cprof_tracy_threads_start (void)
{
  starter_pid = getpid ();
  get_queue = (void *(*) (void) ) dlsym (RTLD_DEFAULT, GET_QUEUE_SYMBOL);
}

static void
end_zones (CprofTracyThread *thread)
{
  while (thread->n_zones > 0)
    cprof_tracy.emit_zone_end (thread->zones[--thread->n_zones]);
}

void
cprof_tracy_thread_set_name (const char *name)
{
  is_named = true;
  cprof_tracy.set_thread_name (name);
}

static void
on_thread_exit (void *data)
{
  CprofTracyThread *thread = data;
  char name[16] = "";

  /* In a forked child, the lock may be held by a thread that is not there. */
  if (getpid () != starter_pid)
    return;

  pthread_mutex_lock (&lock);
  if (!is_stopped)
    {
      end_zones (thread);
      /* Tracy looks in /proc when its server asks, which may be too late. */
      if (!is_named && prctl (PR_GET_NAME, name) == 0)
        cprof_tracy_thread_set_name (name);
    }
  *(thread->previous != NULL ? &thread->previous->next : &threads) = thread->next;
  if (thread->next != NULL)
    thread->next->previous = thread->previous;
  pthread_mutex_unlock (&lock);

  this_thread = NULL;
  free (thread->zones);
  free (thread);
}

static CprofTracyThread *
add_thread (void)
{
  CprofTracyThread *thread = calloc (1, sizeof *thread);

  if (thread == NULL)
    return NULL;
  /* This makes Tracy's queue, which therefore outlasts the call to on_thread_exit(). */
  thread->queue = get_queue != NULL ? get_queue () : NULL;
  if (__cxa_thread_atexit_impl != NULL)
    __cxa_thread_atexit_impl (on_thread_exit, thread, &threads);

  pthread_mutex_lock (&lock);
  thread->next = threads;
  if (threads != NULL)
    threads->previous = thread;
  threads = thread;
  pthread_mutex_unlock (&lock);
  return thread;
}

CprofTracyThread *
cprof_tracy_thread_enter (void)
{
  CprofTracyThread *thread = this_thread;

  if (thread == NULL && (thread = this_thread = add_thread ()) == NULL)
    return NULL;
  /* Either this thread sees the stop, or the stop sees it busy. */
  __atomic_store_n (&thread->is_busy, true, __ATOMIC_SEQ_CST);
  if (!__atomic_load_n (&is_stopped, __ATOMIC_SEQ_CST))
    return thread;
  cprof_tracy_thread_leave (thread);
  return NULL;
}

void
cprof_tracy_thread_leave (CprofTracyThread *thread)
{
  __atomic_store_n (&thread->is_busy, false, __ATOMIC_RELEASE);
}

bool
cprof_tracy_thread_reserve (CprofTracyThread *thread)
{
  size_t capacity = 2 * thread->capacity + 16;
  TracyCZoneCtx *zones;

  if (thread->n_zones < thread->capacity)
    return true;
  zones = realloc (thread->zones, capacity * sizeof *zones);
  if (zones == NULL)
    return false;
  thread->zones = zones;
  thread->capacity = capacity;
  return true;
}

/* Returns where Tracy keeps the calling thread's queue, or NULL in a build that has it elsewhere.
 */
static void **
find_queue_pointer (void)
{
  void *queue = get_queue != NULL ? get_queue () : NULL;
  void **pointer = dlsym (RTLD_DEFAULT, QUEUE_POINTER_SYMBOL);

  return queue != NULL && pointer != NULL && *pointer == queue ? pointer : NULL;
}

/* Returns whether @thread has no zone left. */
static bool
end_zones_of_other (CprofTracyThread *thread, void **queue_pointer)
{
  void *own_queue;

  for (int n_steps = 0; __atomic_load_n (&thread->is_busy, __ATOMIC_SEQ_CST); n_steps++)
    {
      if (n_steps == MAX_WAIT_STEPS)
        return false;
      usleep (WAIT_STEP_US);
    }
  if (queue_pointer == NULL)
    return thread->n_zones == 0;

  /* A queue takes one writer at a time, and its own can no longer enter. */
  own_queue = *queue_pointer;
  *queue_pointer = thread->queue;
  end_zones (thread);
  *queue_pointer = own_queue;
  return true;
}

void
cprof_tracy_threads_stop (void)
{
  void **queue_pointer = find_queue_pointer ();
  bool has_ended_all = true;

  pthread_mutex_lock (&lock);
  __atomic_store_n (&is_stopped, true, __ATOMIC_SEQ_CST);
  for (CprofTracyThread *thread = threads; thread != NULL; thread = thread->next)
    if (thread == this_thread)
      end_zones (thread);
    else
      has_ended_all &= end_zones_of_other (thread, queue_pointer);
  pthread_mutex_unlock (&lock);

  if (!has_ended_all && cprof_tracy.connected ())
    cprof_host_warn (
        "another thread has a section open, and this build of Tracy's client waits for "
        "it; stop the capture to let the program exit");
}
