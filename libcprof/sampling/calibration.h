/* The arithmetic of calibration: what a round's figures say about the next. It runs nothing. */
#pragma once

#include "cprof-sampling.h"

#define CPROF_MAX_ROUNDS 64
/* A trace with fewer samples than this tells nothing. */
#define CPROF_MIN_USEFUL_SAMPLES 10

typedef struct
{
  CprofCalibrationOptions options; /* with the defaults filled in */
  CprofCalibrationRound rounds[CPROF_MAX_ROUNDS];
  int n_rounds;
  int kept_round; /* the last good one, or else the last one; 0 at first */
} CprofCalibration;

typedef struct
{
  uint64_t period_ns;        /* of the next round, */
  CprofCalibrationStop stop; /* unless this is not 0 */
} CprofCalibrationStep;

/* Starts with no rounds and the options @given. Returns NULL, or the name of an option
 * that makes no sense followed by the reason. */
const char *cprof_calibration_init (CprofCalibration *calibration,
                                    const CprofCalibrationOptions *given);

/* Adds a round that has its period, wall time, counts and status, and fills in the rest. */
const CprofCalibrationRound *cprof_calibration_add (CprofCalibration *calibration,
                                                    const CprofCalibrationRound *measured);

/* Says what comes after the rounds so far, if the kernel allows no period under
 * @kernel_floor_ns. */
CprofCalibrationStep cprof_calibration_step (const CprofCalibration *calibration,
                                             uint64_t kernel_floor_ns);
