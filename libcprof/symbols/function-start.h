/* Where functions begin in a stripped module, told by its unwinding tables. */
#pragma once

#include "symbols/elf-file.h"

/* Finds the function around @address. Returns false, and sets nothing, if the tables do not say. */
bool cprof_function_bounds (const CprofElfFile *file, uint64_t address, uint64_t *start,
                            uint64_t *end);
