/* The part of the summarizer that follows the heap. */
#pragma once

#include "analysis/heap/heap.h"

typedef struct CprofHeapTally CprofHeapTally;

CprofHeapTally *cprof_heap_tally_new (CprofCatalog *catalog);
/* Takes ALLOC, FREE, HEAP_COUNT and HEAP_END, and the spans. */
void cprof_heap_tally_add (CprofHeapTally *self, const CprofEvent *event);
void cprof_heap_tally_edges (CprofHeapTally *self, uint32_t thread, const CprofEdge *edges,
                             size_t n_edges);
/* Returns NULL where no heap was recorded. */
CprofHeapSummary *cprof_heap_tally_summarize (CprofHeapTally *self);
void cprof_heap_tally_fill_sections (CprofHeapTally *self, CprofSummary *summary);
void cprof_heap_tally_free (CprofHeapTally *self);

void cprof_heap_summary_free (CprofHeapSummary *self);
