/* The fast path: a begin or an end that needs nothing but a few bytes in the thread's chunk.
 * Anything unusual fails one of its checks, before it has changed a thing, and goes to nesting.c.
 */
#include "record/recorder.h"

#define ALWAYS_INLINE static inline __attribute__ ((always_inline))
/* If link-time optimisation inlined an entry point, CPROF_CALLER_SP() would give the wrong
 * frame. */
#define ENTRY_POINT __attribute__ ((noinline))
#define CALLER() __builtin_return_address (0)
#define UNLIKELY(condition) __builtin_expect (condition, 0)

/* The CPU runs some forty instructions for free while it reads its counter, and each one past that
 * shows in the cost of a section: count them before adding a check here. */

/* Marks the thread busy, and returns the guard's old value for the caller to restore. The mark
 * comes before any check, so that no signal handler can change what was checked. */
ALWAYS_INLINE uint64_t
take_guard (CprofThreadState *thread, uintptr_t caller_sp)
{
  uint64_t guard = __atomic_load_n (&thread->reentry_guard, __ATOMIC_RELAXED);

  cprof_thread_set_guard (thread, caller_sp);
  return guard;
}

ALWAYS_INLINE bool
is_current (const CprofThreadState *thread, uint64_t guard)
{
  return guard == __atomic_load_n (thread->process_generation, __ATOMIC_RELAXED);
}

ALWAYS_INLINE bool
publish (CprofThreadState *thread, CprofChunkHeader *header, size_t used, int64_t now_ns)
{
  thread->state.time_ns = now_ns;
  /* The length goes last: a live reader trusts every byte below it. */
  __atomic_store_n (&header->used, used, __ATOMIC_RELEASE);
  return true;
}

ALWAYS_INLINE bool
write_edge (CprofThreadState *thread, bool is_begin, uint64_t site, int64_t *now_ns)
{
  CprofChunkHeader *header;
  uint64_t step_ns;
  size_t used, size;

  /* A step back in time is too large to pack. */
  *now_ns = cprof_clock_guess_ns (&thread->clock);
  step_ns = (uint64_t) *now_ns - thread->state.time_ns;
  header = thread->header;
  used = __atomic_load_n (&header->used, __ATOMIC_RELAXED);
  if (UNLIKELY (used >= thread->limit))
    return false;

  /* Tiny steps skip the check of the clock's sync: a whole chunk of them lasts only a few
   * milliseconds. */
  size = cprof_pack_edge (cprof_chunk_payload (header) + used,
                          is_begin ? CPROF_TINY_BEGIN : CPROF_TINY_END, step_ns, site);
  if (__builtin_expect (size != 0, 1))
    return publish (thread, header, used + size, *now_ns);

  if (UNLIKELY (!cprof_clock_holds (&thread->clock, *now_ns)))
    return false;
  size = is_begin ? cprof_pack_begin (cprof_chunk_payload (header) + used, step_ns, site)
                  : cprof_pack_end (cprof_chunk_payload (header) + used, step_ns);
  return size != 0 && publish (thread, header, used + size, *now_ns);
}

/* Whether the enclosing scope's variable is in a frame that has returned, or is the new one's. */
ALWAYS_INLINE bool
may_follow_jump (uintptr_t enclosing, uintptr_t key, bool is_scope, uintptr_t caller_sp)
{
  if (!is_scope)
    return enclosing < caller_sp;
  return UNLIKELY (enclosing <= key + CPROF_KEY_FLAGS)
         && (enclosing >= key || enclosing < caller_sp);
}

ALWAYS_INLINE bool
write_begin (CprofThreadState *thread, uint64_t guard, const CprofCallSite_ *site, uintptr_t key,
             bool is_scope, uintptr_t caller_sp, int64_t *now_ns)
{
  CprofOpen *top = thread->top;
  uint64_t id;

  if (UNLIKELY (top == thread->stack_end)
      || UNLIKELY (may_follow_jump (top->key, key, is_scope, caller_sp)))
    return false;

  /* A key from another generation gives an id too large to pack. */
  id = __atomic_load_n (&site->state[CPROF_SITE_KEY], __ATOMIC_ACQUIRE) ^ guard;
  if (UNLIKELY (id >= UINT64_C (1) << CPROF_WIDE_BEGIN.site_bits))
    return false;
  top[1].key = key;
  top[1].site = id;
  if (UNLIKELY (!write_edge (thread, true, id, now_ns)))
    return false;

  /* Reading the top again is cheaper than the register that would have kept it. */
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  top = thread->top + 1;
  top->begin_ns = *now_ns;
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  thread->top = top;
  return true;
}

