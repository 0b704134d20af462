/* Threads that come, go, block, and record while the trace is being closed. */
#include "scenario.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/wait.h>

#define N_WORKERS 4

static sem_t is_ready;
static bool is_done;

static void *
tick_many (void *data)
{
  CPROF_SECTION ("worker");

  tick ((intptr_t) data);
  return NULL;
}

SCENARIO (threads)
{
  pthread_t threads[N_WORKERS];

  for (int i = 0; i < N_WORKERS; i++)
    threads[i] = spawn (tick_many, (void *) 100000);
  for (int i = 0; i < N_WORKERS; i++)
    join (threads[i]);
}

SCENARIO (short_threads)
{
  int n_descriptors = 0, n_mappings = 0;

  if (is_emulated () || HAS_TSAN)
    skip ("too slow under an emulator or ThreadSanitizer");
  for (int i = 0; i < 10000; i++)
    {
      join (spawn (tick_many, (void *) 1));
      if (i == 100)
        {
          n_descriptors = count_descriptors ();
          n_mappings = count_mappings ();
        }
    }
  CHECK (count_descriptors () == n_descriptors);
  CHECK (HAS_ASAN || count_mappings () <= n_mappings + 2);
}

static int
count_trace_mappings (void)
{
  FILE *file = fopen ("/proc/self/maps", "r");
  char line[1024];
  int n = 0;

  CHECK (file != NULL);
  while (fgets (line, sizeof line, file) != NULL)
    n += strstr (line, TRACE) != NULL;
  fclose (file);
  return n;
}

SCENARIO (ring_mappings)
{
  int n_mappings;

  CHECK (cprof_recording_start (TRACE, &(CprofRecordingOptions){ .keep_latest_bytes = 1 << 20 })
         == 0);
  tick (1);
  n_mappings = count_trace_mappings ();
  join (spawn (tick_many, (void *) 100000));
  tick (500000);
  CHECK (n_mappings > 0 && count_trace_mappings () <= n_mappings + 1);
  stop ();
  CHECK (count_trace_mappings () == 0);
}

/* Processes in two pid namespaces of their own have the same pid, and so the same tid. */
SCENARIO (reused_ids)
{
  if (is_emulated () || HAS_SANITIZER)
    skip ("namespaces need a process with one thread");

  for (int i = 0; i < 2; i++)
    {
      pid_t child = fork ();
      int status;

      if (child == 0)
        {
          if (unshare (CLONE_NEWUSER | CLONE_NEWPID) != 0)
            _exit (1);
          if ((child = fork ()) != 0)
            reap (child);
          else
            {
              CPROF_BEGIN ("left open");
              tick (1);
            }
          _exit (0);
        }
      CHECK (waitpid (child, &status, 0) == child);
      if (status != 0)
        skip ("cannot make a pid namespace");
    }
}

static void *
block (void *data)
{
  CPROF_SECTION ("blocked");

  tick (1);
  sem_post (&is_ready);
  for (;;)
    pause ();
  return NULL;
}

SCENARIO (blocked_thread)
{
  sem_init (&is_ready, 0, 0);
  pthread_detach (spawn (block, NULL));
  sem_wait (&is_ready);
  if (argument != NULL)
    stop ();
}

static void *
record_for_ever (void *data)
{
  CPROF_SECTION ("worker");

  while (!__atomic_load_n (&is_done, __ATOMIC_RELAXED))
    {
      CPROF_BEGIN ("round");
      tick (100);
      cprof_annotate ("text");
      cprof_plot ("plot", 1);
      CPROF_END ();
      sem_post (&is_ready);
      sched_yield ();
    }
  return NULL;
}

static void
wait_for_rounds (int n)
{
  while (sem_trywait (&is_ready) == 0)
    ;
  for (int i = 0; i < n; i++)
    sem_wait (&is_ready);
}

SCENARIO (restarts)
{
  pthread_t threads[N_WORKERS];
  int n_descriptors = count_descriptors (), n_mappings = 0;

  sem_init (&is_ready, 0, 0);
  for (int i = 0; i < N_WORKERS; i++)
    threads[i] = spawn (record_for_ever, NULL);

  for (int i = 0; i < 100; i++)
    {
      char path[32];

      snprintf (path, sizeof path, "%d.cprof", i);
      CHECK (cprof_recording_start (path, NULL) == 0);
      CHECK (cprof_switch_subsystems ("+gc") == 0);
      wait_for_rounds (3 * N_WORKERS);
      stop ();
      if (i == 10)
        n_mappings = count_mappings ();
    }
  CHECK (count_descriptors () == n_descriptors);
  CHECK (HAS_SANITIZER || count_mappings () <= n_mappings + 3 * N_WORKERS);

  __atomic_store_n (&is_done, true, __ATOMIC_RELAXED);
  for (int i = 0; i < N_WORKERS; i++)
    join (threads[i]);
}

SCENARIO (exit_among_threads)
{
  sem_init (&is_ready, 0, 0);
  for (int i = 0; i < N_WORKERS; i++)
    pthread_detach (spawn (record_for_ever, NULL));
  wait_for_rounds (50);
}

static void
on_key (void *data)
{
  CPROF_SECTION ("destructor");
}

static void *
use_key (void *data)
{
  pthread_key_t key;

  tick (1);
  CHECK (pthread_key_create (&key, on_key) == 0 && pthread_setspecific (key, &is_done) == 0);
  return NULL;
}

SCENARIO (key_destructor) { join (spawn (use_key, NULL)); }

static void *
tick_while_cancelled (void *data)
{
  pthread_cancel (pthread_self ());
  tick (100000);
  cprof_snapshot_process ("memory");
  pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, NULL);
  return NULL;
}

SCENARIO (cancelled) { join (spawn (tick_while_cancelled, NULL)); }

SCENARIO (flat_memory)
{
  long before_kib;

  if (is_emulated () || HAS_SANITIZER)
    skip ("the resident size is not the program's own");
  tick (500000);
  before_kib = resident_kib ();
  tick (5000000);
  CHECK (resident_kib () - before_kib < 1024);
}

static void *
share_names (void *data)
{
  for (int i = 0; i < 2000; i++)
    {
      char name[32];

      snprintf (name, sizeof name, "shared name %d", i);
      cprof_mark (name);
      if (i % 16 == 0)
        sched_yield ();
    }
  return NULL;
}

SCENARIO (shared_names)
{
  pthread_t threads[N_WORKERS];

  for (int i = 0; i < N_WORKERS; i++)
    threads[i] = spawn (share_names, NULL);
  for (int i = 0; i < N_WORKERS; i++)
    join (threads[i]);
}

static void *
finish_request (void *scope)
{
  cprof_set_thread_name ("finisher");
  if (scope != NULL)
    cprof_scope_end_ (scope);
  else
    CPROF_END ();
  return NULL;
}

/* With "scope" it is a scope, as in a coroutine that another thread resumes. */
SCENARIO (end_elsewhere)
{
  static CprofCallSite_ site = { .name = "request" };
  static int scope;

  cprof_set_thread_name ("starter");
  CPROF_BEGIN ("never ended");
  if (strcmp (argument, "scope") == 0)
    scope = cprof_scope_begin_ (&site, &scope);
  else
    CPROF_BEGIN ("request");
  join (spawn (finish_request, scope ? &scope : NULL));
  CPROF_BEGIN ("too late");
}
