/* A source: any input as a regular file. Pipes are spooled, and a gzipped .cprof is unpacked. */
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
} CprofSource;

/* Opens @path, where "-" is standard input, and refuses what is empty or from a later cprof. With
 * @follow, a pipe that carries a trace in order, as `cprof stream` writes it, is left open. */
CprofSource *cprof_source_open (const char *path, gboolean follow, const CprofProgress *progress,
                                GError **error);
void cprof_source_free (CprofSource *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSource, cprof_source_free)

/* Whether it may still grow. Ask first and read afterwards, or its end may be missed. */
gboolean cprof_source_is_growing (CprofSource *self);
/* Gives it until @deadline_us, on the monotonic clock, to grow. */
gboolean cprof_source_wait (CprofSource *self, gint64 deadline_us, GError **error);
