/* Reads the call-frame rule for an address from the host's own .eh_frame, as throwing an exception
 * does, but only for the three registers that finding a caller takes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum
{
  CPROF_STEP_IS_POSSIBLE = 1 << 0,
  CPROF_STEP_IS_OUTERMOST = 1 << 1,
  CPROF_STEP_IS_SIGNAL = 1 << 2,
  CPROF_STEP_USES_FP = 1 << 3,    /* the base is the frame pointer, and not the stack pointer */
  CPROF_STEP_LOADS_SP = 1 << 4,   /* the caller's stack pointer is saved at sp_words */
  CPROF_STEP_LOADS_FP = 1 << 5,   /* or else the caller has the same frame pointer */
  CPROF_STEP_PC_AT_BASE = 1 << 6, /* the offset is from the base, not the caller's stack pointer */
  CPROF_STEP_FP_AT_BASE = 1 << 7,
};

/* How to step to the caller. It is one word, so that threads can share a cache without a lock. */
typedef union
{
  struct
  {
    uint32_t flags : 8;
    int32_t sp_words : 24; /* from the base */
    int16_t pc_words;
    int16_t fp_words;
  };
  uint64_t bits;
} CprofFrameStep;

typedef struct
{
  uintptr_t start;
  uintptr_t end;
  const uint8_t *frame_index; /* its .eh_frame_hdr, or NULL */
} CprofLoadedObject;

/* Returns the program or library that holds @address, or zeros. */
CprofLoadedObject cprof_loaded_object (uintptr_t address);

static inline bool
cprof_loaded_object_holds (const CprofLoadedObject *object, uintptr_t address)
{
  return address - object->start < object->end - object->start;
}

/* Code that has no rule is taken to keep a frame pointer. */
CprofFrameStep cprof_frame_step (uintptr_t address);
