/* Chooses the back ends that CPROF_BACKEND names. */
#include "record/backend.h"
#include "record/host.h"

const CprofBackend *
cprof_backends_start (const char *list, bool *wants_file)
{
  if (strcmp (list, "file") != 0)
    cprof_host_warn ("CPROF_BACKEND=%s: this build has only the back end \"file\"", list);
  return NULL;
}
