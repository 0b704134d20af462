/* Threads' times against their own clocks, the stacks of frequent waits, and fixed periods. */
#include "record/writer.h"
#include "tests.h"

#include <sched.h>

#define SWITCHES cprof_test_built ("tests/sampling/switches")

static double
waited_ns (const Profile *profile, uint32_t thread)
{
  double total_ns = 0;

  for (guint i = 0; i < profile->waits->len; i++)
    {
      const CprofEvent *wait = &g_array_index (profile->waits, CprofEvent, i);

      total_ns += wait->thread == thread ? wait->length_ns : 0;
    }
  return total_ns;
}

/* @output has a line for each of two threads, with its id and its CPU time in microseconds. */
static void
assert_lives (const Profile *profile, char *output)
{
  gboolean has_waits = cprof_catalog_info (profile->catalog)->has_waits;
  int n_found = 0;

  for (int line = 0; line < 2; line++)
    {
      int64_t tid = g_ascii_strtoll (output, &output, 10);
      double own_ns = 1e3 * g_ascii_strtoll (output, &output, 10);

      for (uint32_t i = 0; i < cprof_catalog_n_threads (profile->catalog); i++)
        {
          const CprofThread *thread = cprof_catalog_thread (profile->catalog, i);
          double life_ns;

          if (thread->tid != tid)
            continue;
          n_found++;
          life_ns = thread->end_ns - thread->start_ns;
          g_test_message ("life %.0f, CPU %" G_GINT64_FORMAT ", by its clock %.0f", life_ns,
                          thread->cpu_ns, own_ns);
          g_assert_cmpfloat_with_epsilon (thread->cpu_ns, own_ns, 0.02 * life_ns);
          if (has_waits)
            g_assert_cmpfloat_with_epsilon (own_ns + waited_ns (profile, i), life_ns,
                                            0.02 * life_ns);
        }
    }
  g_assert_cmpint (n_found, ==, 2);
  g_assert_cmpint (cprof_catalog_info (profile->catalog)->overhead_ns, >, 0);
}

static void
test_times_add_up (gconstpointer option)
{
  g_autoptr (CprofTestRun) run = NULL;
  g_autoptr (Profile) profile = NULL;

  if (!g_str_equal (option, "--timers") && !cprof_test_needs_perf ())
    return;
  run = cprof_test_cprof ("record", option, SWITCHES, "rally", "40000");
  g_assert_cmpint (run->status, ==, 0);
  profile = cprof_test_load (TRACE);
  assert_lives (profile, run->out);
}

static void
test_exec_from_a_thread (void)
{
  g_autoptr (CprofTestRun) run = cprof_test_cprof ("record", "--timers", WORKLOAD, "usurper");
  g_autoptr (Profile) profile = cprof_test_load (TRACE);

  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpuint (cprof_catalog_n_threads (profile->catalog), ==, 2);
  g_assert_cmpint (cprof_catalog_thread (profile->catalog, 0)->cpu_ns, <,
                   cprof_catalog_thread (profile->catalog, 1)->cpu_ns);
}

/* The shell shares a CPU with its child, and then says how long it was queued for it. */
static void
test_preemption_is_not_blocking (void)
{
  static const char script[] = "while :; do :; done & "
                               "while read -r cpu queued _ </proc/$$/schedstat && "
                               "[ \"$cpu\" -lt 200000000 ]; do :; done; "
                               "kill $!; echo $$ \"$queued\"";
  g_autofree char *cpu = g_strdup_printf ("%d", sched_getcpu ());
  g_autoptr (CprofTestRun) run =
      cprof_test_cprof ("record", "--timers", "taskset", "-c", cpu, "sh", "-c", script);
  g_autoptr (JsonObject) report = cprof_test_report (TRACE);
  JsonArray *threads = json_object_get_array_member (report, "threads");
  char *rest = run->out;
  int64_t tid = g_ascii_strtoll (rest, &rest, 10), queued_ns = g_ascii_strtoll (rest, NULL, 10);
  int64_t preempted_ns = 0;

  g_assert_cmpint (queued_ns, >, 0);
  for (guint i = 0; i < json_array_get_length (threads); i++)
    {
      JsonObject *thread = json_array_get_object_element (threads, i);

      if (json_object_get_int_member (thread, "tid") == tid)
        preempted_ns = json_object_get_int_member (thread, "preempted_ns");
    }
  g_assert_cmpfloat_with_epsilon (preempted_ns, queued_ns, 0.5 * queued_ns);
}

