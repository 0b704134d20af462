/* Threads that share a handle. It prints only what is wrong, and uses no GLib, whose locks
 * ThreadSanitizer does not know. */
#include "cprof.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_THREADS 4
#define N_CALLS 20000

#define CHECK(condition)                                                                           \
  ((condition) ? (void) 0 : (fprintf (stderr, "line %d: %s\n", __LINE__, #condition), _exit (1)))

static CprofProfiler *profiler;
static pthread_barrier_t barrier;
static int n_working;

static void *
work (void *total_ns)
{
  for (int i = 0; i < N_CALLS; i++)
    {
      char name[32];

      snprintf (name, sizeof name, "item %d", i % 500);
      CHECK (cprof_push_section (profiler, "work") == 0);
      CHECK (cprof_begin_section (profiler, name) == 0);
      *(int64_t *) total_ns += cprof_pop_section (profiler, NULL);
      cprof_end_section (profiler, name);
      if (i % 1000 == 0)
        cprof_record_memory (profiler, name, i);
    }
  __atomic_sub_fetch (&n_working, 1, __ATOMIC_RELAXED);
  return NULL;
}

static void
check_report (void)
{
  CprofReport *report = cprof_report (profiler);

  for (size_t i = 0; i < report->n_sections; i++)
    {
      const CprofStats *stats = &report->sections[i];

      CHECK (stats->calls > 0 && stats->min_ns <= stats->avg_ns && stats->avg_ns <= stats->max_ns);
    }
  cprof_report_free (report);
}

static void
reset (void)
{
  check_report ();
  cprof_reset (profiler);
}

static void
use_in_child (void)
{
  pid_t child = fork ();
  int status;

  if (child == 0)
    {
      CHECK (cprof_push_section (profiler, "child") == 0);
      CHECK (cprof_pop_section (profiler, NULL) >= 0);
      _exit (cprof_report (profiler)->n_sections == 0);
    }
  CHECK (waitpid (child, &status, 0) == child && status == 0);
}

/* Calls @meanwhile for as long as the threads work. Returns the sum of their "work" sections. */
static int64_t
run_threads (void (*meanwhile) (void))
{
  int64_t totals_ns[N_THREADS] = { 0 };
  pthread_t threads[N_THREADS];
  int64_t total_ns = 0;

  n_working = N_THREADS;
  for (int i = 0; i < N_THREADS; i++)
    CHECK (pthread_create (&threads[i], NULL, work, &totals_ns[i]) == 0);
  while (__atomic_load_n (&n_working, __ATOMIC_RELAXED) > 0)
    meanwhile ();
  for (int i = 0; i < N_THREADS; i++)
    {
      pthread_join (threads[i], NULL);
      total_ns += totals_ns[i];
    }
  return total_ns;
}

static void *
leave_open (void *unused)
{
  CHECK (cprof_end_section (profiler, "open") == -ENOENT);
  CHECK (cprof_pop_section (profiler, NULL) == -ENOENT);
  cprof_push_section (profiler, "open");
  cprof_begin_section (profiler, "short");
  cprof_end_section (profiler, "short");
  return NULL;
}

static void
check_short_threads (void)
{
  size_t heap_bytes = 0;
  CprofStats stats;

  cprof_push_section (profiler, "open");
  for (int i = 0; i < 300; i++)
    {
      pthread_t thread;

      CHECK (pthread_create (&thread, NULL, leave_open, NULL) == 0);
      pthread_join (thread, NULL);
      if (i == 10)
        heap_bytes = mallinfo2 ().uordblks;
    }
  CHECK (mallinfo2 ().uordblks < heap_bytes + 20000);
  CHECK (cprof_section_stats (profiler, "short", &stats) == 0 && stats.calls == 300);
  CHECK (cprof_pop_section (profiler, NULL) >= 0);
}

/* The next handle is likely to have the address of the one that was freed. */
static void *
outlive_handle (void *unused)
{
  leave_open (NULL);
  pthread_barrier_wait (&barrier);
  pthread_barrier_wait (&barrier);
  return leave_open (NULL);
}

int
main (void)
{
  CprofMemoryReport *memory;
  CprofStats stats;
  pthread_t thread;
  int64_t total_ns;

  profiler = cprof_profiler_new ();
  total_ns = run_threads (check_report);
  memory = cprof_memory_report (profiler);
  CHECK (cprof_section_stats (profiler, "work", &stats) == 0);
  CHECK (stats.calls == N_THREADS * N_CALLS && stats.total_ns == total_ns);
  CHECK (cprof_section_count (profiler) == 501);
  CHECK (memory->n_snapshots == N_THREADS * N_CALLS / 1000);
  cprof_memory_report_free (memory);

  run_threads (reset);
  check_short_threads ();

  pthread_barrier_init (&barrier, NULL, 2);
  CHECK (pthread_create (&thread, NULL, outlive_handle, NULL) == 0);
  pthread_barrier_wait (&barrier);
  cprof_profiler_free (profiler);
  profiler = cprof_profiler_new ();
  pthread_barrier_wait (&barrier);
  pthread_join (thread, NULL);
  CHECK (cprof_section_stats (profiler, "short", &stats) == 0 && stats.calls == 1);

  /* A sanitizer's allocator may stay locked in the child of a threaded program. */
  if (!IS_SANITIZED)
    run_threads (use_in_child);
  cprof_profiler_free (profiler);
  return 0;
}