ALWAYS_INLINE bool
try_begin (const CprofCallSite_ *site, uintptr_t key, bool is_scope, uintptr_t caller_sp,
           int64_t *now_ns)
{
  CprofThreadState *thread = cprof_this_thread;
  uint64_t guard = take_guard (thread, caller_sp);

  if (UNLIKELY (!is_current (thread, guard)))
    {
      cprof_thread_set_guard (thread, guard);
      return false;
    }
  /* The guard equalled the thread's generation, so reloading that saves a register. */
  if (UNLIKELY (!write_begin (thread, guard, site, key, is_scope, caller_sp, now_ns)))
    {
      cprof_thread_set_guard (thread, thread->generation);
      return false;
    }
  cprof_thread_set_guard (thread, thread->generation);
  return true;
}

ALWAYS_INLINE bool
try_end (uintptr_t key, uintptr_t caller_sp, int64_t *now_ns)
{
  CprofThreadState *thread = cprof_this_thread;
  uint64_t guard = take_guard (thread, caller_sp);

  if (UNLIKELY (!is_current (thread, guard)) || UNLIKELY (thread->top->key != key)
      || UNLIKELY (!write_edge (thread, false, 0, now_ns)))
    {
      cprof_thread_set_guard (thread, guard);
      return false;
    }
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  thread->top--;
  cprof_thread_set_guard (thread, guard);
  return true;
}

/* A section whose subsystem is off needs no clock, only its place on the stack. These are apart so
 * that the fast path needs no stack frame. */

static __attribute__ ((noinline)) int
begin_otherwise (CprofCallSite_ *site, uintptr_t key, uintptr_t caller_sp, const void *caller)
{
  CprofThreadState *thread = cprof_this_thread;
  uint64_t guard = take_guard (thread, caller_sp);
  int is_open = is_current (thread, guard)
                && __atomic_load_n (&site->state[CPROF_SITE_VERDICT], __ATOMIC_RELAXED) == guard
                && thread->top != thread->stack_end
                && !may_follow_jump (thread->top->key, key, cprof_key_is_scope (key), caller_sp);

  if (is_open)
    {
      thread->top[1].key = key | CPROF_KEY_UNRECORDED;
      __atomic_signal_fence (__ATOMIC_SEQ_CST);
      thread->top++;
    }
  cprof_thread_set_guard (thread, guard);
  if (!is_open)
    cprof_nesting_begin (site, key, caller_sp, caller, NULL, &is_open);
  return is_open;
}

static __attribute__ ((noinline)) void
end_otherwise (uintptr_t key, uintptr_t caller_sp)
{
  CprofThreadState *thread = cprof_this_thread;
  uint64_t guard = take_guard (thread, caller_sp);
  bool is_ended = is_current (thread, guard) && thread->top->key == (key | CPROF_KEY_UNRECORDED);

  if (is_ended)
    thread->top--;
  cprof_thread_set_guard (thread, guard);
  if (!is_ended)
    cprof_nesting_end (key, caller_sp, 0);
}

ENTRY_POINT int
cprof_scope_begin_ (CprofCallSite_ *site, int *scope)
{
  int64_t now_ns;

  if (try_begin (site, (uintptr_t) scope, true, CPROF_CALLER_SP (), &now_ns))
    return 1;
  return begin_otherwise (site, (uintptr_t) scope, CPROF_CALLER_SP (), CALLER ());
}

ENTRY_POINT void
cprof_scope_end_ (int *scope)
{
  int64_t now_ns;

  if (!try_end ((uintptr_t) scope, CPROF_CALLER_SP (), &now_ns))
    end_otherwise ((uintptr_t) scope, CPROF_CALLER_SP ());
}

ENTRY_POINT int
cprof_named_begin_ (CprofCallSite_ *site, int *scope, const char *name, size_t length)
{
  CprofNamedSite spare;
  CprofCallSite_ *named = cprof_names_intern_at (site, name, length, &spare);
  int64_t now_ns;

  if (try_begin (named, (uintptr_t) scope, true, CPROF_CALLER_SP (), &now_ns))
    return 1;
  return begin_otherwise (named, (uintptr_t) scope, CPROF_CALLER_SP (), CALLER ());
}

