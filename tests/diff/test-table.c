/* Tests the table and the tree of a comparison. */
#include "analysis/diff/stats.h"
#include "diff/runs.h"

#include <math.h>
#include <stdio.h>

#define N_RUNS 6
/* Enough for the highest and the lowest to be left out. */
#define N_TRIMMED_RUNS 10
#define assert_near(a, b) g_assert_cmpfloat_with_epsilon (a, b, 1e-3)

static CprofDiff *
compare_files (const char *before_path, const char *after_path, CprofDiffLengths lengths)
{
  g_autoptr (CprofSummary) before = cprof_runs_read (before_path);
  g_autoptr (CprofSummary) after = cprof_runs_read (after_path);

  return cprof_diff_new (&before, 1, &after, 1, &(CprofDiffOptions){ lengths }, NULL);
}

static CprofDiff *
compare_games (CprofGame before, CprofGame after, CprofDiffLengths lengths)
{
  return compare_files (cprof_runs_write_game ("a", before), cprof_runs_write_game ("b", after),
                        lengths);
}

/* The marked rows in order, as "draw slower, frame slower". */
static void
assert_marks (const CprofDiff *diff, const char *expected)
{
  const GArray *rows = g_array_index (diff->tables, CprofDiffTable, 0).rows;
  g_autoptr (GString) marks = g_string_new (NULL);

  for (guint i = 0; i < rows->len; i++)
    {
      const CprofDiffRow *row = &g_array_index (rows, CprofDiffRow, i);

      if (cprof_diff_row_label (row)[0] != '\0')
        g_string_append_printf (marks, "%s%s %s", marks->len > 0 ? ", " : "", row->name,
                                cprof_diff_row_label (row));
    }
  g_assert_cmpstr (marks->str, ==, expected);
}

static void
test_changes (void)
{
  g_autoptr (CprofDiff) diff = compare_games (
      (CprofGame){ 20, 1000, 2000, 100 }, (CprofGame){ 20, 0, 3000, 100 }, CPROF_DIFF_BY_ENDING);
  g_autoptr (CprofDiff) back =
      compare_files (cprof_test_scratch ("b"), cprof_test_scratch ("a"), CPROF_DIFF_BY_ENDING);
  const CprofDiffRow *draw = cprof_runs_row (diff, "draw");

  assert_marks (diff, "draw slower?, physics vanished");
  assert_marks (back, "draw faster?, physics new");
  g_assert_cmpfloat (draw->before[CPROF_DIFF_TOTAL], ==, 40e6);
  g_assert_cmpfloat (draw->after[CPROF_DIFF_P99], ==, 3e6);
  g_assert_cmpfloat (draw->change[CPROF_DIFF_CALLS], ==, 0);
  for (int metric = CPROF_DIFF_TOTAL; metric <= CPROF_DIFF_P99; metric++)
    assert_near (draw->change[metric], 0.5);
}

static void
test_longer_run (void)
{
  CprofGame game = { 20, 1000, 2000 };
  g_autoptr (CprofDiff) longer =
      compare_games (game, (CprofGame){ 60, 1000, 2000 }, CPROF_DIFF_BY_ENDING);
  g_autoptr (CprofDiff) slower =
      compare_games (game, (CprofGame){ 60, 1200, 2000 }, CPROF_DIFF_BY_ENDING);
  g_autoptr (CprofDiff) busier =
      compare_games (game, (CprofGame){ 20, 1000, 2000, 0, 1 }, CPROF_DIFF_BY_ENDING);
  g_autoptr (CprofDiff) literal =
      compare_games (game, (CprofGame){ 60, 1000, 2000 }, CPROF_DIFF_AS_MEASURED);

  assert_marks (longer, "");
  cprof_assert_contains (g_array_index (longer->tables, CprofDiffTable, 0).method,
                         "3 times the calls of \"frame\"");
  assert_marks (slower, "physics slower?");
  assert_near (cprof_runs_row (slower, "physics")->change[CPROF_DIFF_TOTAL], 0.2);
  assert_marks (busier, "draw slower?, frame slower?, main slower?");
  assert_near (cprof_runs_row (literal, "frame")->change[CPROF_DIFF_TOTAL], 2);
}

