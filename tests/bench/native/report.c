/* `cprof report` on sections against uftrace, and on samples against perf; and `cprof merge`. */
#include "analysis/summary.h"
#include "bench.h"
#include "load/reader.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define CPROF cprof_bench_built ("cli/cprof")
#define SHAPES cprof_bench_built ("tests/bench/native/shapes")
#define N_RUNS 3
#define N_MERGED 100
#define PERF_HZ "20000"
#define MIB (1024.0 * 1024.0)

#define MEDIAN_OF(...) cprof_bench_run_median (N_RUNS, (const char *const[]){ __VA_ARGS__, NULL })

G_GNUC_PRINTF (1, 2)
static const char *
words (const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  return g_intern_string (text);
}

static const char *
record (const char *shape, guint64 n, const char *name)
{
  const char *path = cprof_bench_scratch (name);

  unlink (path);
  cprof_bench_run (SHAPES, shape, words ("%" G_GUINT64_FORMAT, n), path);
  return path;
}

/* A short run can fall wholly in a quiet spell and a long one cannot, so the large trace is timed
 * in the middle of ten runs on the small one. */
static void
grow_tenfold (const char *shape, guint64 n, const char *small_path, CprofBenchCost small)
{
  const char *path = record (shape, 10 * n, "large.cprof");
  CprofBenchCost large = { 0 };
  double ratios[N_RUNS];

  for (int round = 0; round < N_RUNS; round++)
    {
      double ten_s = 0;

      for (int i = 0; i < 10; i++)
        {
          if (i == 5)
            large = cprof_bench_run (CPROF, "report", path);
          ten_s += cprof_bench_run (CPROF, "report", small_path).wall_s;
        }
      ratios[round] = 10 * large.wall_s / ten_s;
    }
  cprof_bench_at_most (words ("%s: ten times the input, time", shape),
                       cprof_bench_median (ratios, N_RUNS), 12, "times");
  cprof_bench_figure (words ("%s: peak memory", shape), small.peak_bytes / MIB, "MiB");
  cprof_bench_at_most (words ("%s: ten times the input, memory", shape),
                       large.peak_bytes / small.peak_bytes, 1.5, "times");
  unlink (path);
}

/* Keeps every length, for exact percentiles. */
typedef struct
{
  CprofSink sink;
  GPtrArray *open;    /* for each thread, a GArray of CprofEdge */
  GPtrArray *lengths; /* for each site, a GArray of int64_t */
} Hoard;

static GArray *
array_at (GPtrArray *arrays, uint32_t index, guint element_size)
{
  while (index >= arrays->len)
    g_ptr_array_add (arrays, g_array_new (FALSE, FALSE, element_size));
  return arrays->pdata[index];
}

static void
hoard_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  Hoard *self = (Hoard *) sink;
  GArray *open = array_at (self->open, thread, sizeof *edges);

  for (size_t i = 0; i < n_edges; i++)
    if (edges[i].kind == CPROF_EDGE_BEGIN)
      g_array_append_val (open, edges[i]);
    else
      {
        CprofEdge begin = g_array_index (open, CprofEdge, open->len - 1);
        int64_t length_ns = edges[i].time_ns - begin.time_ns;

        g_array_append_val (array_at (self->lengths, begin.site, sizeof length_ns), length_ns);
        g_array_set_size (open, open->len - 1);
      }
}

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (*(const int64_t *) a, *(const int64_t *) b);
}

static double
percentile_error (const GArray *sorted, unsigned percent, int64_t reported_ns)
{
  int64_t exact_ns =
      g_array_index (sorted, int64_t, ((guint64) sorted->len * percent + 99) / 100 - 1);

  return 100 * fabs ((double) (reported_ns - exact_ns)) / MAX (exact_ns, 1);
}

static void
check_percentiles (const char *shape, const char *path)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_autoptr (GPtrArray) open = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autoptr (GPtrArray) lengths = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autoptr (CprofSummary) summary = NULL;
  Hoard hoard = { { hoard_edges }, open, lengths };
  double worst = 0;
  CprofTee tee;

  if (!cprof_read (path, catalog,
                   cprof_tee_init (&tee, &hoard.sink, cprof_summarizer_input (summarizer)), NULL,
                   NULL))
    g_error ("cannot read %s", path);
  summary = cprof_summarizer_snapshot (summarizer);
  for (guint i = 0; i < summary->sections->len; i++)
    {
      const CprofSectionStats *stats = &g_array_index (summary->sections, CprofSectionStats, i);
      GArray *all = lengths->pdata[stats->site];

      g_array_sort (all, compare_lengths);
      worst = fmax (worst, fmax (percentile_error (all, 50, stats->p50_ns),
                                 percentile_error (all, 99, stats->p99_ns)));
    }
  cprof_bench_at_most (words ("%s: worst error of a median or p99", shape), worst, 1, "%");
}

