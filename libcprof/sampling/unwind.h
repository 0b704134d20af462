/* The unwinder: from saved registers and a copy of the stack to a list of frames. */
#pragma once

#include "sampling/space.h"

/* The largest copy of a stack holds no more frames than this. */
#define CPROF_MAX_FRAMES 8192

typedef struct
{
  CprofImage *image; /* NULL outside any file */
  /* In the image, or else in the process. A caller's lies inside its call instruction. */
  uint64_t address;
} CprofUnwoundFrame;

typedef enum
{
  CPROF_UNWOUND_WHOLE,    /* it reached the frame in which the thread began */
  CPROF_UNWOUND_CUT,      /* the copy or the rules ran out */
  CPROF_UNWOUND_UNMAPPED, /* it was cut at an address that the space does not know */
} CprofUnwoundEnd;

/* Why a stack is not whole. */
typedef enum
{
  CPROF_CUT_OTHER,
  CPROF_CUT_DEPTH,     /* it is deeper than the copy */
  CPROF_CUT_MAX_DEPTH, /* and no larger copy can be had */
  CPROF_CUT_HOLE,      /* the copy stops early, at a page that was never touched */
  CPROF_CUT_JIT,       /* code outside any file keeps no frame pointer */
  CPROF_CUT_NO_RULES,  /* nor does the last frame's image, which has no rules there */
  CPROF_CUT_REGISTERS, /* the frame pointer was not sampled */
  CPROF_N_CUT_CAUSES,
} CprofCutCause;

typedef struct
{
  CprofUnwoundEnd end;
  CprofCutCause cause;
  size_t n_frames;                            /* at least 1 */
  CprofUnwoundFrame frames[CPROF_MAX_FRAMES]; /* the innermost first */
  /* If it was cut with the frame pointer unknown, the last frame's stack pointer. Otherwise 0. */
  uint64_t sp_without_fp;
} CprofUnwound;

void cprof_unwind (const CprofArch *arch, const CprofSpace *space, const CprofRegisters *registers,
                   const CprofStackCopy *stack, CprofUnwound *unwound);
