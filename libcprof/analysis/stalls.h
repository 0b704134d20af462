/* Stalls: the long stretches for which a thread ran without blocking, and so served nothing else.
 *
 * Recorded waits give them exactly, and a preemption does not end one. In a trace without waits,
 * they are the runs of CPU samples with no gap between them. */
#pragma once

#include "events/filter.h"

/* The sites are CPROF_NONE if it has no sample. */
typedef struct
{
  uint32_t thread;
  int64_t start_ns;
  int64_t length_ns;
  int64_t preempted_ns; /* or CPROF_UNKNOWN */
  uint32_t place;       /* the one with the most weight */
  uint32_t within;      /* the innermost own function that is in most of its samples */
  double place_percent; /* or NaN */
} CprofStall;

/* The sink that finds them. It keeps the samples in a CprofSpool. */
typedef struct CprofStallFinder CprofStallFinder;

/* @filter, which may be NULL, is what the events come through. */
CprofStallFinder *cprof_stall_finder_new (CprofCatalog *catalog, const CprofFilter *filter,
                                          int64_t min_ns);
CprofSink *cprof_stall_finder_input (CprofStallFinder *self);
/* Returns the CprofStalls of at least min_ns, longest first. Fails if the trace has neither waits
 * nor timed samples of CPU time. */
GArray *cprof_stall_finder_finish (CprofStallFinder *self, GError **error);
void cprof_stall_finder_free (CprofStallFinder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofStallFinder, cprof_stall_finder_free)
