/* The stretch of time that a sample stands for in a flame chart. */
#pragma once

#include "events/sink.h"

typedef enum
{
  CPROF_EXTENT_CLOCK, /* its weight is the time before it */
  CPROF_EXTENT_WAIT,  /* its weight is the time after it */
  CPROF_EXTENT_COUNT, /* its weight is no time: it reaches back to its neighbour, if that is near */
} CprofExtentKind;

CprofExtentKind cprof_extent_kind (const CprofEvent *event);

/* Places @sample, which has a time, after the thread's last one, which ended at @previous_end_ns
 * (or CPROF_UNKNOWN). Stretches never overlap, and those of neighbours that should merge touch. */
void cprof_sample_extent (CprofExtentKind kind, const CprofSample *sample, int64_t previous_end_ns,
                          int64_t *start_ns, int64_t *end_ns);
