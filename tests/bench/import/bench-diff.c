/* Measures, on real recordings, how often a comparison cries wolf and how often it catches a stage
 * that does 20% more work.
 *
 * It records a pool of runs once, in a random order, and draws each comparison's runs from it. So
 * the rates hold for the noise that the pool met, and another pool may give others. */
#include "analysis/diff/diff.h"
#include "bench.h"
#include "load/reader.h"

#include <stdio.h>

#define MAX_RUNS 10
#define N_STAGES 3
#define N_UNCHANGED 150
#define N_SLOWED 50 /* of each stage */
#define N_COMPARISONS 1000

static const char *const kinds[] = { "sort", "format", "hash", [N_STAGES] = "none" };

typedef struct
{
  double n_alarms;
  double n_caught;
  double n_wrong;
} Tally;

static void
shuffle (GPtrArray *array, GRand *random)
{
  for (guint i = array->len; i > 1; i--)
    {
      guint other = g_rand_int_range (random, 0, (gint32) i);
      gpointer item = array->pdata[i - 1];

      array->pdata[i - 1] = array->pdata[other];
      array->pdata[other] = item;
    }
}

/* Records @path, unless an earlier use of the folder has. */
static CprofSummary *
take_run (const char *path, const char *slowed, gboolean with_samples)
{
  const char *program = cprof_bench_built ("tests/bench/import/frames");
  g_autofree char *output = g_strconcat ("CPROF_OUTPUT=", path, NULL);
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_autoptr (GError) error = NULL;

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    {
      if (with_samples)
        cprof_bench_run (cprof_bench_built ("cli/cprof"), "record", "-o", path, "--", program,
                         slowed);
      else
        cprof_bench_run (output, program, slowed);
    }
  cprof_read (path, catalog, cprof_summarizer_input (summarizer), NULL, &error);
  g_assert_no_error (error);
  return cprof_summarizer_snapshot (summarizer);
}

static void
fill_pools (GPtrArray **pools, const char *folder, gboolean with_samples, GRand *random)
{
  g_autoptr (GPtrArray) order = g_ptr_array_new ();

  for (guint kind = 0; kind <= N_STAGES; kind++)
    {
      guint64 n_runs = cprof_bench_scaled (kind == N_STAGES ? N_UNCHANGED : N_SLOWED);

      pools[kind] = g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_summary_unref);
      for (guint64 i = 0; i < MAX (n_runs, kind == N_STAGES ? 2 * MAX_RUNS : MAX_RUNS); i++)
        g_ptr_array_add (order, GUINT_TO_POINTER (kind));
    }
  shuffle (order, random);
  for (guint i = 0; i < order->len; i++)
    {
      guint kind = GPOINTER_TO_UINT (order->pdata[i]);
      g_autofree char *name = g_strdup_printf ("%s-%u.cprof", kinds[kind], pools[kind]->len);
      g_autofree char *path = g_canonicalize_filename (name, folder);

      g_ptr_array_add (pools[kind], take_run (path, kinds[kind], with_samples));
    }
}

/* Whether any row, or one called @name, has a verdict from @first to @last. */
static gboolean
has_row (const GArray *rows, const char *name, CprofDiffVerdict first, CprofDiffVerdict last)
{
  for (guint i = 0; i < rows->len; i++)
    {
      const CprofDiffRow *row = &g_array_index (rows, CprofDiffRow, i);

      if (row->verdict >= first && row->verdict <= last
          && (name == NULL || cprof_diff_row_is_called (row, name)))
        return TRUE;
    }
  return FALSE;
}

static gboolean
has_verdict (const CprofDiff *diff, const char *name, CprofDiffVerdict first, CprofDiffVerdict last)
{
  for (guint i = 0; i < diff->tables->len; i++)
    {
      const CprofDiffTable *table = &g_array_index (diff->tables, CprofDiffTable, i);

      if (has_row (table->rows, name, first, last) || has_row (table->callers, name, first, last)
          || has_row (table->functions, name, first, last))
        return TRUE;
    }
  return has_row (diff->whole, name, first, last);
}

/* With one run a side, the rows with a question mark count. */
static void
compare (Tally *tally, size_t n, GPtrArray **pools, guint stage, GRand *random)
{
  static const char *const bystanders[] = { "fill", "sort", "format", "hash", "search", "lookup" };
  gboolean is_wrong = FALSE;
  CprofSummary **unchanged = (CprofSummary **) pools[N_STAGES]->pdata;
  CprofDiffVerdict slower = n == 1 ? CPROF_DIFF_MAYBE_SLOWER : CPROF_DIFF_SLOWER;
  CprofDiffVerdict faster = n == 1 ? CPROF_DIFF_MAYBE_FASTER : CPROF_DIFF_FASTER;
  g_autoptr (CprofDiff) same = NULL;
  g_autoptr (CprofDiff) slow = NULL;

  shuffle (pools[N_STAGES], random);
  shuffle (pools[stage], random);
  same = cprof_diff_new (unchanged, n, unchanged + n, n, NULL, NULL);
  slow = cprof_diff_new (unchanged, n, (CprofSummary **) pools[stage]->pdata, n, NULL, NULL);
  tally->n_alarms += has_verdict (same, NULL, slower, faster);
  tally->n_caught += has_verdict (slow, kinds[stage], slower, slower);
  for (size_t i = 0; i < G_N_ELEMENTS (bystanders); i++)
    is_wrong |= !g_str_equal (bystanders[i], kinds[stage])
                && has_verdict (slow, bystanders[i], slower, faster);
  tally->n_wrong += is_wrong;
}

static void
measure (size_t n_runs, GPtrArray **pools, GRand *random)
{
  guint64 n_comparisons = cprof_bench_scaled (N_COMPARISONS);
  double per_cent = 100.0 / (double) n_comparisons;
  Tally tally = { 0 };

  for (guint64 i = 0; i < n_comparisons; i++)
    compare (&tally, n_runs, pools, i % N_STAGES, random);

  printf ("%zu a side, %" G_GUINT64_FORMAT " comparisons of each kind:\n", n_runs, n_comparisons);
  if (n_runs == 1)
    cprof_bench_figure ("unchanged, some row has a \"?\"", tally.n_alarms * per_cent, "in 100");
  else
    cprof_bench_at_most ("unchanged, any row raises an alarm", tally.n_alarms * per_cent, 5,
                         "in 100");
  if (n_runs == MAX_RUNS)
    cprof_bench_at_least ("20% slowdown caught", tally.n_caught * per_cent, 95, "in 100");
  else
    cprof_bench_figure ("20% slowdown caught", tally.n_caught * per_cent, "in 100");
  cprof_bench_figure ("slowed, another stage gets a verdict", tally.n_wrong * per_cent, "in 100");
}

/* Usage: bench-diff [--samples] [FOLDER]. The folder keeps the pool, to try another method on. */
int
main (int argc, char **argv)
{
  static const size_t sizes[] = { MAX_RUNS, 5, 3, 1 };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gboolean with_samples = argc > 1 && g_str_equal (argv[1], "--samples");
  g_autofree char *folder =
      g_canonicalize_filename (argv[1 + with_samples] ?: cprof_bench_scratch ("."), NULL);
  GPtrArray *pools[N_STAGES + 1];

  fill_pools (pools, folder, with_samples, random);
  for (size_t i = 0; i < G_N_ELEMENTS (sizes); i++)
    measure (sizes[i], pools, random);
  for (size_t i = 0; i < G_N_ELEMENTS (pools); i++)
    g_ptr_array_unref (pools[i]);
  return 0;
}
