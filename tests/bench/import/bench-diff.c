/* Measures, on real recordings, how often a comparison cries wolf and how often it catches a
 * section that does 20% more work. No recording is used in two comparisons of one kind. */
#include "analysis/diff/diff.h"
#include "bench.h"
#include "load/reader.h"

#include <glib/gstdio.h>
#include <stdio.h>

#define MAX_RUNS 10

typedef enum
{
  BEFORE,
  UNCHANGED,
  SLOWED,
  N_KINDS
} Kind;

typedef struct
{
  size_t n_runs;
  double n_alarms;
  double n_hints; /* rows with a question mark */
  double n_caught;
} Tally;

static CprofSummary *
record (const char *slowed, gboolean with_samples)
{
  const char *path = cprof_bench_scratch ("run.cprof");
  const char *program = cprof_bench_built ("tests/bench/import/frames");

  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_autoptr (GError) error = NULL;

  if (with_samples)
    cprof_bench_run (cprof_bench_built ("cli/cprof"), "record", "-o", path, "--", program, slowed);
  else
    cprof_bench_run ("CPROF_OUTPUT=run.cprof", program, slowed);
  cprof_read (path, catalog, cprof_summarizer_input (summarizer), NULL, &error);
  g_assert_no_error (error);
  g_unlink (path);
  return cprof_summarizer_snapshot (summarizer);
}

/* Whether any row, or the one called @name, has a verdict from @first to @last. */
static gboolean
has_verdict (const CprofDiff *diff, const char *name, CprofDiffVerdict first, CprofDiffVerdict last)
{
  for (guint t = 0; t < diff->tables->len; t++)
    {
      const GArray *rows = g_array_index (diff->tables, CprofDiffTable, t).rows;

      for (guint i = 0; i < rows->len; i++)
        {
          const CprofDiffRow *row = &g_array_index (rows, CprofDiffRow, i);

          if (row->verdict >= first && row->verdict <= last
              && (name == NULL || cprof_diff_row_is_called (row, name)))
            return TRUE;
        }
    }
  return FALSE;
}

static void
compare (Tally *tally, CprofSummary *runs[N_KINDS][MAX_RUNS], const char *slowed)
{
  size_t n = tally->n_runs;
  g_autoptr (CprofDiff) same = cprof_diff_new (runs[BEFORE], n, runs[UNCHANGED], n, NULL, NULL);
  g_autoptr (CprofDiff) slow = cprof_diff_new (runs[BEFORE], n, runs[SLOWED], n, NULL, NULL);
  CprofDiffVerdict wanted = n == 1 ? CPROF_DIFF_MAYBE_SLOWER : CPROF_DIFF_SLOWER;

  tally->n_alarms += has_verdict (same, NULL, CPROF_DIFF_SLOWER, CPROF_DIFF_FASTER);
  tally->n_hints += has_verdict (same, NULL, CPROF_DIFF_MAYBE_SLOWER, CPROF_DIFF_MAYBE_FASTER);
  tally->n_caught += has_verdict (slow, slowed, wanted, wanted);
}

static void
print_tally (const Tally *tally, double per_cent)
{
  printf ("%zu a side:\n", tally->n_runs);
  if (tally->n_runs == 1)
    {
      cprof_bench_figure ("unchanged, some row has a \"?\"", tally->n_hints * per_cent, "in 100");
      cprof_bench_figure ("20% slowdown marked \"slower?\"", tally->n_caught * per_cent, "in 100");
      return;
    }
  cprof_bench_at_most ("unchanged, any row raises an alarm", tally->n_alarms * per_cent, 5,
                       "in 100");
  if (tally->n_runs == MAX_RUNS)
    cprof_bench_at_least ("20% slowdown caught", tally->n_caught * per_cent, 95, "in 100");
  else
    cprof_bench_figure ("20% slowdown caught", tally->n_caught * per_cent, "in 100");
}

int
main (int argc, char **argv)
{
  static const char *const stages[] = { "sort", "format", "hash" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  Tally tallies[] = { { 1 }, { 3 }, { 5 }, { MAX_RUNS } };
  gboolean with_samples = argc > 1 && g_str_equal (argv[1], "--samples");
  /* Naming the samples takes ten times as long as the run. */
  guint64 n_comparisons = cprof_bench_scaled (with_samples ? 20 : 100);

  for (guint64 i = 0; i < n_comparisons; i++)
    {
      const char *slowed = stages[i % G_N_ELEMENTS (stages)];
      CprofSummary *runs[N_KINDS][MAX_RUNS];

      /* The sides take turns in a random order, as the manual advises. */
      for (int run = 0; run < MAX_RUNS; run++)
        {
          int first = g_rand_int_range (random, 0, N_KINDS);
          int step = g_rand_int_range (random, 1, N_KINDS);

          for (int k = 0; k < N_KINDS; k++)
            {
              Kind kind = (first + k * step) % N_KINDS;

              runs[kind][run] = record (kind == SLOWED ? slowed : "none", with_samples);
            }
        }
      for (size_t k = 0; k < G_N_ELEMENTS (tallies); k++)
        compare (&tallies[k], runs, slowed);
      for (int run = 0; run < MAX_RUNS * N_KINDS; run++)
        cprof_summary_unref (runs[run % N_KINDS][run / N_KINDS]);
    }

  cprof_bench_figure ("comparisons of each kind", (double) n_comparisons, "");
  for (size_t k = 0; k < G_N_ELEMENTS (tallies); k++)
    print_tally (&tallies[k], 100.0 / (double) n_comparisons);
  return 0;
}
