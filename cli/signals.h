/* Signals while cprof runs the user's command. They belong to the command: cprof only watches. */
#pragma once

#include <glib.h>
#include <signal.h>

typedef struct
{
  int fd; /* readable when a signal has come */
  sigset_t watched;
  sigset_t inherited_mask;
  sigset_t inherited_ignored;
  int sent;  /* the last signal that was sent to cprof itself, or 0 */
  int typed; /* the last that came from the terminal's keyboard, or 0 */
  gboolean is_save_requested;
} CprofSignals;

/* Blocks the signals that would end cprof, and SIGCHLD. Returns FALSE with errno set on failure. */
gboolean cprof_signals_watch (CprofSignals *signals);
/* Has SIGUSR1 set is_save_requested from now on. */
void cprof_signals_watch_requests (CprofSignals *signals);
/* In the child: gives it the mask and the ignored signals that cprof was started with. */
void cprof_signals_restore (const CprofSignals *signals);
/* Notes the signals that have come. @child, unless it is 0, gets those that it has not had. */
void cprof_signals_take (CprofSignals *signals, pid_t child);

/* Dies of SIGINT if @wait_status says that the command did. A shell goes on with its loop or script
 * after a mere exit status of 130. */
void cprof_signals_share_fate (int wait_status);
