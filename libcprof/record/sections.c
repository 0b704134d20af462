/* The fast path: a begin or an end that needs nothing but a few bytes in the thread's chunk.
 * Anything unusual fails one of its checks, before it has changed a thing, and goes to nesting.c.
 */
#include "record/recorder.h"

#define ALWAYS_INLINE static inline __attribute__ ((always_inline))
#define UNLIKELY(condition) __builtin_expect (condition, 0)

/* Returns the thread marked busy, or NULL. */
ALWAYS_INLINE CprofThreadState *
try_to_enter (uintptr_t caller_sp)
{
  CprofThreadState *thread = cprof_this_thread;

  if (UNLIKELY (thread == NULL || __atomic_load_n (&thread->busy_sp, __ATOMIC_RELAXED) != 0))
    return NULL;
  __atomic_store_n (&thread->busy_sp, caller_sp, __ATOMIC_RELAXED);
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  return thread;
}

ALWAYS_INLINE bool
may_write (const CprofThreadState *thread)
{
  return thread->generation == __atomic_load_n (thread->process_generation, __ATOMIC_RELAXED)
         && (uintptr_t) thread->cursor < (uintptr_t) thread->limit;
}

ALWAYS_INLINE bool
write_begin (CprofThreadState *thread, const CprofCallSite_ *site, uintptr_t key, bool is_scope,
             uintptr_t caller_sp, int64_t *now_ns)
{
  /* A key from another generation gives an id too large to pack. So does a step back in time. */
  uint64_t id =
      __atomic_load_n (&site->state[CPROF_SITE_KEY], __ATOMIC_ACQUIRE) ^ thread->generation;
  CprofOpen *top = thread->top;
  uint8_t *end;

  if (UNLIKELY (!may_write (thread) || top == thread->stack_end))
    return false;
  /* Either means that longjmp has left the enclosing scope. */
  if (UNLIKELY (top->key < caller_sp || (is_scope && top->key - key <= CPROF_KEY_FLAGS)))
    return false;
  if (UNLIKELY (!cprof_clock_try (&thread->clock, now_ns)))
    return false;
  end = cprof_pack_begin (thread->cursor, *now_ns - thread->state.time_ns, id);
  if (UNLIKELY (end == NULL))
    return false;

  top++;
  top->key = key;
  top->begin_ns = *now_ns;
  top->site = id;
  thread->state.time_ns = *now_ns;
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  thread->top = top;
  cprof_stream_commit (thread, end);
  return true;
}

ALWAYS_INLINE bool
write_end (CprofThreadState *thread, uintptr_t key, int64_t *now_ns)
{
  CprofOpen *top = thread->top;
  uint8_t *end;

  if (UNLIKELY (!cprof_clock_try (&thread->clock, now_ns)))
    return false;
  if (UNLIKELY (!may_write (thread) || top->key != key))
    return false;
  end = cprof_pack_end (thread->cursor, *now_ns - thread->state.time_ns);
  if (UNLIKELY (end == NULL))
    return false;

  thread->top = top - 1;
  thread->state.time_ns = *now_ns;
  cprof_stream_commit (thread, end);
  return true;
}

ALWAYS_INLINE bool
try_begin (const CprofCallSite_ *site, uintptr_t key, bool is_scope, uintptr_t caller_sp,
           int64_t *now_ns)
{
  CprofThreadState *thread = try_to_enter (caller_sp);
  bool is_written;

  if (thread == NULL)
    return false;
  is_written = write_begin (thread, site, key, is_scope, caller_sp, now_ns);
  cprof_thread_leave (thread);
  return is_written;
}

ALWAYS_INLINE bool
try_end (uintptr_t key, uintptr_t caller_sp, int64_t *now_ns)
{
  CprofThreadState *thread = try_to_enter (caller_sp);
  bool is_written;

  if (thread == NULL)
    return false;
  is_written = write_end (thread, key, now_ns);
  cprof_thread_leave (thread);
  return is_written;
}

/* Apart, so that the fast path needs no stack frame. */
static __attribute__ ((noinline)) int
begin_slowly (CprofCallSite_ *site, uintptr_t key, uintptr_t caller_sp)
{
  int is_open;

  cprof_nesting_begin (site, key, caller_sp, NULL, &is_open);
  return is_open;
}

int
cprof_scope_begin_ (CprofCallSite_ *site, int *scope)
{
  int64_t now_ns;

  if (try_begin (site, (uintptr_t) scope, true, CPROF_CALLER_SP (), &now_ns))
    return 1;
  return begin_slowly (site, (uintptr_t) scope, CPROF_CALLER_SP ());
}

void
cprof_scope_end_ (int *scope)
{
  int64_t now_ns;

  if (!try_end ((uintptr_t) scope, CPROF_CALLER_SP (), &now_ns))
    cprof_nesting_end ((uintptr_t) scope, CPROF_CALLER_SP (), 0);
}

void
cprof_begin_ (CprofCallSite_ *site)
{
  int64_t now_ns;

  if (!try_begin (site, CPROF_KEY_BEGIN, false, CPROF_CALLER_SP (), &now_ns))
    begin_slowly (site, CPROF_KEY_BEGIN, CPROF_CALLER_SP ());
}

void
cprof_end_ (void)
{
  int64_t now_ns;

  if (!try_end (CPROF_KEY_BEGIN, CPROF_CALLER_SP (), &now_ns))
    cprof_nesting_end (CPROF_KEY_BEGIN, CPROF_CALLER_SP (), 0);
}

void
cprof_function_begin_ (void *function)
{
  CprofCallSite_ spare, *site;
  int64_t now_ns;
  int is_open;

  if (!CPROF_IS_ACTIVE_)
    return;
  site = cprof_names_function (function, &spare);
  if (!try_begin (site, CPROF_KEY_OWNER (function), false, CPROF_CALLER_SP (), &now_ns))
    cprof_nesting_begin (site, CPROF_KEY_OWNER (function), CPROF_CALLER_SP (), function, &is_open);
}

void
cprof_function_end_ (void *function)
{
  int64_t now_ns;

  if (CPROF_IS_ACTIVE_ && !try_end (CPROF_KEY_OWNER (function), CPROF_CALLER_SP (), &now_ns))
    cprof_nesting_end (CPROF_KEY_OWNER (function), CPROF_CALLER_SP (), 0);
}

int64_t
cprof_now_ns_ (void)
{
  CprofThreadState *thread = try_to_enter (CPROF_CALLER_SP ());
  int64_t now_ns;

  if (UNLIKELY (thread == NULL)
      && (thread = cprof_thread_enter (CPROF_CALLER_SP (), false)) == NULL)
    return cprof_clock_system_ns (CLOCK_MONOTONIC);

  now_ns = cprof_thread_now_ns (thread);
  /* With no trace, this is all that keeps the time from stepping back at a new tie. */
  if (thread->limit == NULL && thread->chunk.header == NULL)
    thread->state.time_ns = now_ns;
  cprof_thread_leave (thread);
  return now_ns;
}

int64_t
cprof_nested_begin_ (CprofCallSite_ *site, const void *owner)
{
  int64_t now_ns;
  int is_open;

  if (!CPROF_IS_ACTIVE_)
    return cprof_now_ns_ ();
  if (!try_begin (site, CPROF_KEY_OWNER (owner), false, CPROF_CALLER_SP (), &now_ns))
    now_ns =
        cprof_nesting_begin (site, CPROF_KEY_OWNER (owner), CPROF_CALLER_SP (), NULL, &is_open);
  return now_ns != 0 ? now_ns : cprof_now_ns_ ();
}

int64_t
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
