/* Loads a file into memory, showing it as it comes, and follows it while it grows. */
#pragma once

#include "analysis/summary.h"

typedef struct
{
  const CprofFilter *filter; /* or NULL */
  /* Keep reading a live file or pipe until its writer ends, or the progress function, which is
   * still called many times a second, says stop. Following releases a program held by CPROF_WAIT.
   */
  gboolean follow;
  const CprofProgress *progress; /* or NULL */
  /* If set, it is called on the loading thread: soon after the start and now and then during a long
   * load, with a NULL @summary; and with a full summary, paths included, whenever the reader has
   * caught up and something has changed. A summary that is slow to make may come in a later call.
   * The last call has the trace that is returned. It must take references to what it keeps. */
  void (*update) (CprofTrace *trace, CprofSummary *summary, gpointer data);
  gpointer data;
} CprofLoadOptions;

/* @path may be "-", and @options NULL. Fails with CPROF_TRACE_ERROR_TOO_LARGE before the machine
 * would swap. */
CprofTrace *cprof_load (const char *path, const CprofLoadOptions *options, GError **error);
