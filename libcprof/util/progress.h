/* How long work reports its progress, and is told to stop. */
#pragma once

#include "cprof-trace.h"

typedef struct
{
  /* Called on the working thread every few milliseconds, between events. @fraction runs from 0 to
   * 1, or is negative when the total is unknown. To stop the work, set @error and return FALSE. */
  gboolean (*update) (double fraction, gpointer data, GError **error);
  gpointer data;
} CprofProgress;

/* Returns FALSE, with @error set, if the work must stop. @progress may be NULL. */
static inline gboolean
cprof_progress_update (const CprofProgress *progress, double fraction, GError **error)
{
  return progress == NULL || progress->update (fraction, progress->data, error);
}

/* An update function that stops the work once the int at @is_stopped is set. */
static inline gboolean
cprof_progress_check_flag (double fraction, gpointer is_stopped, GError **error)
{
  if (!g_atomic_int_get ((int *) is_stopped))
    return TRUE;
  g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED, "cancelled");
  return FALSE;
}