static void
bench_shape (const char *shape, const char *name)
{
  guint64 n = cprof_bench_scaled (10000000);
  const char *path = record (shape, n, name);
  CprofBenchCost ours = MEDIAN_OF (CPROF, "report", path), theirs;

  cprof_bench_figure (words ("%s: cprof report", shape), 1e9 * ours.wall_s / n, "ns a section");
  if (cprof_bench_has ("uftrace"))
    {
      cprof_bench_run ("uftrace", "record", "--no-libcall", "--no-event", "-d", "uftrace.data",
                       cprof_bench_built ("tests/bench/native/shapes-pg"), shape,
                       words ("%" G_GUINT64_FORMAT, n));
      theirs = MEDIAN_OF ("uftrace", "report", "--no-pager", "-d", "uftrace.data");
      cprof_bench_run ("rm", "-r", "uftrace.data");
      cprof_bench_figure (words ("%s: uftrace report", shape), 1e9 * theirs.wall_s / n,
                          "ns a call");
      cprof_bench_at_least (words ("%s: as fast as uftrace report", shape),
                            theirs.wall_s / ours.wall_s, 10, "times");
      cprof_bench_figure (words ("%s: the same in CPU time", shape), theirs.cpu_s / ours.cpu_s,
                          "times");
    }
  grow_tenfold (shape, n, path, ours);
}

static void
bench_sections (void)
{
  bench_shape ("flat", "flat.cprof");
  bench_shape ("nested", "nested.cprof");
  /* Last, since a child's peak memory starts from its parent's. */
  check_percentiles ("flat", cprof_bench_scratch ("flat.cprof"));
  check_percentiles ("nested", cprof_bench_scratch ("nested.cprof"));
}

/* Returns how many samples perf took of the same stacks, or 0 if it cannot. */
static guint64
record_with_perf (void)
{
  const char *data = cprof_bench_scratch ("perf.data");
  const char *const argv[] = {
    "perf",
    "record",
    "-N",
    "-g",
    "-e",
    "cpu-clock:u",
    "-F",
    PERF_HZ,
    "-o",
    data,
    SHAPES,
    "spin",
    words ("%" G_GUINT64_FORMAT, cprof_bench_scaled (15000000)),
    NULL,
  };
  g_autofree char *said = NULL;
  const char *count;

  g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &said, NULL,
                NULL);
  count = said != NULL && strstr (said, " samples) ]") != NULL ? strrchr (said, '(') : NULL;
  if (count == NULL)
    printf ("perf cannot record here, so it is left out\n");
  return count != NULL ? g_ascii_strtoull (count + 1, NULL, 10) : 0;
}

static void
bench_samples (void)
{
  guint64 n = cprof_bench_scaled (5000000);
  const char *path = record ("samples", n, "samples.cprof");
  CprofBenchCost ours = MEDIAN_OF (CPROF, "report", path), theirs;
  guint64 n_theirs = cprof_bench_has ("perf") ? record_with_perf () : 0;

  cprof_bench_figure ("samples: cprof report", 1e9 * ours.wall_s / n, "ns a sample");
  if (n_theirs > 0)
    {
      /* Self and total for each function and no call graphs, which is what cprof prints. */
      theirs = MEDIAN_OF ("DEBUGINFOD_URLS=", "perf", "report", "--stdio", "--children", "-g",
                          "none", "--no-inline", "-i", "perf.data");
      cprof_bench_figure (words ("samples: perf report, of %" G_GUINT64_FORMAT, n_theirs),
                          1e9 * theirs.wall_s / n_theirs, "ns a sample");
      cprof_bench_at_least ("samples: as fast as perf report",
                            theirs.wall_s / n_theirs / (ours.wall_s / n), 20, "times");
    }
  grow_tenfold ("samples", n, path, ours);
}

/* CPROF_BENCH_BASELINE names the `cprof` of the release to compare with. */
static void
bench_views (void)
{
  const char *path = record ("samples", cprof_bench_scaled (5000000), "samples.cprof");
  const char *baseline = g_getenv ("CPROF_BENCH_BASELINE");
  double trees[N_RUNS], defaults[N_RUNS];

  for (int i = 0; i < N_RUNS; i++)
    {
      double default_s = cprof_bench_run (CPROF, "report", path).cpu_s;

      trees[i] = cprof_bench_run (CPROF, "report", "--tree", path).cpu_s / default_s;
      if (baseline != NULL)
        defaults[i] = default_s / cprof_bench_run (baseline, "report", path).cpu_s;
    }
  cprof_bench_at_most ("--tree over the default report, CPU time",
                       cprof_bench_median (trees, N_RUNS), 2, "times");
  if (baseline != NULL)
    cprof_bench_at_most ("the default report over the baseline's, CPU time",
                         cprof_bench_median (defaults, N_RUNS), 1.2, "times");
  else
    printf ("CPROF_BENCH_BASELINE names no earlier cprof, so that comparison is left out\n");
}

static void
bench_merge (void)
{
  const char *argv[4 + N_MERGED + 1] = { CPROF, "merge", "-o", "merged.cprof" };
  double reading_s = 0, merging_s;

  for (int i = 0; i < N_MERGED; i++)
    argv[4 + i] = record ("nested", cprof_bench_scaled (1000000), words ("%d.cprof", i));
  for (int i = 0; i < N_MERGED; i++)
    reading_s += MEDIAN_OF (CPROF, "report", argv[4 + i]).wall_s;
  merging_s = cprof_bench_run_median (N_RUNS, argv).wall_s;

  cprof_bench_figure ("cprof report on each of 100 files", reading_s, "s");
  cprof_bench_figure ("cprof merge of them", merging_s, "s");
  cprof_bench_at_most ("merging against reading each once", merging_s / reading_s, 2, "times");
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) (void);
  } parts[] = { { "sections", bench_sections },
                { "samples", bench_samples },
                { "views", bench_views },
                { "merge", bench_merge } };

  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    if (argc < 2 || g_str_equal (argv[1], parts[i].name))
      parts[i].run ();
  return 0;
}
