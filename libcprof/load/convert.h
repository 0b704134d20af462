/* Exports a file without loading it. */
#pragma once

#include "io/export/export.h"

/* As cprof_export(), from the file @input, which it refuses to replace. */
gboolean cprof_export_file (const char *input, const CprofExportFormat *format,
                            const CprofExportOptions *options, const char *output, char ***warnings,
                            GError **error);
