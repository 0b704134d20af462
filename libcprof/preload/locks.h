/* The locks feature: what its stand-ins share. Each calls the real function with the same
 * arguments, and differs from it only in first trying a lock where that changes nothing. */
#pragma once

#include "preload/host.h"

#include <pthread.h>
#include <time.h>

/* Use it only in the stand-in itself, or in what that reaches by a tail call. */
#if defined(__x86_64__) && defined(__clang__)
#define CPROF_CALLER_STACK ((uintptr_t) __builtin_frame_address (0) + 16)
#else
#define CPROF_CALLER_STACK ((uintptr_t) __builtin_dwarf_cfa ())
#endif
#define CPROF_CALLER                                                                               \
  ((CprofCaller){ (uintptr_t) __builtin_return_address (0), CPROF_CALLER_STACK,                    \
                  *(const volatile uintptr_t *) __builtin_frame_address (0) })

/* A wait that has yet to begin, in the stand-in for @name. */
#define CPROF_LOCK_WAIT(name, on)                                                                  \
  ((CprofLockWait){                                                                                \
      .object = (const void *) (on), .caller = CPROF_CALLER, .call = CPROF_CALL_##name })

/* For a function that only some C libraries have. */
#define CPROF_CALL_REAL(name, ...)                                                                 \
  (CPROF_REAL (name) != NULL ? CPROF_REAL (name) (__VA_ARGS__) : ENOSYS)

typedef struct
{
  bool is_on;       /* until then, every stand-in only passes its call on */
  bool is_foreign;  /* the C library is not glibc, so a mutex's fields are not known */
  bool has_threads; /* a second one has started */
  /* glibc's functions, for a mutex that nobody else wants; or NULL. */
  int (*quiet_lock) (pthread_mutex_t *mutex);
  int (*quiet_unlock) (pthread_mutex_t *mutex);
} CprofLockHost;

extern CprofLockHost cprof_lock_host __attribute__ ((visibility ("hidden")));

static inline CprofHeldLock *
cprof_held_lock (CprofHostThread *thread, const void *lock)
{
  return &thread->locks.held[((uintptr_t) lock >> 3 ^ (uintptr_t) lock >> 7) % CPROF_N_HELD_LOCKS];
}

/* A function that ends by unlocking has often left the stack by then, so its place is kept here. */
static inline __attribute__ ((always_inline)) void
cprof_lock_taken (const void *lock, CprofCaller taker, uint64_t since_ns)
{
  CprofHostThread *thread = cprof_host_thread;
  CprofHeldLock *held;

  if (thread == NULL)
    return;
  /* The atomic instruction that follows would have to wait for the stores. */
  held = cprof_held_lock (thread, lock);
  if (held->lock != lock || held->taker.pc != taker.pc || held->taker.sp != taker.sp
      || held->since_ns != since_ns)
    *held = (CprofHeldLock){ lock, taker, since_ns };
}

/* Where the real function would refuse these arguments, trying the lock first could hide that. */
static inline bool
cprof_lock_deadline_is_valid (clockid_t clock, const struct timespec *deadline)
{
  return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline != NULL
         && (unsigned long) deadline->tv_nsec < 1000000000;
}

/* locks.c. None of these changes errno. */

/* These go around the real call. A wait that is cancelled has no end. */
void cprof_lock_wait_begin (CprofLockWait *wait);
void cprof_lock_wait_end (CprofLockWait *wait, bool has_failed);
/* The same for a lock, given the real call's result, which it returns. */
int cprof_lock_wait_finish (CprofLockWait *wait, int result);
/* For a wait that is only known afterwards to be worth a note. */
uint64_t cprof_lock_now_ns (void);
void cprof_lock_wait_send (CprofLockWait *wait);

/* Whether a thread of this process may be waiting for @object. */
bool cprof_lock_is_awaited (const void *object);
/* Call these before the real function, after which the object may be gone. */
void cprof_lock_release (const void *lock, CprofCaller caller, uint32_t flags);
void cprof_lock_signal (const void *object, CprofLockNoteKind kind);

/* lock-mutexes.c */

/* For a condition variable, which lets go of @mutex without any call that can be hooked. */
void cprof_lock_release_mutex (const void *mutex, CprofCaller caller);
