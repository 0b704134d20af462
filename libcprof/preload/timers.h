/* What the parts of the timers share.
 *
 * The timers borrow a signal, and show the host the action, mask and signal stack that it would
 * have without them. Once the host proves to use the signal itself, they stop for good. */
#pragma once

#include "preload/host.h"

#include <poll.h>
#include <sys/select.h>

/* It is ignored by default, so it kills nobody who resets every handler or runs exec. */
#define CPROF_TIMER_SIGNAL SIGURG
#define CPROF_TIMER_SIGNAL_BIT (UINT64_C (1) << (CPROF_TIMER_SIGNAL - 1))

/* The part of a set that the kernel knows. */
static inline uint64_t
cprof_signal_bits (const sigset_t *set)
{
  return set->__val[0];
}

static inline void
cprof_signal_set_timer_bit (sigset_t *set, bool is_set)
{
  set->__val[0] = (set->__val[0] & ~CPROF_TIMER_SIGNAL_BIT) | (is_set ? CPROF_TIMER_SIGNAL_BIT : 0);
}

/* timers.c */

bool cprof_timers_are_on (void);
/* Takes a sample if @info is from one of the timers. Returns whether it is. */
bool cprof_timers_take_signal (const siginfo_t *info, void *context);
/* These two are for the calling thread. */
void cprof_timers_arm (CprofHostThread *thread);
void cprof_timers_disarm (CprofHostThread *thread);
/* Stops the timers, since the host needs their signal. */
void cprof_timers_yield_signal (void);

/* signal-action.c */

/* Installs the timers' handler. Returns false if the host ignores the signal. */
bool cprof_signal_action_borrow (void);
/* Once the timers are off, has the kernel treat the signal as the host asked. */
void cprof_signal_action_return (void);
bool cprof_signal_action_is_default (void);

/* signal-frame.c */

/* What the kernel is to call for a @handler with SA_ONSTACK, and the reverse. */
sighandler_t cprof_signal_frame_wrap (sighandler_t handler);
sighandler_t cprof_signal_frame_unwrap (sighandler_t handler);

/* signal-mask.c */

/* If the calling thread has the signal blocked, unblocks it without the host's knowledge. */
void cprof_signal_mask_hide (void);
/* Really blocks it if the host believes it to be, and returns whether it does. */
bool cprof_signal_mask_reveal (void);
/* Whether the host believes it to be blocked, given what @real_mask the kernel has. */
bool cprof_signal_mask_is_hiding (uint64_t real_mask);

/* signal-stack.c */

/* Makes sure that the calling thread has a signal stack. Returns whether it has room for a sample.
 */
bool cprof_signal_stack_prepare (CprofHostThread *thread);
/* Takes the spare stack away from the calling thread. */
void cprof_signal_stack_release (CprofHostThread *thread);
/* Whether the caller is a handler of the host's, on the host's own signal stack. */
bool cprof_signal_stack_is_hosts (const CprofHostThread *thread);
/* sigaltstack() as the host sees it. */
int cprof_signal_stack_change (const stack_t *stack, stack_t *old);

/* sleeps.c */

/* For the handler, when it has run for a signal that the host would not have noticed. */
void cprof_sleeps_note_stray (const ucontext_t *context);
/* The real functions, but not ended by such a signal. */
__typeof__ (ppoll) cprof_sleeps_ppoll;
__typeof__ (pselect) cprof_sleeps_pselect;
__typeof__ (sigsuspend) cprof_sleeps_sigsuspend;
