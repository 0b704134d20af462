/* Gives a writer to a thread of a recording process. It has its own file so that a tool that only
 * writes traces does not link the recorder, whose constructor would act on CPROF_OUTPUT. */
#include "record/recorder.h"

#include <errno.h>

int
cprof_writer_attach (CprofWriter **writer)
{
  char join_value[sizeof cprof_recorder.file.join_value];
  int result = cprof_recording_join_value_ (join_value, sizeof join_value);

  *writer = NULL;
  if (result == 0)
    result = cprof_writer_join (join_value, writer);
  return result == -ESTALE ? -ENOENT : result;
}
