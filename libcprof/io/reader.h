/* Reads a trace of any format, told by its content, into a catalog and a sink. */
#pragma once

#include "cprof-trace.h"
#include "trace/progress.h"
#include "trace/sink.h"

/* Pushes every event of @path ("-" is standard input) to @sink. A file that is still being written
 * is read as far as it goes. Damage that leaves something to show is a warning in @catalog; an
 * error names the file, the place and the cause. */
gboolean cprof_read (const char *path, CprofCatalog *catalog, CprofSink *sink,
                     const CprofProgress *progress, GError **error);
