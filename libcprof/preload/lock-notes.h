/* What the lock hooks tell the collector.
 *
 * A busy lock is contended a million times a second, far more often than the mailbox's slots could
 * carry. So each wait and each release is a small note in a ring of their own, and only some have a
 * stack, which goes ahead in a slot. The others borrow the last stack with their key. */
#pragma once

#include "preload/records.h"

#include <stdbool.h>

#define CPROF_N_LOCK_NOTES 65536

/* Each row is a call that waits, and what ends such a wait. */
/* clang-format off */
#define CPROF_LOCK_CALLS(X)                       \
  X (pthread_mutex_lock, LOCK)                    \
  X (pthread_mutex_timedlock, LOCK)               \
  X (pthread_mutex_clocklock, LOCK)               \
  X (mtx_lock, LOCK)                              \
  X (mtx_timedlock, LOCK)                         \
  X (pthread_rwlock_rdlock, LOCK)                 \
  X (pthread_rwlock_timedrdlock, LOCK)            \
  X (pthread_rwlock_clockrdlock, LOCK)            \
  X (pthread_rwlock_wrlock, LOCK)                 \
  X (pthread_rwlock_timedwrlock, LOCK)            \
  X (pthread_rwlock_clockwrlock, LOCK)            \
  X (pthread_cond_wait, SIGNAL)                   \
  X (pthread_cond_timedwait, SIGNAL)              \
  X (pthread_cond_clockwait, SIGNAL)              \
  X (cnd_wait, SIGNAL)                            \
  X (cnd_timedwait, SIGNAL)                       \
  X (sem_wait, SIGNAL)                            \
  X (sem_timedwait, SIGNAL)                       \
  X (sem_clockwait, SIGNAL)                       \
  X (pthread_barrier_wait, BARRIER)               \
  X (pthread_join, THREAD)                        \
  X (pthread_timedjoin_np, THREAD)                \
  X (pthread_clockjoin_np, THREAD)                \
  X (thrd_join, THREAD)                           \
  X (wait, CHILD)                                 \
  X (waitpid, CHILD)                              \
  X (wait3, CHILD)                                \
  X (wait4, CHILD)                                \
  X (waitid, CHILD)                               \
  X (pselect, CHILD)                              \
  X (ppoll, CHILD)                                \
  X (sigsuspend, CHILD)
/* clang-format on */

#define CPROF_LOCK_CALL_CONSTANT(name, awaited) CPROF_CALL_##name,

typedef enum
{
  CPROF_LOCK_CALLS (CPROF_LOCK_CALL_CONSTANT) CPROF_N_LOCK_CALLS,
} CprofLockCall;

typedef enum
{
  /* At its end: call, start_ns, key, and other_tid if the holder is known. For a condition
   * variable, `mutex`; for a child, `object` is its pid. */
  CPROF_NOTE_WAIT,
  /* These come just before the call. A release has a key, and start_ns if it is known since when
   * the lock was held at least. */
  CPROF_NOTE_RELEASE,
  CPROF_NOTE_SIGNAL,    /* wakes one waiter; or an arrival at a barrier */
  CPROF_NOTE_BROADCAST, /* wakes them all; or the end of the thread `object` */
  CPROF_NOTE_TAKE,      /* it took a semaphore without waiting, ahead of a waiter */
  /* Only without perf, which reports starts itself. */
  CPROF_NOTE_SPAWN,   /* it is about to start a program */
  CPROF_NOTE_STARTED, /* by other_tid at start_ns, or else by the process `object` */
} CprofLockNoteKind;

enum
{
  CPROF_NOTE_FAILED = 1 << 0, /* it timed out or was interrupted, so nobody woke it */
  CPROF_NOTE_SHARED = 1 << 1, /* other processes may have the lock too */
  CPROF_NOTE_UNSURE = 1 << 2, /* the child may have ended before the wait began */
};

typedef struct
{
  uint64_t sequence; /* its place in the ring plus 1, stored last */
  uint64_t time_ns;
  uint64_t start_ns;
  uint64_t object;
  uint64_t mutex;
  uint32_t pid;
  uint32_t tid;
  uint32_t other_tid;
  uint32_t key;
  uint16_t kind;
  uint16_t call;
  uint32_t flags;
} CprofLockNote;

/* Writers claim places from the head. One that is killed halfway leaves a hole, and no more. */
typedef struct
{
  _Alignas(64) uint64_t head;
  _Alignas(64) uint64_t tail;
  uint64_t n_lost;
  _Alignas(64) CprofLockNote notes[CPROF_N_LOCK_NOTES];
} CprofLockRing;

/* The frame that called a hook. */
typedef struct
{
  uint64_t pc; /* the return address */
  uint64_t sp;
  uint64_t fp;
} CprofCaller;

/* A slot's only record. After it come the bytes of the stack from caller.sp. */
typedef struct
{
  struct perf_event_header header;
  uint32_t pid;
  uint32_t tid;
  uint64_t object;
  uint64_t key;
  CprofCaller caller;
  CprofCaller taker; /* for a release, where the lock was taken; or zeros */
} CprofLockStack;

/* The rest is the hooks' own. */

/* Where a thread last took a lock. Nothing is done to it on release. */
typedef struct
{
  const void *lock;
  CprofCaller taker;
  uint64_t since_ns; /* it was held by then; or 0 */
} CprofHeldLock;

/* A wait of the hooks that is going on. */
typedef struct
{
  uint64_t start_ns; /* 0 if it is not watched */
  uint64_t end_ns;
  const void *object;
  const void *mutex;
  CprofCaller caller;
  uint32_t holder_tid;
  uint32_t flags;
  CprofLockCall call;
  bool has_stack;
} CprofLockWait;

#define CPROF_N_HELD_LOCKS 16
#define CPROF_N_SENT_KEYS 128

typedef struct
{
  CprofHeldLock held[CPROF_N_HELD_LOCKS]; /* by a hash of the address */
  uint32_t sent_keys[CPROF_N_SENT_KEYS];
  uint32_t tid; /* in the child of a fork, still the parent's */
  /* The last release or signal, and how often it was repeated with the same threads waiting. */
  const void *last_object;
  uint32_t last_generation;
  uint32_t n_repeats;
  uint64_t last_ns;
  CprofLockWait nap; /* the last wait that the end of a child may have ended */
} CprofThreadLocks;
