/* A program that samples and calibrates itself. */
#include "tests.h"

static void
test_threads (void)
{
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_ordinary_perf ())
    return;
  profile = cprof_test_profile (ORDINARY, SELF, "threads");
  cprof_assert_cpu_ms (profile, "*;in_old_thread;*", 60);
  cprof_assert_cpu_ms (profile, "*;in_new_thread;*", 60);
  cprof_assert_cpu_ms (profile, ";_start;*;run_sections;*", 100);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*;left_out;*"), ==, 0);
  g_assert_cmpuint (profile->edges->len, ==, 4);

  /* Sampling twice does not make two of anything, and the sampler does not sample itself. */
  g_assert_cmpuint (cprof_catalog_n_processes (profile->catalog), ==, 1);
  g_assert_cmpuint (cprof_catalog_n_threads (profile->catalog), ==, 3);
  g_assert_false (cprof_test_has_thread (profile, "cprof-sampler"));
}

static void
test_exit_stops_it (void)
{
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_perf ())
    return;
  profile = cprof_test_profile ("CPROF_OUTPUT=trace.cprof", SELF, "careless");
  cprof_assert_cpu_ms (profile, "*;in_new_thread;*", 60);
  g_assert_cmpint (cprof_catalog_info (profile->catalog)->state, ==, CPROF_STATE_COMPLETE);
}

static void
test_moves_to_next_trace (void)
{
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_perf ())
    return;
  profile = cprof_test_profile (SELF, "two-traces");
  cprof_assert_cpu_ms (profile, "*;in_new_thread;*", 60);
}

static void
test_is_not_sampled_twice (void)
{
  g_autoptr (Profile) profile = cprof_test_profile (CPROF, "record", SELF, "careless");

  cprof_assert_cpu_ms (profile, "*;in_new_thread;*", 60);
  g_assert_false (cprof_test_has_thread (profile, "cprof-sampler"));
}

static void
test_calibrate (void)
{
  g_autoptr (CprofTestRun) run = NULL;
  g_autoptr (JsonObject) result = NULL;
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_perf ())
    return;
  run = cprof_test_run (SELF, "calibrate");
  g_assert_cmpint (run->status, ==, 0);
  cprof_assert_contains (run->err, "side effects repeat");

  result = cprof_test_parse_json (run->out);
  profile = cprof_test_load (TRACE);
  g_assert_cmpfloat (cprof_test_weigh (profile, "cpu-clock", "*"), ==,
                     json_object_get_int_member (result, "samples")
                         * json_object_get_int_member (result, "period_ns"));
  cprof_assert_cpu_ms (profile, "*;calibrated;*", 60);
  g_assert_cmpuint (profile->edges->len, ==, 2);
  cprof_assert_contains (run->err,
                         cprof_catalog_find_property (profile->catalog, "calibration.stop"));
}

void
cprof_test_add_self (void)
{
  g_test_add_func ("/sampling/self/samples-old-and-new-threads", test_threads);
  g_test_add_func ("/sampling/self/exit-stops-it", test_exit_stops_it);
  g_test_add_func ("/sampling/self/starts-again-in-the-next-trace", test_moves_to_next_trace);
  g_test_add_func ("/sampling/self/is-not-sampled-twice", test_is_not_sampled_twice);
  g_test_add_func ("/sampling/self/calibrates-a-function", test_calibrate);
}
