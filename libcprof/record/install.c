/* Puts a new file at a path without harming what is there. Truncating would kill any process that
 * has the old file mapped, so the new one is made beside it and renamed. */
#include "format/live.h"
#include "record/clock.h"
#include "record/file.h"
#include "record/host.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef RENAME_NOREPLACE
#define RENAME_NOREPLACE 1
#endif

#define MAX_TRIES 100
#define RETRY_US 1000

uint64_t
cprof_random_id (void)
{
  uint64_t id;

  if (getrandom (&id, sizeof id, GRND_NONBLOCK) != sizeof id)
    id = cprof_clock_system_ns (CLOCK_REALTIME) ^ (uint64_t) getpid () << 40;
  return id;
}

/* As realpath(), for a file that need not exist. Uses @scratch, of PATH_MAX bytes. */
static int
resolve (const char *path, char *resolved, char *scratch)
{
  const char *slash = strrchr (path, '/');
  const char *name = slash != NULL ? slash + 1 : path;
  size_t length;

  if (realpath (path, resolved) != NULL)
    return 0;
  if (errno != ENOENT || *name == '\0')
    return -errno;

  if (snprintf (scratch, PATH_MAX, "%.*s.", (int) (name - path), path) >= PATH_MAX)
    return -ENAMETOOLONG;
  if (realpath (scratch, resolved) == NULL)
    return -errno;
  length = strcmp (resolved, "/") == 0 ? 0 : strlen (resolved);
  if (length + 1 + strlen (name) >= PATH_MAX)
    return -ENAMETOOLONG;
  resolved[length] = '/';
  memcpy (resolved + length + 1, name, strlen (name) + 1);
  return 0;
}

int
cprof_draft_open (CprofDraft *draft, const char *path)
{
  struct stat status;
  int result;

  if (path == NULL || *path == '\0')
    return -EINVAL;
  /* A device or a pipe cannot be mapped, and must not be renamed away. */
  if (stat (path, &status) == 0 && !S_ISREG (status.st_mode))
    return S_ISDIR (status.st_mode) ? -EISDIR : -ESPIPE;
  result = resolve (path, draft->path, draft->temporary);
  if (result != 0)
    return result;

  if (snprintf (draft->temporary, PATH_MAX, "%.*s/.cprof-%016" PRIx64,
                (int) (strrchr (draft->path, '/') - draft->path), draft->path, cprof_random_id ())
      >= PATH_MAX)
    return -ENAMETOOLONG;
  draft->fd = cprof_host_open (draft->temporary, O_RDWR | O_CREAT | O_EXCL);
  return draft->fd >= 0 ? 0 : -errno;
}

/* Returns -EAGAIN if another process is doing the same. @fd is -1 for an unreadable file. */
static int
retire (const char *path, int fd)
{
  struct stat opened, named;
  char old[PATH_MAX + sizeof ".old"];

  if (fd >= 0)
    {
      if (cprof_live_is_written (fd))
        return -EBUSY;
      /* Two processes may create the path at once. Without the lock, the slower would rename the
       * other's new trace to PATH.old. */
      if ((flock (fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || fstat (fd, &opened) != 0
          || stat (path, &named) != 0 || opened.st_ino != named.st_ino)
        return -EAGAIN;
      /* An empty file, as from mkstemp(), must not replace an earlier PATH.old. */
      if (opened.st_size == 0)
        return unlink (path) == 0 ? 0 : -errno;
    }

  snprintf (old, sizeof old, "%s.old", path);
  return rename (path, old) == 0 || errno == ENOENT ? 0 : -errno;
}

static int
try_to_install (const CprofDraft *draft)
{
  int fd = open (draft->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  struct stat link;
  int result = 0;

  if (fd >= 0 || errno == EACCES || (lstat (draft->path, &link) == 0 && S_ISLNK (link.st_mode)))
    result = retire (draft->path, fd);
  if (fd >= 0)
    close (fd);
  if (result != 0)
    return result;

  if (syscall (SYS_renameat2, AT_FDCWD, draft->temporary, AT_FDCWD, draft->path, RENAME_NOREPLACE)
      == 0)
    return 0;
  if (errno == EEXIST)
    return -EAGAIN;
  /* Some file systems lack the flag. */
  return rename (draft->temporary, draft->path) == 0 ? 0 : -errno;
}

int
cprof_draft_install (CprofDraft *draft, int status)
{
  if (status == 0)
    {
      for (int i = 0; i < MAX_TRIES && (status = try_to_install (draft)) == -EAGAIN; i++)
        usleep (RETRY_US);
    }
  if (status != 0)
    unlink (draft->temporary);
  return status == -EAGAIN ? -EBUSY : status;
}
