/* The profiler handle on one thread, its reports, and what it writes to a trace. */
#include "cprof.h"
#include "support/support.h"

#include <errno.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofProfiler, cprof_profiler_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofReport, cprof_report_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofMemoryReport, cprof_memory_report_free)

/* More than the handle's clock and GLib's can differ. */
#define CLOCK_SLACK_NS 20000

static void
assert_active (CprofProfiler *profiler, const char *expected)
{
  char **names = cprof_active_sections (profiler);
  g_autofree char *joined = g_strjoinv (" ", names);

  g_assert_cmpstr (joined, ==, expected);
  free (names);
}

static void
test_real_time (void)
{
  g_autoptr (CprofProfiler) profiler = cprof_profiler_new ();
  int64_t before_us = g_get_monotonic_time ();
  int64_t so_far_ns;
  int64_t inner_ns;
  int64_t outer_ns;

  g_assert_cmpint (cprof_begin_section (profiler, "a"), ==, 0);
  g_usleep (5000);
  g_assert_cmpint (cprof_begin_section (profiler, "a"), ==, 0);
  g_usleep (2000);
  so_far_ns = cprof_elapsed_ns (profiler, "a");
  assert_active (profiler, "a");
  inner_ns = cprof_end_section (profiler, "a");
  outer_ns = cprof_end_section (profiler, "a");

  g_assert_cmpint (so_far_ns, >, 2000000 - CLOCK_SLACK_NS);
  g_assert_cmpint (inner_ns, >, so_far_ns - CLOCK_SLACK_NS);
  g_assert_cmpint (outer_ns, >, inner_ns + 5000000 - CLOCK_SLACK_NS);
  g_assert_cmpint (outer_ns, <, (g_get_monotonic_time () - before_us) * 1000 + CLOCK_SLACK_NS);
}

/* Begins and ends at random, and keeps the same statistics from what the ends return. */
static void
test_against_model (void)
{
  enum
  {
    N_NAMES = 300
  };
  g_autoptr (CprofProfiler) profiler = cprof_profiler_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_autoptr (CprofReport) report = NULL;
  CprofStats model[N_NAMES] = { 0 };
  int depths[N_NAMES] = { 0 };
  size_t n_ended = 0;

  for (int step = 0; step < 50000; step++)
    {
      int n = g_rand_int_range (random, 0, N_NAMES);
      g_autofree char *name = g_strdup_printf ("name %03d", n);
      int64_t elapsed_ns;

      if (g_rand_boolean (random))
        {
          g_assert_cmpint (cprof_begin_section (profiler, name), ==, 0);
          depths[n]++;
          continue;
        }
      elapsed_ns = cprof_end_section (profiler, name);
      g_assert_cmpint (MIN (elapsed_ns, 0), ==, depths[n] > 0 ? 0 : -ENOENT);
      if (depths[n] == 0)
        continue;
      depths[n]--;
      n_ended += model[n].calls == 0;
      model[n].min_ns = model[n].calls++ == 0 ? elapsed_ns : MIN (model[n].min_ns, elapsed_ns);
      model[n].max_ns = MAX (model[n].max_ns, elapsed_ns);
      model[n].total_ns += elapsed_ns;
      model[n].avg_ns = model[n].total_ns / (int64_t) model[n].calls;
      g_assert_cmpuint (cprof_section_count (profiler), ==, n_ended);
    }

  report = cprof_report (profiler);
  g_assert_cmpuint (report->n_sections, ==, N_NAMES);
  for (int n = 0; n < N_NAMES; n++)
    {
      g_autofree char *name = g_strdup_printf ("name %03d", n);
      CprofStats stats;

      g_assert_cmpint (cprof_section_stats (profiler, name, &stats), ==, 0);
      g_assert_cmpstr (stats.name, ==, name);
      g_assert_cmpstr (report->sections[n].name, ==, name);
      model[n].name = stats.name = report->sections[n].name;
      g_assert_cmpmem (&stats, sizeof stats, &model[n], sizeof stats);
      g_assert_cmpmem (&report->sections[n], sizeof stats, &model[n], sizeof stats);
    }
}

static void
assert_pops (CprofProfiler *profiler, const char *expected)
{
  const char *name = NULL;

  g_assert_cmpint (cprof_pop_section (profiler, &name), >=, 0);
  g_assert_cmpstr (name, ==, expected);
}

static void
test_push (void)
{
  g_autoptr (CprofProfiler) profiler = cprof_profiler_new ();

  cprof_push_section (profiler, "main");
  cprof_begin_section (profiler, "aside");
  cprof_push_section (profiler, "load");
  cprof_push_section (profiler, "parse");
  assert_active (profiler, "aside main main/load main/load/parse");
  assert_pops (profiler, "main/load/parse");

  /* A pushed section also ends by its full name, from the middle of the stack. */
  cprof_push_section (profiler, "check");
  g_assert_cmpint (cprof_end_section (profiler, "check"), ==, -ENOENT);
  g_assert_cmpint (cprof_end_section (profiler, "main/load"), >=, 0);
  assert_pops (profiler, "main/load/check");

  /* A pop takes the pushed one, even from under a begun one of that name. */
  cprof_begin_section (profiler, "main");
  assert_pops (profiler, "main");
  g_assert_cmpint (cprof_pop_section (profiler, NULL), ==, -ENOENT);
  assert_active (profiler, "aside main");
  g_assert_cmpuint (cprof_section_count (profiler), ==, 4);
}

