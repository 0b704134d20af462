/* A ledger: one process's live blocks. It numbers them, drops the frees of blocks that it never
 * saw, and writes the heap's events. */
#pragma once

#include "base/map.h"
#include "format/heap-run.h"
#include "record/writer.h"

/* Where all ledgers write. Set writer and interval, and leave the rest zero. */
typedef struct
{
  CprofWriter *writer;
  uint64_t interval;
  int64_t last_ns; /* of the latest event */

  /* The run that is being filled. */
  int64_t run_start_ns;
  uint32_t run_first_thread;
  uint32_t run_thread;
  uint32_t shift; /* of its blocks */
  size_t run_size;
  uint8_t run[1280]; /* three fill the smallest chunk */
} CprofHeapOutput;

typedef struct
{
  uint64_t bytes;
  uint32_t stack;
  uint32_t shift; /* it was sampled at the interval doubled this many times */
} CprofLedgerBlock;

typedef struct
{
  uint64_t start;
  uint64_t end;
  uint32_t number; /* or 0 if the addresses are only reserved */
  uint64_t serial; /* of the call that mapped them */
} CprofLedgerMapping;

/* What lay in a range before mremap() was called on it. */
typedef struct
{
  uint64_t serial; /* of the latest mapping by then */
  bool is_counted;
  bool is_reserved;
} CprofLedgerMove;

/* Set output, and leave the rest zero. Whoever calls a function sets thread and time_ns first. */
typedef struct
{
  CprofHeapOutput *output;
  uint32_t thread;
  int64_t time_ns;

  CprofMap numbers;         /* of malloc()'s blocks, by address */
  CprofMap pools;           /* a map like that for each pool, by site */
  CprofLedgerBlock *blocks; /* by number, from 1 */
  size_t n_blocks;
  size_t blocks_capacity;
  uint32_t *unused; /* numbers, with room for all */
  size_t n_unused;
  size_t unused_capacity;
  CprofLedgerMapping *mappings; /* sorted */
  size_t n_mappings;
  size_t mappings_capacity;
  uint64_t serial; /* of the latest mapping */
  uint64_t n_lost; /* for lack of memory */
} CprofHeapLedger;

void cprof_heap_output_flush (CprofHeapOutput *output);

/* A @pool is a site, or 0 for malloc(). @flags are those of the event. */
void cprof_heap_ledger_alloc (CprofHeapLedger *ledger, uint32_t pool, uint64_t address,
                              CprofLedgerBlock block, uint32_t flags);
/* Returns false if there is no such block, and otherwise sets @freed unless that is NULL. */
bool cprof_heap_ledger_free (CprofHeapLedger *ledger, uint32_t pool, uint64_t address,
                             uint32_t flags, CprofLedgerBlock *freed);

/* Has the processor fetch what a call about @address will need. GCC drops a call that does
 * nothing else, unless it is inlined first. */
static inline __attribute__ ((always_inline)) void
cprof_heap_ledger_expect (const CprofHeapLedger *ledger, uint64_t address)
{
  if (ledger->numbers.slots != NULL)
    __builtin_prefetch (&ledger->numbers.slots[cprof_map_home (&ledger->numbers, address)]);
}

void cprof_heap_ledger_map (CprofHeapLedger *ledger, uint64_t start, CprofLedgerBlock block);
void cprof_heap_ledger_reserve (CprofHeapLedger *ledger, uint64_t start, uint64_t size);
/* Counts those parts of the range that were only reserved. */
void cprof_heap_ledger_open (CprofHeapLedger *ledger, uint64_t start, CprofLedgerBlock block);
/* Spares what was mapped since @move began, unless that is NULL. */
void cprof_heap_ledger_unmap (CprofHeapLedger *ledger, uint64_t start, uint64_t size,
                              const CprofLedgerMove *move);
/* Beginning changes nothing, since the call may fail. Ending maps the new place. */
CprofLedgerMove cprof_heap_ledger_begin_move (const CprofHeapLedger *ledger, uint64_t start,
                                              uint64_t size);
void cprof_heap_ledger_end_move (CprofHeapLedger *ledger, const CprofLedgerMove *move,
                                 uint64_t start, CprofLedgerBlock block);

void cprof_heap_ledger_count (CprofHeapLedger *ledger, uint64_t n_calls, uint64_t n_bytes);
/* Writes the end, and frees what @ledger holds. */
void cprof_heap_ledger_end (CprofHeapLedger *ledger, uint32_t flags);
