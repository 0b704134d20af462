/* What the hosts share. A host prints what it observes, so that any difference from a bare run
 * shows in its output or its status. */
#pragma once

#include <stddef.h>

typedef struct
{
  const char *name;
  int (*run) (char **words);
} HostMode;

/* Each list ends with a NULL name. */
extern const HostMode host_stack_modes[], host_signal_modes[], host_limit_modes[],
    host_child_modes[];

/* Uses several ticks of CPU time, with little stack. It also allocates, and takes a lock. */
void host_work (void);
/* The same with arithmetic alone, which is safe in a signal handler. */
void host_spin (void);
/* Runs @function in a thread and waits for it. */
void host_in_thread (void *(*function) (void *), void *data);
