/* Stands in for the functions of mutexes and of read-write locks. */
#include "base/glibc-mutex.h"
#include "preload/locks.h"

#include <linux/futex.h>
#include <pthread.h>
#include <threads.h>

/* Robust, or with a priority protocol. */
#define KIND_SPECIAL 0x70
#define KIND_SHARED 0x80

#define N_CONTENTION_MARKS 8192

#define FIELD(mutex, field)                                                                        \
  __atomic_load_n (&((const CprofGlibcMutex *) (mutex))->field, __ATOMIC_RELAXED)
#define ALWAYS_INLINE static inline __attribute__ ((always_inline))

CPROF_DECLARE_REAL (mtx_lock);
CPROF_DECLARE_REAL (mtx_timedlock);
CPROF_DECLARE_REAL (mtx_unlock);
CPROF_DECLARE_REAL (pthread_mutex_clocklock);
CPROF_DECLARE_REAL (pthread_mutex_lock);
CPROF_DECLARE_REAL (pthread_mutex_timedlock);
CPROF_DECLARE_REAL (pthread_mutex_trylock);
CPROF_DECLARE_REAL (pthread_mutex_unlock);
CPROF_DECLARE_REAL (pthread_rwlock_clockrdlock);
CPROF_DECLARE_REAL (pthread_rwlock_clockwrlock);
CPROF_DECLARE_REAL (pthread_rwlock_rdlock);
CPROF_DECLARE_REAL (pthread_rwlock_timedrdlock);
CPROF_DECLARE_REAL (pthread_rwlock_timedwrlock);
CPROF_DECLARE_REAL (pthread_rwlock_tryrdlock);
CPROF_DECLARE_REAL (pthread_rwlock_trywrlock);
CPROF_DECLARE_REAL (pthread_rwlock_unlock);
CPROF_DECLARE_REAL (pthread_rwlock_wrlock);

/* A look at a mutex's word costs less than a try, but misses a wait that begins nanoseconds later.
 * So it serves only until the first contention at that address. */
static bool contention_marks[N_CONTENTION_MARKS];

ALWAYS_INLINE bool *
contention_mark (const void *mutex)
{
  return &contention_marks[(uintptr_t) mutex / 8 % N_CONTENTION_MARKS];
}

/* Takes @mutex if that needs no wait, and returns 0 or an error. Otherwise returns EBUSY, and the
 * real function is to be called.
 * glibc's try leaves a robust mutex that cannot be recovered locked, so those are never tried. */
ALWAYS_INLINE int
try_mutex (void *mutex, CprofCaller caller)
{
  int result = !cprof_lock_host.is_on
                       || ((FIELD (mutex, kind) & KIND_SPECIAL) && !cprof_lock_host.is_foreign)
                   ? EBUSY
                   : CPROF_REAL (pthread_mutex_trylock) (mutex);

  if (__builtin_expect (result == 0, 1))
    cprof_lock_taken (mutex, caller, 0);
  return result;
}

static void
begin_wait (CprofLockWait *wait)
{
  if (!cprof_lock_host.is_foreign)
    {
      uint32_t kind = FIELD (wait->object, kind);

      wait->holder_tid = FIELD (wait->object, owner);
      wait->flags = kind & KIND_SHARED ? CPROF_NOTE_SHARED : 0;
      if (((kind & KIND_SPECIAL) && FIELD (wait->object, word) == 0)
          || (cprof_host_thread != NULL && wait->holder_tid == cprof_host_thread->tid))
        return;
    }
  if (!*contention_mark (wait->object))
    *contention_mark (wait->object) = true;
  cprof_lock_wait_begin (wait);
}

void
cprof_lock_release_mutex (const void *mutex, CprofCaller caller)
{
  uint32_t word = FIELD (mutex, word), kind = FIELD (mutex, kind);

  if (cprof_lock_host.is_foreign)
    {
      if (cprof_lock_is_awaited (mutex))
        cprof_lock_release (mutex, caller, 0);
    }
  /* A recursive mutex stays taken until its count is used up. */
  else if (FIELD (mutex, count) <= 1
           && (kind & KIND_SPECIAL ? (word & FUTEX_WAITERS) || cprof_lock_is_awaited (mutex)
                                   : word > 1))
    cprof_lock_release (mutex, caller, kind & KIND_SHARED ? CPROF_NOTE_SHARED : 0);
}

