/* The readers of other tools' formats. */
#pragma once

#include "cprof-trace.h"
#include "events/sink.h"
#include "util/progress.h"

/* Reads trace-event JSON, folded stacks or `perf script` text, gzipped or not, from the start of
 * @fd, a regular file that stays the caller's. Anything else gives an error that says what the file
 * is and what to do. Messages call the file @name. */
gboolean cprof_import (int fd, const char *name, CprofCatalog *catalog, CprofSink *sink,
                       const CprofProgress *progress, GError **error);
