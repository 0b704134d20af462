/* Stands in for the functions of condition variables, semaphores and barriers. */
#include "preload/locks.h"

#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

CPROF_DECLARE_REAL (cnd_broadcast);
CPROF_DECLARE_REAL (cnd_signal);
CPROF_DECLARE_REAL (cnd_timedwait);
CPROF_DECLARE_REAL (cnd_wait);
CPROF_DECLARE_REAL (pthread_barrier_wait);
CPROF_DECLARE_REAL (pthread_cond_broadcast);
CPROF_DECLARE_REAL (pthread_cond_clockwait);
CPROF_DECLARE_REAL (pthread_cond_signal);
CPROF_DECLARE_REAL (pthread_cond_timedwait);
CPROF_DECLARE_REAL (pthread_cond_wait);
CPROF_DECLARE_REAL (pthread_testcancel);
CPROF_DECLARE_REAL (sem_clockwait);
CPROF_DECLARE_REAL (sem_post);
CPROF_DECLARE_REAL (sem_timedwait);
CPROF_DECLARE_REAL (sem_trywait);
CPROF_DECLARE_REAL (sem_wait);

static void
notify (const void *object, CprofLockNoteKind kind)
{
  if (cprof_lock_is_awaited (object))
    cprof_lock_signal (object, kind);
}

static void
begin_condition (CprofLockWait *wait, const void *mutex)
{
  wait->mutex = mutex;
  cprof_lock_wait_begin (wait);
  cprof_lock_release_mutex (mutex, wait->caller);
}

/* It has the mutex again even if it timed out. */
static int
end_condition (CprofLockWait *wait, int result)
{
  cprof_lock_wait_end (wait, result != 0);
  cprof_lock_taken (wait->mutex, wait->caller, wait->end_ns);
  return result;
}

/* The body of the stand-in for @name, which makes the real call @call. */
#define AWAIT_CONDITION(name, call)                                                                \
  CprofLockWait wait = CPROF_LOCK_WAIT (name, condition);                                          \
                                                                                                   \
  begin_condition (&wait, mutex);                                                                  \
  return end_condition (&wait, call)

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT int
pthread_cond_wait (pthread_cond_t *condition, pthread_mutex_t *mutex)
{
  AWAIT_CONDITION (pthread_cond_wait, CPROF_REAL (pthread_cond_wait) (condition, mutex));
}

CPROF_EXPORT int
pthread_cond_timedwait (pthread_cond_t *condition, pthread_mutex_t *mutex,
                        const struct timespec *deadline)
{
  AWAIT_CONDITION (pthread_cond_timedwait,
                   CPROF_REAL (pthread_cond_timedwait) (condition, mutex, deadline));
}

CPROF_EXPORT int
pthread_cond_clockwait (pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                        const struct timespec *deadline)
{
  AWAIT_CONDITION (pthread_cond_clockwait,
                   CPROF_CALL_REAL (pthread_cond_clockwait, condition, mutex, clock, deadline));
}

CPROF_EXPORT int
pthread_cond_signal (pthread_cond_t *condition)
{
  notify (condition, CPROF_NOTE_SIGNAL);
  return CPROF_REAL (pthread_cond_signal) (condition);
}

CPROF_EXPORT int
pthread_cond_broadcast (pthread_cond_t *condition)
{
  notify (condition, CPROF_NOTE_BROADCAST);
  return CPROF_REAL (pthread_cond_broadcast) (condition);
}

#ifdef __x86_64__
/* Before glibc 2.3.2 a condition variable had another layout, and programs of that time still get
 * functions of their own. locks.map gives the four above the newer version. */
