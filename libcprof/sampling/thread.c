/* Starts the sampler's threads, which may live in someone else's process. */
#include "sampling/thread.h"

#include "format/live.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

uint64_t
cprof_now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * CPROF_NS_PER_S + now.tv_nsec;
}

uint64_t
cprof_thread_cpu_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * CPROF_NS_PER_S + now.tv_nsec;
}

int
cprof_poll_ns (struct pollfd *polled, size_t n_polled, uint64_t timeout_ns)
{
  struct timespec timeout = { timeout_ns / CPROF_NS_PER_S, timeout_ns % CPROF_NS_PER_S };

  return ppoll (polled, n_polled, &timeout, NULL);
}

bool
cprof_has_spare_cpu (void)
{
  char text[128], *field = text;
  cpu_set_t cpus;

  if (cprof_live_read_text ("/proc/loadavg", text, sizeof text) == 0
      || sched_getaffinity (0, sizeof cpus, &cpus) != 0)
    return true;
  /* The fourth field begins with the number of threads that can run, the caller among them. */
  for (int i = 0; i < 3 && field != NULL; i++)
    field = strchr (field + 1, ' ');
  return field == NULL || strtol (field, NULL, 10) < CPU_COUNT (&cpus);
}

int
cprof_thread_start (pthread_t *thread, const char *name, void *(*run) (void *), void *data)
{
  sigset_t all, old;
  int error;

  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &old);
  error = pthread_create (thread, NULL, run, data);
  pthread_sigmask (SIG_SETMASK, &old, NULL);
  if (error == 0)
    pthread_setname_np (*thread, name);
  return -error;
}

void
cprof_semaphore_wait (sem_t *semaphore)
{
  while (sem_wait (semaphore) != 0 && errno == EINTR)
    continue;
}
