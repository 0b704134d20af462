/* The sampled events under which the heap's stacks are shown. They have no samples of their own: a
 * summary works their weights out from the allocations and frees. */
#pragma once

#include "events/event.h"

typedef enum
{
  CPROF_HEAP_BYTES,
  CPROF_HEAP_CALLS,
  CPROF_HEAP_PEAK,
  CPROF_HEAP_LEAKED,
  CPROF_N_HEAP_MEASURES,
} CprofHeapMeasure;

/* What anonymous mappings are shown under, as if they were a pool. */
#define CPROF_HEAP_MAPPINGS "mmap"

/* The name of the pool of an ALLOC, or NULL for malloc(). */
static inline const char *
cprof_heap_pool_name (CprofCatalog *catalog, const CprofEvent *alloc)
{
  if (alloc->flags & CPROF_ALLOC_MAPPED)
    return CPROF_HEAP_MAPPINGS;
  return alloc->site != CPROF_NONE ? cprof_catalog_site (catalog, alloc->site)->name : NULL;
}

/* For the reader's thread: adds "heap-bytes" and the rest, or "heap-bytes:POOL" for a @pool. */
void cprof_heap_events_intern (CprofCatalog *catalog, const char *pool);
/* Returns whether @name is one of those. @measure and @pool may be NULL; the pool points into
 * @name, and is NULL for malloc(). */
gboolean cprof_heap_event_parse (const char *name, CprofHeapMeasure *measure, const char **pool);
/* Returns the event, or CPROF_NONE. */
uint32_t cprof_heap_event_find (CprofCatalog *catalog, CprofHeapMeasure measure, const char *pool);
gboolean cprof_catalog_has_heap (CprofCatalog *catalog);