static void
test_rationed_stacks (void)
{
  g_autoptr (Profile) profile = NULL;
  double total_ns = 0;

  if (!cprof_test_needs_kernel ())
    return;
  profile = cprof_test_profile (CPROF, "record", SWITCHES, "rally", "10000");
  for (uint32_t i = 0; i < cprof_catalog_n_threads (profile->catalog); i++)
    total_ns += waited_ns (profile, i);
  g_assert_cmpfloat (cprof_test_weigh (profile, "off-cpu", "*")
                         + cprof_test_event (profile, "off-cpu")->unsampled_ns
                         + cprof_test_weigh (profile, "preempted", "*")
                         + cprof_test_event (profile, "preempted")->unsampled_ns,
                     ==, total_ns);
  g_assert_cmpfloat (cprof_test_weigh (profile, "off-cpu", "*;rally;*"), >, 0);
  g_assert_cmpfloat (cprof_test_weigh (profile, "off-cpu", "*;run_rally;*")
                         + cprof_test_weigh (profile, "preempted", "*;run_rally;*"),
                     >, 0.5 * waited_ns (profile, 0));
}

static void
test_faults_are_unbiased (void)
{
  g_autoptr (Profile) profile = NULL;
  double lost;

  if (!cprof_test_needs_perf ())
    return;
  profile = cprof_test_profile (CPROF, "record", "-e", "faults", SWITCHES, "faults", "20");
  lost = 97.0 * cprof_test_event (profile, "page-faults")->n_lost;
  g_assert_cmpfloat_with_epsilon (cprof_test_weigh (profile, "page-faults", "*;quickly;*"), 10000,
                                  500 + lost);
  g_assert_cmpfloat_with_epsilon (cprof_test_weigh (profile, "page-faults", "*;slowly;*"), 10000,
                                  500 + lost);
}

static void
test_period (void)
{
  g_autoptr (Profile) faults = NULL;
  g_autoptr (Profile) time = NULL;

  if (!cprof_test_needs_perf ())
    return;
  faults = cprof_test_profile (CPROF, "record", "--no-waits", "-e", "faults", "-c", "250", SWITCHES,
                               "faults", "3");
  g_assert_cmpfloat_with_epsilon (faults->samples->len, 12, 4);
  g_assert_cmpfloat (cprof_test_weigh (faults, "page-faults", "*"), ==, 250 * faults->samples->len);
  time =
      cprof_test_profile (CPROF, "record", "--no-waits", "-c", "3000000", WORKLOAD, "spin", "60");
  cprof_assert_cpu_ms (time, "*", 60);
  g_assert_cmpfloat (cprof_test_cpu_ms (time, "*"), ==, 3 * time->samples->len);
}

/* Reports a trace whose one thread ran for 100 ms, and whose cost came in two equal parts. */
static CprofTestRun *
report_with_cost (uint64_t cost_ms)
{
  CprofRecord record = { .kind = CPROF_RECORD_PROCESS, .pid = 7, .tid = 7 };
  CprofWriter *writer = NULL;
  uint32_t thread;

  g_assert_cmpint (cprof_writer_create (TRACE, &(CprofWriterOptions){ 0 }, &writer), ==, 0);
  record.process = cprof_writer_add (writer, &record);
  record.kind = CPROF_RECORD_THREAD;
  thread = cprof_writer_add (writer, &record);
  cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_LIFE,
                                            .thread = thread,
                                            .since_ns = g_get_monotonic_time () * 1000,
                                            .length_ns = 100 * MS,
                                            .value = 100 * MS });
  for (int i = 0; i < 2; i++)
    cprof_writer_add (writer,
                      &(CprofRecord){ .kind = CPROF_RECORD_OVERHEAD, .value = cost_ms * MS / 2 });
  cprof_writer_finish (writer);
  return cprof_test_cprof ("report", TRACE);
}

static void
test_notable_cost_is_reported (void)
{
  g_autoptr (CprofTestRun) slight = report_with_cost (4);
  g_autoptr (CprofTestRun) notable = report_with_cost (6);

  cprof_assert_contains (slight->out, "100 ms CPU");
  g_assert_null (strstr (slight->out, "Recording cost"));
  cprof_assert_contains (notable->out,
                         "Recording cost the program about 6.00 ms, 6% of its CPU time.");
}

void
cprof_test_add_lives (void)
{
  g_test_add_func ("/sampling/lives/notable-cost-is-reported", test_notable_cost_is_reported);
  g_test_add_data_func ("/sampling/lives/add-up-with-perf", "--", test_times_add_up);
  g_test_add_data_func ("/sampling/lives/add-up-with-timers", "--timers", test_times_add_up);
  g_test_add_func ("/sampling/lives/preemption-is-not-blocking-with-timers",
                   test_preemption_is_not_blocking);
  g_test_add_func ("/sampling/lives/exec-from-a-thread-counts-once", test_exec_from_a_thread);
  g_test_add_func ("/sampling/lives/rationed-stacks-keep-the-total", test_rationed_stacks);
  g_test_add_func ("/sampling/period/faults-are-unbiased", test_faults_are_unbiased);
  g_test_add_func ("/sampling/period/is-fixed-by-the-option", test_period);
}