/* A wait would have marked the mutex, so the time that is kept with the taker is still 0. */
ALWAYS_INLINE bool
is_usual_taker (const void *mutex, uintptr_t pc, uintptr_t sp)
{
  CprofHostThread *thread = cprof_host_thread;
  const CprofHeldLock *held;

  if (thread == NULL)
    return true;
  held = cprof_held_lock (thread, mutex);
  return held->lock == mutex && held->taker.pc == pc && held->taker.sp == sp;
}

/* These three are apart, so that the usual case needs no frame. A stand-in reaches them by a tail
 * call, so its caller is theirs. */
static __attribute__ ((noinline)) int
lock_quiet_mutex (pthread_mutex_t *mutex)
{
  cprof_lock_taken (mutex, CPROF_CALLER, 0);
  return cprof_lock_host.quiet_lock (mutex);
}

static __attribute__ ((noinline)) int
lock_mutex (pthread_mutex_t *mutex)
{
  int result = try_mutex (mutex, CPROF_CALLER);
  CprofLockWait wait;

  if (result != EBUSY)
    return result;
  wait = CPROF_LOCK_WAIT (pthread_mutex_lock, mutex);
  begin_wait (&wait);
  return cprof_lock_wait_finish (&wait, CPROF_REAL (pthread_mutex_lock) (mutex));
}