ENTRY_POINT void
cprof_begin_ (CprofCallSite_ *site)
{
  int64_t now_ns;

  if (!try_begin (site, CPROF_KEY_BEGIN, false, CPROF_CALLER_SP (), &now_ns))
    begin_otherwise (site, CPROF_KEY_BEGIN, CPROF_CALLER_SP (), CALLER ());
}

ENTRY_POINT void
cprof_end_ (void)
{
  int64_t now_ns;

  if (!try_end (CPROF_KEY_BEGIN, CPROF_CALLER_SP (), &now_ns))
    end_otherwise (CPROF_KEY_BEGIN, CPROF_CALLER_SP ());
}

ENTRY_POINT void
cprof_function_begin_ (void *function)
{
  CprofCallSite_ spare, *site;
  int64_t now_ns;
  int is_open;

  if (!CPROF_IS_ACTIVE_)
    return;
  site = cprof_names_function (function, &spare);
  if (!try_begin (site, CPROF_KEY_OWNER (function), false, CPROF_CALLER_SP (), &now_ns))
    cprof_nesting_begin (site, CPROF_KEY_OWNER (function), CPROF_CALLER_SP (), CALLER (), function,
                         &is_open);
}

ENTRY_POINT void
cprof_function_end_ (void *function)
{
  int64_t now_ns;

  if (CPROF_IS_ACTIVE_ && !try_end (CPROF_KEY_OWNER (function), CPROF_CALLER_SP (), &now_ns))
    cprof_nesting_end (CPROF_KEY_OWNER (function), CPROF_CALLER_SP (), 0);
}

static __attribute__ ((noinline)) int64_t
read_clock_slowly (uintptr_t caller_sp)
{
  CprofThreadState *thread = cprof_thread_enter (caller_sp, false);
  int64_t now_ns;

  if (thread == NULL)
    return cprof_clock_system_ns (CLOCK_MONOTONIC);

  now_ns = cprof_thread_now_ns (thread);
  if (now_ns < thread->last_reading_ns)
    now_ns = thread->last_reading_ns;
  thread->last_reading_ns = now_ns;
  cprof_thread_leave (thread);
  return now_ns;
}

ENTRY_POINT int64_t
cprof_now_ns_ (void)
{
  CprofThreadState *thread = cprof_this_thread;
  uint64_t guard = take_guard (thread, CPROF_CALLER_SP ());
  int64_t now_ns = cprof_clock_guess_ns (&thread->clock);
  bool is_right = !cprof_guard_is_busy (guard) && cprof_clock_holds (&thread->clock, now_ns)
                  && now_ns >= thread->last_reading_ns;

  if (is_right)
    thread->last_reading_ns = now_ns;
  cprof_thread_set_guard (thread, guard);
  return is_right ? now_ns : read_clock_slowly (CPROF_CALLER_SP ());
}

ENTRY_POINT int64_t
cprof_nested_begin_ (CprofCallSite_ *site, const void *owner, const void *caller)
{
  int64_t now_ns;
  int is_open;

  if (!CPROF_IS_ACTIVE_)
    return cprof_now_ns_ ();
  if (!try_begin (site, CPROF_KEY_OWNER (owner), false, CPROF_CALLER_SP (), &now_ns))
    now_ns = cprof_nesting_begin (site, CPROF_KEY_OWNER (owner), CPROF_CALLER_SP (), caller, NULL,
                                  &is_open);
  return now_ns != 0 ? now_ns : cprof_now_ns_ ();
}

ENTRY_POINT int64_t
cprof_nested_end_ (const void *owner, int is_finished)
{
  int64_t now_ns;

  if (!CPROF_IS_ACTIVE_)
    return cprof_now_ns_ ();
  if (!is_finished || !try_end (CPROF_KEY_OWNER (owner), CPROF_CALLER_SP (), &now_ns))
    now_ns = cprof_nesting_end (CPROF_KEY_OWNER (owner), CPROF_CALLER_SP (),
                                is_finished ? 0 : CPROF_ENDING_UNFINISHED);
  return now_ns != 0 ? now_ns : cprof_now_ns_ ();
}
