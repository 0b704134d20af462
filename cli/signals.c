/* Watches signals through a descriptor, and tells the terminal's from those sent to cprof. */
#include "signals.h"

#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

static const int ending[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

static gboolean
was_ignored (const CprofSignals *signals, int number)
{
  return sigismember (&signals->inherited_ignored, number) == 1;
}

/* A script's shell ignores both of the keyboard's signals for a job in the background, and the
 * script may still end a recording with `kill -INT`. */
static gboolean
is_heeded (const CprofSignals *signals, int number)
{
  return !was_ignored (signals, number) || (number == SIGINT && was_ignored (signals, SIGQUIT));
}

gboolean
cprof_signals_watch (CprofSignals *signals)
{
  sigset_t watched;

  *signals = (CprofSignals){ 0 };
  for (int number = 1; number < NSIG; number++)
    {
      struct sigaction action;

      if (sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        sigaddset (&signals->inherited_ignored, number);
    }

  /* If our parent ignores SIGCHLD, the command's status would be thrown away. */
  signal (SIGCHLD, SIG_DFL);
  sigemptyset (&watched);
  sigaddset (&watched, SIGCHLD);
  for (size_t i = 0; i < G_N_ELEMENTS (ending); i++)
    if (is_heeded (signals, ending[i]))
      sigaddset (&watched, ending[i]);

  signals->watched = watched;
  signals->fd = signalfd (-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
  sigaddset (&watched, SIGPIPE);
  sigprocmask (SIG_BLOCK, &watched, &signals->inherited_mask);
  return signals->fd >= 0;
}

void
cprof_signals_watch_requests (CprofSignals *signals)
{
  sigaddset (&signals->watched, SIGUSR1);
  sigprocmask (SIG_BLOCK, &signals->watched, NULL);
  signalfd (signals->fd, &signals->watched, 0);
}

void
cprof_signals_restore (const CprofSignals *signals)
{
  /* GLib resets several before it calls this. */
  for (int number = 1; number < NSIG; number++)
    if (was_ignored (signals, number))
      signal (number, SIG_IGN);
  sigprocmask (SIG_SETMASK, &signals->inherited_mask, NULL);
}

void
cprof_signals_take (CprofSignals *signals, pid_t child)
{
  struct signalfd_siginfo info;

  while (read (signals->fd, &info, sizeof info) == sizeof info)
    {
      int number = info.ssi_signo;
      gboolean is_typed = info.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);

      signals->is_save_requested |= number == SIGUSR1;
      if (number == SIGCHLD || number == SIGUSR1 || (is_typed && was_ignored (signals, number)))
        continue;
      *(is_typed ? &signals->typed : &signals->sent) = number;
      if (child != 0 && !is_typed)
        kill (child, number);
      /* The terminal signals its foreground group, which a command such as `timeout` leaves. */
      else if (child != 0 && getpgid (child) != getpgrp ())
        kill (getpgid (child) == child ? -child : child, number);
    }
}

void
cprof_signals_share_fate (int wait_status)
{
  sigset_t interrupt;

  if (!WIFSIGNALED (wait_status) || WTERMSIG (wait_status) != SIGINT)
    return;
  fflush (NULL);
  signal (SIGINT, SIG_DFL);
  sigemptyset (&interrupt);
  sigaddset (&interrupt, SIGINT);
  sigprocmask (SIG_UNBLOCK, &interrupt, NULL);
  raise (SIGINT);
}
