/* The locks feature: counts who waits for what, and sends notes and stacks. */
#include "preload/locks.h"

#include "preload/send.h"

#include <pthread.h>

#define N_BUCKETS 4096

/* A wait or a hold of this length is rare enough, and matters enough, to have its own stack. */
#define LONG_WAIT_NS 1000000
#define LONG_HOLD_NS 100000
/* A shorter hold hardly delays a thread that is coming back from a condition variable. */
#define MIN_NOTED_HOLD_NS 50000

/* While the same threads wait, further calls tell little. Readers may pass a waiting writer
 * millions of times. */
#define MAX_REPEATS 16
#define REPEAT_INTERVAL_NS 50000

/* Stacks cost microseconds, so a process sends one in each interval, but for a burst. */
typedef struct
{
  uint64_t interval_ns;
  uint64_t paid_until_ns;
} Ration;

#define BURST 128

/* The waiters for the objects whose addresses hash alike. Sharing one only costs needless notes. */
typedef struct
{
  uint32_t n_waiters;
  uint32_t generation; /* counts their coming and going */
  uint64_t since_ns;   /* of the last release, or of the first waiter */
} Bucket;

CPROF_DECLARE_REAL (pthread_mutex_lock);
CPROF_DECLARE_REAL (pthread_mutex_unlock);
CPROF_DECLARE_REAL (pthread_self);

CprofLockHost cprof_lock_host;

static Bucket buckets[N_BUCKETS];
static Ration usual_stacks = { 1000000 }, important_stacks = { 250000 };

static uint64_t
mix (uint64_t value)
{
  return (value ^ value >> 31) * UINT64_C (0x9e3779b97f4a7c15);
}

static Bucket *
bucket_of (const void *object)
{
  return &buckets[(mix ((uintptr_t) object) >> 32) % N_BUCKETS];
}

bool
cprof_lock_is_awaited (const void *object)
{
  return __atomic_load_n (&bucket_of (object)->n_waiters, __ATOMIC_SEQ_CST) != 0;
}

static void
send_note (const CprofHostThread *thread, CprofLockNote *note)
{
  CprofLockRing *ring =
      (CprofLockRing *) ((char *) cprof_host.mailbox + cprof_host.mailbox->lock_ring_offset);
  uint64_t tail = __atomic_load_n (&ring->tail, __ATOMIC_ACQUIRE);
  uint64_t place = __atomic_fetch_add (&ring->head, 1, __ATOMIC_RELAXED);
  CprofLockNote *cell = &ring->notes[place % CPROF_N_LOCK_NOTES];

  /* The place stays a hole. */
  if (place - tail >= CPROF_N_LOCK_NOTES)
    {
      __atomic_fetch_add (&ring->n_lost, 1, __ATOMIC_RELAXED);
      return;
    }
  note->pid = cprof_host.pid;
  note->tid = thread->tid;
  *cell = *note;
  __atomic_store_n (&cell->sequence, place + 1, __ATOMIC_RELEASE);
}

static bool
spend (Ration *ration, uint64_t now_ns)
{
  uint64_t paid_until_ns = __atomic_load_n (&ration->paid_until_ns, __ATOMIC_RELAXED);

  if (paid_until_ns > now_ns + BURST * ration->interval_ns)
    return false;
  __atomic_store_n (&ration->paid_until_ns,
                    (paid_until_ns > now_ns ? paid_until_ns : now_ns) + ration->interval_ns,
                    __ATOMIC_RELAXED);
  return true;
}

/* Calls from one instruction at one depth nearly always have one stack. */
static uint32_t
key_of (const CprofCaller *caller, uint64_t extra)
{
  return mix (mix (mix (caller->pc) ^ caller->sp) ^ extra) >> 32;
}

/* Sends the stack for @key if the ration allows. @taker may be NULL. */
static bool
send_stack (CprofHostThread *thread, const void *object, uint32_t key, const CprofCaller *caller,
            const CprofCaller *taker, bool is_important, uint64_t now_ns)
{
  uint32_t *sent_key = &thread->locks.sent_keys[key % CPROF_N_SENT_KEYS];
  CprofLockStack *record;
  CprofLetter letter;

  if (!spend (&usual_stacks, now_ns)
      && !((is_important || *sent_key != key) && spend (&important_stacks, now_ns)))
    return false;
  if (cprof_host_has (CPROF_FEATURE_TIMERS))
    {
      cprof_send_mappings (thread, caller->pc);
      cprof_send_name (thread, false);
    }
  if (!cprof_letter_begin (&letter, thread))
    return false;

  /* Half of the slots are left to samples and mappings. */
  if (letter.state - cprof_host.mailbox->states < cprof_host.mailbox->n_slots / 2)
    {
      record = (CprofLockStack *) letter.slot->records;
      letter.slot->size = sizeof *record
                          + cprof_capture_stack ((uint64_t *) (record + 1), thread, caller->sp,
                                                 cprof_host.mailbox->stack_bytes);
      *record = (CprofLockStack){ { CPROF_PERF_RECORD_LOCK_STACK, 0, letter.slot->size },
                                  cprof_host.pid,
                                  thread->tid,
                                  (uintptr_t) object,
                                  key,
                                  *caller };
      if (taker != NULL)
        record->taker = *taker;
      *sent_key = key;
      cprof_letter_post (&letter);
      return true;
    }
  __atomic_store_n (letter.state, CPROF_SLOT_FREE, __ATOMIC_RELEASE);
  return false;
}

