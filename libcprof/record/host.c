/* Does what the recorder needs from the system in ways that leave the host undisturbed. */
#include "record/host.h"

#include "record/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED() __libc_single_threaded
#else
#include <sys/stat.h>
#define IS_SINGLE_THREADED() has_one_task ()

static bool
has_one_task (void)
{
  struct stat status;

  return stat ("/proc/self/task", &status) == 0 && status.st_nlink == 3;
}
#endif

#define PREFERRED_FD 200

void
cprof_shield_raise (CprofShield *shield)
{
  /* The kernel kills a process that faults with the signal blocked, handler or not. */
  static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGTRAP };
  sigset_t blocked;

  shield->saved_errno = errno;
  sigfillset (&blocked);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
    sigdelset (&blocked, faults[i]);
  pthread_sigmask (SIG_BLOCK, &blocked, &shield->signals);
  pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, &shield->cancel_state);
}

void
cprof_shield_lower (const CprofShield *shield)
{
  pthread_setcancelstate (shield->cancel_state, NULL);
  pthread_sigmask (SIG_SETMASK, &shield->signals, NULL);
  errno = shield->saved_errno;
}

void *
cprof_host_map (size_t size)
{
  /* A heap profile would take what mmap() returns for the program's own memory. */
  void *pages = (void *) syscall (SYS_mmap, NULL, size, (long) (PROT_READ | PROT_WRITE),
                                  (long) (MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);

  return pages != MAP_FAILED ? pages : NULL;
}

bool
cprof_host_remap (void *address, size_t size, int fd)
{
  long flags = MAP_FIXED | (fd >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);

  /* ThreadSanitizer takes mmap() for a write, though the kernel makes the swap atomic. */
  return syscall (SYS_mmap, address, size, (long) (PROT_READ | PROT_WRITE), flags, (long) fd, 0L)
         != -1;
}

int
cprof_host_open (const char *path, int flags)
{
  int fd = open (path, flags | O_CLOEXEC | O_NOCTTY, 0666);
  int moved;

  if (fd < 0)
    return -1;
  moved = fcntl (fd, F_DUPFD_CLOEXEC, PREFERRED_FD);
  if (moved < 0 && fd > STDERR_FILENO)
    return fd;
  if (moved < 0)
    moved = fcntl (fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close (fd);
  return moved;
}

uint64_t
cprof_host_file_limit (void)
{
  struct rlimit limit;

  return getrlimit (RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

int
cprof_host_write (int fd, const void *data, size_t size, uint64_t offset)
{
  if (offset + size > cprof_host_file_limit ())
    return -EFBIG;

  for (size_t done = 0; done < size;)
    {
      ssize_t n = pwrite (fd, (const char *) data + done, size - done, offset + done);

      if (n > 0)
        done += n;
      else if (n == 0 || errno != EINTR)
        return n == 0 ? -ENOSPC : -errno;
    }
  return 0;
}

const char *
cprof_host_getenv (const char *name)
{
  const char *value = secure_getenv (name);

  return value != NULL && *value != '\0' ? value : NULL;
}

void
cprof_host_setenv (const char *name, const char *value)
{
  if (!IS_SINGLE_THREADED ())
    return;
  if (value != NULL)
    setenv (name, value, 1);
  else
    unsetenv (name);
}

bool
cprof_parse_size (const char *text, uint64_t *bytes)
{
  static const char prefixes[] = "kmgt";
  const char *prefix;
  double value = 0, scale = 1;
  bool has_digits = false, has_point = false;

  /* strtod() would follow the host's locale. */
  for (text += strspn (text, " "); (*text >= '0' && *text <= '9') || (*text == '.' && !has_point);
       text++)
    if (*text == '.')
      has_point = true;
    else
      {
        value = value * 10 + (*text - '0');
        scale *= has_point ? 10 : 1;
        has_digits = true;
      }

  text += strspn (text, " ");
  if (*text != '\0' && (prefix = strchr (prefixes, *text | 0x20)) != NULL)
    {
      value *= (double) (UINT64_C (1) << 10 * (prefix - prefixes + 1));
      text += (text[1] | 0x20) == 'i' ? 2 : 1;
    }
  if ((*text | 0x20) == 'b')
    text++;

  if (!has_digits || text[strspn (text, " ")] != '\0' || !(value / scale < 0x1p63))
    return false;
  *bytes = value / scale;
  return true;
}

uint64_t
cprof_host_getenv_size (const char *name)
{
  const char *text = cprof_host_getenv (name);
  uint64_t bytes = 0;

  if (text != NULL && !cprof_parse_size (text, &bytes))
    cprof_host_warn ("%s=%s is not a size such as 64M or 2G; ignoring it", name, text);
  return bytes;
}

void
cprof_host_warn (const char *format, ...)
{
  char line[1024] = "cprof: ";
  size_t length = strlen (line);
  CprofShield shield;
  sigset_t pending, raised;
  va_list arguments;

  cprof_shield_raise (&shield);
  va_start (arguments, format);
  vsnprintf (line + length, sizeof line - length, format, arguments);
  va_end (arguments);
  length = strlen (line);
  line[length++] = '\n';

  /* A closed pipe or a file at its limit must not kill the host for a line that is not its own. */
  sigpending (&pending);
  if (write (STDERR_FILENO, line, length) < 0 && (errno == EPIPE || errno == EFBIG))
    {
      int number = errno == EPIPE ? SIGPIPE : SIGXFSZ;

      sigemptyset (&raised);
      sigaddset (&raised, number);
      if (!sigismember (&pending, number))
        sigtimedwait (&raised, NULL, &(struct timespec){ 0 });
    }
  cprof_shield_lower (&shield);
}