static void
test_rates_and_lengths (void)
{
  const char *before =
      cprof_runs_write_samples ("a", "cpu-clock", 1000, "main;f 2000\nmain;g 900\nmain;h 600");
  g_autoptr (CprofDiff) rate = compare_files (
      before,
      cprof_runs_write_samples ("b", "cpu-clock", 250, "main;f 2000\nmain;g 900\nmain;h 600"),
      CPROF_DIFF_EVENED_OUT);
  g_autoptr (CprofDiff) length = compare_files (
      before,
      cprof_runs_write_samples ("c", "cpu-clock", 500, "main;f 4000\nmain;g 1800\nmain;h 2400"),
      CPROF_DIFF_EVENED_OUT);
  g_autoptr (CprofDiff) most = compare_files (
      before,
      cprof_runs_write_samples ("d", "cpu-clock", 1000, "main;f 3000\nmain;g 1350\nmain;h 600"),
      CPROF_DIFF_EVENED_OUT);

  assert_marks (rate, "");
  assert_near (cprof_runs_row (rate, "f")->change[CPROF_DIFF_SELF], 0);
  assert_marks (length, "h slower?");
  assert_near (cprof_runs_row (length, "h")->change[CPROF_DIFF_SELF], 1);
  assert_marks (most, "f slower?, g slower?");
}

static void
test_few_samples (void)
{
  g_autoptr (CprofDiff) diff =
      compare_files (cprof_test_write ("a", "m;f 100\nm;g 4\n", -1),
                     cprof_test_write ("b", "m;f 100\nm;g 9\n", -1), CPROF_DIFF_BY_ENDING);

  assert_marks (diff, "");
}

static void
test_one_name_counts_once (void)
{
  const char *path = cprof_runs_write_samples ("a", "cycles", 1000, "f;g;f 10\ng 5");
  const char *sites = cprof_test_write (
      "b",
      "[{\"ph\":\"X\",\"name\":\"s\",\"ts\":0,\"dur\":9,\"args\":{\"file\":\"a.c\",\"line\":1}},"
      "{\"ph\":\"X\",\"name\":\"s\",\"ts\":10,\"dur\":1,\"args\":{\"file\":\"a.c\",\"line\":2}},"
      "{\"ph\":\"X\",\"name\":\"s\",\"ts\":20,\"dur\":2,\"args\":{\"file\":\"a.c\",\"line\":3}}]",
      -1);
  g_autoptr (CprofDiff) functions = compare_files (path, path, CPROF_DIFF_BY_ENDING);
  g_autoptr (CprofDiff) sections = compare_files (sites, sites, CPROF_DIFF_BY_ENDING);
  const CprofDiffRow *row = cprof_runs_row (sections, "s");

  g_assert_cmpfloat (cprof_runs_row (functions, "f")->after[CPROF_DIFF_TOTAL], ==, 10e6);
  g_assert_cmpfloat (cprof_runs_row (functions, "g")->after[CPROF_DIFF_TOTAL], ==, 15e6);
  g_assert_cmpfloat (row->after[CPROF_DIFF_CALLS], ==, 3);
  g_assert_cmpfloat (row->after[CPROF_DIFF_P50], ==, 2000);
  g_assert_cmpuint (cprof_catalog_site (row->catalog, row->site)->line, ==, 1);
}

static double
jitter (GRand *random, double size)
{
  double radius = sqrt (-2 * log (1 - g_rand_double (random)));

  return exp (size * radius * cos (2 * G_PI * g_rand_double (random)));
}

