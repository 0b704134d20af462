/* Names the global or static variable at an address of a process. */
#pragma once

#include "sampling/space.h"

#define CPROF_VARIABLE_NAME_SIZE 512

/* It starts zeroed. */
typedef struct
{
  CprofMap tables; /* by image */
} CprofVariables;

/* Writes the name of the variable that holds @address to @name, of CPROF_VARIABLE_NAME_SIZE bytes.
 * @with_offset adds where in it that is, as in "state+0x28". Returns false if no symbol covers the
 * address, as on the heap. */
bool cprof_variables_name (CprofVariables *variables, const CprofSpace *space, uint64_t address,
                           bool with_offset, char *name);
void cprof_variables_clear (CprofVariables *variables);