uint64_t
cprof_lock_now_ns (void)
{
  /* A host that is left alone may not be allowed to read the clock. */
  return cprof_host_has (CPROF_FEATURE_LOCKS) ? cprof_send_now_ns () : 0;
}

/* The stack is taken now, when the thread has nothing better to do and holds nobody up. */
void
cprof_lock_wait_begin (CprofLockWait *wait)
{
  CprofHostThread *thread = cprof_host_enter (CPROF_FEATURE_LOCKS);
  Bucket *bucket = bucket_of (wait->object);

  if (thread == NULL)
    return;
  wait->start_ns = cprof_send_now_ns ();
  if (__atomic_fetch_add (&bucket->n_waiters, 1, __ATOMIC_SEQ_CST) == 0)
    bucket->since_ns = wait->start_ns;
  bucket->generation++;
  wait->has_stack = send_stack (thread, wait->object, key_of (&wait->caller, 0), &wait->caller,
                                NULL, false, wait->start_ns);
  cprof_host_leave (thread);
}

void
cprof_lock_wait_send (CprofLockWait *wait)
{
  CprofHostThread *thread = wait->start_ns != 0 ? cprof_host_enter (CPROF_FEATURE_LOCKS) : NULL;
  CprofLockNote note = { .start_ns = wait->start_ns,
                         .object = (uintptr_t) wait->object,
                         .mutex = (uintptr_t) wait->mutex,
                         .other_tid = wait->holder_tid,
                         .key = key_of (&wait->caller, 0),
                         .kind = CPROF_NOTE_WAIT,
                         .call = wait->call,
                         .flags = wait->flags };

  if (thread == NULL)
    return;
  note.time_ns = wait->end_ns != 0 ? wait->end_ns : cprof_send_now_ns ();
  if (!wait->has_stack && note.time_ns - wait->start_ns >= LONG_WAIT_NS
      && send_stack (thread, wait->object, note.key, &wait->caller, NULL, true, note.time_ns))
    note.time_ns = cprof_send_now_ns ();
  send_note (thread, &note);
  wait->end_ns = note.time_ns;
  cprof_host_leave (thread);
}

void
cprof_lock_wait_end (CprofLockWait *wait, bool has_failed)
{
  Bucket *bucket = bucket_of (wait->object);

  if (wait->start_ns == 0)
    return;
  __atomic_fetch_sub (&bucket->n_waiters, 1, __ATOMIC_RELAXED);
  bucket->generation++;
  wait->flags |= has_failed ? CPROF_NOTE_FAILED : 0;
  cprof_lock_wait_send (wait);
}

int
cprof_lock_wait_finish (CprofLockWait *wait, int result)
{
  bool has_lock = result == 0 || result == EOWNERDEAD;

  cprof_lock_wait_end (wait, !has_lock);
  if (has_lock)
    cprof_lock_taken (wait->mutex != NULL ? wait->mutex : wait->object, wait->caller, wait->end_ns);
  return result;
}

static bool
is_repeat (CprofThreadLocks *locks, const void *object, uint64_t now_ns)
{
  const Bucket *bucket = bucket_of (object);

  if (locks->last_object != object || locks->last_generation != bucket->generation)
    locks->n_repeats = 0;
  else if (locks->n_repeats < MAX_REPEATS + bucket->n_waiters)
    locks->n_repeats++;
  else if (now_ns - locks->last_ns < REPEAT_INTERVAL_NS)
    return true;
  locks->last_object = object;
  locks->last_generation = bucket->generation;
  locks->last_ns = now_ns;
  return false;
}