/* Makes runs in which the machine's speed varies by @shared and each section by 1% more. */
static CprofDiff *
compare_noisy (GRand *random, double shared, CprofGame after)
{
  CprofSummary *runs[2 * N_RUNS];
  CprofDiff *diff;

  for (int i = 0; i < 2 * N_RUNS; i++)
    {
      CprofGame game = i < N_RUNS ? (CprofGame){ 10, 1000, 2000, 500 } : after;
      double speed = jitter (random, shared);

      game.physics_us *= speed * jitter (random, 0.01);
      game.draw_us *= speed * jitter (random, 0.01);
      game.audio_us *= speed * jitter (random, 0.01);
      runs[i] = cprof_runs_read (cprof_runs_write_game ("run", game));
      remove (cprof_test_scratch ("run"));
    }
  diff = cprof_diff_new (runs, N_RUNS, runs + N_RUNS, N_RUNS, NULL, NULL);
  for (int i = 0; i < 2 * N_RUNS; i++)
    cprof_summary_unref (runs[i]);
  return diff;
}

static gboolean
has_verdict (const GArray *rows)
{
  for (guint i = 0; i < rows->len; i++)
    if (g_array_index (rows, CprofDiffRow, i).verdict != CPROF_DIFF_SAME)
      return TRUE;
  return FALSE;
}

static void
assert_noise_is_below_verdicts (const GArray *rows)
{
  for (guint i = 0; i < rows->len; i++)
    {
      const CprofDiffRow *row = &g_array_index (rows, CprofDiffRow, i);

      if (row->verdict != CPROF_DIFF_SAME && !isnan (row->noise))
        g_assert_cmpfloat (row->noise, <, fabs (row->change[row->basis]));
    }
}

static void
test_noise (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  int n_alarms = 0;
  int n_caught = 0;
  int n_wrong_way = 0;

  for (int i = 0; i < 40; i++)
    {
      g_autoptr (CprofDiff) same = compare_noisy (random, 0.08, (CprofGame){ 10, 1000, 2000, 500 });
      g_autoptr (CprofDiff) one = compare_noisy (random, 0.08, (CprofGame){ 10, 1200, 2000, 500 });
      g_autoptr (CprofDiff) rest = compare_noisy (random, 0.08, (CprofGame){ 10, 1000, 2600, 650 });
      const GArray *rows = g_array_index (same->tables, CprofDiffTable, 0).rows;

      n_alarms += has_verdict (rows) || has_verdict (same->whole);
      assert_noise_is_below_verdicts (g_array_index (one->tables, CprofDiffTable, 0).rows);
      assert_noise_is_below_verdicts (g_array_index (rest->tables, CprofDiffTable, 0).rows);
      assert_noise_is_below_verdicts (rest->whole);
      n_caught += cprof_runs_row (one, "physics")->verdict == CPROF_DIFF_SLOWER;
      n_wrong_way += cprof_runs_row (rest, "physics")->verdict != CPROF_DIFF_SAME;
    }
  g_assert_cmpint (n_alarms, <=, 2);
  g_assert_cmpint (n_caught, >=, 36);
  g_assert_cmpint (n_wrong_way, <=, 2);
}

/* "physics" is the same in all runs but one, which hurt it far more than the others. Those then
 * grow by too little for a verdict of their own. */
static void
test_disturbed_run (void)
{
  CprofSummary *runs[2 * N_TRIMMED_RUNS];
  g_autoptr (CprofDiff) diff = NULL;

  for (int i = 0; i < 2 * N_TRIMMED_RUNS; i++)
    {
      double speed = i == 0 ? 1.1 : i < N_TRIMMED_RUNS ? 1 : 1.028;
      CprofGame game = { 10, i == 0 ? 1800 : 1000, 2000 * speed, 500 * speed };

      runs[i] = cprof_runs_read (cprof_runs_write_game ("run", game));
      remove (cprof_test_scratch ("run"));
    }
  diff = cprof_diff_new (runs, N_TRIMMED_RUNS, runs + N_TRIMMED_RUNS, N_TRIMMED_RUNS, NULL, NULL);
  g_assert_cmpint (cprof_runs_row (diff, "physics")->verdict, ==, CPROF_DIFF_SAME);
  for (int i = 0; i < 2 * N_TRIMMED_RUNS; i++)
    cprof_summary_unref (runs[i]);
}

