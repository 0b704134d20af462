/* Keeps descriptors above the soft limit, which bounds only the numbers of new ones. So the process
 * keeps its limit, all the room under it, and numbers that select() can take. */
#include "sampling/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#define HARMLESS_DIVISOR 8

void
cprof_descriptor_room_open (CprofDescriptorRoom *room, size_t n_wanted)
{
  struct rlimit *limit = &room->before;

  room->floor = 0;
  if (getrlimit (RLIMIT_NOFILE, limit) == 0 && n_wanted > limit->rlim_cur / HARMLESS_DIVISOR
      && limit->rlim_cur < limit->rlim_max && limit->rlim_cur < INT_MAX
      && setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit->rlim_max, limit->rlim_max }) == 0)
    room->floor = (int) limit->rlim_cur;
}

int
cprof_descriptor_room_move (const CprofDescriptorRoom *room, int fd)
{
  int moved = fd >= 0 && fd < room->floor ? fcntl (fd, F_DUPFD_CLOEXEC, room->floor) : -1;

  if (moved < 0)
    return fd;
  close (fd);
  return moved;
}

void
cprof_descriptor_room_close (CprofDescriptorRoom *room)
{
  if (room->floor != 0)
    setrlimit (RLIMIT_NOFILE, &room->before);
  room->floor = 0;
}
