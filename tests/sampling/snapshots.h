/* What the snapshots program saves: one of these for each time that it was interrupted. */
#pragma once

#include <stdint.h>

#define N_SNAPSHOTS 100

typedef struct
{
  uint64_t registers[33]; /* in perf's order */
  /* The program's code, which is all in its own file. */
  uint64_t code_start;
  uint64_t code_size;
  uint64_t code_offset;
  /* What libgcc's unwinder found, from the interrupted address outwards. It stops at code without
   * call-frame rules. */
  uint64_t n_expected;
  uint64_t expected[64];
  uint64_t beyond_bare; /* if not 0, a return address on the far side of such code */
  uint64_t in_handler;
  uint64_t stack_size;
  uint8_t stack[24576];
} Snapshot;
