/* Opens DWARF so that libdw finds the .dwo files or the .dwp package of -gsplit-dwarf. */
#pragma once

#include "symbols/elf-file.h"

/* As dwarf_begin_elf() for @file, which is the module at @path or its debug file. */
Dwarf *cprof_split_dwarf_begin (CprofElfFile *file, const char *path);
/* Whether the module at @path has a .dwp package beside it. */
bool cprof_split_dwarf_has_package (const char *path);
