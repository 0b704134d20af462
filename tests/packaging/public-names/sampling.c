/* The stack sampling and calibration of cprof-perf.h. It passes where perf is refused too. */
#include "public-names.h"

#include <cprof-perf.h>
#include <cprof.h>

static int
work (void *n_runs)
{
  ++*(int *) n_runs;
  return 0;
}

static void
check_round (const CprofCalibrationRound *round, void *n_runs)
{
  CHECK (round->number == *(int *) n_runs && round->status == 0 && round->wall_ns > 0);
  CHECK (round->period_ns == 10000000 && round->n_samples <= round->n_frames);
  CHECK (round->fill < 1 && round->inflation == 1);
  CHECK (!round->is_good || (round->n_lost == 0 && round->n_throttled == 0));
}

static void
use_calibration (bool can_sample)
{
  const CprofCalibrationStop stops[] = {
    CPROF_CALIBRATION_FLOOR,       CPROF_CALIBRATION_KERNEL_FLOOR, CPROF_CALIBRATION_CONVERGED,
    CPROF_CALIBRATION_MAX_ROUNDS,  CPROF_CALIBRATION_TOO_SHORT,    CPROF_CALIBRATION_FAILED,
    CPROF_CALIBRATION_INTERRUPTED,
  };
  CprofCalibrationOptions options;
  CprofCalibrationResult result;
  int n_runs = 0;

  for (unsigned i = 0; i < sizeof stops / sizeof *stops; i++)
    CHECK ((unsigned) stops[i] == i + 1);

  memset (&options, 0, sizeof options);
  options.output = "calibrated.cprof";
  options.initial_delay_ns = 10000000;
  options.min_delay_ns = 100000;
  options.buffer_slots = 1000000;
  options.max_rounds = 1;
  options.max_inflation = options.max_step = 2;
  options.on_round = check_round;
  CHECK ((cprof_calibrate (work, &n_runs, &options, &result) == 0) == can_sample);
  CHECK (!can_sample || (result.n_rounds == 1 && result.kept_round == 1 && n_runs == 1));
  CHECK (!can_sample || (result.stop != CPROF_CALIBRATION_FAILED && result.message[0] != '\0'));
}

void
use_sampling (void)
{
  CprofSamplingOptions options;
  bool can_sample;

  memset (&options, 0, sizeof options);
  options.event = "cpu-clock";
  options.frequency_hz = 100;
  options.stack_bytes = 8192;
  options.flags = CPROF_SAMPLING_NO_WAITS;

  CHECK (cprof_recording_start ("sampled.cprof", NULL) == 0);
  can_sample = cprof_sampling_start (&options) == 0;
  CHECK ((cprof_sampling_stop () == 0) == can_sample);
  options.budget_percent = 2;
  CHECK (cprof_sampling_start (&options) < 0);
  options.frequency_hz = 0;
  CHECK ((cprof_sampling_start (&options) == 0) == can_sample);
  CHECK ((cprof_sampling_stop () == 0) == can_sample);
  CHECK (cprof_recording_stop () == 0);
  use_calibration (can_sample);
}
