/* Loads and follows a file on a thread of its own, and sends updates to the main thread. */
#pragma once

#include "analysis/summary.h"

/* What has happened since the last update. The receiver takes references to what it keeps. */
typedef struct
{
  CprofTrace *trace;     /* a newer snapshot, or NULL */
  CprofSummary *summary; /* a newer summary of everything, or NULL */
  gboolean is_live;      /* as of the last summary */
  double progress;
  gboolean has_ended;
  GError *error;
} CprofLoadUpdate;

typedef void (*CprofLoadUpdateFunc) (const CprofLoadUpdate *update, gpointer data);
typedef struct CprofLoader CprofLoader;

/* An update that the main thread has no time for is merged into the next. */
CprofLoader *cprof_loader_start (const char *path, const CprofFilter *filter,
                                 CprofLoadUpdateFunc func, gpointer data);
/* Tells the thread to stop, without waiting for it. No more updates come. */
void cprof_loader_stop (CprofLoader *self);
