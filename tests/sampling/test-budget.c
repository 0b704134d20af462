/* Recording under a budget. What it costs is a benchmark's to show; here the numbers must be true
 * while the pace changes. */
#include "format/budget.h"
#include "preload/heap-area.h"
#include "sampling/pace.h"
#include "tests.h"

#define SWITCHES cprof_test_built ("tests/sampling/switches")

static void
test_refusals (void)
{
  static const struct
  {
    const char *words[2];
    const char *message;
  } cases[] = {
    { { "--budget=0%", "--" }, "--budget must be a percentage" },
    { { "--budget=-2", "--" }, "--budget must be a percentage" },
    { { "--budget=101%", "--" }, "--budget must be a percentage" },
    { { "--budget=nan", "--" }, "--budget must be a percentage" },
    { { "--budget=2%%", "--" }, "not \"2%%\"" },
    { { "--budget=", "--" }, "--budget must be a percentage" },
    { { "--budget=2%", "--frequency=99" }, "--budget cannot be combined with --frequency (-F)" },
    { { "--budget=2%", "--period=99" }, "--budget cannot be combined with --period (-c)" },
    { { "--budget=2%", "--calibrate" }, "--budget cannot be combined with --calibrate" },
    { { "--budget=2%", "--heap=all" }, "--budget cannot be combined with --heap=all" },
    { { "--budget=2%", "--event=faults" }, "--budget needs one event that is a clock" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (CprofTestRun) run =
          cprof_test_cprof ("record", cases[i].words[0], cases[i].words[1], "true");

      cprof_assert_contains (run->err, cases[i].message);
      g_assert_cmpint (run->status, ==, 2);
    }
}

/* How many different weights the samples of CPU time have. */
static guint
count_weights (const Profile *profile)
{
  g_autoptr (GHashTable) weights = g_hash_table_new (g_double_hash, g_double_equal);

  for (guint i = 0; i < profile->samples->len; i++)
    {
      const CprofEvent *sample = &g_array_index (profile->samples, TestSample, i).sample;

      if (cprof_catalog_event (profile->catalog, sample->event)
          == cprof_test_event (profile, "cpu-clock"))
        g_hash_table_add (weights, (gpointer) &sample->weight);
    }
  return g_hash_table_size (weights);
}

/* A program that is preempted often is sampled in windows, each with a weight of its own. Their
 * sums are right only over many more windows than a test has time for. */
static gboolean
needs_steady_sampling (const Profile *profile)
{
  if (count_weights (profile) <= CPROF_N_RUNGS
      && cprof_test_event (profile, "cpu-clock")->n_lost == 0)
    return TRUE;
  g_test_skip ("the machine is so busy that sampling paused or samples were lost");
  return FALSE;
}

static double
threads_cpu_ms (const Profile *profile)
{
  double cpu_ms = 0;

  for (uint32_t i = 0; i < cprof_catalog_n_threads (profile->catalog); i++)
    cpu_ms += cprof_catalog_thread (profile->catalog, i)->cpu_ns / MS;
  return cpu_ms;
}

static void
assert_plotted (const Profile *profile, const char *budget)
{
  JsonObject *report = cprof_test_report (TRACE);

  g_assert_cmpstr (cprof_catalog_find_property (profile->catalog, CPROF_KEY_BUDGET), ==, budget);
  g_assert_nonnull (cprof_test_find (report, "plots", "name", CPROF_PLOT_SAMPLING_RATE));
  g_assert_nonnull (cprof_test_find (report, "plots", "name", CPROF_PLOT_SAMPLING_COST));
}

static void
test_shares (void)
{
  g_autoptr (Profile) profile = NULL;
  double all_ms;

  if (!cprof_test_needs_ordinary_perf ())
    return;
  profile =
      cprof_test_profile (ORDINARY, CPROF, "record", "--budget", "2%", WORKLOAD, "shares", "12");
  all_ms = cprof_test_cpu_ms (profile, "*;run_shares;*");
  assert_plotted (profile, "2.000");
  g_assert_cmpuint (count_weights (profile), >=, 2);
  cprof_assert_cpu_ms (profile, "*;run_shares;*", 1200);
  if (!needs_steady_sampling (profile))
    return;
  g_assert_cmpfloat_with_epsilon (100 * cprof_test_cpu_ms (profile, "*;sixty;*") / all_ms, 60, 2);
  g_assert_cmpfloat_with_epsilon (100 * cprof_test_cpu_ms (profile, "*;thirty_inlined;*") / all_ms,
                                  30, 2);
  g_assert_cmpfloat_with_epsilon (100 * cprof_test_cpu_ms (profile, "*;ten;*") / all_ms, 10, 2);
}

/* Rungs change in the copies that threads and children inherit, and an exec turns none on. */
static void
test_family (void)
{
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_perf ())
    return;
  profile = cprof_test_profile (CPROF, "record", "--budget=3", WORKLOAD, "family");
  g_assert_false (cprof_test_has_thread (profile, "cprof"));
  if (!needs_steady_sampling (profile))
    return;
  cprof_assert_cpu_ms (profile, "*;in_thread;*", 60);
  cprof_assert_cpu_ms (profile, "*;in_child;*", 60);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*"), <, 1.3 * threads_cpu_ms (profile));
}