static void
test_errors (void)
{
  g_autoptr (CprofProfiler) profiler = cprof_profiler_new ();
  g_autoptr (CprofProfiler) other = cprof_profiler_new ();
  CprofStats stats = { .calls = 7 };
  const char *name = "kept";

  cprof_begin_section (profiler, "open");
  g_assert_cmpint (cprof_end_section (other, "open"), ==, -ENOENT);
  g_assert_cmpint (cprof_end_section (profiler, "never"), ==, -ENOENT);
  g_assert_cmpint (cprof_elapsed_ns (profiler, "never"), ==, -ENOENT);
  g_assert_cmpint (cprof_pop_section (profiler, &name), ==, -ENOENT);
  g_assert_cmpint (cprof_section_stats (profiler, "open", &stats), ==, -ENOENT);
  g_assert_cmpint (cprof_begin_section (profiler, NULL), ==, -EINVAL);
  g_assert_cmpint (cprof_push_section (NULL, "a"), ==, -EINVAL);
  g_assert_cmpint (cprof_record_memory (profiler, NULL, 1), ==, -EINVAL);
  g_assert_true (cprof_report (NULL) == NULL && cprof_format_report (NULL) == NULL);

  g_assert_cmpstr (name, ==, "kept");
  g_assert_cmpuint (stats.calls, ==, 7);
  g_assert_cmpuint (cprof_section_count (profiler), ==, 0);
  assert_active (profiler, "open");
}

static void
test_reset (void)
{
  g_autoptr (CprofProfiler) profiler = cprof_profiler_new ();
  g_autoptr (CprofMemoryReport) kept = NULL;
  g_autoptr (CprofMemoryReport) cleared = NULL;
  char label[] = "z";
  CprofStats stats;

  for (int i = 0; i < 20; i++, label[0]--)
    g_assert_cmpint (cprof_record_memory (profiler, label, UINT64_MAX - i), ==, 0);
  cprof_push_section (profiler, "a");
  cprof_pop_section (profiler, NULL);
  cprof_push_section (profiler, "a");

  cprof_reset (profiler);
  g_assert_cmpuint (cprof_section_count (profiler), ==, 0);
  g_assert_cmpint (cprof_section_stats (profiler, "a", &stats), ==, -ENOENT);
  g_assert_cmpint (cprof_end_section (profiler, "a"), ==, -ENOENT);
  cprof_push_section (profiler, "a");
  assert_pops (profiler, "a");
  g_assert_cmpint (cprof_section_stats (profiler, "a", &stats), ==, 0);
  g_assert_cmpuint (stats.calls, ==, 1);

  kept = cprof_memory_report (profiler);
  cprof_clear_memory (profiler);
  cleared = cprof_memory_report (profiler);
  g_assert_cmpuint (cleared->n_snapshots, ==, 0);
  g_assert_cmpuint (kept->n_snapshots, ==, 20);
  for (int i = 0; i < 20; i++)
    {
      g_assert_cmpint ((guchar) kept->snapshots[i].label[0], ==, 'z' - i);
      g_assert_cmpuint (kept->snapshots[i].bytes, ==, UINT64_MAX - i);
    }
}

static void
test_odd_names (void)
{
  g_autofree char *long_name = g_strnfill (5 << 20, 'x');
  const char *names[] = { "", long_name, "\xff\xfe" };
  CprofProfiler *profiler = cprof_profiler_new ();
  g_autoptr (CprofReport) report = NULL;

  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    {
      cprof_begin_section (profiler, names[i]);
      cprof_end_section (profiler, names[i]);
    }
  report = cprof_report (profiler);
  cprof_profiler_free (profiler);
  g_assert_cmpuint (report->n_sections, ==, G_N_ELEMENTS (names));
  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    g_assert_true (g_str_equal (report->sections[i].name, names[i]));
}

static void
assert_text (char *text, const char *expected)
{
  g_assert_cmpstr (text, ==, expected);
  free (text);
}

static void
test_table (void)
{
  CprofStats sections[] = {
    { "größe", 2, 12345678901, 6172839450, 1, 12345678900 },
    { "読込", 1000000, 5, 0, 0, 1 },
    { "a\n\x1b\xc3", 1, 7, 7, 7, 7 },
  };

  assert_text (cprof_format_report (&(CprofReport){ 0 }),
               "Section  Calls  Total(ns)  Avg(ns)  Min(ns)  Max(ns)\n");
  assert_text (cprof_format_report (&(CprofReport){ G_N_ELEMENTS (sections), sections }),
               "Section          Calls    Total(ns)     Avg(ns)  Min(ns)      Max(ns)\n"
               "größe                2  12345678901  6172839450        1  12345678900\n"
               "読込           1000000            5           0        0            1\n"
               "a\\x0a\\x1b\\xc3        1            7           7        7            7\n");
}

