/* Runs one kind of work off the main thread, where only the newest request matters. */
#pragma once

#include "util/progress.h"

#include <gio/gio.h>

/* A request is a struct of the caller's that holds both the question and the answer. */
typedef struct
{
  void (*work) (gpointer request, const CprofProgress *progress); /* on a worker */
  void (*done) (gpointer request, gpointer owner); /* on the main thread, unless cancelled */
  GDestroyNotify free;                             /* on either */
} CprofJobClass;

/* Embed one in its owner, and cancel it before the owner goes. */
typedef struct
{
  const CprofJobClass *klass;
  gpointer owner;
  GCancellable *running;
  gpointer waiting;
  guint rest_source;
  gboolean skips_rest; /* the waiting request does */
  int64_t started_us;
  int64_t rested_us; /* when a queued request may start */
} CprofJob;

void cprof_job_init (CprofJob *job, const CprofJobClass *klass, gpointer owner);
/* Takes @request, and cancels all older ones: for what the user asked. */
void cprof_job_start (CprofJob *job, gpointer request);
/* Takes @request, and starts it after the running one plus a pause twice as long as that took. This
 * is for a growing trace, whose updates would otherwise cancel each other or take a whole core. */
void cprof_job_queue (CprofJob *job, gpointer request);
/* Takes @request, to start as soon as the running one ends: for work that cannot be stopped, which
 * would pile up with each key that is typed. */
void cprof_job_follow (CprofJob *job, gpointer request);
void cprof_job_cancel (CprofJob *job);
gboolean cprof_job_is_busy (const CprofJob *job);

/* Whether any job of the process is waiting or working, cancelled or not. */
gboolean cprof_jobs_are_busy (void);