static void
test_statistics (void)
{
  static const double from_tables[][3] = { { 1, 0.05, 12.706 },
                                           { 2, 0.01, 9.925 },
                                           { 5, 0.05, 2.571 },
                                           { 10, 0.001, 4.587 },
                                           { 0, 0.05, 1.960 } };
  double plain[] = { 3, 1, 2, 6, 4, 5 };
  double disturbed[] = { 1, 1, 1, 90, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2 };
  const double speeds[] = { 0, 1, 2, 1, 2, 3 };
  const double following[] = { 0, 2, 4, 7, 9, 11 };
  CprofEstimate estimate = cprof_diff_estimate (plain, 3, 6);

  for (size_t i = 0; i < G_N_ELEMENTS (from_tables); i++)
    assert_near (cprof_diff_critical_value (from_tables[i][0], from_tables[i][1]),
                 from_tables[i][2]);
  assert_near (estimate.step, 3);
  assert_near (estimate.error, sqrt (2.0 / 3));
  g_assert_cmpuint (estimate.df, ==, 4);
  assert_near (cprof_diff_estimate (disturbed, 7, 14).step, 1);
  assert_near (cprof_diff_estimate_given (following, speeds, 3, 6).step, 5);
}

static void
test_tree (void)
{
  g_autoptr (CprofDiff) diff = compare_files (
      cprof_test_write ("a", "m;f 100\nm;g;f 50\nm;old 30\nm 5\n", -1),
      cprof_test_write ("b", "m 5\nm;new 7\nm;g;f 25\nm;f 150\n", -1), CPROF_DIFF_AS_MEASURED);
  g_autoptr (CprofDiffTree) tree =
      cprof_diff_tree_new (diff, 0, &(CprofCallTreeOptions){ 0 }, NULL, NULL);
  g_autoptr (GString) text = g_string_new (NULL);

  for (uint32_t i = 0; i < tree->tree->n_nodes; i++)
    g_string_append_printf (text, "%s %g/%g>%g, ", cprof_call_tree_name (tree->tree, i),
                            tree->before_self[i], tree->before_total[i],
                            tree->tree->nodes[i].total);
  g_assert_cmpstr (text->str, ==,
                   "all 0/185>187, m 5/185>187, f 100/100>150, g 0/50>25, f 50/50>25, new 0/0>7, ");
  g_assert_cmpfloat (tree->vanished, ==, 30);
  assert_near (cprof_diff_tree_change (tree, 2), 0.5);
  g_assert_true (isinf (cprof_diff_tree_change (tree, 5)));
}

static void
test_tree_of_longer_run (void)
{
  g_autoptr (CprofDiff) diff = compare_games ((CprofGame){ 20, 1000, 2000 },
                                              (CprofGame){ 60, 1500, 2000 }, CPROF_DIFF_BY_ENDING);
  g_autoptr (CprofDiffTree) tree =
      cprof_diff_tree_new (diff, 0, &(CprofCallTreeOptions){ 0 }, NULL, NULL);

  g_assert_cmpstr (cprof_call_tree_name (tree->tree, 3), ==, "draw");
  assert_near (cprof_diff_tree_change (tree, 3), 0);
  assert_near (cprof_diff_tree_change (tree, 4), 0.5);
}

/* Without red or green cones, what is left of hue is blue against the other two. */
static int
blueness (uint32_t rgb)
{
  return (int) (rgb & 0xff) - (int) ((rgb >> 16) + ((rgb >> 8) & 0xff)) / 2;
}

