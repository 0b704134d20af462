/* The slow path of sections, which keeps the nesting right whatever happens.
 *
 * Every begin goes on the thread's stack, recorded or not, so that each end and each annotation
 * finds its own section. */
#include "record/recorder.h"

#include <errno.h>

static uintptr_t
key_of (const CprofOpen *open)
{
  return open->key & ~(uintptr_t) CPROF_KEY_FLAGS;
}

static bool
is_switched_on (const CprofThreadState *thread, CprofCallSite_ *site)
{
  uint64_t verdict;

  if (site->subsystem == NULL)
    return true;

  verdict = __atomic_load_n (&site->state[CPROF_SITE_VERDICT], __ATOMIC_RELAXED);
  if ((verdict & ~(uint64_t) 1) != thread->generation)
    {
      verdict = thread->generation | cprof_subsystem_is_on (site->subsystem);
      __atomic_store_n (&site->state[CPROF_SITE_VERDICT], verdict, __ATOMIC_RELAXED);
    }
  return verdict & 1;
}

/* Ends the innermost section. If there is no room for that, the trace shows it as unfinished. */
static void
pop (CprofThreadState *thread, int64_t time_ns, uint32_t flags)
{
  const CprofOpen *open = thread->top;

  if (!(open->key & CPROF_KEY_UNRECORDED)
      && cprof_stream_reserve (thread, CPROF_EDGE_MAX_SIZE) == 0)
    {
      thread->has_records |= flags != 0;
      cprof_stream_commit (thread,
                           cprof_encode_end (thread->cursor, &thread->state, time_ns, flags));
    }
  thread->top--;

  if (open->key & CPROF_KEY_IN_BACKEND)
    {
      int saved_errno = errno;

      cprof_backend ()->end (&open->context);
      errno = saved_errno;
    }
}

/* The last that is known of a section that was jumped out of is the thread's last event. */
static void
abandon (CprofThreadState *thread)
{
  pop (thread, thread->state.time_ns, CPROF_ENDING_UNFINISHED);
}

static void
abandon_left_scopes (CprofThreadState *thread, uintptr_t key, uintptr_t caller_sp)
{
  while (cprof_key_is_scope (thread->top->key)
         && (key_of (thread->top) == key
             || cprof_thread_has_left (thread, key_of (thread->top), caller_sp)))
    abandon (thread);
}

static void
record_begin (CprofThreadState *thread, CprofCallSite_ *site, const void *function, CprofOpen *open)
{
  unsigned cause = cprof_stream_reserve (thread, CPROF_EDGE_MAX_SIZE);

  if (cause == 0)
    cause = cprof_names_site (thread, site, function, &open->site);
  if (cause != 0)
    {
      if (cause != CPROF_FILE_IS_CLOSED)
        cprof_file_count_drop (&cprof_recorder.file, cause);
      return;
    }

  if (__atomic_load_n (&site->state[CPROF_SITE_KEY], __ATOMIC_RELAXED)
      != (thread->generation ^ open->site))
    __atomic_store_n (&site->state[CPROF_SITE_KEY], thread->generation ^ open->site,
                      __ATOMIC_RELEASE);

  /* Read the clock last, so that the work above and any clock sync are not counted in the
   * section. */
  if (thread->clock.rate != 0)
    cprof_clock_now_ns (&thread->clock);
  open->key &= ~(uintptr_t) CPROF_KEY_UNRECORDED;
  open->begin_ns = cprof_thread_now_ns (thread);
  cprof_stream_commit (
      thread, cprof_encode_begin (thread->cursor, &thread->state, open->begin_ns, open->site));
}

int64_t
cprof_nesting_begin (CprofCallSite_ *site, uintptr_t key, uintptr_t caller_sp, const void *caller,
                     const void *function, int *is_open)
{
  CprofThreadState *thread = cprof_thread_enter (caller_sp, true);
  CprofOpen open = { .key = key | CPROF_KEY_UNRECORDED };
  const CprofBackend *backend = cprof_backend ();

  *is_open = false;
  if (thread == NULL)
    return 0;

  abandon_left_scopes (thread, key, caller_sp);
  if (thread->n_too_deep != 0
      || (thread->top == thread->stack_end && !cprof_thread_grow_stack (thread)))
    {
      if (thread->trace != 0)
        cprof_file_count_drop (&cprof_recorder.file, CPROF_DROP_TOO_DEEP);
      /* A scope can be told to skip its end; the others must be counted out again. */
      thread->n_too_deep += !cprof_key_is_scope (key);
      cprof_thread_leave (thread);
      return 0;
    }

  if (is_switched_on (thread, site))
    {
      if (backend != NULL)
        {
          int saved_errno = errno;

          backend->begin (site, caller, &open.context);
          open.key |= CPROF_KEY_IN_BACKEND;
          errno = saved_errno;
        }
      record_begin (thread, site, function, &open);
    }

  thread->top[1] = open;
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  thread->top++;
  cprof_thread_leave (thread);
  *is_open = true;
  return open.begin_ns;
}

/* Leaves a reader what it needs to find the section, which another thread may have begun. */
static void
record_stray_end (CprofThreadState *thread, uintptr_t key)
{
  CprofRecord record = { .kind = CPROF_RECORD_STRAY_END };

  if (key == CPROF_KEY_BEGIN)
    __atomic_fetch_add (&cprof_recorder.file.header->n_unmatched_ends, 1, __ATOMIC_RELAXED);
  else
    record.flags = CPROF_STRAY_SCOPE;
  if (cprof_stream_reserve (thread, cprof_record_max_size (&record)) != 0)
    return;
  record.time_ns = cprof_thread_now_ns (thread);
  cprof_stream_add (thread, &record);
}

/* Without a trace there is no report to say it, and the other profiler just shows a long section.
 */
static void
warn_of_stray_end (const CprofThreadState *thread)
{
  static bool has_warned;
  int saved_errno = errno;

  if (!__atomic_exchange_n (&has_warned, true, __ATOMIC_RELAXED))
    cprof_host_warn (
        "thread %d ended a section that was not open on it, which was ignored. "
        "`cprof report` names it, after a run with CPROF_OUTPUT and with \"file\" in CPROF_BACKEND",
        (int) thread->tid);
  errno = saved_errno;
}

int64_t
cprof_nesting_end (uintptr_t key, uintptr_t caller_sp, uint32_t flags)
{
  CprofThreadState *thread = cprof_thread_enter (caller_sp, false);
  const CprofOpen *open;
  int64_t now_ns = 0;

  if (thread == NULL)
    return 0;

  for (open = thread->top; open > thread->stack && key_of (open) != key;)
    open--;

  if (thread->n_too_deep != 0 && !cprof_key_is_scope (key))
    thread->n_too_deep--;
  else if (open > thread->stack)
    {
      if (!(open->key & CPROF_KEY_UNRECORDED))
        now_ns = cprof_thread_now_ns (thread);
      thread->n_too_deep = 0;
      while (thread->top > open)
        abandon (thread);
      pop (thread, now_ns, flags);
    }
  else if (key == CPROF_KEY_BEGIN || cprof_key_is_scope (key))
    {
      if (thread->trace != 0)
        record_stray_end (thread, key);
      else if (cprof_backend () != NULL)
        warn_of_stray_end (thread);
    }

  cprof_thread_leave (thread);
  return now_ns;
}
