/* Tells from outside whether a program can take the preloaded library. Both the library and
 * `cprof record` use it, and it is safe between vfork() and exec. */
#pragma once

#include "preload/reason.h"

#include <stdbool.h>
#include <stdint.h>

/* Looks at the program, or the script's interpreter, that execveat() would run for @folder and
 * @path. A file that cannot be read gives no reason. */
CprofReason cprof_inspect_program (int folder, const char *path);

/* Whether LD_PRELOAD must not name the library for a program that is left alone for @reason. If it
 * stays, the program's children can still be recorded. */
bool cprof_inspect_must_withhold (CprofReason reason);

/* How many seccomp filters bind the calling thread. Before Linux 5.9 it is at most 1. */
uint32_t cprof_inspect_seccomp_filters (void);
