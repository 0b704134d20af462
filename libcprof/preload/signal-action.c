/* The handler of the timers' signal, and the action that the host believes the signal to have. */
#include "preload/timers.h"

#include <ucontext.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define N_KERNEL_SIGNALS 64

CPROF_DECLARE_REAL (__sysv_signal);
CPROF_DECLARE_REAL (sigaction);
CPROF_DECLARE_REAL (sigignore);
CPROF_DECLARE_REAL (siginterrupt);
CPROF_DECLARE_REAL (signal);
CPROF_DECLARE_REAL (sigset);

static struct sigaction host_action;
static bool is_borrowed;
/* The signals whose handlers block the timers' signal only because we added it. */
static uint64_t widened;

bool
cprof_signal_action_is_default (void)
{
  return host_action.sa_handler == SIG_DFL;
}

/* Has the kernel deliver the signal once more, when and where the host would have got it. */
static void
send_again (siginfo_t *info, bool is_for_any_thread)
{
  long pid = CPROF_SYSCALL (SYS_getpid);

  if (!is_for_any_thread)
    CPROF_SYSCALL (SYS_rt_tgsigqueueinfo, pid, CPROF_SYSCALL (SYS_gettid), info->si_signo, info);
  /* Only the first thread may speak in the name of the kernel or of kill(). */
  else if (CPROF_SYSCALL (SYS_rt_sigqueueinfo, pid, info->si_signo, info) != 0)
    CPROF_SYSCALL (SYS_kill, pid, info->si_signo);
}

static void
on_signal (int number, siginfo_t *info, void *data)
{
  ucontext_t *context = data;
  bool is_blocked, has_handler;

  if (cprof_timers_take_signal (info, context))
    return;

  is_blocked = cprof_signal_mask_is_hiding (cprof_signal_bits (&context->uc_sigmask));
  has_handler = host_action.sa_handler != SIG_DFL && host_action.sa_handler != SIG_IGN;
  if (is_blocked || !has_handler)
    cprof_sleeps_note_stray (context);
  if (is_blocked)
    {
      cprof_timers_yield_signal ();
      cprof_signal_mask_reveal ();
      cprof_host_thread->timer.hides_block = false;
      cprof_signal_set_timer_bit (&context->uc_sigmask, true);
      send_again (info, info->si_code != SI_TKILL);
    }
  else if (has_handler && cprof_timers_are_on () && !cprof_host_is_borrowed ())
    {
      cprof_timers_yield_signal ();
      send_again (info, false);
    }
  else if (has_handler && (host_action.sa_flags & SA_SIGINFO))
    host_action.sa_sigaction (number, info, context);
  else if (has_handler)
    host_action.sa_handler (number);
}

static bool
is_any_block_hidden (void)
{
  for (const CprofHostThread *thread = cprof_host.threads; thread != NULL; thread = thread->next)
    if (thread->timer.hides_block)
      return true;
  return false;
}

/* Gives the kernel the action that goes with the host's. */
static int
install (void)
{
  struct sigaction action = host_action;
  int restart = cprof_signal_action_is_default () ? SA_RESTART : host_action.sa_flags & SA_RESTART;

  if (cprof_timers_are_on ())
    {
      action = (struct sigaction){ .sa_sigaction = on_signal,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | restart };
      memset (&action.sa_mask, 0xff, sizeof action.sa_mask);
    }
  /* Only a thread itself can make its block real, so the handler stays to do that. */
  else if (is_any_block_hidden ())
    {
      action.sa_sigaction = on_signal;
      action.sa_flags |= SA_SIGINFO | restart;
    }
  return CPROF_REAL (sigaction) (CPROF_TIMER_SIGNAL, &action, NULL);
}

static bool
wants_signal_stack (const struct sigaction *action)
{
  return cprof_timers_are_on () && (action->sa_flags & SA_ONSTACK) && action->sa_handler != SIG_DFL
         && action->sa_handler != SIG_IGN;
}

