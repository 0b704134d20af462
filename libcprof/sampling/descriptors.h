/* Room for many descriptors in a process that is not ours. */
#pragma once

#include <stddef.h>
#include <sys/resource.h>

/* Zeroed, it changes nothing. */
typedef struct
{
  struct rlimit before;
  int floor; /* the lowest number that the process itself cannot use, or 0 */
} CprofDescriptorRoom;

/* Lifts the soft limit on descriptors if @n_wanted would take much of it. */
void cprof_descriptor_room_open (CprofDescriptorRoom *room, size_t n_wanted);
/* Returns @fd, or a number above the process's own limit that has taken its place. */
int cprof_descriptor_room_move (const CprofDescriptorRoom *room, int fd);
/* Puts the limit back. The descriptors above it stay open. */
void cprof_descriptor_room_close (CprofDescriptorRoom *room);