/* Each thread of the rally prints its id and its CPU time in microseconds. */
static double
rally_cpu_ms (char *output)
{
  double cpu_ms = 0;

  while (strtol (output, &output, 10) > 0)
    cpu_ms += strtol (output, &output, 10) / 1e3;
  return cpu_ms;
}

/* Without LD_PRELOAD the program is beyond the timers' reach, so perf stays. A smaller budget
 * would allow only a window or two of samples in the whole run, too few to add up. */
static void
test_switches_are_given_up (void)
{
  g_autoptr (CprofTestRun) run = NULL;
  g_autoptr (Profile) profile = NULL;
  double own_ms;

  if (!cprof_test_needs_kernel ())
    return;
  run = cprof_test_cprof ("record", "--budget=8", "env", "-u", "LD_PRELOAD", SWITCHES, "rally",
                          "50000");
  g_assert_cmpint (run->status, ==, 0);
  cprof_assert_contains (run->err, "its waits are estimated");
  g_assert_null (strstr (run->err, "took over"));
  g_assert_null (strstr (run->err, "left alone"));
  profile = cprof_test_load (TRACE);
  g_assert_false (cprof_catalog_info (profile->catalog)->has_waits);
  g_assert_cmpfloat (cprof_test_weigh (profile, "off-cpu", "*;run_rally;*"), >, 0);

  own_ms = rally_cpu_ms (run->out);
  g_assert_cmpfloat (threads_cpu_ms (profile), >, 0.6 * own_ms);
  g_assert_cmpfloat (threads_cpu_ms (profile), <, 1.2 * own_ms);
  /* Samples are taken in a small part of the time, and stand for the rest. */
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*"), >, 0.3 * own_ms);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*"), <, 3 * own_ms);
}

static void
test_timers_take_over (void)
{
  g_autoptr (CprofTestRun) run = NULL;
  g_autoptr (Profile) profile = NULL;
  double own_ms;

  if (!cprof_test_needs_perf ())
    return;
  run = cprof_test_cprof ("record", "--budget=0.5", "sh", "-c",
                          "\"$0\" rally 50000 && \"$1\" spin 100 > /dev/null", SWITCHES, WORKLOAD);
  g_assert_cmpint (run->status, ==, 0);
  if (strstr (run->err, "CPU timers took over") == NULL)
    {
      g_test_skip ("here perf adds too little to a thread switch to be given up");
      return;
    }
  profile = cprof_test_load (TRACE);
  own_ms = rally_cpu_ms (run->out);
  assert_plotted (profile, "0.500");
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*;rally;*"), >, 0.3 * own_ms);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*;rally;*"), <, 1.7 * own_ms);
  g_assert_cmpfloat (threads_cpu_ms (profile), <, 1.2 * own_ms + 200);
  /* A program that starts after perf is closed. */
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*;run_spin;*"), >, 0);
}

