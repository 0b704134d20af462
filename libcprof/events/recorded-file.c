/* Compares a file's times with the start of a recording. */
#include "events/recorded-file.h"

#include "format/live.h"

#include <sys/stat.h>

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
