/* The loop of a calibration: runs rounds, keeps the last good one as the trace, and stores what
 * happened in it. */
#pragma once

#include "sampling/calibration.h"
#include "sampling/session.h"

typedef struct
{
  /* Records one run at @round's period into a new trace at @path, and sets its wall time and
   * status and @tally. While the trace is open it sets @notes to a writer that has joined it.
   * Returns 0, -EINTR if it was interrupted, or another negative errno. */
  int (*run) (const char *path, CprofCalibrationRound *round, CprofSampleTotals *tally,
              CprofWriter **notes, void *data);
  /* Told of each round, which is also given as a line for people and as a line of JSON. */
  void (*on_round) (const CprofCalibrationRound *round, const char *text, const char *json,
                    void *data);
  const CprofSessionOptions *session;
  void *data;
} CprofRoundRunner;

/* Returns 0, or the negative errno of a failure to write the trace or of @runner. @result is filled
 * either way, and its kept_round is 0 if there is no trace. */
int cprof_rounds_run (CprofCalibration *calibration, const CprofRoundRunner *runner,
                      CprofCalibrationResult *result);

/* The word for @stop in status lines and traces. */
const char *cprof_rounds_stop_name (CprofCalibrationStop stop);
