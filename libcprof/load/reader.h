/* Reads a trace of any format, told by its content, into a catalog and a sink. */
#pragma once

#include "cprof-trace.h"
#include "events/filter.h"
#include "load/input-file.h"
#include "util/progress.h"

/* Pushes every event of @path ("-" is standard input) to @sink. A file that is still being written
 * is read as far as it goes. Damage that leaves something to show is a warning in @catalog; an
 * error names the file, the place and the cause. */
gboolean cprof_read (const char *path, CprofCatalog *catalog, CprofSink *sink,
                     const CprofProgress *progress, GError **error);

/* The same for what @filter keeps (NULL: all), which is faster than filtering afterwards. A filter
 * that keeps nothing gives CPROF_TRACE_ERROR_EMPTY, with a message that says what there is. */
gboolean cprof_read_filtered (const char *path, const CprofFilter *filter, CprofCatalog *catalog,
                              CprofSink *sink, const CprofProgress *progress, GError **error);

typedef struct
{
  const CprofFilter *filter;     /* or NULL */
  gboolean allows_nothing;       /* a filter that keeps nothing is no error */
  const CprofProgress *progress; /* or NULL */
  /* If set, an input that grows is read until it ends. This is called whenever the reader has
   * caught up and something has changed, except at the end. To stop, set @error and return FALSE.
   */
  gboolean (*caught_up) (gpointer data, GError **error);
  gpointer data;
} CprofReadOptions;

/* The same for an input that is already open. */
gboolean cprof_read_input_file (CprofInputFile *source, const CprofReadOptions *options,
                                CprofCatalog *catalog, CprofSink *sink, GError **error);

/* What messages call @path: itself, or "standard input". */
static inline const char *
cprof_path_label (const char *path)
{
  return g_str_equal (path, "-") ? "standard input" : path;
}
