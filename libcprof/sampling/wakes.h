/* Wake-ups that come of the starts and the ends of threads and processes, and those that the
 * kernel's tracepoint sched_waking reports. */
#pragma once

#include "sampling/task-table.h"
#include "sampling/types.h"

typedef struct
{
  uint64_t time_ns;
  uint32_t thread; /* the trace's id */
  uint32_t stack;
  uint32_t flags; /* as in a WAKE */
} CprofWaker;

/* It starts zeroed. */
typedef struct
{
  CprofMap families; /* of Family, by tid */
  size_t pid_offset; /* of the woken thread in the tracepoint's data */
} CprofWakes;

void cprof_wakes_clear (CprofWakes *wakes);

/* Writes that @waker woke @task, which ran again at @resumed_ns. */
void cprof_wakes_write (CprofCollector *collector, const CprofSeenThread *task, CprofWaker waker,
                        uint64_t resumed_ns);

/* Fills in @attr for the tracepoint, or returns false if this user cannot have it. */
bool cprof_wakes_find_tracepoint (CprofWakes *wakes, struct perf_event_attr *attr);
void cprof_wakes_add_sample (CprofCollector *collector, const struct perf_event_header *header);

/* The thread @creator_tid started @task. */
void cprof_wakes_start (CprofCollector *collector, const CprofSeenThread *task, pid_t creator_tid,
                        uint64_t time_ns);
/* Without perf: @task is about to start a program, and the program tells only its parent's pid. */
void cprof_wakes_spawn (CprofCollector *collector, const CprofSeenThread *task, uint64_t time_ns);
void cprof_wakes_start_program (CprofCollector *collector, const CprofSeenThread *task,
                                pid_t parent_pid);

/* Call these before the task table forgets @task, and before the wait of @task is ended. */
void cprof_wakes_exit (CprofCollector *collector, const CprofSeenThread *task, uint64_t time_ns);
void cprof_wakes_resume (CprofCollector *collector, const CprofSeenThread *task, uint64_t time_ns);

/* A hook saw @task wait from @start_ns to @end_ns, and reap @child. Returns whether the child's end
 * was what it waited for. Without a time for that end, @is_sure decides. */
bool cprof_wakes_reap (CprofCollector *collector, const CprofSeenThread *task, pid_t child,
                       uint64_t start_ns, uint64_t end_ns, bool is_sure);