static void
test_colors (void)
{
  for (int dark = 0; dark < 2; dark++)
    {
      int neutral = blueness (cprof_diff_color (0, dark));

      g_assert_cmphex (cprof_diff_color (0.01, dark), ==, cprof_diff_color (NAN, dark));
      g_assert_cmpint (blueness (cprof_diff_color (0.2, dark)), <, neutral - 30);
      g_assert_cmpint (blueness (cprof_diff_color (-0.2, dark)), >, neutral + 30);
      g_assert_cmphex (cprof_diff_color (INFINITY, dark), ==, cprof_diff_color (1, dark));
      g_assert_cmphex (cprof_diff_color (-1, dark), ==, cprof_diff_color (-0.5, dark));
    }
}

/* 100 samples of "work", and @n_waits of 1 ms in "lock"; with -1, waits were not recorded. */
static CprofSummary *
new_waiting_run (const char *event, int n_waits)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, CPROF_SUMMARY_PATHS);
  uint32_t thread = cprof_catalog_add_thread (catalog, cprof_catalog_add_process (catalog, 1), 1);

  for (int waits = 0; waits <= (n_waits >= 0); waits++)
    {
      CprofSite site = { .name = waits ? "lock" : "work", .flags = CPROF_SITE_FRAME };
      CprofEvent sample = {
        .kind = CPROF_EVENT_SAMPLE,
        .weight = 1e6,
        .thread = thread,
        .stack = cprof_catalog_intern_stack (catalog, CPROF_NONE,
                                             cprof_catalog_intern_site (catalog, &site)),
        .event = cprof_catalog_intern_event (catalog, waits ? "off-cpu" : event, CPROF_UNIT_NS),
      };

      for (int i = 0; i < (waits ? n_waits : 100); i++)
        cprof_sink_push (cprof_summarizer_input (summarizer), &sample);
    }
  return cprof_summarizer_snapshot (summarizer);
}

/* One sample in "work", called by "start" directly or through a preloaded hook. */
static CprofSummary *
new_hooked_run (gboolean has_hook)
{
  static const CprofSite frames[] = {
    { .name = "start", .flags = CPROF_SITE_FRAME },
    { .name = "hook", .module = "/lib/libcprof-timers.so", .flags = CPROF_SITE_FRAME },
    { .name = "work", .flags = CPROF_SITE_FRAME },
  };
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, CPROF_SUMMARY_PATHS);
  CprofEvent sample = {
    .kind = CPROF_EVENT_SAMPLE,
    .weight = 1e6,
    .thread = cprof_catalog_add_thread (catalog, cprof_catalog_add_process (catalog, 1), 1),
    .stack = CPROF_NONE,
    .event = cprof_catalog_intern_event (catalog, "cpu-clock", CPROF_UNIT_NS),
  };

  for (size_t i = 0; i < G_N_ELEMENTS (frames); i++)
    if (has_hook || frames[i].module == NULL)
      sample.stack = cprof_catalog_intern_stack (catalog, sample.stack,
                                                 cprof_catalog_intern_site (catalog, &frames[i]));
  cprof_sink_push (cprof_summarizer_input (summarizer), &sample);
  return cprof_summarizer_snapshot (summarizer);
}

static void
test_tree_skips_hooks (void)
{
  g_autoptr (CprofSummary) bare = new_hooked_run (FALSE);
  g_autoptr (CprofSummary) hooked = new_hooked_run (TRUE);
  g_autoptr (CprofDiff) diff = cprof_diff_new (&bare, 1, &hooked, 1, NULL, NULL);
  g_autoptr (CprofDiffTree) tree =
      cprof_diff_tree_new (diff, 0, &(CprofCallTreeOptions){ 0 }, NULL, NULL);

  g_assert_cmpstr (cprof_call_tree_name (tree->tree, 3), ==, "work");
  assert_near (cprof_diff_tree_change (tree, 3), 0);
  g_assert_cmpfloat (tree->vanished, ==, 0);
}