static int
change_other_action (int number, const struct sigaction *action, struct sigaction *old)
{
  uint64_t bit = number > 0 && number <= N_KERNEL_SIGNALS ? UINT64_C (1) << (number - 1) : 0;
  bool wraps = action != NULL && wants_signal_stack (action);
  bool widens = wraps && !(cprof_signal_bits (&action->sa_mask) & CPROF_TIMER_SIGNAL_BIT);
  bool was_widened = (__atomic_load_n (&widened, __ATOMIC_RELAXED) & bit) != 0;
  struct sigaction copy;

  if (wraps)
    {
      copy = *action;
      copy.sa_handler = cprof_signal_frame_wrap (action->sa_handler);
      /* A handler on the host's signal stack must not be interrupted by a second frame there. */
      cprof_signal_set_timer_bit (&copy.sa_mask, true);
    }
  if (CPROF_REAL (sigaction) (number, wraps ? &copy : action, old) != 0)
    return -1;
  if (old != NULL)
    old->sa_handler = cprof_signal_frame_unwrap (old->sa_handler);
  if (old != NULL && was_widened)
    cprof_signal_set_timer_bit (&old->sa_mask, false);
  if (action != NULL && widens != was_widened && !cprof_host_is_borrowed ())
    __atomic_fetch_xor (&widened, bit, __ATOMIC_RELAXED);
  return 0;
}

bool
cprof_signal_action_borrow (void)
{
  int saved_errno = errno;

  is_borrowed = CPROF_REAL (sigaction) (CPROF_TIMER_SIGNAL, NULL, &host_action) == 0
                && host_action.sa_handler != SIG_IGN && install () == 0;
  /* Other libraries' constructors may have come first. */
  for (int number = 1; is_borrowed && number <= N_KERNEL_SIGNALS; number++)
    {
      struct sigaction action;

      if (number != CPROF_TIMER_SIGNAL && CPROF_REAL (sigaction) (number, NULL, &action) == 0
          && wants_signal_stack (&action))
        change_other_action (number, &action, NULL);
    }
  errno = saved_errno;
  return is_borrowed;
}

void
cprof_signal_action_return (void)
{
  install ();
  is_borrowed = is_any_block_hidden ();
}

static int
change_timer_action (const struct sigaction *action, struct sigaction *old)
{
  struct sigaction previous;
  uint64_t mask = 0;

  if (CPROF_REAL (sigaction) (CPROF_TIMER_SIGNAL, NULL, &previous) != 0)
    return -1;
  if (previous.sa_sigaction == on_signal)
    previous = host_action;

  if (action != NULL && cprof_host_is_borrowed ())
    CPROF_REAL (sigaction) (CPROF_TIMER_SIGNAL, action, NULL);
  else if (action != NULL)
    {
      host_action = *action;
      CPROF_SYSCALL (SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
      /* A handler of ours would interrupt system calls, and exec would not keep the signal ignored.
       */
      if (action->sa_handler == SIG_IGN
          || (action->sa_handler != SIG_DFL && cprof_signal_mask_is_hiding (mask)))
        cprof_timers_yield_signal ();
      install ();
    }
  if (old != NULL)
    *old = previous;
  return 0;
}

static sighandler_t
change_handler (__typeof__ (signal) *real, int number, sighandler_t handler, int flags)
{
  struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, old;

  if (number != CPROF_TIMER_SIGNAL || !is_borrowed || handler == SIG_ERR)
    return cprof_signal_frame_unwrap (real (number, handler));
  return change_timer_action (&action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT int
sigaction (int number, const struct sigaction *action, struct sigaction *old)
{
  return number == CPROF_TIMER_SIGNAL && is_borrowed ? change_timer_action (action, old)
                                                     : change_other_action (number, action, old);
}

CPROF_EXPORT sighandler_t
signal (int number, sighandler_t handler)
{
  return change_handler (CPROF_REAL (signal), number, handler, SA_RESTART);
}

/* What signal() is in a program that was compiled as strict ISO C. */
CPROF_EXPORT sighandler_t
__sysv_signal (int number, sighandler_t handler)
{
  return change_handler (CPROF_REAL (__sysv_signal), number, handler, SA_RESETHAND | SA_NODEFER);
}

CPROF_EXPORT sighandler_t
sysv_signal (int number, sighandler_t handler)
{
  return __sysv_signal (number, handler);
}

/* The obsolete ways to change an action simply get the signal back. */

CPROF_EXPORT sighandler_t
sigset (int number, sighandler_t handler)
{
  if (number == CPROF_TIMER_SIGNAL)
    cprof_timers_yield_signal ();
  return cprof_signal_frame_unwrap (CPROF_REAL (sigset) (number, handler));
}

CPROF_EXPORT int
sigignore (int number)
{
  if (number == CPROF_TIMER_SIGNAL)
    cprof_timers_yield_signal ();
  return CPROF_REAL (sigignore) (number);
}

CPROF_EXPORT int
siginterrupt (int number, int interrupts)
{
  if (number == CPROF_TIMER_SIGNAL)
    cprof_timers_yield_signal ();
  return CPROF_REAL (siginterrupt) (number, interrupts);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
