/* The processes that the Record dialog offers to attach to. */
#pragma once

#include <glib.h>

typedef struct
{
  int pid;
  char *label; /* "server (4711) --port 80" */
} CprofRunningProcess;

/* Returns a CprofRunningProcess for each that the user may sample, newest first. */
GArray *cprof_running_processes_list (void);
