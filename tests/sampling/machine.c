/* A library to preload that acts out another machine. A file or folder of /sys is taken from sys in
 * the current folder if it is there. Hardware events count page faults: those of PMU 20 on the
 * first of $KIND_CPUS, and those of PMU 21 on the second. Like Apple's, they need exclude_guest. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *
redirect (const char *path)
{
  return strncmp (path, "/sys/", 5) == 0 && access (path + 1, F_OK) == 0 ? path + 1 : path;
}

DIR *open_folder (const char *path) __asm__("opendir");

DIR *
open_folder (const char *path)
{
  return fdopendir (openat (AT_FDCWD, redirect (path), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

int open_file (const char *path, int flags, mode_t mode) __asm__("open64");

int
open_file (const char *path, int flags, mode_t mode)
{
  return openat (AT_FDCWD, redirect (path), flags, mode);
}

long call (long number, void *a, long b, long c, long d, long e, long f) __asm__("syscall");

long
call (long number, void *a, long b, long c, long d, long e, long f)
{
  long (*real) (long, ...) = dlsym (RTLD_NEXT, "syscall");
  char *cpus = getenv ("KIND_CPUS");
  struct perf_event_attr attr;
  uint64_t pmu;

  if (number != SYS_perf_event_open || cpus == NULL
      || ((struct perf_event_attr *) a)->type == PERF_TYPE_SOFTWARE)
    return real (number, a, b, c, d, e, f);

  attr = *(struct perf_event_attr *) a;
  if (!attr.exclude_guest)
    {
      errno = EOPNOTSUPP;
      return -1;
    }
  pmu = attr.type == PERF_TYPE_HARDWARE ? attr.config >> 32 : attr.type;
  c = strtol (cpus, &cpus, 10);
  if (pmu == 21)
    c = strtol (cpus, NULL, 10);
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_PAGE_FAULTS;
  return real (number, &attr, b, c, d, e, f);
}
