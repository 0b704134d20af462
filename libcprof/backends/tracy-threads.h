/* The zones that each thread has open in Tracy. At exit its client waits for the server, which
 * waits for every zone to end, so those that are left open must be ended for it. */
#pragma once

#include "backends/tracy-zones.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

typedef struct CprofTracyThread CprofTracyThread;
struct CprofTracyThread
{
  CprofTracyZone *zones; /* outermost first */
  size_t n_zones;
  size_t capacity;
  void *queue; /* Tracy's, for this thread; or NULL */
  uint32_t tid;
  bool is_busy;
  CprofTracyThread *previous;
  CprofTracyThread *next;
};

/* Call once the client is loaded. */
void cprof_tracy_threads_start (void);
/* Ends the zones of every thread, and keeps all threads out from then on. */
void cprof_tracy_threads_stop (void);

/* Every call that adds to a thread's queue goes between these two. The first returns NULL after the
 * stop, once the thread has lost its queue, or if memory ran out. */
CprofTracyThread *cprof_tracy_thread_enter (void);
void cprof_tracy_thread_leave (CprofTracyThread *thread);
/* Makes room for one more zone, or returns false. */
bool cprof_tracy_thread_reserve (CprofTracyThread *thread);
/* Names the calling thread. Without a call, it gets the kernel's name for it as it exits. */
void cprof_tracy_thread_set_name (const char *name);

#pragma GCC visibility pop
