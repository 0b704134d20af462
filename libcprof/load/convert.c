/* Joins the readers to the exporters. */
#include "load/convert.h"

#include "load/reader.h"

#include <sys/stat.h>

static gboolean
is_same_file (const char *input, const char *output)
{
  struct stat in, out;

  return (g_str_equal (input, "-") ? fstat (0, &in) : stat (input, &in)) == 0
         && (g_str_equal (output, "-") ? fstat (1, &out) : stat (output, &out)) == 0
         && S_ISREG (in.st_mode) && in.st_dev == out.st_dev && in.st_ino == out.st_ino;
}

gboolean
cprof_export_file (const char *input, const CprofExportFormat *format,
                   const CprofExportOptions *options, const char *output, char ***warnings,
                   GError **error)
{
  if (is_same_file (input, output))
    {
      g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                   "%s: the export would replace the trace itself; write it to another file",
                   cprof_path_label (input));
      return FALSE;
    }
  return cprof_export (&(CprofExportInput){ .path = input, .read = cprof_read_filtered }, format,
                       options, output, warnings, error);
}
