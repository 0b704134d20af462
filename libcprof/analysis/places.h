/* The places of an event's samples: the user's own lines that they are charged to. */
#pragma once

#include "analysis/summary.h"

/* Frames with the same short name, file and line are one place, and calls of one short name are one
 * call, so that a template's instantiations count together. */
typedef struct
{
  uint32_t site;
  uint32_t call; /* the library function that took the most of its weight, or CPROF_NONE */
  double weight;
  double call_weight;
} CprofPlaceStats;

/* Returns the CprofPlaceStats of @event, heaviest first, whose weights add up to the event's. The
 * first thread that asks works them out, and the summary keeps them. */
const GArray *cprof_summary_places (const CprofSummary *summary, uint32_t event);