#define OLD_VERSION(name)                                                                          \
  CPROF_DECLARE_OLD_REAL (name);                                                                   \
  __asm__(".symver cprof_old_" #name ", " #name "@GLIBC_2.2.5");                                   \
  CPROF_EXPORT __typeof__ (name) cprof_old_##name

OLD_VERSION (pthread_cond_broadcast);
OLD_VERSION (pthread_cond_signal);
OLD_VERSION (pthread_cond_timedwait);
OLD_VERSION (pthread_cond_wait);

int
cprof_old_pthread_cond_wait (pthread_cond_t *condition, pthread_mutex_t *mutex)
{
  AWAIT_CONDITION (pthread_cond_wait, CPROF_OLD_REAL (pthread_cond_wait) (condition, mutex));
}

int
cprof_old_pthread_cond_timedwait (pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  const struct timespec *deadline)
{
  AWAIT_CONDITION (pthread_cond_timedwait,
                   CPROF_OLD_REAL (pthread_cond_timedwait) (condition, mutex, deadline));
}

int
cprof_old_pthread_cond_signal (pthread_cond_t *condition)
{
  notify (condition, CPROF_NOTE_SIGNAL);
  return CPROF_OLD_REAL (pthread_cond_signal) (condition);
}

int
cprof_old_pthread_cond_broadcast (pthread_cond_t *condition)
{
  notify (condition, CPROF_NOTE_BROADCAST);
  return CPROF_OLD_REAL (pthread_cond_broadcast) (condition);
}
#endif

CPROF_EXPORT int
cnd_wait (cnd_t *condition, mtx_t *mutex)
{
  AWAIT_CONDITION (cnd_wait, CPROF_CALL_REAL (cnd_wait, condition, mutex));
}

CPROF_EXPORT int
cnd_timedwait (cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
  AWAIT_CONDITION (cnd_timedwait, CPROF_CALL_REAL (cnd_timedwait, condition, mutex, deadline));
}

CPROF_EXPORT int
cnd_signal (cnd_t *condition)
{
  notify (condition, CPROF_NOTE_SIGNAL);
  return CPROF_CALL_REAL (cnd_signal, condition);
}

CPROF_EXPORT int
cnd_broadcast (cnd_t *condition)
{
  notify (condition, CPROF_NOTE_BROADCAST);
  return CPROF_CALL_REAL (cnd_broadcast, condition);
}

CPROF_EXPORT int
sem_trywait (sem_t *semaphore)
{
  int result = CPROF_REAL (sem_trywait) (semaphore);

  if (result == 0)
    notify (semaphore, CPROF_NOTE_TAKE);
  return result;
}

/* A wait acts on a cancellation even when it need not wait. */
static bool
try_semaphore (sem_t *semaphore, bool is_cancellation_point)
{
  int saved_errno = errno;
  bool is_taken;

  if (!cprof_lock_host.is_on)
    return false;
  if (is_cancellation_point)
    CPROF_REAL (pthread_testcancel) ();
  is_taken = sem_trywait (semaphore) == 0;
  errno = saved_errno;
  return is_taken;
}

static int
end_semaphore (CprofLockWait *wait, int result)
{
  cprof_lock_wait_end (wait, result != 0);
  return result;
}

CPROF_EXPORT int
sem_wait (sem_t *semaphore)
{
  CprofLockWait wait = CPROF_LOCK_WAIT (sem_wait, semaphore);

  if (try_semaphore (semaphore, true))
    return 0;
  cprof_lock_wait_begin (&wait);
  return end_semaphore (&wait, CPROF_REAL (sem_wait) (semaphore));
}

CPROF_EXPORT int
sem_timedwait (sem_t *semaphore, const struct timespec *deadline)
{
  CprofLockWait wait = CPROF_LOCK_WAIT (sem_timedwait, semaphore);

  if (cprof_lock_deadline_is_valid (CLOCK_REALTIME, deadline) && try_semaphore (semaphore, true))
    return 0;
  cprof_lock_wait_begin (&wait);
  return end_semaphore (&wait, CPROF_REAL (sem_timedwait) (semaphore, deadline));
}

CPROF_EXPORT int
sem_clockwait (sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
  CprofLockWait wait = CPROF_LOCK_WAIT (sem_clockwait, semaphore);

  if (CPROF_REAL (sem_clockwait) == NULL)
    {
      errno = ENOSYS;
      return -1;
    }
  if (cprof_lock_deadline_is_valid (clock, deadline) && try_semaphore (semaphore, false))
    return 0;
  cprof_lock_wait_begin (&wait);
  return end_semaphore (&wait, CPROF_REAL (sem_clockwait) (semaphore, clock, deadline));
}

CPROF_EXPORT int
sem_post (sem_t *semaphore)
{
  notify (semaphore, CPROF_NOTE_SIGNAL);
  return CPROF_REAL (sem_post) (semaphore);
}

CPROF_EXPORT int
pthread_barrier_wait (pthread_barrier_t *barrier)
{
  CprofLockWait wait = CPROF_LOCK_WAIT (pthread_barrier_wait, barrier);
  int result;

  cprof_lock_wait_begin (&wait);
  cprof_lock_signal (barrier, CPROF_NOTE_SIGNAL);
  result = CPROF_CALL_REAL (pthread_barrier_wait, barrier);
  cprof_lock_wait_end (&wait, false);
  return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
