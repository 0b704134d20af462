/* Ends the zones that a thread leaves open, when it exits or when the program does. */
#include "backends/tracy-threads.h"

#include "record/host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Tracy's C API can only end a zone of the calling thread. These are tracy::GetToken(), which
 * returns that thread's queue, and the thread-local pointer that it reads. */
#define GET_QUEUE_SYMBOL "_ZN5tracy8GetTokenEv"
#define QUEUE_POINTER_SYMBOL "_ZN5tracy7s_tokenE"
/* A client built with TRACY_FIBERS has one queue, and marks each event with this thread id. */
#define TID_SYMBOL "_ZN5tracy14s_threadHandleE"
/* The thread-local owner of the queue. It starts with a pointer to it, and the queue points back.
 */
#define OWNER_SYMBOL "_ZN5tracy14s_token_detailE"
#define OWNER_WORD 2

/* A thread may never leave a call, as when a signal handler jumped out of it. */
#define MAX_WAIT_STEPS 2000
#define WAIT_STEP_US 1000

/* What C++ registers the destructors of thread-local objects with. They run newest first. */
int __cxa_thread_atexit_impl (void (*destroy) (void *), void *object, void *module)
    __attribute__ ((weak));

static void *(*get_queue) (void);
static pid_t starter_pid;
static bool is_stopped;
static pthread_key_t exit_key;
static bool has_exit_key;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CprofTracyThread *threads;

static __thread CprofTracyThread *this_thread;
static __thread bool is_named;
static __thread bool has_lost_queue;

static void
end_zones (CprofTracyThread *thread)
{
  while (thread->n_zones > 0)
    cprof_tracy_zone_end (thread->zones[--thread->n_zones]);
}

void
cprof_tracy_thread_set_name (const char *name)
{
  is_named = true;
  cprof_tracy.set_thread_name (name);
}

static void
on_thread_exit (void *unused)
{
  CprofTracyThread *thread = this_thread;
  char name[16] = "";

  /* In a forked child, the lock may be held by a thread that is not there. */
  if (thread == NULL || getpid () != starter_pid)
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

  /* Tracy is about to free the queue for the next new thread, which would get what later
   * destructors record. The main thread goes on, for the sake of the exit handlers. */
  has_lost_queue = thread->tid != (uint32_t) starter_pid;
  this_thread = NULL;
  free (thread->zones);
  free (thread);
}

/* This finds the thread still there if its thread-local objects are never destroyed: after
 * pthread_exit() in main(), or if it first recorded in a key's destructor. Tracy would then write
 * to the queue's owner at exit, when that memory is gone or is another thread's. */
static void
on_key_destroyed (void *unused)
{
  void ***owner;

  if (this_thread == NULL)
    return;
  on_thread_exit (NULL);
  owner = dlsym (RTLD_DEFAULT, OWNER_SYMBOL);
  if (owner != NULL && *owner != NULL && (*owner)[OWNER_WORD] == owner)
    (*owner)[OWNER_WORD] = NULL;
}

void
cprof_tracy_threads_start (void)
{
  starter_pid = getpid ();
  get_queue = (void *(*) (void) ) dlsym (RTLD_DEFAULT, GET_QUEUE_SYMBOL);
  has_exit_key = pthread_key_create (&exit_key, on_key_destroyed) == 0;
}

static CprofTracyThread *
add_thread (void)
{
  CprofTracyThread *thread = has_lost_queue ? NULL : calloc (1, sizeof *thread);

  if (thread == NULL)
    return NULL;
  thread->tid = syscall (SYS_gettid);
  /* This makes Tracy's queue, which therefore outlasts the call to on_thread_exit(). */
  thread->queue = get_queue != NULL ? get_queue () : NULL;
  if (__cxa_thread_atexit_impl != NULL)
    __cxa_thread_atexit_impl (on_thread_exit, NULL, &threads);
  if (has_exit_key)
    pthread_setspecific (exit_key, thread);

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
  CprofTracyZone *zones;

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
end_zones_of_other (CprofTracyThread *thread, void **queue_pointer, uint32_t *tid)
{
  uint32_t own_tid;
  void *own_queue;

  for (int n_steps = 0; __atomic_load_n (&thread->is_busy, __ATOMIC_SEQ_CST); n_steps++)
    {
      if (n_steps == MAX_WAIT_STEPS)
        return false;
      usleep (WAIT_STEP_US);
    }
  if (queue_pointer == NULL || tid == NULL)
    return thread->n_zones == 0;

  /* A queue takes one writer at a time, and its own can no longer enter. */
  own_queue = *queue_pointer;
  own_tid = *tid;
  *queue_pointer = thread->queue;
  *tid = thread->tid;
  end_zones (thread);
  *queue_pointer = own_queue;
  *tid = own_tid;
  return true;
}

void
cprof_tracy_threads_stop (void)
{
  void **queue_pointer = find_queue_pointer ();
  uint32_t *tid = dlsym (RTLD_DEFAULT, TID_SYMBOL);
  bool has_ended_all = true;

  pthread_mutex_lock (&lock);
  __atomic_store_n (&is_stopped, true, __ATOMIC_SEQ_CST);
  for (CprofTracyThread *thread = threads; thread != NULL; thread = thread->next)
    if (thread == this_thread)
      end_zones (thread);
    else
      has_ended_all &= end_zones_of_other (thread, queue_pointer, tid);
  pthread_mutex_unlock (&lock);

  if (!has_ended_all && cprof_tracy.connected ())
    cprof_host_warn (
        "another thread has a section open, which this build of Tracy's client cannot end; if the "
        "program does not exit, stop the capture");
}
