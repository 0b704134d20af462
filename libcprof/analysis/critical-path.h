/* The critical path: the chain of work, across threads and processes, that a stretch of time really
 * depended on. It is found by walking back from the end, from each wait to its waker. */
#pragma once

#include "analysis/dependencies.h"

typedef enum
{
  CPROF_PATH_RUNNING,
  CPROF_PATH_BLOCKED,   /* with no known waker, so unexplained */
  CPROF_PATH_PREEMPTED, /* ready to run, as from a wake-up until it got a CPU */
  CPROF_N_PATH_STATES,
} CprofPathState;

typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t thread;
  CprofPathState state;
  uint32_t held_stack; /* where it held the lock that the path goes on through, or CPROF_NONE */
} CprofPathSpan;

/* The path's time at one place, or on one thread. */
typedef struct
{
  uint32_t site;    /* a frame or a section; CPROF_NONE for a thread, and where nothing tells */
  uint32_t thread;  /* of a place: the first of those with one name */
  uint32_t call;    /* what a place's longest blocked span was in: a site, or CPROF_NONE */
  int64_t start_ns; /* when it first joins the path */
  int64_t total_ns;
  int64_t state_ns[CPROF_N_PATH_STATES];
} CprofPathShare;

typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t thread; /* on which it ends; CPROF_NONE if it is empty */
  int64_t state_ns[CPROF_N_PATH_STATES];
  GArray *spans;        /* of CprofPathSpan, in time order; they fill the path exactly */
  GArray *places;       /* of CprofPathShare, longest first */
  GArray *threads;      /* likewise */
  GHashTable *commands; /* the command lines of their processes, by number */
} CprofCriticalPath;

/* Walks back from @to_ns on @thread to @from_ns, both cut to the run. For a section or a frame,
 * give its bar's times and thread. With CPROF_NONE it starts on the program's main thread or, if
 * that has long ended, on the last to end. The cost follows the number of waits on the path. */
CprofCriticalPath *cprof_critical_path_new (const CprofDependencies *dependencies, uint32_t thread,
                                            int64_t from_ns, int64_t to_ns);
CprofCriticalPath *cprof_critical_path_ref (CprofCriticalPath *path);
void cprof_critical_path_unref (CprofCriticalPath *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofCriticalPath, cprof_critical_path_unref)

/* For critical-path.c: fills in the places, the threads and the times from the spans. */
void cprof_critical_path_sum (CprofCriticalPath *path, const CprofDependencies *dependencies);
