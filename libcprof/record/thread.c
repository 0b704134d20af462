/* The life of a thread's state: its first use, keeping up with the process, and its end. */
#include "record/recorder.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define THREADS_PER_SLAB 32
#define STACK_GROWTH 8

CprofThreadState cprof_no_thread = {
  .reentry_guard = CPROF_NO_GENERATION,
  .process_generation = &cprof_no_thread.generation,
};
__thread CprofThreadState *cprof_this_thread = &cprof_no_thread;

/* Behind the list lock. */
static pthread_key_t exit_key;
static enum { KEY_UNMADE, KEY_MADE, KEY_GONE } exit_key_status;

static size_t
stack_size (const CprofThreadState *thread)
{
  return (thread->stack_end + 1 - thread->stack) * sizeof *thread->stack;
}

static void
unmap_stack (CprofThreadState *thread)
{
  if (thread->stack != thread->first_stack)
    munmap (thread->stack, stack_size (thread));
}

/* The lists are behind the list lock. */

static void
enlist (CprofProcessState *process, CprofThreadState *thread)
{
  thread->n_forks = cprof_recorder.n_forks;
  thread->tid = syscall (SYS_gettid);
  thread->previous = NULL;
  thread->next = process->threads;
  if (thread->next != NULL)
    thread->next->previous = thread;
  process->threads = thread;
}

static void
retire (CprofProcessState *process, CprofThreadState *thread)
{
  *(thread->previous != NULL ? &thread->previous->next : &process->threads) = thread->next;
  if (thread->next != NULL)
    thread->next->previous = thread->previous;
  thread->next = process->spare_threads;
  process->spare_threads = thread;
}

static CprofThreadState *
take_spare (CprofProcessState *process)
{
  CprofThreadState *thread = process->spare_threads;

  if (thread == NULL)
    {
      thread = cprof_host_map (THREADS_PER_SLAB * sizeof *thread);
      if (thread == NULL)
        return NULL;
      for (int i = 0; i + 1 < THREADS_PER_SLAB; i++)
        thread[i].next = &thread[i + 1];
    }
  process->spare_threads = thread->next;
  return thread;
}

static void
on_thread_exit (void *data)
{
  CprofThreadState *thread = data;
  CprofShield shield;

  /* Let the other keys' destructors record first. */
  if (thread->n_exit_rounds++ == 0 && pthread_setspecific (exit_key, thread) == 0)
    return;

  cprof_shield_raise (&shield);
  if (cprof_thread_enter (INTPTR_MAX, false) != NULL)
    {
      CprofProcessState *process = cprof_recorder.process;

      cprof_stream_finish (thread);
      unmap_stack (thread);
      cprof_this_thread = &cprof_no_thread;
      pthread_mutex_lock (&process->list_lock);
      retire (process, thread);
      pthread_mutex_unlock (&process->list_lock);
    }
  cprof_shield_lower (&shield);
}

void
cprof_threads_disown (void)
{
  pthread_mutex_lock (&cprof_recorder.process->list_lock);
  if (exit_key_status == KEY_MADE)
    pthread_key_delete (exit_key);
  exit_key_status = KEY_GONE;
  pthread_mutex_unlock (&cprof_recorder.process->list_lock);
}

/* Returns the state marked busy, since setting the key may call a malloc that records. */
static CprofThreadState *
create (uintptr_t caller_sp)
{
  CprofProcessState *process = cprof_process_get ();
  CprofThreadState *thread;
  CprofShield shield;
  bool has_key;

  if (process == NULL)
    return NULL;

  cprof_shield_raise (&shield);
  pthread_mutex_lock (&process->list_lock);
  /* A signal handler may have got here first. */
  thread = cprof_this_thread;
  if (thread == &cprof_no_thread && (thread = take_spare (process)) != NULL)
    {
      memset (thread, 0, offsetof (CprofThreadState, first_stack));
      cprof_stream_suspend (thread);
      thread->process_generation = &process->generation;
      thread->top = thread->stack = thread->first_stack;
      thread->stack_end = thread->stack + sizeof thread->first_stack / sizeof *thread->stack - 1;
      thread->top->key = CPROF_KEY_BOTTOM | CPROF_KEY_UNRECORDED;
      enlist (process, thread);
    }
  if (exit_key_status == KEY_UNMADE && pthread_key_create (&exit_key, on_thread_exit) == 0)
    exit_key_status = KEY_MADE;
  has_key = exit_key_status == KEY_MADE;
  pthread_mutex_unlock (&process->list_lock);

  if (thread != NULL)
    {
      thread->reentry_guard = caller_sp;
      cprof_this_thread = thread;
      if (has_key)
        pthread_setspecific (exit_key, thread);
    }
  cprof_shield_lower (&shield);
  return thread;
}

