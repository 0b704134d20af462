/* Keeps a thread that starts many short threads from losing its samples to them.
 *
 * At a switch between relatives whose events are copies of each other, the kernel saves time by
 * swapping the events. A thread that then ends takes the other's progress towards a sample with it.
 * While a thread has an event that is not inherited, its new children do not count as copies. Their
 * switches cost more, so only threads that need it get such an event. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define CPROF_MAX_SPAWNERS 64

typedef struct
{
  pid_t tid;
  int fd; /* of its own event, or negative */
  unsigned n_short_children;
  uint64_t last_ns; /* when the latest of them ended */
} CprofSpawner;

/* It starts zeroed. */
typedef struct
{
  CprofSpawner all[CPROF_MAX_SPAWNERS];
  size_t n;
} CprofSpawners;

/* Takes the life of a child of the thread @tid. */
void cprof_spawners_add_child (CprofSpawners *spawners, pid_t tid, uint64_t start_ns,
                               uint64_t end_ns);
/* Lets go of the threads that have had no short child for a while. UINT64_MAX lets go of all. */
void cprof_spawners_expire (CprofSpawners *spawners, uint64_t now_ns);
