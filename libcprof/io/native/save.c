/* Saves a loaded trace by replaying it into the writer. */
#include "io/native/writer.h"

#include "store/trace.h"

gboolean
cprof_native_save (const CprofTrace *trace, const CprofFilter *filter, const char *path,
                   const CprofProgress *progress, GError **error)
{
  return cprof_native_save_with_source (trace, filter, NULL, path, progress, error);
}

gboolean
cprof_native_save_with_source (const CprofTrace *trace, const CprofFilter *filter,
                               CprofStoredSources *more, const char *path,
                               const CprofProgress *progress, GError **error)
{
  g_autoptr (CprofOutput) output = cprof_output_open (path, error);
  g_autoptr (CprofNativeWriter) writer = NULL;

  if (output == NULL)
    return FALSE;
  writer = cprof_native_writer_new (cprof_trace_catalog (trace), output);
  if (cprof_filter_has_range (filter))
    cprof_native_writer_add_property (writer, CPROF_PROPERTY_RANGE);
  if (cprof_filter_chooses_threads (filter))
    cprof_native_writer_add_property (writer, CPROF_PROPERTY_THREADS);
  if (!cprof_trace_replay (trace, filter, cprof_native_writer_input (writer), progress, error))
    return FALSE;
  if (more != NULL)
    cprof_native_writer_add_sources (writer, more);
  cprof_native_writer_finish (writer);
  return cprof_output_commit (output, error);
}
