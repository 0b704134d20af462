/* The arithmetic of calibration, on simulated workloads. */
#include "sampling/calibration.h"
#include "tests.h"

#include <math.h>

#define KERNEL_FLOOR_NS 10000

typedef struct
{
  double bare_ns;
  double depth;
  double sample_cost_ns;
  double loses_below_ns;
  int fails_in_round;
} Workload;

/* Samples come with wall time, their own cost included: T = T0 + c T / period. */
static CprofCalibrationRound
simulate (const Workload *workload, uint64_t period_ns, int number)
{
  double wall_ns = workload->bare_ns / fmax (1 - workload->sample_cost_ns / period_ns, 1e-3);
  uint64_t n_samples = wall_ns / period_ns;

  return (CprofCalibrationRound){ period_ns,
                                  wall_ns,
                                  n_samples,
                                  n_samples * workload->depth,
                                  .n_lost = period_ns < workload->loses_below_ns,
                                  .status = number == workload->fails_in_round };
}

static CprofCalibrationStop
run (CprofCalibration *calibration, Workload workload, CprofCalibrationOptions options)
{
  CprofCalibrationStep step;

  g_assert_null (cprof_calibration_init (calibration, &options));
  while ((step = cprof_calibration_step (calibration, KERNEL_FLOOR_NS)).stop == 0)
    {
      CprofCalibrationRound round = simulate (&workload, step.period_ns, calibration->n_rounds + 1);

      cprof_calibration_add (calibration, &round);
    }
  return step.stop;
}

static const CprofCalibrationRound *
kept (const CprofCalibration *calibration)
{
  return &calibration->rounds[calibration->kept_round - 1];
}

#define DEFAULTS ((CprofCalibrationOptions){ 0 })

static void
test_steps_down_to_a_floor (void)
{
  static const uint64_t periods_ns[] = { 10000000, 1250000, 156250, 19531, 10000 };
  CprofCalibration c;

  g_assert_cmpint (run (&c, (Workload){ 1e8, 10 }, DEFAULTS), ==, CPROF_CALIBRATION_KERNEL_FLOOR);
  g_assert_cmpint (c.n_rounds, ==, G_N_ELEMENTS (periods_ns));
  for (int i = 0; i < c.n_rounds; i++)
    g_assert_cmpuint (c.rounds[i].period_ns, ==, periods_ns[i]);

  g_assert_cmpint (
      run (&c, (Workload){ 1e8, 10 }, (CprofCalibrationOptions){ .min_delay_ns = 1000000 }), ==,
      CPROF_CALIBRATION_FLOOR);
  g_assert_cmpuint (kept (&c)->period_ns, ==, 1000000);

  g_assert_cmpint (run (&c, (Workload){ 1e8, 10 }, (CprofCalibrationOptions){ .max_rounds = 2 }),
                   ==, CPROF_CALIBRATION_MAX_ROUNDS);
  g_assert_cmpint (c.kept_round, ==, 2);
}

static void
test_fills_half_the_budget (void)
{
  CprofCalibration c;

  /* 100 s at 50 frames a sample gives five million frames at 1 ms. */
  g_assert_cmpint (run (&c, (Workload){ 1e11, 50 }, (CprofCalibrationOptions){ .max_step = 4 }), ==,
                   CPROF_CALIBRATION_CONVERGED);
  g_assert_cmpuint (kept (&c)->period_ns, ==, 1000000);

  /* A first round that is far over the budget makes the period grow. */
  run (&c, (Workload){ 1e11, 50 }, (CprofCalibrationOptions){ .buffer_slots = 10000 });
  g_assert_false (c.rounds[0].is_good);
  g_assert_cmpfloat_with_epsilon (kept (&c)->fill, 0.5, 0.01);
}

static void
test_keeps_to_the_inflation_limit (void)
{
  CprofCalibration c;

  /* At 100 us a sample, a period of 300 us makes the run take half as long again. */
  g_assert_cmpint (
      run (&c, (Workload){ 1e9, 10, 1e5 }, (CprofCalibrationOptions){ .max_inflation = 1.5 }), ==,
      CPROF_CALIBRATION_CONVERGED);
  g_assert_cmpfloat_with_epsilon (c.rounds[c.n_rounds - 1].period_ns, 300000, 60000);
  g_assert_cmpfloat (kept (&c)->inflation, <=, 1.5);
}

static void
test_backs_off_after_a_loss (void)
{
  CprofCalibration c;

  g_assert_cmpint (run (&c, (Workload){ 1e9, 10, .loses_below_ns = 200000 }, DEFAULTS), ==,
                   CPROF_CALIBRATION_CONVERGED);
  g_assert_false (c.rounds[2].is_good);
  g_assert_cmpuint (kept (&c)->period_ns, ==, 2 * c.rounds[2].period_ns);

  run (&c, (Workload){ 1e9, 10, .loses_below_ns = 200000 },
       (CprofCalibrationOptions){ .max_rounds = 3 });
  g_assert_cmpint (c.kept_round, ==, 2);
}

static void
test_stops_for_a_bad_workload (void)
{
  CprofCalibration c;

  g_assert_cmpint (run (&c, (Workload){ 20000, 10 }, DEFAULTS), ==, CPROF_CALIBRATION_TOO_SHORT);
  g_assert_cmpint (run (&c, (Workload){ 1e9, 10, .fails_in_round = 3 }, DEFAULTS), ==,
                   CPROF_CALIBRATION_FAILED);
  g_assert_cmpint (c.n_rounds, ==, 3);
  g_assert_cmpint (c.kept_round, ==, 2);
}

static void
test_limits_hold_for_any_workload (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (4);

  for (int i = 0; i < 2000; i++)
    {
      Workload workload = { pow (10, g_rand_double_range (rand, 3, 12)),
                            g_rand_double_range (rand, 1, 500),
                            pow (10, g_rand_double_range (rand, 2, 6)),
                            pow (10, g_rand_double_range (rand, 2, 6)) };
      CprofCalibrationOptions options = { .max_rounds = g_rand_int_range (rand, 1, 65),
                                          .max_inflation = g_rand_double_range (rand, 1.01, 20),
                                          .max_step = g_rand_double_range (rand, 1.3, 100) };
      CprofCalibration c;

      run (&c, workload, options);
      g_assert_cmpint (c.n_rounds, <=, options.max_rounds);
      for (int j = 1; j < c.n_rounds; j++)
        {
          g_assert_cmpuint (c.rounds[j].period_ns, >=, KERNEL_FLOOR_NS);
          g_assert_cmpfloat (c.rounds[j].period_ns + 1, >=,
                             c.rounds[j - 1].period_ns / options.max_step);
          g_assert_true (!c.rounds[j].is_good || c.kept_round > j);
        }
    }
}

void
cprof_test_add_calibration_step (void)
{
  g_test_add_func ("/sampling/step/steps-down-to-a-floor", test_steps_down_to_a_floor);
  g_test_add_func ("/sampling/step/fills-half-the-budget", test_fills_half_the_budget);
  g_test_add_func ("/sampling/step/keeps-to-the-inflation-limit",
                   test_keeps_to_the_inflation_limit);
  g_test_add_func ("/sampling/step/backs-off-after-a-loss", test_backs_off_after_a_loss);
  g_test_add_func ("/sampling/step/stops-for-a-bad-workload", test_stops_for_a_bad_workload);
  g_test_add_func ("/sampling/step/limits-hold-for-any-workload",
                   test_limits_hold_for_any_workload);
}