/* Lets go of a trace that has closed, or of a chunk that is the parent's. */
static void
move_to_trace (CprofProcessState *process, CprofThreadState *thread, uint32_t trace)
{
  bool is_same_trace = thread->trace == trace;
  CprofShield shield;

  cprof_shield_raise (&shield);
  cprof_process_lock_shared (process);
  cprof_stream_suspend (thread);
  cprof_chunk_forget (&thread->chunk);
  if (thread->n_forks != cprof_recorder.n_forks)
    {
      pthread_mutex_lock (&process->list_lock);
      enlist (process, thread);
      pthread_mutex_unlock (&process->list_lock);
      for (CprofOpen *open = thread->top; open > thread->stack; open--)
        open->key &= ~(uintptr_t) CPROF_KEY_IN_BACKEND;
    }
  thread->trace = trace;
  thread->chunk.size = 0;
  pthread_rwlock_unlock (&process->file_lock);

  thread->id = 0;
  thread->is_named_in_chunks = false;
  thread->sequence = 0;
  thread->retry_ns = 0;
  for (CprofOpen *open = thread->top; open > thread->stack; open--)
    open->key |= CPROF_KEY_UNRECORDED;
  /* With no trace open only scoped sections report their ends, so other sections on the stack may
   * have ended long ago. */
  if (!is_same_trace && cprof_backend () == NULL)
    {
      thread->n_too_deep = 0;
      while (thread->top > thread->stack && !cprof_key_is_scope (thread->top->key))
        thread->top--;
    }
  cprof_shield_lower (&shield);
}

static void
catch_up (CprofThreadState *thread)
{
  CprofProcessState *process = cprof_process_get ();
  uint64_t generation = __atomic_load_n (&process->generation, __ATOMIC_ACQUIRE);
  uint32_t trace = cprof_open_trace ();

  if (thread->trace != trace || thread->n_forks != cprof_recorder.n_forks)
    move_to_trace (process, thread, trace);
  thread->generation = generation;
}

static bool
is_on_signal_stack (void)
{
  stack_t stack;

  return sigaltstack (NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK);
}

/* A signal handler jumped out of a call that was half done. What it had published stands, and the
 * next chunk, after a gap in the sequence, says which sections are open. */
static void
recover_from_jump (CprofThreadState *thread)
{
  cprof_stream_suspend (thread);
  thread->sequence++;
  thread->clock = (CprofClock){ 0 };
  thread->state.time_ns = cprof_thread_now_ns (thread);
}

static CprofThreadState *
refuse (bool is_event, CprofDropCause cause)
{
  if (is_event && cprof_open_trace () != 0)
    cprof_file_count_drop (&cprof_recorder.file, cause);
  return NULL;
}

CprofThreadState *
cprof_thread_enter (uintptr_t caller_sp, bool is_event)
{
  CprofThreadState *thread = cprof_this_thread;

  if (thread == &cprof_no_thread)
    {
      thread = create (caller_sp);
      if (thread == NULL)
        return refuse (is_event, CPROF_DROP_SYSTEM);
    }
  else
    {
      uint64_t guard = __atomic_load_n (&thread->reentry_guard, __ATOMIC_RELAXED);

      /* A call that is still under way is further up the same stack. */
      if (cprof_guard_is_busy (guard) && (caller_sp < guard || is_on_signal_stack ()))
        return refuse (is_event, CPROF_DROP_SIGNAL);
      cprof_thread_set_guard (thread, caller_sp);
      if (cprof_guard_is_busy (guard))
        recover_from_jump (thread);
    }

  if (thread->generation == 0
      || thread->generation != __atomic_load_n (thread->process_generation, __ATOMIC_RELAXED))
    catch_up (thread);
  return thread;
}

bool
cprof_thread_grow_stack (CprofThreadState *thread)
{
  size_t length = thread->stack_end + 1 - thread->stack, depth = thread->top - thread->stack;
  CprofShield shield;
  CprofOpen *stack;

  if (length > CPROF_MAX_DEPTH)
    return false;
  length = length * STACK_GROWTH <= CPROF_MAX_DEPTH ? length * STACK_GROWTH : CPROF_MAX_DEPTH + 1;

  cprof_shield_raise (&shield);
  stack = cprof_host_map (length * sizeof *stack);
  if (stack != NULL)
    {
      memcpy (stack, thread->stack, (depth + 1) * sizeof *stack);
      unmap_stack (thread);
      thread->stack = stack;
      thread->top = stack + depth;
      thread->stack_end = stack + length - 1;
    }
  cprof_shield_lower (&shield);
  return stack != NULL;
}

/* For the main thread, musl gives only the part of the stack that has been used so far. That stack
 * is the one that ends at the kernel's auxiliary data. */
static size_t
full_stack_size (const void *low, size_t size)
{
#ifndef __GLIBC__
  struct rlimit limit;

  if (getauxval (AT_RANDOM) - (uintptr_t) low < size + getpagesize ()
      && getrlimit (RLIMIT_STACK, &limit) == 0 && limit.rlim_cur > size
      && limit.rlim_cur < (uintptr_t) low)
    return limit.rlim_cur;
#endif
  return size;
}

static void
find_machine_stack (CprofThreadState *thread)
{
  pthread_attr_t attributes;
  CprofShield shield;
  void *low = NULL;
  size_t size = 1;

  cprof_shield_raise (&shield);
  if (pthread_getattr_np (pthread_self (), &attributes) == 0)
    {
      pthread_attr_getstack (&attributes, &low, &size);
      pthread_attr_destroy (&attributes);
    }
  thread->machine_stack_high = (uintptr_t) low + size;
  thread->machine_stack_low = thread->machine_stack_high - full_stack_size (low, size);
  cprof_shield_lower (&shield);
}

bool
cprof_thread_has_left (CprofThreadState *thread, uintptr_t address, uintptr_t caller_sp)
{
  if (address >= caller_sp)
    return false;
  if (thread->machine_stack_high == 0 && !is_on_signal_stack ())
    find_machine_stack (thread);

  /* Addresses on a coroutine's stack, or a signal handler's, cannot be compared. */
  return address >= thread->machine_stack_low && caller_sp <= thread->machine_stack_high
         && !is_on_signal_stack ();
}
