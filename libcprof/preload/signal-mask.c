/* Keeps the timers' signal unblocked in threads that block everything, as those of many pools do.
 */
#include "preload/timers.h"

#define UNBLOCKABLE (UINT64_C (1) << (SIGKILL - 1) | UINT64_C (1) << (SIGSTOP - 1))
/* The C libraries strip their own signals, 32 to 34, from a mask. */
#define RESERVED (UINT64_C (7) << 31)

CPROF_DECLARE_REAL (pthread_sigmask);
CPROF_DECLARE_REAL (sigprocmask);

static uint64_t
change_real_mask (int how, uint64_t bits)
{
  uint64_t old = 0;

  CPROF_SYSCALL (SYS_rt_sigprocmask, how, &bits, &old, sizeof old);
  return old;
}

static void
set_hiding (CprofHostThread *thread, bool hides_block, uint64_t real_mask)
{
  thread->timer.hiding_mask = real_mask & ~(CPROF_TIMER_SIGNAL_BIT | UNBLOCKABLE | RESERVED);
  thread->timer.hides_block = hides_block;
}

/* The return of a handler, siglongjmp() and setcontext() restore a mask unseen. If they have
 * unblocked what was blocked together with the signal, the block is over. */
bool
cprof_signal_mask_is_hiding (uint64_t real_mask)
{
  const CprofHostThread *thread = cprof_host_thread;

  return thread != NULL && thread->timer.hides_block
         && (thread->timer.hiding_mask & ~real_mask) == 0;
}

void
cprof_signal_mask_hide (void)
{
  CprofHostThread *thread = cprof_host_thread;
  uint64_t mask;

  if (thread == NULL || !cprof_timers_are_on () || cprof_signal_stack_is_hosts (thread)
      || !((mask = change_real_mask (SIG_BLOCK, 0)) & CPROF_TIMER_SIGNAL_BIT))
    return;
  if (!cprof_signal_action_is_default ())
    {
      cprof_timers_yield_signal ();
      return;
    }
  set_hiding (thread, true, mask);
  change_real_mask (SIG_UNBLOCK, CPROF_TIMER_SIGNAL_BIT);
}

bool
cprof_signal_mask_reveal (void)
{
  if (cprof_host_thread == NULL || !cprof_host_thread->timer.hides_block || cprof_host.is_confined
      || !cprof_signal_mask_is_hiding (change_real_mask (SIG_BLOCK, 0)))
    return false;
  change_real_mask (SIG_BLOCK, CPROF_TIMER_SIGNAL_BIT);
  return true;
}

static int
change_mask (__typeof__ (sigprocmask) *real, int how, const sigset_t *signals, sigset_t *old)
{
  CprofHostThread *thread = cprof_host_thread;
  bool names_it = signals != NULL && (cprof_signal_bits (signals) & CPROF_TIMER_SIGNAL_BIT);
  bool blocks_it = names_it && (how == SIG_BLOCK || how == SIG_SETMASK);
  bool is_on_stack, was_hiding;
  sigset_t copy;
  uint64_t mask;
  int result;

  if (blocks_it && !cprof_signal_action_is_default ())
    cprof_timers_yield_signal ();
  if (thread == NULL)
    return real (how, signals, old);
  is_on_stack = cprof_timers_are_on () && cprof_signal_stack_is_hosts (thread);
  if (!thread->timer.hides_block && !is_on_stack && !(blocks_it && cprof_timers_are_on ()))
    return real (how, signals, old);

  mask = change_real_mask (SIG_BLOCK, 0);
  was_hiding = cprof_signal_mask_is_hiding (mask);
  if (signals != NULL && (how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK)
      && !cprof_host_is_borrowed ())
    {
      uint64_t bits = cprof_signal_bits (signals);
      bool hides = blocks_it || (was_hiding && how != SIG_SETMASK && !names_it);

      mask = how == SIG_SETMASK ? bits : how == SIG_BLOCK ? mask | bits : mask & ~bits;
      set_hiding (thread, hides && (cprof_timers_are_on () || !blocks_it), mask);
      copy = *signals;
      signals = &copy;
      /* The host's signal stack may have no room for a second frame. */
      if (is_on_stack)
        cprof_signal_set_timer_bit (&copy, how != SIG_UNBLOCK);
      else if (blocks_it && cprof_timers_are_on ())
        cprof_signal_set_timer_bit (&copy, false);
    }

  result = real (how, signals, old);
  if (result == 0 && old != NULL && (was_hiding || is_on_stack))
    cprof_signal_set_timer_bit (old, was_hiding);
  return result;
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT int
sigprocmask (int how, const sigset_t *signals, sigset_t *old)
{
  return change_mask (CPROF_REAL (sigprocmask), how, signals, old);
}

CPROF_EXPORT int
pthread_sigmask (int how, const sigset_t *signals, sigset_t *old)
{
  /* Before glibc 2.32 it is in libpthread, which a program may do without. */
  if (CPROF_REAL (pthread_sigmask) == NULL)
    return sigprocmask (how, signals, old) == 0 ? 0 : errno;
  return change_mask (CPROF_REAL (pthread_sigmask), how, signals, old);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
