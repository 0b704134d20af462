/* Divides a thread's sections into segments that can be summed up apart from the rest. */
#pragma once

#include "store/trace.h"

/* The largest segment over the smallest. */
#define CPROF_STRETCH_SPREAD 8

/* Finished siblings in a row, with all that they hold. No other section of that row touches it. */
typedef struct
{
  uint32_t row;
  int64_t start_ns;
  int64_t end_ns;
  int64_t before_ns; /* when the section before it in its row ended, or CPROF_UNKNOWN */
} CprofSegment;

/* Returns an array of CprofSegment in time order, each of at most about @max_sections. What lies
 * between them is too small to be one, or may yet grow; so a later snapshot begins with the same.
 */
GArray *cprof_track_segments (const CprofTrack *track, uint64_t max_sections);
