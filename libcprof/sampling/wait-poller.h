/* Finds waits where no switches are reported, by asking /proc about each thread in turn. */
#pragma once

#include "sampling/collector.h"

typedef struct CprofWaitPoller CprofWaitPoller;

/* Watches @pid or, if that is 0, the children of the calling thread; and their descendants. Returns
 * NULL if there is no memory. */
CprofWaitPoller *cprof_wait_poller_new (CprofCollector *collector, pid_t pid);
/* Watches the threads of the task table, which perf keeps. */
CprofWaitPoller *cprof_wait_poller_new_beside_perf (CprofCollector *collector);
/* Has such a poller go on as under the timers, just before perf is closed. */
void cprof_wait_poller_leave_perf (CprofWaitPoller *self);
/* Call it after the waiting records are drained. The last round leaves out no thread. */
void cprof_wait_poller_run (CprofWaitPoller *self, bool is_last);
/* Calls cprof_waits_note_ongoing() for the waits that are going on. */
void cprof_wait_poller_note_ongoing (CprofWaitPoller *self, bool is_urgent);
/* Writes the waits that are still going on. */
void cprof_wait_poller_end (CprofWaitPoller *self);
void cprof_wait_poller_free (CprofWaitPoller *self);
