/* The critical path of real runs. Their work is sleep, which a busy machine hardly stretches. It
 * can still delay a thread enough to change the path, so each test has several tries. */
#include "tests.h"

#include <unistd.h>

#define MAX_RUNS 20
#define N_JOBS 4
#define SLOW_MS 30
#define FAST_MS 4

typedef struct
{
  const char *options;
  const char *way;
} Case;

static int64_t
time_of (JsonObject *path, const char *key, const char *value)
{
  JsonObject *row = cprof_test_find (path, "threads", key, value);

  return row == NULL ? 0
                     : json_object_get_int_member (row, "running_ns")
                           + json_object_get_int_member (row, "blocked_ns");
}

/* Leaves out the program's start and exit, which are long under a sanitizer. */
static JsonObject *
run_pipeline (const Case *how, int first_ms, int second_ms)
{
  g_autofree char *command =
      g_strdup_printf ("\"$PROGRAM\" %s %d %d %d", how->way, first_ms, second_ms, FAST_MS);
  g_autoptr (CprofTestRun) run = record (how->options, command);
  g_autoptr (CprofTestRun) report =
      cprof_test_cprof ("report", "--json", "--critical-path-of", "pipeline", "trace.cprof");
  g_autoptr (JsonObject) json = cprof_test_parse_json (report->out);

  return json_object_ref (json_object_get_object_member (json, "critical_path"));
}

static gboolean
is_near (int64_t time_ns, int expected_ms)
{
  return ABS (time_ns - expected_ms * MS) < SLOW_MS * MS * 2 / 3;
}

/* All jobs of the slow stage are on the path, and only one of each other stage. */
static void
test_pipeline (gconstpointer how)
{
  for (int n_runs = 1;; n_runs++)
    {
      g_autoptr (JsonObject) path = run_pipeline (how, SLOW_MS / 2, SLOW_MS);

      if (is_near (time_of (path, "name", "s1"), N_JOBS * SLOW_MS)
          && is_near (time_of (path, "name", "s0"), SLOW_MS / 2) && time_of (path, "name", "s0") > 0
          && is_near (time_of (path, "name", "s2"), FAST_MS))
        return;
      g_assert_cmpint (n_runs, <, MAX_RUNS);
    }
}

static void
test_kernel_wakes (void)
{
  g_autoptr (CprofTestRun) run = record ("", "true");

  if (geteuid () != 0 || strstr (run->err, "CPU timers") != NULL
      || !g_file_test ("/sys/kernel/tracing/events/sched/sched_waking", G_FILE_TEST_EXISTS)
      || !g_file_test ("/proc/2/task/2", G_FILE_TEST_EXISTS)
      || g_file_test ("/proc/2/exe", G_FILE_TEST_EXISTS))
    g_test_skip ("sched_waking needs root, perf, tracefs and the first PID namespace");
  else
    test_pipeline (&(Case){ "--locks", "pipe" });
}

static int64_t
work_ns (JsonObject *path)
{
  return time_of (path, "name", "s0") + time_of (path, "name", "s1") + time_of (path, "name", "s2");
}

static void
test_experiment (gconstpointer how)
{
  for (int n_runs = 1;; n_runs++)
    {
      g_autoptr (JsonObject) path = run_pipeline (how, SLOW_MS / 2, SLOW_MS);
      g_autoptr (JsonObject) slow_halved = run_pipeline (how, SLOW_MS / 2, SLOW_MS / 2);
      g_autoptr (JsonObject) other_gone = run_pipeline (how, 0, SLOW_MS);

      if (is_near (work_ns (path) - work_ns (slow_halved) - time_of (path, "name", "s1") / 2, 0)
          && is_near (work_ns (path) - work_ns (other_gone) - time_of (path, "name", "s0"), 0))
        return;
      g_assert_cmpint (n_runs, <, MAX_RUNS);
    }
}

static void
test_make (gconstpointer options)
{
  if (!cprof_test_needs ("make"))
    return;
  cprof_test_write ("Makefile",
                    "all: long side other\n\tsleep 0.041\nlong: first\n\tsleep 0.122\n"
                    "first:\n\tsleep 0.063\nside:\n\tsleep 0.034\nother:\n\tsleep 0.045\n",
                    -1);
  for (int n_runs = 1;; n_runs++)
    {
      g_autoptr (CprofTestRun) run = record (options, "make -j2");
      g_autoptr (JsonObject) path = NULL;

      if (*(const char *) options == '\0' && strstr (run->err, "CPU timers") != NULL)
        {
          g_test_skip ("perf is refused");
          return;
        }
      path = report_path ("trace.cprof");
      if (is_near (time_of (path, "command", "sleep 0.041"), 41)
          && is_near (time_of (path, "command", "sleep 0.122"), 122)
          && time_of (path, "command", "sleep 0.034") == 0)
        return;
      g_assert_cmpint (n_runs, <, MAX_RUNS);
    }
}

static void
test_section (void)
{
  g_autoptr (CprofTestRun) run = record ("--locks", "\"$PROGRAM\" condition 1 20 1");
  g_autoptr (CprofTestRun) good =
      cprof_test_cprof ("report", "--json", "--critical-path-of", "job", "trace.cprof");
  g_autoptr (CprofTestRun) bad =
      cprof_test_cprof ("report", "--critical-path-of", "jab", "trace.cprof");
  g_autoptr (JsonObject) report = cprof_test_parse_json (good->out);

  g_assert_cmpint (
      json_object_get_int_member (json_object_get_object_member (report, "critical_path"),
                                  "length_ns"),
      ==,
      json_object_get_int_member (cprof_test_find (report, "sections", "name", "job"), "max_ns"));
  g_assert_cmpint (bad->status, !=, 0);
  cprof_assert_contains (bad->err, "jab");
}

void
add_recorded_path_tests (void)
{
  static const Case conditions = { "--locks", "condition" };
  static const Case semaphores = { "--locks --timers", "semaphore" };
  static const Case flows = { "", "flow" };

  g_test_add_data_func ("/locks/recorded-path/through-conditions", &conditions, test_pipeline);
  g_test_add_data_func ("/locks/recorded-path/through-semaphores-with-timers", &semaphores,
                        test_pipeline);
  g_test_add_data_func ("/locks/recorded-path/through-flows", &flows, test_pipeline);
  g_test_add_func ("/locks/recorded-path/through-pipes", test_kernel_wakes);
  g_test_add_data_func ("/locks/recorded-path/predicts-what-a-cut-gains", &conditions,
                        test_experiment);
  g_test_add_data_func ("/locks/recorded-path/through-make", "", test_make);
  g_test_add_data_func ("/locks/recorded-path/through-make-with-timers", "--locks --timers",
                        test_make);
  g_test_add_func ("/locks/recorded-path/of-a-section", test_section);
}