static __attribute__ ((noinline)) int
unlock_wanted_mutex (pthread_mutex_t *mutex)
{
  cprof_lock_release_mutex (mutex, CPROF_CALLER);
  return CPROF_REAL (pthread_mutex_unlock) (mutex);
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT int
pthread_mutex_lock (pthread_mutex_t *mutex)
{
  __typeof__ (pthread_mutex_lock) *real = cprof_lock_host.quiet_lock;

  if (__builtin_expect (real == NULL || *contention_mark (mutex) || FIELD (mutex, word) != 0, 0))
    return lock_mutex (mutex);
  if (__builtin_expect (cprof_lock_host.has_threads
                            && !is_usual_taker (mutex, (uintptr_t) __builtin_return_address (0),
                                                CPROF_CALLER_STACK),
                        0))
    return lock_quiet_mutex (mutex);
  return real (mutex);
}

CPROF_EXPORT int
pthread_mutex_unlock (pthread_mutex_t *mutex)
{
  __typeof__ (pthread_mutex_unlock) *real = cprof_lock_host.quiet_unlock;

  if (__builtin_expect (real != NULL && FIELD (mutex, word) <= 1, 1))
    return real (mutex);
  return unlock_wanted_mutex (mutex);
}

CPROF_EXPORT int
pthread_mutex_trylock (pthread_mutex_t *mutex)
{
  int result = CPROF_REAL (pthread_mutex_trylock) (mutex);

  if (result == 0 || result == EOWNERDEAD)
    cprof_lock_taken (mutex, CPROF_CALLER, 0);
  return result;
}

CPROF_EXPORT int
pthread_mutex_timedlock (pthread_mutex_t *mutex, const struct timespec *deadline)
{
  CprofLockWait wait = CPROF_LOCK_WAIT (pthread_mutex_timedlock, mutex);
  int result = try_mutex (mutex, wait.caller);

  if (result != EBUSY)
    return result;
  begin_wait (&wait);
  return cprof_lock_wait_finish (&wait, CPROF_CALL_REAL (pthread_mutex_timedlock, mutex, deadline));
}

CPROF_EXPORT int
pthread_mutex_clocklock (pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline)
{
  CprofLockWait wait = CPROF_LOCK_WAIT (pthread_mutex_clocklock, mutex);
  int result =
      cprof_lock_deadline_is_valid (clock, deadline) ? try_mutex (mutex, wait.caller) : EBUSY;

  if (result != EBUSY)
    return result;
  begin_wait (&wait);
  return cprof_lock_wait_finish (&wait,
                                 CPROF_CALL_REAL (pthread_mutex_clocklock, mutex, clock, deadline));
}

/* C11's are the same objects, but the C library reaches its own functions directly. Their results
 * are 0 for success too. */

CPROF_EXPORT int
mtx_lock (mtx_t *mutex)
{
  CprofLockWait wait = CPROF_LOCK_WAIT (mtx_lock, mutex);

  if (try_mutex (mutex, wait.caller) == 0)
    return thrd_success;
  begin_wait (&wait);
  return cprof_lock_wait_finish (&wait, CPROF_CALL_REAL (mtx_lock, mutex));
}

CPROF_EXPORT int
mtx_timedlock (mtx_t *mutex, const struct timespec *deadline)
{
  CprofLockWait wait = CPROF_LOCK_WAIT (mtx_timedlock, mutex);

  if (try_mutex (mutex, wait.caller) == 0)
    return thrd_success;
  begin_wait (&wait);
  return cprof_lock_wait_finish (&wait, CPROF_CALL_REAL (mtx_timedlock, mutex, deadline));
}

CPROF_EXPORT int
mtx_unlock (mtx_t *mutex)
{
  cprof_lock_release_mutex (mutex, CPROF_CALLER);
  return CPROF_CALL_REAL (mtx_unlock, mutex);
}

/* The body of the stand-in for @name. Where @may_try holds, it first calls @try. */
#define TAKE_RWLOCK(name, try, may_try, ...)                                                       \
  CprofLockWait wait;                                                                              \
                                                                                                   \
  if (cprof_lock_host.is_on && (may_try) && CPROF_CALL_REAL (try, lock) == 0)                      \
    {                                                                                              \
      cprof_lock_taken (lock, CPROF_CALLER, 0);                                                    \
      return 0;                                                                                    \
    }                                                                                              \
  wait = CPROF_LOCK_WAIT (name, lock);                                                             \
  cprof_lock_wait_begin (&wait);                                                                   \
  return cprof_lock_wait_finish (&wait, CPROF_CALL_REAL (name, __VA_ARGS__))

CPROF_EXPORT int
pthread_rwlock_rdlock (pthread_rwlock_t *lock)
{
  TAKE_RWLOCK (pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, true, lock);
}

CPROF_EXPORT int
pthread_rwlock_wrlock (pthread_rwlock_t *lock)
{
  TAKE_RWLOCK (pthread_rwlock_wrlock, pthread_rwlock_trywrlock, true, lock);
}

CPROF_EXPORT int
pthread_rwlock_timedrdlock (pthread_rwlock_t *lock, const struct timespec *deadline)
{
  TAKE_RWLOCK (pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock,
               cprof_lock_deadline_is_valid (CLOCK_REALTIME, deadline), lock, deadline);
}

CPROF_EXPORT int
pthread_rwlock_timedwrlock (pthread_rwlock_t *lock, const struct timespec *deadline)
{
  TAKE_RWLOCK (pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock,
               cprof_lock_deadline_is_valid (CLOCK_REALTIME, deadline), lock, deadline);
}

CPROF_EXPORT int
pthread_rwlock_clockrdlock (pthread_rwlock_t *lock, clockid_t clock,
                            const struct timespec *deadline)
{
  TAKE_RWLOCK (pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock,
               cprof_lock_deadline_is_valid (clock, deadline), lock, clock, deadline);
}

CPROF_EXPORT int
pthread_rwlock_clockwrlock (pthread_rwlock_t *lock, clockid_t clock,
                            const struct timespec *deadline)
{
  TAKE_RWLOCK (pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock,
               cprof_lock_deadline_is_valid (clock, deadline), lock, clock, deadline);
}

CPROF_EXPORT int
pthread_rwlock_unlock (pthread_rwlock_t *lock)
{
  if (cprof_lock_is_awaited (lock))
    cprof_lock_release (lock, CPROF_CALLER, 0);
  return CPROF_CALL_REAL (pthread_rwlock_unlock, lock);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
