/* Names the sockets of another process. */
#pragma once

#include "base/map.h"

#include <sys/types.h>

/* It starts zeroed. */
typedef struct
{
  CprofMap names; /* by inode */
  uint64_t paid_until_ns;
} CprofSockets;

/* Returns a name such as "TCP 127.0.0.1:5432", valid until the next call, or NULL. @link is the
 * path in /proc of @pid's descriptor for the socket @inode. */
const char *cprof_sockets_name (CprofSockets *sockets, pid_t pid, const char *link, uint64_t inode);
void cprof_sockets_clear (CprofSockets *sockets);
