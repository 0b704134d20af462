/* Gives each distinct frame and stack a number in the trace, and asks for the frames' names. */
#pragma once

#include "sampling/symbolizer.h"
#include "sampling/task-table.h"
#include "sampling/unwind.h"

/* Set writer and symbolizer, and leave the rest zero. */
typedef struct
{
  CprofWriter *writer;
  CprofSymbolizer *symbolizer;
  CprofMap stacks;        /* by parent and frame */
  CprofMap kernel_frames; /* by address */
  uint32_t kernel_module;
  uint32_t truncated_frame;
  /* An image with samples whose file could not be read, and how many there are. */
  const char *missing_path;
  size_t n_missing;
  /* Cut stacks by cause, and the counter of the cause that the trace names. */
  uint64_t n_cut[CPROF_N_CUT_CAUSES];
  const uint64_t *n_of_named_cause;
} CprofStacks;

void cprof_stacks_clear (CprofStacks *stacks);

/* Returns the id of the stack in which @user, of @process, called the @kernel addresses, which
 * come innermost first. It is 0 if the trace is full. */
uint32_t cprof_stacks_intern (CprofStacks *stacks, CprofSeenProcess *process,
                              const CprofUnwound *user, const uint64_t *kernel, size_t n_kernel);
/* These two build a stack from its outermost frame in. The first is the root of a cut one. */
uint32_t cprof_stacks_truncated (CprofStacks *stacks);
uint32_t cprof_stacks_extend (CprofStacks *stacks, CprofSeenProcess *process, uint32_t parent,
                              const CprofUnwoundFrame *frame);
