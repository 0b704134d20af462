/* Event names, and the explanation of each refusal. */
#include "tests.h"

#include <errno.h>

static void
test_names (void)
{
  static const struct
  {
    const char *name;
    uint32_t type;
    uint64_t config;
    gboolean has_user;
    gboolean has_kernel;
  } cases[] = {
    { "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, TRUE, FALSE },
    { "CPU-Cycles:k", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, FALSE, TRUE },
    { "faults:uk", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, TRUE, TRUE },
    { "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, TRUE, TRUE },
    { "LLC-store-misses", PERF_TYPE_HW_CACHE, 0x10102, TRUE, FALSE },
    { "r01a2:u", PERF_TYPE_RAW, 0x1a2, TRUE, FALSE },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      struct perf_event_attr attr;

      memset (&attr, 0xff, sizeof attr);
      g_assert_cmpint (cprof_event_attr (&attr, cases[i].name), ==, 0);
      g_assert_cmpuint (attr.size, ==, sizeof attr);
      g_assert_cmpuint (attr.type, ==, cases[i].type);
      g_assert_cmpuint (attr.config, ==, cases[i].config);
      g_assert_cmpint (!attr.exclude_user, ==, cases[i].has_user);
      g_assert_cmpint (!attr.exclude_kernel, ==, cases[i].has_kernel);
      g_assert_true (attr.disabled && attr.sample_type == 0);
    }
}

static void
test_unknown_names (void)
{
  static const char *const names[] = { "",   "cycle", "cycles:", "cycles:x",
                                       ":u", "r",     "rxyz",    "r11112222333344445" };
  struct perf_event_attr attr;

  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    g_assert_cmpint (cprof_event_attr (&attr, names[i]), ==, -ENOENT);
  g_assert_cmpint (cprof_event_attr (&attr, NULL), ==, -EINVAL);
}

static void
test_explanations (void)
{
  static const struct
  {
    CprofPerfLimits limits;
    bool perf_works;
    const char *event;
    pid_t pid;
    int error;
    const char *reason;
    const char *remedy;
  } cases[] = {
    { { .paranoid = 3 }, false, "cycles", 0, EACCES, "paranoid is 3", "paranoid=2" },
    { { .paranoid = 4 }, false, "cpu-clock", 0, -EACCES, "paranoid is 4", "paranoid=2" },
    { { 3, .is_privileged = true }, false, "cpu-clock", 0, EACCES, "is not enough", "sysctl" },
    { { 3, .is_privileged = true, .is_admin = true },
      false,
      "cpu-clock",
      0,
      EACCES,
      "security policy",
      "SELinux" },
    { { 2, .has_seccomp = true }, false, "cpu-clock", 0, EPERM, "seccomp", "PERFMON" },
    { { 2, .has_seccomp = true }, false, "cycles", 0, ENOENT, "seccomp", "PERFMON" },
    { { CPROF_LIMIT_UNKNOWN }, false, "cpu-clock", 0, ENOSYS, "no perf events", "CONFIG_PERF" },
    { { 2, .has_seccomp = true }, true, "cycles", 0, ENOENT, "virtual machines", "cpu-clock" },
    { { .paranoid = 2 }, true, "cs", 0, EACCES, "into the kernel", "paranoid=1" },
    { { .paranoid = 2 }, true, "cpu-clock", -1, EACCES, "whole CPU", "paranoid=0" },
    { { .paranoid = 2 }, true, "cpu-clock", 77, EACCES, "77 belongs to another user", "root" },
    { { .paranoid = 2 }, true, "cpu-clock", 77, ESRCH, "no process 77", "" },
    { { .paranoid = 2 }, false, "cpu-clock", 0, EMFILE, "too many files", "ulimit -n" },
    { { 2, .max_sample_rate_hz = 999 }, true, "cpu-clock", 0, EINVAL, "is 999 Hz", "lower" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      struct perf_event_attr attr;
      CprofRefusal refusal;

      cprof_event_attr (&attr, cases[i].event);
      attr.freq = 1;
      attr.sample_freq = 1000;
      refusal = cprof_event_explain_under (&cases[i].limits, cases[i].perf_works, &attr,
                                           cases[i].pid, cases[i].error);
      cprof_assert_contains (refusal.reason, cases[i].reason);
      cprof_assert_contains (refusal.remedy, cases[i].remedy);
    }
}

static void
test_limits (void)
{
  g_autofree char *text = NULL;

  if (g_file_get_contents ("/proc/sys/kernel/perf_event_paranoid", &text, NULL, NULL))
    g_assert_cmpint (cprof_perf_limits ().paranoid, ==, g_ascii_strtoll (text, NULL, 10));
  else
    g_assert_cmpint (cprof_perf_limits ().paranoid, ==, CPROF_LIMIT_UNKNOWN);
}

void
cprof_test_add_events (void)
{
  g_test_add_func ("/perf/event/fills-attr-from-name", test_names);
  g_test_add_func ("/perf/event/refuses-unknown-names", test_unknown_names);
  g_test_add_func ("/perf/event/explains-each-refusal", test_explanations);
  g_test_add_func ("/perf/event/reads-limits", test_limits);
}
