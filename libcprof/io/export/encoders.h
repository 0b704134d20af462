/* Outputs that encode their bytes on the way to another output, which they never commit. */
#pragma once

#include "io/output.h"

CprofOutput *cprof_gzip_output_new (CprofOutput *next);

/* Writes base64 in pieces that each decode alone, between @before and @after. */
CprofOutput *cprof_base64_output_new (CprofOutput *next, const char *before, const char *after);
