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

typedef struct
{
  CprofUnwoundEnd end;
  size_t n_frames;                            /* at least 1 */
  CprofUnwoundFrame frames[CPROF_MAX_FRAMES]; /* the innermost first */
} CprofUnwound;

void cprof_unwind (const CprofArch *arch, const CprofSpace *space, const CprofRegisters *registers,
                   const CprofStackCopy *stack, CprofUnwound *unwound);
