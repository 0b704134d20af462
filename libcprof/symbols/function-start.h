/* Where functions begin in a stripped module, told by its unwinding tables. */
#pragma once

#include "symbols/elf-file.h"

/* Returns the start of the function around @address, or @address if the tables do not say. */
uint64_t cprof_function_start (const CprofElfFile *file, uint64_t address);