static void
test_run_without_waits (void)
{
  static const struct
  {
    int n_waits[2];
    const char *label; /* NULL for no table */
    CprofDiffVerdict verdict;
    guint n_warnings;
  } cases[] = {
    { { 0, 200 }, "new", CPROF_DIFF_MAYBE_SLOWER },
    { { 200, 0 }, "vanished", CPROF_DIFF_MAYBE_FASTER },
    { { 0, 0 } },
    { { 200, -1 }, .n_warnings = 1 },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (CprofSummary) before = new_waiting_run ("cpu-clock", cases[i].n_waits[0]);
      g_autoptr (CprofSummary) after = new_waiting_run ("cpu-clock", cases[i].n_waits[1]);
      g_autoptr (CprofDiff) diff = cprof_diff_new (&before, 1, &after, 1, NULL, NULL);
      g_autoptr (CprofDiffTree) tree = NULL;
      const CprofDiffRow *row;

      g_assert_cmpuint (diff->warnings->len, ==, cases[i].n_warnings);
      g_assert_cmpuint (diff->tables->len, ==, 1 + (cases[i].label != NULL));
      if (cases[i].label == NULL)
        continue;
      row = &g_array_index (g_array_index (diff->tables, CprofDiffTable, 1).rows, CprofDiffRow, 0);
      g_assert_cmpstr (cprof_diff_row_label (row), ==, cases[i].label);
      g_assert_cmpint (row->verdict, ==, cases[i].verdict);
      assert_near (row->delta, (cases[i].n_waits[1] - cases[i].n_waits[0]) * 1e6);
      tree = cprof_diff_tree_new (diff, 1, &(CprofCallTreeOptions){ 0 }, NULL, NULL);
      assert_near (tree->vanished, cases[i].n_waits[0] * 1e6);
    }
}

/* One function, with this many samples of a millisecond on its lines 1 and 2. */
static CprofSummary *
new_sampled_run (int n_first, int n_second, int64_t unsampled_ns)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  uint32_t thread = cprof_catalog_add_thread (catalog, cprof_catalog_add_process (catalog, 1), 1);
  uint32_t event = cprof_catalog_intern_event (catalog, "cpu-clock", CPROF_UNIT_NS);

  cprof_catalog_event (catalog, event)->unsampled_ns = unsampled_ns;
  for (int i = 0; i < n_first + n_second; i++)
    {
      CprofSite site = {
        .name = "f", .file = "f.c", .line = i < n_first ? 1 : 2, .flags = CPROF_SITE_FRAME
      };
      uint32_t stack = cprof_catalog_intern_stack (catalog, CPROF_NONE,
                                                   cprof_catalog_intern_site (catalog, &site));
      CprofEvent sample = cprof_sample_event (i, 1e6, stack, thread, event);

      cprof_sink_push (cprof_summarizer_input (summarizer), &sample);
    }
  return cprof_summarizer_snapshot (summarizer);
}

