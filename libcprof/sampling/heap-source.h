/* The collector's end of the heap's lanes. */
#pragma once

#include "preload/mailbox.h"
#include "sampling/collector.h"

typedef struct
{
  uint64_t n_lost;
  bool is_crowded; /* some threads went unrecorded */
} CprofHeapGaps;

/* Makes the lanes, and tells @mailbox's hosts of them. An @interval of 0 takes every block. Returns
 * 0 or a negative errno. */
int cprof_heap_source_open (uint64_t interval, CprofMailbox *mailbox, CprofCollector *collector,
                            CprofHeapSource **source);
/* Also ends the heaps of the processes that still run. */
void cprof_heap_source_free (CprofHeapSource *self);

/* These two go around each draining of the other sources, during which the collector calls
 * cprof_heap_source_catch_up() before each record. */
void cprof_heap_source_begin_turn (CprofHeapSource *self);
void cprof_heap_source_end_turn (CprofHeapSource *self);
void cprof_heap_source_catch_up (CprofHeapSource *self, uint64_t time_ns);

CprofHeapGaps cprof_heap_source_gaps (const CprofHeapSource *self);

/* For a budget. The hosts time their samples once measuring is on, and sample at the interval
 * doubled @shift times, each thread from its next sample on. */
void cprof_heap_source_measure (CprofHeapSource *self);
uint64_t cprof_heap_source_cost_ns (const CprofHeapSource *self);
void cprof_heap_source_set_shift (CprofHeapSource *self, unsigned shift);
