/* Where perf is refused. */
#include "tests.h"

#include <errno.h>

static void
test_falls_back (void)
{
  static const int errors[] = { ENOENT, EACCES, EPERM, ENOSYS };

  for (size_t i = 0; i < G_N_ELEMENTS (errors); i++)
    {
      g_autofree char *error = g_strdup_printf ("%d", errors[i]);
      g_autoptr (CprofTestRun) run =
          cprof_test_run (REFUSED, error, CPROF, "record", SELF, "sections");
      g_autoptr (Profile) profile = cprof_test_load (TRACE);
      g_auto (GStrv) warnings = cprof_catalog_dup_warnings (profile->catalog);
      g_autofree char *stored = g_strjoinv ("\n", warnings);

      g_assert_cmpint (run->status, ==, 0);
      g_assert_true (g_regex_match_simple ("cannot sample with perf: .+ CPU timers at [0-9]+ Hz",
                                           run->err, 0, 0));
      cprof_assert_contains (stored, "CPU timers");
      g_assert_cmpstr (cprof_catalog_find_property (profile->catalog, "record.method"), ==,
                       "timers");
      g_assert_cmpuint (profile->edges->len, ==, 4);
      cprof_assert_cpu_ms (profile, ";_start;*;run_sections;*", 100);
    }
}

static void
test_says_what_timers_cannot_do (void)
{
  g_autofree char *pid = g_strdup_printf ("%d", getpid ());
  g_autoptr (CprofTestRun) attach =
      cprof_test_run (REFUSED, "1", CPROF, "record", "--no-waits", "-p", pid);
  g_autoptr (CprofTestRun) faults =
      cprof_test_run (REFUSED, "1", CPROF, "record", "-e", "page-faults", "true");
  g_autoptr (CprofTestRun) is_static = cprof_test_run (
      REFUSED, "1", CPROF, "record", cprof_test_built ("tests/sampling/snapshots"), "saved");

  g_assert_cmpint (attach->status, ==, 125);
  cprof_assert_contains (attach->err, "cannot attach");
  g_assert_cmpint (faults->status, ==, 125);
  cprof_assert_contains (faults->err, "cannot sample page-faults");
  g_assert_cmpint (is_static->status, ==, 0);
  cprof_assert_contains (is_static->err, "static and setuid");
}

static void
test_host_keeps_its_signals (void)
{
  g_autoptr (Profile) profile =
      cprof_test_profile (CPROF, "record", "--timers", WORKLOAD, "urgent");

  cprof_assert_cpu_ms (profile, "*;run_urgent;sixty;*", 60);
}

static void
test_library_is_found_under_any_prefix (void)
{
  static const char script[] =
      "mkdir -p \"$1\" && cp \"$2\" \"$1\" && cd \"$1\" && mkdir -p \"$3\" && cp \"$4\" \"$3\"";
  g_autoptr (CprofTestRun) install = cprof_test_run (
      "sh", "-c", script, "sh", "my: prefix/x/bin", CPROF, CPROF_PRELOAD_FROM_BINDIR,
      cprof_test_built ("libcprof/preload/" CPROF_PRELOAD_NAME));
  g_autoptr (Profile) profile =
      cprof_test_profile ("my: prefix/x/bin/cprof", "record", "--timers", WORKLOAD, "spin", "60");

  g_assert_cmpint (install->status, ==, 0);
  cprof_assert_cpu_ms (profile, "*;run_spin;*", 60);
}

void
cprof_test_add_fallback (void)
{
  g_test_add_func ("/sampling/fallback/uses-timers-and-says-why", test_falls_back);
  g_test_add_func ("/sampling/fallback/says-what-timers-cannot-do",
                   test_says_what_timers_cannot_do);
  g_test_add_func ("/sampling/fallback/host-keeps-its-signals", test_host_keeps_its_signals);
  if (!g_path_is_absolute (CPROF_PRELOAD_FROM_BINDIR))
    g_test_add_func ("/sampling/fallback/library-is-found-under-any-prefix",
                     test_library_is_found_under_any_prefix);
}
