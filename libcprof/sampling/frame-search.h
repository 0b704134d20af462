/* Unwinds a stack whose frame pointer is not known, as that of a thread seen from outside. */
#pragma once

#include "sampling/unwind.h"

/* As cprof_unwind(). Where a frame needs the frame pointer, it searches the stack for that frame's
 * record, and takes one only if the chain from it reaches the frame in which the thread began. */
void cprof_unwind_with_search (const CprofArch *arch, const CprofSpace *space,
                               const CprofRegisters *registers, const CprofStackCopy *stack,
                               CprofUnwound *unwound);
