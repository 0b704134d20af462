/* Saves a copy of this process's trace. It is apart from save.c so that the cprof command does not
 * link the recorder, whose constructor would act on CPROF_OUTPUT and CPROF_BACKEND. */
#include "record/recorder.h"
#include "record/save.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int
cprof_recording_save (const char *path)
{
  CprofShield shield;
  int fd, result, cancel_state;

  /* With a descriptor of its own, the copy need not hold the file lock or keep signals blocked. */
  if (!cprof_process_use_file (&shield, cprof_open_trace ()))
    return -ENOENT;
  fd = fcntl (cprof_file_fd (&cprof_recorder.file), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  result = -errno;
  cprof_process_release_file (&shield);
  if (fd < 0)
    return result;

  pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, &cancel_state);
  result = cprof_save_copy (fd, path, NULL, 0);
  close (fd);
  pthread_setcancelstate (cancel_state, NULL);
  return result;
}
