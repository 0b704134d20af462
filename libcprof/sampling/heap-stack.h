/* Turns the addresses that a host found on its stack into a stack of the trace. */
#pragma once

#include "preload/heap-area.h"
#include "sampling/collector.h"

#define CPROF_HEAP_STEP_BITS 16

/* A caller's stack and an address in one process's code, and the stack that they make. */
typedef struct
{
  uint64_t address;
  uint32_t code;
  uint32_t parent;
  uint32_t stack;
} CprofHeapStep;

/* Set collector, and leave the rest zero. */
typedef struct
{
  CprofCollector *collector;
  uint32_t n_codes;
  CprofHeapStep steps[1 << CPROF_HEAP_STEP_BITS]; /* a cache */
} CprofHeapStacks;

/* A lane's last stack. It starts as zeros. */
typedef struct
{
  uint32_t n_frames;
  uint32_t ids[CPROF_HEAP_MAX_FRAMES + 1];    /* of the first so many frames */
  uint32_t hashes[CPROF_HEAP_MAX_FRAMES + 1]; /* of their addresses */
} CprofHeapLaneStack;

/* Returns a number for the code of a process as it is now. */
static inline uint32_t
cprof_heap_stacks_new_code (CprofHeapStacks *stacks)
{
  return ++stacks->n_codes;
}

/* Changes @stack as @record, of process @pid, says. Returns its id, or 0. */
uint32_t cprof_heap_stacks_update (CprofHeapStacks *stacks, CprofHeapLaneStack *stack, pid_t pid,
                                   uint32_t code, const CprofHeapRecord *record,
                                   const uint64_t *addresses, size_t n_addresses);
