/* Picks each round's sampling period from the rounds before it. */
#include "sampling/calibration.h"

#include <math.h>

#define MAX_DELAY_NS UINT64_C (3600000000000)
#define SETTLED_PERCENT 20
#define BACK_OFF 2

#define DEFAULT(field, value) ((field) = (field) != 0 ? (field) : (value))

const char *
cprof_calibration_init (CprofCalibration *calibration, const CprofCalibrationOptions *given)
{
  CprofCalibrationOptions *options = &calibration->options;

  *calibration = (CprofCalibration){ .options = *given };
  DEFAULT (options->output, "trace.cprof");
  DEFAULT (options->initial_delay_ns, 10000000);
  DEFAULT (options->min_delay_ns, 100);
  DEFAULT (options->buffer_slots, 10000000);
  DEFAULT (options->max_rounds, 6);
  DEFAULT (options->max_inflation, 10);
  DEFAULT (options->max_step, 8);

  if (options->initial_delay_ns > MAX_DELAY_NS)
    return "initial-delay must be at most an hour";
  if (options->min_delay_ns > options->initial_delay_ns)
    return "min-delay must not be longer than initial-delay";
  if (options->max_rounds > CPROF_MAX_ROUNDS)
    return "max-rounds must be at most 64";
  if (!isfinite (options->max_inflation) || options->max_inflation <= 1)
    return "max-inflation must be a number above 1";
  if (!isfinite (options->max_step) || options->max_step <= 1)
    return "max-step must be a number above 1";
  return NULL;
}

static bool
was_overrun (const CprofCalibrationRound *round)
{
  return round->n_lost > 0 || round->n_throttled > 0;
}

const CprofCalibrationRound *
cprof_calibration_add (CprofCalibration *calibration, const CprofCalibrationRound *measured)
{
  CprofCalibrationRound *round = &calibration->rounds[calibration->n_rounds++];
  double baseline_ns = INFINITY;

  *round = *measured;
  for (const CprofCalibrationRound *other = calibration->rounds; other <= round; other++)
    baseline_ns = fmin (baseline_ns, other->wall_ns);

  round->number = calibration->n_rounds;
  round->fill = (double) round->n_frames / calibration->options.buffer_slots;
  round->inflation = fmax (round->wall_ns, 1) / fmax (baseline_ns, 1);
  round->is_good = round->status == 0 && !was_overrun (round) && round->fill <= 1
                   && round->inflation <= calibration->options.max_inflation;

  if (round->is_good || calibration->kept_round == 0
      || (round->status == 0 && !calibration->rounds[calibration->kept_round - 1].is_good))
    calibration->kept_round = round->number;
  return round;
}

static double
next_period_ns (const CprofCalibration *calibration, double floor_ns)
{
  const CprofCalibrationOptions *options = &calibration->options;
  const CprofCalibrationRound *last = &calibration->rounds[calibration->n_rounds - 1];
  double period_ns = last->period_ns;
  double sample_cost_ns = period_ns * (1 - 1 / last->inflation);
  double next_ns = floor_ns;

  next_ns = fmax (next_ns, period_ns * last->fill * 2);
  next_ns = fmax (next_ns, sample_cost_ns * options->max_inflation / (options->max_inflation - 1));
  next_ns = fmax (next_ns, period_ns / options->max_step);

  /* Earlier overruns count too, or the period would swing between two values. */
  for (const CprofCalibrationRound *round = calibration->rounds; round <= last; round++)
    if (was_overrun (round))
      next_ns = fmax (next_ns, (double) round->period_ns * BACK_OFF);
  return round (fmin (next_ns, MAX_DELAY_NS));
}

CprofCalibrationStep
cprof_calibration_step (const CprofCalibration *calibration, uint64_t kernel_floor_ns)
{
  const CprofCalibrationOptions *options = &calibration->options;
  double floor_ns = fmax (options->min_delay_ns, kernel_floor_ns);
  const CprofCalibrationRound *last;
  CprofCalibrationStep step = { 0 };

  if (calibration->n_rounds == 0)
    return (CprofCalibrationStep){ fmax (options->initial_delay_ns, floor_ns) };

  last = &calibration->rounds[calibration->n_rounds - 1];
  if (last->status != 0)
    return (CprofCalibrationStep){ .stop = CPROF_CALIBRATION_FAILED };

  step.period_ns = next_period_ns (calibration, floor_ns);
  if (last->period_ns <= floor_ns && step.period_ns <= floor_ns)
    step.stop = kernel_floor_ns > options->min_delay_ns ? CPROF_CALIBRATION_KERNEL_FLOOR
                                                        : CPROF_CALIBRATION_FLOOR;
  else if (100 * fabs ((double) step.period_ns - last->period_ns)
           < SETTLED_PERCENT * last->period_ns)
    step.stop = CPROF_CALIBRATION_CONVERGED;
  else if (calibration->n_rounds >= (int) options->max_rounds)
    step.stop = CPROF_CALIBRATION_MAX_ROUNDS;

  if (step.stop != 0 && last->n_samples + last->n_lost < CPROF_MIN_USEFUL_SAMPLES
      && calibration->rounds[calibration->kept_round - 1].n_samples < CPROF_MIN_USEFUL_SAMPLES
      && last->fill < 0.25)
    step.stop = CPROF_CALIBRATION_TOO_SHORT;
  return step;
}
