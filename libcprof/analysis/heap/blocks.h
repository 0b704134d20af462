/* The live blocks of every process, by the numbers that the heap's events give them. */
#pragma once

#include "base/map.h"
#include "events/event.h"

#include <math.h>

#define CPROF_HEAP_PAGE_BLOCKS 64
#define CPROF_HEAP_N_RECENT_PAGES 4096

typedef struct
{
  double bytes;   /* that it stands for; a whole number, so that sums of them never drift */
  float weight;   /* the allocations that it stands for; 0 if it is not live */
  uint32_t owner; /* for the user of the table */
} CprofHeapBlock;

typedef struct
{
  CprofHeapBlock *blocks; /* or NULL */
  uint64_t number;
  uint32_t process;
} CprofHeapPage;

/* Set the catalog, and leave the rest zero. */
typedef struct
{
  CprofCatalog *catalog;
  GArray *processes;
  uint32_t last_thread; /* plus 1, or 0 */
  uint32_t last_process;
  /* Pages that were used lately, by the low bits of their numbers. */
  CprofHeapPage recent[CPROF_HEAP_N_RECENT_PAGES];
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

CprofHeapBlock *cprof_heap_blocks_page (CprofHeapBlocks *self, uint32_t process, uint64_t number);

/* Returns the entry for the block that an ALLOC or a FREE names, whether it is live or not. */
static inline CprofHeapBlock *
cprof_heap_blocks_find (CprofHeapBlocks *self, const CprofEvent *event)
{
  uint64_t number = event->id / CPROF_HEAP_PAGE_BLOCKS;
  CprofHeapPage *page = &self->recent[number % CPROF_HEAP_N_RECENT_PAGES];
  uint32_t process;

  if (self->last_thread != event->thread + 1)
    {
      self->last_thread = event->thread + 1;
      self->last_process = cprof_catalog_thread (self->catalog, event->thread)->process;
    }
  process = self->last_process;
  if (page->blocks == NULL || page->number != number || page->process != process)
    *page = (CprofHeapPage){ cprof_heap_blocks_page (self, process, number), number, process };
  return &page->blocks[event->id % CPROF_HEAP_PAGE_BLOCKS];
}

/* Calls @func for each live block of the process of @thread, and forgets them. */
void cprof_heap_blocks_end (CprofHeapBlocks *self, uint32_t thread, CprofHeapBlockFunc func,
                            gpointer data);
/* Whether a process has had a block since it last ended. */
gboolean cprof_heap_blocks_has_running (const CprofHeapBlocks *self);
void cprof_heap_blocks_clear (CprofHeapBlocks *self);