static void
test_folded (void)
{
  CprofStats sections[] = {
    { "m/load/parse", 1, 25 }, { "m", 1, 100 },  { "m-2", 1, 9 },        { "m/load", 1, 40 },
    { "m/gap/x", 1, 10 },      { "open", 1, 1 }, { "open/a;b\n", 1, 3 },
  };
  CprofReport report = { G_N_ELEMENTS (sections), sections };

  assert_text (cprof_format_flamegraph_lines (&report, CPROF_FOLDED_SELF),
               "m;load;parse 25\nm 50\nm-2 9\nm;load 15\nm;gap;x 10\nopen 0\nopen;a:b\\x0a 3\n");
  assert_text (cprof_format_flamegraph_lines (&report, CPROF_FOLDED_TOTAL),
               "m/load/parse 25\nm 100\nm-2 9\nm/load 40\nm/gap/x 10\nopen 1\nopen/a:b\\x0a 3\n");
  assert_text (cprof_format_flamegraph_lines (&(CprofReport){ 0 }, CPROF_FOLDED_SELF), "");
}

static int64_t
reported (JsonObject *report, const char *name, const char *key)
{
  JsonObject *section = cprof_test_find (report, "sections", "name", name);

  g_assert_nonnull (section);
  return json_object_get_int_member (section, key);
}

static void
test_trace (void)
{
  g_autoptr (CprofProfiler) profiler = cprof_profiler_new ();
  g_autoptr (JsonObject) report = NULL;
  int64_t first_ns, second_ns, child_ns, parent_ns;

  cprof_begin_section (profiler, "early");
  cprof_push_section (profiler, "early push");
  g_assert_cmpint (cprof_recording_start (cprof_test_scratch ("t.cprof"), NULL), ==, 0);
  g_assert_cmpint (cprof_end_section (profiler, "early"), >, 0);
  g_assert_cmpint (cprof_pop_section (profiler, NULL), >, 0);

  cprof_begin_section (profiler, "first");
  cprof_begin_section (profiler, "second");
  first_ns = cprof_end_section (profiler, "first");
  second_ns = cprof_end_section (profiler, "second");
  cprof_push_section (profiler, "parent");
  cprof_push_section (profiler, "child");
  child_ns = cprof_pop_section (profiler, NULL);
  parent_ns = cprof_pop_section (profiler, NULL);
  cprof_record_memory (profiler, "loaded", 4096);

  /* What a reset gives up must not be taken for the begin of a later end. */
  cprof_begin_section (profiler, "first");
  cprof_push_section (profiler, "dropped");
  cprof_reset (profiler);
  CPROF_BEGIN ("after");
  CPROF_END ();
  g_assert_cmpint (cprof_recording_stop (), ==, 0);

  report = cprof_test_report (cprof_test_scratch ("t.cprof"));
  g_assert_null (cprof_test_find (report, "sections", "name", "early"));
  g_assert_cmpint (reported (report, "first", "total_ns"), ==, first_ns);
  g_assert_cmpint (reported (report, "second", "total_ns"), ==, second_ns);
  g_assert_cmpint (reported (report, "parent/child", "total_ns"), ==, child_ns);
  g_assert_cmpint (reported (report, "parent", "self_ns"), ==, parent_ns - child_ns);
  g_assert_cmpint (reported (report, "first", "unfinished"), ==, 1);
  g_assert_cmpint (reported (report, "dropped", "unfinished"), ==, 1);
  g_assert_cmpint (
      json_object_get_int_member (cprof_test_find (report, "memory", "label", "loaded"), "bytes"),
      ==, 4096);
}

static void
test_threads (gconstpointer program)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (!g_file_test (cprof_test_built (program), G_FILE_TEST_EXISTS))
    {
      g_test_skip ("this build has no ThreadSanitizer");
      return;
    }
  run = cprof_test_run (cprof_test_built (program));
  if (strstr (run->err, "FATAL: ThreadSanitizer") != NULL)
    {
      g_test_skip ("ThreadSanitizer cannot start on this kernel");
      return;
    }
  g_assert_cmpstr (run->err, ==, "");
  g_assert_cmpint (run->status, ==, 0);
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  g_test_add_func ("/handle/nested-name-measures-real-time", test_real_time);
  g_test_add_func ("/handle/statistics-add-up-in-any-order", test_against_model);
  g_test_add_func ("/handle/push-joins-names", test_push);
  g_test_add_func ("/handle/errors-change-nothing", test_errors);
  g_test_add_func ("/handle/reset-keeps-only-snapshots", test_reset);
  g_test_add_func ("/handle/report-keeps-odd-names", test_odd_names);
  g_test_add_func ("/handle/table-is-aligned", test_table);
  g_test_add_func ("/handle/folded-lines-have-self-or-total", test_folded);
  g_test_add_func ("/handle/trace-has-the-same-times", test_trace);
  g_test_add_data_func ("/handle/threads-share-statistics", "tests/handle/threads", test_threads);
  g_test_add_data_func ("/handle/threads-do-not-race", "tests/handle/threads-tsan", test_threads);
  return g_test_run ();
}
