/* The part of the summarizer that turns the weights of stacks into those of functions. */
#pragma once

#include "analysis/summary.h"

/* Sets the functions of @stats from its stack weights. */
void cprof_functions_fill (CprofCatalog *catalog, CprofEventStats *stats);
