/* `cprof stat` and `cprof doctor`, as a user runs them. */
#include "tests.h"

#include <errno.h>

#define WORKLOAD cprof_test_built ("tests/perf/workload")
#define CPROF cprof_test_built ("cli/cprof")

static uint64_t
count_of (const CprofTestRun *run, const char *event)
{
  g_autofree char *pattern = g_strdup_printf ("^ *(\\d+) (ns)? +%s\\b", event);
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *number = NULL;

  if (!g_regex_match (regex, run->err, 0, &match))
    g_error ("no count of %s in: %s", event, run->err);
  number = g_match_info_fetch (match, 1);
  return g_ascii_strtoull (number, NULL, 10);
}

static void
assert_workload_counted (const CprofTestRun *run)
{
  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpuint (count_of (run, "page-faults"), >=, 10000);
  g_assert_cmpuint (count_of (run, "page-faults"), <, 11000);
  g_assert_cmpuint (count_of (run, "task-clock"), >, 0);
}

static void
test_stat_counts (void)
{
  g_autoptr (CprofTestRun) run = cprof_test_cprof ("stat", WORKLOAD, "touch", "5000");

  assert_workload_counted (run);
  g_assert_cmpstr (run->out, ==, "");
}

static void
test_stat_status (void)
{
  const struct
  {
    const char *words[5];
    int status;
    const char *message;
  } cases[] = {
    { { "--", "sh", "-c", "exit 7" }, 7, "elapsed" },
    { { "sh", "-c", "kill -TERM $$" }, 143, "elapsed" },
    { { "sh", "-c", "kill -TERM $PPID; exec sleep 100" }, 143, "elapsed" },
    { { "no-such-program" }, 127, "no-such-program" },
    { { "./no-such-program" }, 127, "no-such-program" },
    { { cprof_test_write ("plain", "text", -1) }, 126, "plain" },
    { { "-e", "faults,cycels", "true" }, 2, "no event \"cycels\"" },
    { { "-e", "", "true" }, 2, "needs a name" },
    { { NULL }, 2, "name a command" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const char *const *words = cases[i].words;
      g_autoptr (CprofTestRun) run =
          cprof_test_cprof ("stat", words[0], words[1], words[2], words[3]);

      cprof_assert_contains (run->err, cases[i].message);
      g_assert_cmpint (run->status, ==, cases[i].status);
    }
}

static void
test_stat_arguments (void)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_cprof ("stat", "-e", "faults", "printf", "[%s]", "-e", "--", "--list", "a b");

  g_assert_cmpstr (run->out, ==, "[-e][--][--list][a b]");
}

static void
test_stat_hardware (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (!cprof_test_needs_perf ())
    return;
  run = cprof_test_cprof ("stat", "-e", "instructions", WORKLOAD, "touch", "100");
  if (cprof_event_probe ("instructions") == 0)
    g_assert_cmpuint (count_of (run, "instructions"), >, 1000);
  else
    {
      cprof_assert_contains (run->err, "no such hardware counter");
      g_assert_cmpint (run->status, ==, 125);
    }
}

static void
test_without_perf (void)
{
  static const int errors[] = { ENOENT, EACCES, EPERM, ENOSYS };

  for (size_t i = 0; i < G_N_ELEMENTS (errors); i++)
    {
      g_autofree char *error = g_strdup_printf ("%d", errors[i]);
      g_autoptr (CprofTestRun) stat =
          cprof_test_run (WORKLOAD, "refuse", error, CPROF, "stat", WORKLOAD, "touch", "5000");
      g_autoptr (CprofTestRun) doctor = cprof_test_run (WORKLOAD, "refuse", error, CPROF, "doctor");

      if (stat->status == 99)
        {
          g_test_skip ("seccomp filters do not work here");
          return;
        }
      assert_workload_counted (stat);
      cprof_assert_contains (stat->err, "from getrusage");
      g_assert_cmpint (doctor->status, ==, 0);
      g_assert_true (g_regex_match_simple ("with perf +no .*(seccomp|paranoid).*\n +-> \\w",
                                           doctor->out, 0, 0));
      g_assert_true (g_regex_match_simple ("with timers +yes", doctor->out, 0, 0));
      g_assert_false (g_regex_match_simple ("Stacks of waits .*perf", doctor->out, 0, 0));
    }
}

static void
test_doctor (void)
{
  g_autoptr (CprofTestRun) doctor = cprof_test_cprof ("doctor");
  g_autoptr (CprofTestRun) list = cprof_test_cprof ("stat", "--list");

  g_assert_cmpint (doctor->status, ==, 0);
  g_assert_cmpint (g_regex_match_simple ("with perf +yes", doctor->out, 0, 0), ==,
                   cprof_event_probe ("cpu-clock") == 0);
  g_assert_cmpint (g_regex_match_simple ("Hardware counters +yes", doctor->out, 0, 0), ==,
                   g_regex_match_simple ("\ncycles +yes", list->out, 0, 0));
  cprof_assert_contains (list->out, "branch-misses");
}

void
cprof_test_add_commands (void)
{
  g_test_add_func ("/perf/stat/counts-the-command-and-its-children", test_stat_counts);
  g_test_add_func ("/perf/stat/gives-a-shell-status", test_stat_status);
  g_test_add_func ("/perf/stat/leaves-the-arguments-alone", test_stat_arguments);
  g_test_add_func ("/perf/stat/counts-or-explains-hardware", test_stat_hardware);
  g_test_add_func ("/perf/stat/works-where-perf-is-refused", test_without_perf);
  g_test_add_func ("/perf/doctor/agrees-with-the-kernel", test_doctor);
}
