/* Reads what /proc/PID/task/TID says of a thread. */
#pragma once

#include "preload/records.h"

#include <stdbool.h>
#include <sys/types.h>

/* schedstat */
typedef struct
{
  uint64_t cpu_ns;
  uint64_t queued_ns;
  uint64_t n_runs;
} CprofTaskCounts;

/* stat */
typedef struct
{
  char name[CPROF_COMM_SIZE];
  char state; /* 'X' if the thread is gone */
  bool is_exiting;
} CprofTaskStat;

/* Returns a descriptor that tells this thread from a later one with the same id, or -1. */
int cprof_task_counts_open (pid_t pid, pid_t tid);
/* Reads through @fd, unless that is -1. Returns false if the thread is gone. */
bool cprof_task_counts_read (pid_t pid, pid_t tid, int fd, CprofTaskCounts *counts);

CprofTaskStat cprof_task_stat_read (pid_t pid, pid_t tid);
