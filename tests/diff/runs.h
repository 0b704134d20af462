/* Makes up runs to compare. */
#pragma once

#include "analysis/diff/diff.h"
#include "support/support.h"

/* Frames, each of which calls "physics" and "draw" once, inside one "main" that starts
 * with a "load" of 5 ms. */
typedef struct
{
  int n_frames;
  double physics_us;
  double draw_us;
  double audio_us;   /* 0 leaves it out */
  int n_extra_draws; /* in each frame */
} CprofGame;

/* These write a scratch file, and return its path. */
const char *cprof_runs_write_game (const char *name, CprofGame game);
/* @stacks has lines such as "main;f 500": a stack and its milliseconds, to sample at @rate_hz. */
const char *cprof_runs_write_samples (const char *name, const char *event, int rate_hz,
                                      const char *stacks);

CprofSummary *cprof_runs_read (const char *path);
/* Fails the test where there is none. */
const CprofDiffRow *cprof_runs_row (const CprofDiff *diff, const char *name);

void cprof_add_command_tests (void);
void cprof_add_gate_tests (void);
void cprof_add_table_tests (void);
