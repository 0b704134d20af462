/* What the stacks of real runs hold. Each test runs with perf, as an ordinary user, and with the
 * timers. */
#include "tests.h"

#include <glib/gstdio.h>

/* Each takes an option that chooses the method, or changes nothing. */
#define WITH_PERF "--event=cpu-clock"
#define WITH_TIMERS "--timers"
#define RECORD(method, ...) cprof_test_profile (ORDINARY, CPROF, "record", method, __VA_ARGS__)

static gboolean
is_perf (const char *method)
{
  return g_str_equal (method, WITH_PERF);
}

static void
assert_whole (const Profile *profile)
{
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, ";[truncated];*;main;*"), ==, 0);
  /* One tick may fall into start-up code that has no rules. */
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, ";[truncated];*"), <=, 10);
}

static void
test_shares (const char *method)
{
  g_autoptr (Profile) profile = RECORD (method, WORKLOAD, "shares", is_perf (method) ? "8" : "20");
  double expected_ms = is_perf (method) ? 800 : 2000;
  double total_ms = cprof_test_cpu_ms (profile, "*");
  static const struct
  {
    const char *pattern;
    double percent;
  } shares[] = {
    { ";_start;*;main;run_shares;sixty;*", 60 },
    { ";_start;*;main;run_shares;thirty_inlined;*", 30 },
    { ";_start;*;main;run_shares;ten;*", 10 },
  };

  /* Shares, and bounds that allow for unsampled time, would hide weights that are all too small. */
  g_assert_cmpfloat (total_ms, >, 0.7 * expected_ms);
  g_assert_cmpfloat (total_ms, <, 1.7 * expected_ms);

  /* Ticks may keep step with the workload's 100 ms, and a function then gains or loses one. */
  for (size_t i = 0; i < G_N_ELEMENTS (shares); i++)
    g_assert_cmpfloat_with_epsilon (100 * cprof_test_cpu_ms (profile, shares[i].pattern) / total_ms,
                                    shares[i].percent, is_perf (method) ? 3 : 10);
  assert_whole (profile);
}

static void
test_family (const char *method)
{
  g_autoptr (Profile) profile = RECORD (method, WORKLOAD, "family");

  cprof_assert_cpu_ms (profile, "*;in_thread;*", 60);
  cprof_assert_cpu_ms (profile, ";_start;*;run_family;in_child;*", 60);
  cprof_assert_cpu_ms (profile, ";_start;*;run_spin;*", 60);
  g_assert_cmpuint (cprof_catalog_n_processes (profile->catalog), ==, 3);
  g_assert_cmpuint (cprof_catalog_n_threads (profile->catalog), ==, 4);
  g_assert_true (cprof_test_has_thread (profile, "worker"));
  assert_whole (profile);
}

static void
test_stubs (const char *method)
{
  g_autoptr (Profile) profile = RECORD (method, WORKLOAD, "stubs");

  cprof_assert_cpu_ms (profile, ";_start;*;main;cprof_workload_stubs;*", 200);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*;cprof_workload_stubs;*clock_gettime*;*;"), >,
                     0);
  assert_whole (profile);
}

static void
test_signal (const char *method)
{
  g_autoptr (Profile) profile = RECORD (method, WORKLOAD, "signal");

  cprof_assert_cpu_ms (profile, ";_start;*;main;cprof_workload_signal;*raise;*;in_handler;*", 100);
  assert_whole (profile);
}

static void
test_plugins (const char *method)
{
  g_autoptr (Profile) profile = RECORD (
      method, WORKLOAD, "plugins", cprof_test_built ("tests/sampling/libplugin-first.so"),
      "work_in_first", cprof_test_built ("tests/sampling/libplugin-other.so"), "work_in_other");

  cprof_assert_cpu_ms (profile, ";_start;*;cprof_workload_plugins;work_in_first;*", 100);
  cprof_assert_cpu_ms (profile, ";_start;*;cprof_workload_plugins;work_in_other;*", 100);
  assert_whole (profile);
}

static void
test_jit (const char *method)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_run (ORDINARY, CPROF, "record", method, WORKLOAD, "jit");
  g_autoptr (Profile) profile = NULL;

  g_assert_cmpint (g_unlink (run->out), ==, 0);
  profile = cprof_test_load (TRACE);
  cprof_assert_cpu_ms (profile, ";_start;*;cprof_workload_jit;made at run time;called_from_jit;*",
                       100);
}