/* The script ends once its children no longer get the library. */
static void
test_standby_is_dismissed (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (!cprof_test_needs_perf ())
    return;
  run = cprof_test_cprof ("record", "--budget=2", "sh", "-c",
                          "while env | grep -q '^LD_PRELOAD=.*libcprof'; do echo loaded; done");
  g_assert_cmpint (run->status, ==, 0);
  cprof_assert_contains (run->out, "loaded");
  g_assert_null (strstr (run->err, "left alone"));
}

static void
test_timers (void)
{
  g_autoptr (Profile) profile =
      cprof_test_profile (CPROF, "record", "--timers", "--budget=0.02", WORKLOAD, "spin", "600");

  assert_plotted (profile, "0.020");
  cprof_assert_cpu_ms (profile, "*;run_spin;*", 600);
}

static void
test_heap (void)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_cprof ("record", "--budget=1", "--heap=64", SWITCHES, "blocks", "10000000");
  JsonObject *heap = json_object_get_object_member (cprof_test_report (TRACE), "heap");
  JsonObject *small = cprof_test_find (heap, "places", "function", "allocate_small");
  JsonObject *large = cprof_test_find (heap, "places", "function", "allocate_large");

  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpint (json_object_get_int_member (heap, "interval_bytes"), >, 64);
  g_assert_cmpfloat_with_epsilon (json_object_get_double_member (small, "bytes"), 16e7, 8e7);
  g_assert_cmpfloat_with_epsilon (json_object_get_double_member (large, "bytes"), 48e7, 16e7);
}

/* If each new thread began at the first interval, no doubling would make samples rarer. */
static void
test_heap_of_new_threads (void)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_cprof ("record", "--budget=15", "--heap=64", SWITCHES, "relay", "4000");
  JsonObject *heap = json_object_get_object_member (cprof_test_report (TRACE), "heap");

  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpint (json_object_get_int_member (heap, "interval_bytes"), >, 64);
  g_assert_cmpint (json_object_get_int_member (heap, "interval_bytes"), <,
                   64 << CPROF_HEAP_MAX_SHIFT);
}

static void
test_attach (void)
{
  g_autoptr (Profile) profile = NULL;
  g_autofree char *pid = NULL;
  Background server, recorder;

  if (!cprof_test_needs_perf ())
    return;
  server = cprof_test_start (WORKLOAD, "server");
  pid = cprof_test_read_line (&server);
  recorder = cprof_test_start (CPROF, "record", "--budget=3", "-p", pid);
  cprof_test_await_samples (NULL);
  g_assert_cmpint (cprof_test_finish (&server), ==, 0);
  g_assert_cmpint (cprof_test_finish (&recorder), ==, 0);
  profile = cprof_test_load (TRACE);
  assert_plotted (profile, "3.000");
  if (needs_steady_sampling (profile))
    cprof_assert_cpu_ms (profile, "*;in_old_thread;*", 60);
}

static void
test_self (void)
{
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_perf ())
    return;
  profile = cprof_test_profile ("CPROF_OUTPUT=trace.cprof", SELF, "budget");
  assert_plotted (profile, "2.500");
  g_assert_cmpuint (cprof_catalog_n_threads (profile->catalog), ==, 1);
  if (needs_steady_sampling (profile))
    cprof_assert_cpu_ms (profile, "*;run_sections;*", 100);
}

void
cprof_test_add_budget (void)
{
  g_test_add_func ("/budget/refusals", test_refusals);
  g_test_add_func ("/budget/shares-hold-while-the-rate-changes", test_shares);
  g_test_add_func ("/budget/counts-threads-and-children-once", test_family);
  g_test_add_func ("/budget/estimates-waits-when-switches-cost-too-much",
                   test_switches_are_given_up);
  g_test_add_func ("/budget/timers-take-over-from-perf", test_timers_take_over);
  g_test_add_func ("/budget/many-execs-dismiss-the-idle-timers", test_standby_is_dismissed);
  g_test_add_func ("/budget/timers-weigh-their-own-period", test_timers);
  g_test_add_func ("/budget/heap-samples-weigh-their-own-interval", test_heap);
  g_test_add_func ("/budget/new-threads-take-the-heap-interval", test_heap_of_new_threads);
  g_test_add_func ("/budget/attaches", test_attach);
  g_test_add_func ("/budget/samples-itself", test_self);
}
