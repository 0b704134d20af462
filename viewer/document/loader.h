/* Loads and follows a file on a thread of its own, and brings the news to the main thread. */
#pragma once

#include "analysis/summary.h"

/* What has happened since the last news. The receiver takes references to what it keeps. */
typedef struct
{
  CprofTrace *trace;     /* a newer snapshot, or NULL */
  CprofSummary *summary; /* a newer summary of everything, or NULL */
  gboolean is_live;      /* as of the last summary */
  double progress;
  gboolean has_ended;
  GError *error;
} CprofLoadNews;

typedef void (*CprofLoadNewsFunc) (const CprofLoadNews *news, gpointer data);
typedef struct CprofLoader CprofLoader;

/* News that the main thread has no time for is merged into the next. */
CprofLoader *cprof_loader_start (const char *path, const CprofFilter *filter,
                                 CprofLoadNewsFunc func, gpointer data);
/* Tells the thread to stop, without waiting for it. No more news comes. */
void cprof_loader_stop (CprofLoader *self);
