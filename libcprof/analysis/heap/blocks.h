/* The live blocks of every process, by the numbers that the heap's events give them. */
#pragma once

#include "base/map.h"
#include "events/event.h"

#include <math.h>

#define CPROF_HEAP_PAGE_BLOCKS 64

typedef struct
{
  double bytes;   /* that it stands for; a whole number, so that sums of them never drift */
  float weight;   /* the allocations that it stands for; 0 if it is not live */
  uint32_t owner; /* for the user of the table */
} CprofHeapBlock;

/* Set the catalog, and leave the rest zero. */
typedef struct
{
  CprofCatalog *catalog;
  GArray *processes;
  /* The page that was used last, since a program tends to reuse a few numbers. */
  CprofHeapBlock *page;
  uint64_t page_number;
  uint32_t page_thread;
} CprofHeapBlocks;

typedef void (*CprofHeapBlockFunc) (const CprofHeapBlock *block, gpointer data);

static inline CprofHeapBlock
cprof_heap_block_of (const CprofEvent *alloc, uint32_t owner)
{
  double weight = alloc->value >= 1 && alloc->value < 0x1p60 ? alloc->value : 1;

  return (CprofHeapBlock){ weight == 1 ? (double) alloc->bytes
                                       : round ((double) alloc->bytes * weight),
                           (float) weight, owner };
}

void cprof_heap_blocks_turn_page (CprofHeapBlocks *self, const CprofEvent *event);

/* Returns the entry for the block that an ALLOC or a FREE names, whether it is live or not. */
static inline CprofHeapBlock *
cprof_heap_blocks_find (CprofHeapBlocks *self, const CprofEvent *event)
{
  if (self->page == NULL || event->id / CPROF_HEAP_PAGE_BLOCKS != self->page_number
      || event->thread != self->page_thread)
    cprof_heap_blocks_turn_page (self, event);
  return &self->page[event->id % CPROF_HEAP_PAGE_BLOCKS];
}

/* Calls @func for each live block of the process of @thread, and forgets them. */
void cprof_heap_blocks_end (CprofHeapBlocks *self, uint32_t thread, CprofHeapBlockFunc func,
                            gpointer data);
/* Whether a process has had a block since it last ended. */
gboolean cprof_heap_blocks_has_running (const CprofHeapBlocks *self);
void cprof_heap_blocks_clear (CprofHeapBlocks *self);
