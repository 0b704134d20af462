/* Counts what each section allocated on its thread. A thread's allocations must come before its
 * sections, as they do from a finished file and from a loaded trace. Otherwise the counts are
 * unknown. */
#pragma once

#include "analysis/heap/heap.h"

typedef struct CprofHeapSections CprofHeapSections;

CprofHeapSections *cprof_heap_sections_new (CprofCatalog *catalog);
void cprof_heap_sections_add_alloc (CprofHeapSections *self, const CprofEvent *alloc, double calls,
                                    double bytes);
void cprof_heap_sections_add_edges (CprofHeapSections *self, uint32_t thread,
                                    const CprofEdge *edges, size_t n_edges);
void cprof_heap_sections_add_span (CprofHeapSections *self, const CprofEvent *span);
/* Sets heap_calls and heap_bytes in each section of @summary. */
void cprof_heap_sections_fill (const CprofHeapSections *self, CprofSummary *summary);
void cprof_heap_sections_free (CprofHeapSections *self);
