/* An output that encodes its bytes on the way to another output, which it never commits. */
#pragma once

#include "util/output.h"

/* Writes base64 in pieces that each decode alone, between @before and @after. */
CprofOutput *cprof_base64_output_new (CprofOutput *next, const char *before, const char *after);
