/* Starts the sampler's threads, which may live in someone else's process. */
#include "sampling/thread.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

uint64_t
cprof_now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * CPROF_NS_PER_S + now.tv_nsec;
}

int
cprof_poll_ns (struct pollfd *polled, size_t n_polled, uint64_t timeout_ns)
{
  struct timespec timeout = { timeout_ns / CPROF_NS_PER_S, timeout_ns % CPROF_NS_PER_S };

  return ppoll (polled, n_polled, &timeout, NULL);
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