static void
test_deep (const char *method)
{
  g_autoptr (Profile) fits = RECORD (method, WORKLOAD, "deep", "40");
  g_autoptr (Profile) cut = RECORD (method, "--stack-size=8K", WORKLOAD, "deep", "40");
  g_autoptr (GString) pattern = g_string_new (";_start;*;cprof_workload_deep;");

  for (int i = 0; i <= 40; i++)
    g_string_append (pattern, "recurse;");
  g_string_append (pattern, "spin;*");
  cprof_assert_cpu_ms (fits, pattern->str, 60);
  cprof_assert_cpu_ms (cut, ";[truncated];recurse;*;recurse;spin;*", 60);
}

static void
test_deleted (const char *method)
{
  const char *program = cprof_test_copy_workload ();
  g_autoptr (Profile) profile = NULL;
  gboolean has_line = FALSE;

  cprof_test_profile_free (RECORD (method, program, "shares", "1"));
  g_assert_cmpint (g_unlink (program), ==, 0);
  profile = cprof_test_load (TRACE);
  cprof_assert_cpu_ms (profile, "*;run_shares;sixty;spin;*", 60);

  for (uint32_t i = 0; i < cprof_catalog_n_sites (profile->catalog); i++)
    {
      const CprofSite *site = cprof_catalog_site (profile->catalog, i);

      has_line |= g_str_equal (site->name, "thirty_inlined") && (site->flags & CPROF_SITE_INLINED)
                  && g_str_has_suffix (site->file, "/workload.c")
                  && site->line == site->function_line + 2;
    }
  g_assert_true (has_line);
}

static void
test_sections (const char *method)
{
  g_autoptr (Profile) profile = RECORD (method, SELF, "sections");
  const CprofEdge *edges = (const CprofEdge *) profile->edges->data;
  double inside_ms = 0;

  g_assert_cmpuint (profile->edges->len, ==, 4);
  g_assert_cmpstr (cprof_catalog_site (profile->catalog, edges[0].site)->name, ==, "working");
  for (guint i = 0; i < profile->samples->len; i++)
    {
      const TestSample *sample = &g_array_index (profile->samples, TestSample, i);

      if (strstr (sample->path, ";run_sections;spin;") == NULL)
        continue;
      g_assert_cmpuint (sample->sample.thread, ==, profile->edge_thread);
      g_assert_cmpint (sample->sample.time_ns, >=, edges[0].time_ns - 100000);
      g_assert_cmpint (sample->sample.time_ns, <=, edges[1].time_ns + 100000);
      inside_ms += sample->sample.weight / MS;
    }
  g_assert_cmpfloat (inside_ms, >, 30);
}

static void
check_resident_size (const char *method, const char *mode)
{
  g_autoptr (Profile) profile = RECORD (method, WORKLOAD, mode, "5000");
  double most = 0;

  for (guint i = 0; i < profile->points->len; i++)
    {
      const CprofEvent *point = &g_array_index (profile->points, CprofEvent, i);

      g_assert_cmpint (point->kind, ==, CPROF_EVENT_PLOT_BYTES);
      most = MAX (most, point->value);
    }
  g_assert_cmpfloat_with_epsilon (most / getpagesize (), 5500, 1000);
  g_assert_cmpuint (cprof_catalog_n_processes (profile->catalog), ==, 1);
}

static void
test_resident_size (const char *method)
{
  check_resident_size (method, "touch");
}

static void
test_first_thread_ends (const char *method)
{
  check_resident_size (method, "headless");
}

typedef struct
{
  const char *name;
  void (*run) (const char *method);
} Case;

static void
run_with_perf (gconstpointer data)
{
  if (cprof_test_needs_ordinary_perf ())
    ((const Case *) data)->run (WITH_PERF);
}

static void
run_with_timers (gconstpointer data)
{
  ((const Case *) data)->run (WITH_TIMERS);
}

void
cprof_test_add_stacks (void)
{
  static const Case cases[] = {
    { "reads-known-shares", test_shares },
    { "follows-threads-and-children", test_family },
    { "unwinds-plt-and-vdso", test_stubs },
    { "unwinds-signal-frames", test_signal },
    { "tells-late-libraries-apart", test_plugins },
    { "names-and-crosses-jit-code", test_jit },
    { "marks-cut-stacks", test_deep },
    { "outlives-the-program-file", test_deleted },
    { "shares-thread-and-clock-with-sections", test_sections },
    { "plots-resident-size", test_resident_size },
    { "goes-on-after-the-first-thread", test_first_thread_ends },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *perf = g_strconcat ("/sampling/perf/", cases[i].name, NULL);
      g_autofree char *timers = g_strconcat ("/sampling/timers/", cases[i].name, NULL);

      g_test_add_data_func (perf, &cases[i], run_with_perf);
      g_test_add_data_func (timers, &cases[i], run_with_timers);
    }
}
