/* The tests of locks, wake-ups and the critical path. */
#pragma once

#include "support/support.h"

#include <stdint.h>

#define MS ((int64_t) 1000000)

/* Records the shell command @command, in which $PROGRAM is the test program, to trace.cprof. */
CprofTestRun *record (const char *options, const char *command);
JsonObject *report_path (const char *path);

void add_hook_tests (void);
void add_path_tests (void);
void add_recorded_path_tests (void);
void add_wait_tests (void);
