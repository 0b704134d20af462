/* Runs the scenario programs, and reads what they recorded. */
#pragma once

#include "model.h"
#include "support/support.h"

#define TRACE "t.cprof"
#define OUTPUT "CPROF_OUTPUT=t.cprof"

/* The path of a scenario program or plugin. */
const char *scenario_path (const char *name);

/* Runs a scenario program in the scratch folder; leading NAME=VALUE words go to its environment.
 * Checks its @status, or skips the test and returns NULL if the scenario cannot run here. */
CprofTestRun *run_programv (int status, const char *program, const char *const *words);
#define run_program(status, program, ...)                                                          \
  run_programv (status, program, (const char *const[]){ __VA_ARGS__, NULL })
#define run_scenario(...) run_program (0, "scenario", __VA_ARGS__)

/* Starts a scenario, and returns its pid once it has printed a @line on the descriptor @stream. */
GPid spawn_scenario (const char *const *words, int stream, char **line);

/* As model_load(), and checks that `cprof report` counts the same. */
Model *load (const char *name);
/* Runs a scenario that succeeds and prints nothing on stderr, and loads TRACE. NULL after a skip.
 */
Model *recordv (const char *const *words);
#define record(...) recordv ((const char *const[]){ __VA_ARGS__, NULL })

void add_file_tests (void);
void add_guard_tests (void);
void add_ring_tests (void);
void add_writer_tests (void);
