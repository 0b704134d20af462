/* Compares a file's times with the start of a recording. */
#include "events/recorded-file.h"

#include "format/live.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NS_PER_S 1000000000

static gboolean
is_after (struct timespec time, int64_t wall_ns)
{
  return (CPROF_COMPARE (time.tv_sec, wall_ns / NS_PER_S)
              ?: CPROF_COMPARE (time.tv_nsec, wall_ns % NS_PER_S))
         > 0;
}

gboolean
cprof_file_predates_run (CprofCatalog *catalog, const char *path)
{
  const CprofRunInfo *info = cprof_catalog_info (catalog);
  char boot_id[40];
  struct stat status;

  cprof_live_boot_id (boot_id);
  return g_strcmp0 (info->boot_id, boot_id) == 0 && stat (path, &status) == 0
         && S_ISREG (status.st_mode) && !is_after (status.st_ctim, info->origin_wall_ns);
}

gboolean
cprof_file_is_newer_than_run (CprofCatalog *catalog, const char *path)
{
  int64_t start_ns = cprof_catalog_info (catalog)->origin_wall_ns;
  struct stat status;

  return start_ns != CPROF_UNKNOWN && stat (path, &status) == 0
         && is_after (status.st_mtim, start_ns);
}

gboolean
cprof_file_is_newer_than_module (const char *path, const char *module)
{
  struct stat source, built;

  return path != NULL && module != NULL && stat (path, &source) == 0 && stat (module, &built) == 0
         && source.st_mtime > built.st_mtime;
}

gboolean
cprof_trace_file_was_recorded_here (const char *path)
{
  int fd = g_file_test (path, G_FILE_TEST_IS_REGULAR) ? open (path, O_RDONLY | O_CLOEXEC) : -1;
  CprofFileHeader header;
  struct stat status;
  char boot_id[40];
  gboolean is_read;

  if (fd < 0)
    return FALSE;
  is_read = fstat (fd, &status) == 0 && pread (fd, &header, sizeof header, 0) == sizeof header;
  close (fd);
  cprof_live_boot_id (boot_id);
  return is_read && status.st_uid == geteuid () && header.inode == status.st_ino
         && strncmp (header.boot_id, boot_id, sizeof boot_id) == 0;
}