static void
test_run_without_samples (void)
{
  g_autoptr (CprofSummary) some = new_sampled_run (2, 0, 0);
  g_autoptr (CprofSummary) many = new_sampled_run (200, 0, 0);
  g_autoptr (CprofSummary) brief = new_sampled_run (0, 0, 1500000);
  g_autoptr (CprofSummary) missed = new_sampled_run (0, 0, 200000000);
  g_autoptr (CprofDiff) same =
      cprof_diff_new ((CprofSummary *[]){ some, some, some }, 3,
                      (CprofSummary *[]){ some, brief, some }, 3, NULL, NULL);
  g_autoptr (CprofDiff) mended = cprof_diff_new (&many, 1, &brief, 1, NULL, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_cmpint (cprof_runs_row (same, "f")->verdict, ==, CPROF_DIFF_SAME);
  g_assert_cmpint (cprof_runs_row (mended, "f")->verdict, ==, CPROF_DIFF_MAYBE_FASTER);
  g_assert_null (cprof_diff_new (&many, 1, &missed, 1, NULL, &error));
  cprof_assert_contains (error->message, "only before has samples of cpu-clock");
}

static void
test_heaviest_line (void)
{
  g_autoptr (CprofSummary) usual = new_sampled_run (40, 20, 0);
  g_autoptr (CprofSummary) odd = new_sampled_run (29, 31, 0);
  g_autoptr (CprofDiff) diff =
      cprof_diff_new (&odd, 1, (CprofSummary *[]){ odd, usual, odd }, 3, NULL, NULL);
  const CprofDiffRow *row = cprof_runs_row (diff, "f");

  g_assert_cmpint (cprof_catalog_site (row->catalog, row->site)->line, ==, 1);
}

static void
test_few_waits_are_noise (void)
{
  g_autoptr (CprofSummary) none = new_waiting_run ("cpu-clock", 0);
  g_autoptr (CprofSummary) three = new_waiting_run ("cpu-clock", 3);
  g_autoptr (CprofSummary) four = new_waiting_run ("cpu-clock", 4);
  g_autoptr (CprofDiff) diff =
      cprof_diff_new ((CprofSummary *[]){ none, three }, 2, &four, 1, NULL, NULL);
  const CprofDiffRow *row;

  g_assert_cmpuint (diff->tables->len, ==, 2);
  row = &g_array_index (g_array_index (diff->tables, CprofDiffTable, 1).rows, CprofDiffRow, 0);
  assert_near (row->before[CPROF_DIFF_SELF], 1.5e6);
  g_assert_cmpint (row->verdict, ==, CPROF_DIFF_SAME);
}

static void
test_names_each_side_once (void)
{
  g_autoptr (CprofSummary) before = new_waiting_run ("cpu-clock", 5);
  g_autoptr (CprofSummary) after = new_waiting_run ("task-clock", 0);
  g_autoptr (GError) error = NULL;

  g_assert_null (cprof_diff_new (&before, 1, &after, 1, NULL, &error));
  cprof_assert_contains (error->message,
                         ": only before has samples of cpu-clock (nanoseconds) and samples of "
                         "off-cpu (nanoseconds), and only after has samples of task-clock");
}

void
cprof_add_table_tests (void)
{
  g_test_add_func ("/diff/table/lists-changes", test_changes);
  g_test_add_func ("/diff/table/longer-run-is-not-slower", test_longer_run);
  g_test_add_func ("/diff/table/rates-and-lengths-even-out", test_rates_and_lengths);
  g_test_add_func ("/diff/table/few-samples-are-noise", test_few_samples);
  g_test_add_func ("/diff/table/one-name-counts-once", test_one_name_counts_once);
  g_test_add_func ("/diff/table/a-run-without-waits-counts-as-zero", test_run_without_waits);
  g_test_add_func ("/diff/table/a-run-too-brief-to-sample-counts-as-zero",
                   test_run_without_samples);
  g_test_add_func ("/diff/table/names-the-heaviest-line-of-all-runs", test_heaviest_line);
  g_test_add_func ("/diff/table/few-waits-are-noise", test_few_waits_are_noise);
  g_test_add_func ("/diff/table/says-once-what-only-a-side-has", test_names_each_side_once);
  g_test_add_func ("/diff/table/tells-change-from-noise", test_noise);
  g_test_add_func ("/diff/table/one-disturbed-run-gives-no-verdict", test_disturbed_run);
  g_test_add_func ("/diff/table/statistics-match-textbook", test_statistics);
  g_test_add_func ("/diff/tree/matches-paths-by-name", test_tree);
  g_test_add_func ("/diff/tree/skips-hooks", test_tree_skips_hooks);
  g_test_add_func ("/diff/tree/evens-out-length", test_tree_of_longer_run);
  g_test_add_func ("/diff/tree/colours-need-no-red-or-green", test_colors);
}
