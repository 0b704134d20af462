/* Parses /proc/PID/maps with no allocation, no lock and no cancellation point. */
#include "base/proc-maps.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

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
  if (strnlen (line, 5) < 5 || line[2] != 'x')
    return false;
  line += 5;
  entry->offset = take_number (&line, 16);
  take_number (&line, 16);
  take_number (&line, 16);
  entry->inode = take_number (&line, 10);
  entry->path = line + strspn (line, " ");
  return true;
}

bool
cprof_maps_read (const char *path, char *buffer,
                 void (*visit) (const CprofMapsEntry *entry, void *data), void *data)
{
  long fd = syscall (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  bool is_overlong = false;
  size_t used = 0;
  long n_read;

  if (fd < 0)
    return false;

  while ((n_read = syscall (SYS_read, fd, buffer + used, CPROF_MAPS_BUFFER_SIZE - used)) > 0)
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
  syscall (SYS_close, fd);
  return true;
}
