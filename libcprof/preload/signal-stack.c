/* Keeps the timers' signal off the host's stacks, which may have no room for its frame of several
 * KiB. A thread that has no signal stack of its own gets the spare one, unknown to the host. */
#include "preload/timers.h"

#include <elf.h>

/* What taking a sample needs below the kernel's frame. */
#define HANDLER_BYTES 2048
/* Enough for every CPU that a kernel without AT_MINSIGSTKSZ knows. */
#define OLD_FRAME_BYTES 5120

static size_t
frame_bytes (void)
{
  size_t bytes = cprof_host_auxiliary (AT_MINSIGSTKSZ);

#if defined(__x86_64__)
  /* The figure includes the AMX tiles, which only a process that has asked for them gets. */
  enum
  {
    GET_PERMITTED_STATES = 0x1022,
    TILES = 1 << 18,
    TILE_BYTES = 8192
  };
  uint64_t states = TILES;

  if (bytes > TILE_BYTES)
    CPROF_SYSCALL (SYS_arch_prctl, GET_PERMITTED_STATES, &states);
  bytes -= states & TILES ? 0 : TILE_BYTES;
#endif
  return bytes != 0 ? bytes : OLD_FRAME_BYTES;
}

static stack_t
current_stack (void)
{
  stack_t stack = { .ss_flags = SS_DISABLE };

  CPROF_SYSCALL (SYS_sigaltstack, NULL, &stack);
  return stack;
}

bool
cprof_signal_stack_prepare (CprofHostThread *thread)
{
  stack_t stack = current_stack ();

  thread->timer.host_stack = (stack_t){ 0 };
  if (stack.ss_flags & SS_DISABLE)
    return CPROF_SYSCALL (SYS_sigaltstack, &thread->spare_stack, NULL) == 0;
  if (stack.ss_sp == thread->spare_stack.ss_sp)
    return true;
  thread->timer.host_stack = stack;
  return stack.ss_size >= frame_bytes () + HANDLER_BYTES;
}

void
cprof_signal_stack_release (CprofHostThread *thread)
{
  if (current_stack ().ss_sp == thread->spare_stack.ss_sp)
    CPROF_SYSCALL (SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

bool
cprof_signal_stack_is_hosts (const CprofHostThread *thread)
{
  const stack_t *stack = &thread->timer.host_stack;

  return (uintptr_t) __builtin_frame_address (0) - (uintptr_t) stack->ss_sp < stack->ss_size;
}

int
cprof_signal_stack_change (const stack_t *stack, stack_t *old)
{
  CprofHostThread *thread = cprof_host_thread;
  bool rearms =
      stack != NULL && thread != NULL && cprof_timers_are_on () && !cprof_host_is_borrowed ();
  long result;

  /* A fresh timer also spares the coroutine that is being made by a handler on the new stack. */
  if (rearms)
    cprof_timers_disarm (thread);
  result = CPROF_SYSCALL (SYS_sigaltstack, stack, old);
  if (result == 0 && old != NULL && thread != NULL && old->ss_sp == thread->spare_stack.ss_sp)
    *old = (stack_t){ .ss_flags = SS_DISABLE };
  if (rearms)
    cprof_timers_arm (thread);

  if (result != 0)
    errno = -result;
  return result != 0 ? -1 : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
CPROF_EXPORT int
sigaltstack (const stack_t *stack, stack_t *old)
{
  return cprof_signal_stack_change (stack, old);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
