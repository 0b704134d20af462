/* Finds the samples of waits in which the thread was preempted, not blocked. A sample does not say
 * so itself, but it starts with its wait, which does. Either may come first. */
#pragma once

#include "analysis/summary.h"

/* Start with zeros. */
typedef struct
{
  GArray *waits;
  GArray *samples;
} CprofPreemptions;

/* Takes a wait, or a sample of waits. */
void cprof_preemptions_add (CprofPreemptions *self, CprofCatalog *catalog, const CprofEvent *event);
/* Sets stats->preempted_weights. */
void cprof_preemptions_fill (CprofPreemptions *self, CprofEventStats *stats);
void cprof_preemptions_clear (CprofPreemptions *self);
