/* Stands in for the functions that wait for the end of a thread or of a child process. */
#include "preload/locks.h"
#include "preload/timers.h"

#include <poll.h>
#include <pthread.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <threads.h>

/* A call that took less did not wait. */
#define MIN_CHILD_WAIT_NS 100000
/* A child that is reaped this soon after a nap may have ended it. */
#define MAX_REAPING_NS 50000000

CPROF_DECLARE_REAL (pthread_clockjoin_np);
CPROF_DECLARE_REAL (pthread_join);
CPROF_DECLARE_REAL (pthread_timedjoin_np);
CPROF_DECLARE_REAL (thrd_join);
CPROF_DECLARE_REAL (wait);
CPROF_DECLARE_REAL (wait3);
CPROF_DECLARE_REAL (wait4);
CPROF_DECLARE_REAL (waitid);
CPROF_DECLARE_REAL (waitpid);

/* These three are the bodies of the stand-ins for @name. */

#define JOIN(name, ...)                                                                            \
  CprofLockWait join = CPROF_LOCK_WAIT (name, thread);                                             \
  int result;                                                                                      \
                                                                                                   \
  cprof_lock_wait_begin (&join);                                                                   \
  result = CPROF_CALL_REAL (name, __VA_ARGS__);                                                    \
  cprof_lock_wait_end (&join, result != 0);                                                        \
  return result

#define REAP(name, options, ...)                                                                   \
  CprofLockWait reaping = CPROF_LOCK_WAIT (name, NULL);                                            \
                                                                                                   \
  reaping.start_ns = cprof_lock_now_ns ();                                                         \
  return note_child (&reaping, options, CPROF_REAL (name) (__VA_ARGS__))

#define NAP(name, ...)                                                                             \
  CprofLockWait nap = CPROF_LOCK_WAIT (name, NULL);                                                \
                                                                                                   \
  nap.start_ns = cprof_lock_now_ns ();                                                             \
  return keep_nap (&nap, cprof_sleeps_##name (__VA_ARGS__))

/* make, ninja and shells sleep until SIGCHLD comes or a pipe closes, and only then reap. */
static int
keep_nap (CprofLockWait *nap, int result)
{
  if (cprof_host_thread == NULL || result == 0
      || (nap->end_ns = cprof_lock_now_ns ()) < nap->start_ns + MIN_CHILD_WAIT_NS)
    return result;
  nap->flags = result < 0 && errno == EINTR ? 0 : CPROF_NOTE_UNSURE;
  cprof_host_thread->locks.nap = *nap;
  return result;
}

/* Returns @child. */
static pid_t
note_child (CprofLockWait *reaping, int options, pid_t child)
{
  CprofLockWait *nap = cprof_host_thread != NULL ? &cprof_host_thread->locks.nap : NULL;
  uint64_t now_ns = nap != NULL && child > 0 ? cprof_lock_now_ns () : 0;

  if (now_ns == 0)
    return child;
  reaping->object = (const void *) (uintptr_t) child;
  /* If the real wait was the nap, this one extends it, and lends it its stack. */
  if ((options & WNOHANG) || now_ns - reaping->start_ns < MIN_CHILD_WAIT_NS)
    {
      reaping->start_ns = now_ns - nap->end_ns < MAX_REAPING_NS ? nap->start_ns : 0;
      reaping->call = nap->call;
      reaping->flags = nap->flags;
    }
  nap->start_ns = 0;
  cprof_lock_wait_send (reaping);
  return child;
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT int
pthread_join (pthread_t thread, void **value)
{
  JOIN (pthread_join, thread, value);
}

CPROF_EXPORT int
pthread_timedjoin_np (pthread_t thread, void **value, const struct timespec *deadline)
{
  JOIN (pthread_timedjoin_np, thread, value, deadline);
}

CPROF_EXPORT int
pthread_clockjoin_np (pthread_t thread, void **value, clockid_t clock,
                      const struct timespec *deadline)
{
  JOIN (pthread_clockjoin_np, thread, value, clock, deadline);
}

CPROF_EXPORT int
thrd_join (thrd_t thread, int *value)
{
  JOIN (thrd_join, thread, value);
}

CPROF_EXPORT pid_t
wait (int *status)
{
  REAP (wait, 0, status);
}

CPROF_EXPORT pid_t
waitpid (pid_t pid, int *status, int options)
{
  REAP (waitpid, options, pid, status, options);
}

CPROF_EXPORT pid_t
wait3 (int *status, int options, struct rusage *usage)
{
  REAP (wait3, options, status, options, usage);
}

CPROF_EXPORT pid_t
wait4 (pid_t pid, int *status, int options, struct rusage *usage)
{
  REAP (wait4, options, pid, status, options, usage);
}

CPROF_EXPORT int
waitid (idtype_t type, id_t id, siginfo_t *info, int options)
{
  CprofLockWait reaping = CPROF_LOCK_WAIT (waitid, NULL);
  int result;

  reaping.start_ns = cprof_lock_now_ns ();
  result = CPROF_REAL (waitid) (type, id, info, options);
  if (result == 0 && info != NULL)
    note_child (&reaping, options, info->si_pid);
  return result;
}

CPROF_EXPORT int
pselect (int n_fds, fd_set *readable, fd_set *writable, fd_set *exceptional,
         const struct timespec *timeout, const sigset_t *mask)
{
  NAP (pselect, n_fds, readable, writable, exceptional, timeout, mask);
}

CPROF_EXPORT int
ppoll (struct pollfd *fds, nfds_t n_fds, const struct timespec *timeout, const sigset_t *mask)
{
  NAP (ppoll, fds, n_fds, timeout, mask);
}

CPROF_EXPORT int
sigsuspend (const sigset_t *mask)
{
  NAP (sigsuspend, mask);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