static void
send_release (CprofHostThread *thread, const void *lock, const CprofCaller *caller, uint32_t flags)
{
  const CprofHeldLock *held = cprof_held_lock (thread, lock);
  const CprofCaller *taker = held->lock == lock ? &held->taker : NULL;
  CprofLockNote note = { .start_ns = taker != NULL ? held->since_ns : 0,
                         .object = (uintptr_t) lock,
                         .kind = CPROF_NOTE_RELEASE,
                         .flags = flags };
  bool is_awaited = cprof_lock_is_awaited (lock), is_long;
  Bucket *bucket = bucket_of (lock);

  /* Other processes' waiters are not counted here, nor those that come from a condition variable.
   */
  if (!is_awaited && !(flags & CPROF_NOTE_SHARED) && note.start_ns == 0)
    return;
  note.time_ns = cprof_send_now_ns ();
  if ((!is_awaited && !(flags & CPROF_NOTE_SHARED)
       && note.time_ns - note.start_ns < MIN_NOTED_HOLD_NS)
      || is_repeat (&thread->locks, lock, note.time_ns))
    return;

  is_long = note.time_ns - (is_awaited ? bucket->since_ns : note.start_ns) >= LONG_HOLD_NS;
  /* Without optimization, short and long holds may all go through one wrapper at one depth. */
  note.key = key_of (caller, (taker != NULL ? taker->pc : 0) * 2 + is_long);
  if (send_stack (thread, lock, note.key, caller, taker, is_long, note.time_ns))
    note.time_ns = cprof_send_now_ns ();
  bucket->since_ns = note.time_ns;
  send_note (thread, &note);
}

void
cprof_lock_release (const void *lock, CprofCaller caller, uint32_t flags)
{
  CprofHostThread *thread = cprof_host_enter (CPROF_FEATURE_LOCKS);

  if (thread == NULL)
    return;
  send_release (thread, lock, &caller, flags);
  cprof_host_leave (thread);
}

void
cprof_lock_signal (const void *object, CprofLockNoteKind kind)
{
  CprofHostThread *thread = cprof_host_enter (CPROF_FEATURE_LOCKS);
  CprofLockNote note = { .object = (uintptr_t) object, .kind = kind };

  if (thread == NULL)
    return;
  note.time_ns = cprof_send_now_ns ();
  if (!is_repeat (&thread->locks, object, note.time_ns))
    send_note (thread, &note);
  /* If it has the waiter's mutex, the waiter goes on waiting for that. */
  for (CprofHeldLock *held = thread->locks.held; held < thread->locks.held + CPROF_N_HELD_LOCKS;
       held++)
    held->since_ns = held->since_ns != 0 ? held->since_ns : note.time_ns;
  cprof_host_leave (thread);
}

static void
send_start (CprofLockNote note)
{
  CprofHostThread *thread =
      cprof_host_has (CPROF_FEATURE_TIMERS) ? cprof_host_enter (CPROF_FEATURE_LOCKS) : NULL;

  if (thread == NULL)
    return;
  /* The timers tell of a thread's end only if they have told of its name. */
  if (note.kind == CPROF_NOTE_STARTED)
    cprof_send_name (thread, false);
  note.time_ns = cprof_send_now_ns ();
  send_note (thread, &note);
  cprof_host_leave (thread);
}

static void
start (void)
{
  cprof_lock_host.is_foreign = cprof_real_first ("gnu_get_libc_version") == NULL;
  cprof_lock_host.is_on = true;
  if (cprof_lock_host.is_foreign)
    return;
  cprof_lock_host.quiet_lock = CPROF_REAL (pthread_mutex_lock);
  cprof_lock_host.quiet_unlock = CPROF_REAL (pthread_mutex_unlock);
}

static void
begin_thread (CprofHostThread *thread, bool is_forked)
{
  CprofLockNote note = { .kind = CPROF_NOTE_STARTED };

  if (is_forked)
    {
      note.other_tid = thread->locks.tid;
      /* Writing to a bucket that is clear would copy its page for nothing. */
      for (size_t i = 0; cprof_lock_host.has_threads && i < N_BUCKETS; i++)
        if (buckets[i].n_waiters != 0)
          buckets[i].n_waiters = 0;
    }
  else if (thread->function != NULL)
    {
      note.other_tid = thread->creator_tid;
      note.start_ns = thread->created_ns;
      __atomic_store_n (&cprof_lock_host.has_threads, true, __ATOMIC_RELAXED);
    }
  else
    note.object = CPROF_SYSCALL (SYS_getppid);

  memset (&thread->locks, 0, sizeof thread->locks);
  thread->locks.tid = thread->tid;
  send_start (note);
}

static void
end_thread (CprofHostThread *thread)
{
  const void *self = (const void *) CPROF_REAL (pthread_self) ();

  if (cprof_lock_is_awaited (self))
    cprof_lock_signal (self, CPROF_NOTE_BROADCAST);
}

static bool
before_start (void)
{
  send_start ((CprofLockNote){ .kind = CPROF_NOTE_SPAWN });
  return false;
}

static void
forget_code (void)
{
  for (CprofHostThread *thread = __atomic_load_n (&cprof_host.threads, __ATOMIC_ACQUIRE);
       thread != NULL; thread = thread->next)
    memset (thread->locks.sent_keys, 0, sizeof thread->locks.sent_keys);
}

const CprofFeature cprof_locks_feature = {
  .flag = CPROF_FEATURE_LOCKS,
  .start = start,
  .begin_thread = begin_thread,
  .end_thread = end_thread,
  .before_start = before_start,
  .forget_code = forget_code,
};
