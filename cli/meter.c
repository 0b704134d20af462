/* Draws progress on standard error, and turns signals into a cancelled error. */
#include "meter.h"

#include "cprof-trace.h"
#include "util/text.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_DRAW_US (G_USEC_PER_SEC / 2)
#define REDRAW_US (G_USEC_PER_SEC / 10)
/* A line that wraps cannot be wiped with a carriage return. */
#define MAX_NAME_CHARS 30

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t caught_signal;

struct CprofCliMeter
{
  CprofProgress progress;
  char *label; /* NULL if nothing is to be shown */
  gint64 next_draw_us;
  gboolean is_drawn;
  struct sigaction saved[G_N_ELEMENTS (stop_signals)];
};

static void
on_signal (int number)
{
  caught_signal = number;
}

/* A shell only stops a loop if its command died of the signal. */
static void
die_of_caught_signal (void)
{
  if (caught_signal == 0)
    return;
  signal (caught_signal, SIG_DFL);
  raise (caught_signal);
}

static gboolean
update (double fraction, gpointer data, GError **error)
{
  CprofCliMeter *self = data;

  if (caught_signal != 0)
    {
      g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED, "interrupted");
      return FALSE;
    }
  if (self->label == NULL || g_get_monotonic_time () < self->next_draw_us)
    return TRUE;

  if (fraction >= 0)
    fprintf (stderr, "\r%s %3d%%\033[K", self->label, (int) (MIN (fraction, 1) * 100));
  else
    fprintf (stderr, "\r%s\033[K", self->label);
  self->is_drawn = TRUE;
  self->next_draw_us = g_get_monotonic_time () + REDRAW_US;
  return TRUE;
}

static gboolean
can_draw (void)
{
  return isatty (STDERR_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0
         && tcgetpgrp (STDERR_FILENO) == getpgrp ();
}

CprofCliMeter *
cprof_cli_meter_new (const char *verb, const char *name)
{
  static gboolean has_exit_hook;
  /* A second signal is not caught, in case the work is stuck. */
  struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND };
  CprofCliMeter *self = g_new0 (CprofCliMeter, 1);

  self->progress = (CprofProgress){ update, self };
  self->next_draw_us = g_get_monotonic_time () + FIRST_DRAW_US;
  if (verb != NULL && can_draw ())
    {
      g_autofree char *safe = cprof_text_printable (name);
      glong excess = MAX (g_utf8_strlen (safe, -1) - MAX_NAME_CHARS, 0);

      self->label = g_strdup_printf ("%s %s%s…", verb, excess > 0 ? "…" : "",
                                     g_utf8_offset_to_pointer (safe, excess));
    }

  if (!has_exit_hook)
    has_exit_hook = atexit (die_of_caught_signal) == 0;
  for (size_t i = 0; i < G_N_ELEMENTS (stop_signals); i++)
    {
      sigaction (stop_signals[i], NULL, &self->saved[i]);
      if (self->saved[i].sa_handler != SIG_IGN)
        sigaction (stop_signals[i], &action, NULL);
    }
  return self;
}

const CprofProgress *
cprof_cli_meter_progress (CprofCliMeter *self)
{
  return &self->progress;
}

void
cprof_cli_meter_free (CprofCliMeter *self)
{
  if (self == NULL)
    return;
  for (size_t i = 0; i < G_N_ELEMENTS (stop_signals); i++)
    sigaction (stop_signals[i], &self->saved[i], NULL);
  if (self->is_drawn)
    fputs ("\r\033[K", stderr);
  g_free (self->label);
  g_free (self);
}
