/* The section for which `cprof record --save-slow` saved a trace. */
#pragma once

#include "store/trace.h"

/* Returns FALSE if there is none, or if @trace no longer holds it. */
gboolean cprof_find_cause (const CprofTrace *trace, CprofBar *bar);
