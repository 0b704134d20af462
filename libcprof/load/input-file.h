/* Any input as a regular file: a pipe is copied to a temporary one, and a gzipped .cprof unpacked.
 */
#pragma once

#include "format/layout.h"
#include "util/progress.h"

typedef struct
{
  char *name; /* for messages */
  int fd;
  gboolean is_native;
  CprofFileHeader header; /* blank unless it is native and intact */

  int pipe_fd; /* what is still being spooled, or -1 */
} CprofInputFile;

/* Opens @path, where "-" is standard input, and refuses what is empty or from a later cprof. With
 * @follow, a pipe that carries a trace in order, as `cprof stream` writes it, is left open. */
CprofInputFile *cprof_input_file_open (const char *path, gboolean follow,
                                       const CprofProgress *progress, GError **error);
void cprof_input_file_free (CprofInputFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofInputFile, cprof_input_file_free)

/* Whether it may still grow. Ask first and read afterwards, or its end may be missed. */
gboolean cprof_input_file_is_growing (CprofInputFile *self);
/* Waits until @deadline_us, on the monotonic clock, copying what a pipe delivers meanwhile. */
gboolean cprof_input_file_wait (CprofInputFile *self, gint64 deadline_us, GError **error);
