/* Parses a thread's schedstat and stat. */
#include "sampling/task-files.h"

#include "format/live.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIELDS_FROM_STATE_TO_FLAGS 6
#define PF_EXITING 4

int
cprof_task_counts_open (pid_t pid, pid_t tid)
{
  char path[64];

  snprintf (path, sizeof path, "/proc/%d/task/%d/schedstat", pid, tid);
  return open (path, O_RDONLY | O_CLOEXEC);
}

bool
cprof_task_counts_read (pid_t pid, pid_t tid, int fd, CprofTaskCounts *counts)
{
  int read_fd = fd >= 0 ? fd : cprof_task_counts_open (pid, tid);
  char text[96], *rest;
  ssize_t length;

  if (read_fd < 0)
    return false;
  length = pread (read_fd, text, sizeof text - 1, 0);
  if (read_fd != fd)
    close (read_fd);
  if (length <= 0)
    return false;
  text[length] = '\0';
  counts->cpu_ns = strtoull (text, &rest, 10);
  counts->queued_ns = strtoull (rest, &rest, 10);
  counts->n_runs = strtoull (rest, NULL, 10);
  return true;
}

CprofTaskStat
cprof_task_stat_read (pid_t pid, pid_t tid)
{
  CprofTaskStat stat = { .state = 'X' };
  char path[64], text[128];
  const char *name, *field;

  /* "4242 (name) S ...", where the name may hold anything. */
  snprintf (path, sizeof path, "/proc/%d/task/%d/stat", pid, tid);
  cprof_live_read_text (path, text, sizeof text);
  if ((name = strchr (text, '(')) == NULL || (field = strrchr (name, ')')) == NULL
      || field[1] == '\0')
    return stat;
  snprintf (stat.name, sizeof stat.name, "%.*s", (int) (field - name - 1), name + 1);
  field += 2;
  stat.state = *field;
  for (int i = 0; i < FIELDS_FROM_STATE_TO_FLAGS && field != NULL; i++)
    field = strchr (field + 1, ' ');
  stat.is_exiting = field != NULL && (strtoul (field, NULL, 10) & PF_EXITING) != 0;
  return stat;
}
