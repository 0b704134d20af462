/* Parses /proc/PID/maps with no allocation, no lock and no cancellation point. */
#include "base/proc-maps.h"

#include "base/system-call.h"

#include <fcntl.h>
#include <linux/ioctl.h>
#include <string.h>

/* Reads a number and steps over the character after it. */
static uint64_t
take_number (const char **text, unsigned base)
{
  uint64_t value = 0;
  char c;

  for (; (c = **text) != '\0'; ++*text)
    if (c >= '0' && c <= '9')
      value = value * base + (c - '0');
    else if (c >= 'a' && c <= 'f')
      value = value * base + (c - 'a' + 10);
    else
      break;
  *text += c != '\0';
  return value;
}

/* "7f00-7f80 r-xp 00026000 fe:01 1234     /lib/libc.so.6" */
static bool
parse_line (const char *line, CprofMapsEntry *entry)
{
  entry->start = take_number (&line, 16);
  entry->end = take_number (&line, 16);
  if (strlen (line) < 5 || line[2] != 'x')
    return false;
  line += 5;
  entry->offset = take_number (&line, 16);
  take_number (&line, 16);
  take_number (&line, 16);
  entry->inode = take_number (&line, 10);
  while (*line == ' ')
    line++;
  entry->path = line;
  return true;
}

bool
cprof_maps_read (const char *path, char *buffer,
                 void (*visit) (const CprofMapsEntry *entry, void *data), void *data)
{
  long fd = CPROF_SYSCALL (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  bool is_overlong = false;
  size_t used = 0;
  long n_read;

  if (fd < 0)
    return false;

  while ((n_read = CPROF_SYSCALL (SYS_read, fd, buffer + used, CPROF_MAPS_BUFFER_SIZE - used)) > 0)
    {
      char *line = buffer, *end = buffer + used + n_read, *newline;
      CprofMapsEntry entry;

      for (; (newline = memchr (line, '\n', end - line)) != NULL; line = newline + 1)
        {
          *newline = '\0';
          if (!is_overlong && parse_line (line, &entry))
            visit (&entry, data);
          is_overlong = false;
        }
      used = end - line;
      if (used == CPROF_MAPS_BUFFER_SIZE)
        {
          is_overlong = true;
          used = 0;
        }
      memmove (buffer, line, used);
    }
  CPROF_SYSCALL (SYS_close, fd);
  return true;
}

/* The argument of PROCMAP_QUERY, which older headers lack. */
typedef struct
{
  uint64_t size, query_flags, address;
  uint64_t start, end, flags, page_size, offset, inode;
  uint32_t device_major, device_minor, path_size, build_id_size;
  uint64_t path, build_id;
} Query;

bool
cprof_maps_find (const char *path, uint64_t address, char *buffer, CprofMapsEntry *entry)
{
  Query query = { sizeof query, .address = address, .path_size = CPROF_MAPS_BUFFER_SIZE,
                  .path = (uintptr_t) buffer };
  long fd = CPROF_SYSCALL (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  bool is_found;

  if (fd < 0)
    return false;
  buffer[0] = '\0';
  is_found = CPROF_SYSCALL (SYS_ioctl, fd, _IOWR ('f', 17, Query), &query) == 0;
  CPROF_SYSCALL (SYS_close, fd);
  *entry = (CprofMapsEntry){ query.start, query.end, query.offset, query.inode, buffer };
  return is_found;
}
