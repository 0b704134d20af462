/* The viewer on 100 million sections in both shapes, beside the recorder, smaller traces and plain
 * cairo. Frames are timed up to the finished image: showing it is the toolkit's part. Each
 * figure is the median of several rounds, each of which records its own traces. */
#include "bench.h"
#include "measure.h"

#include <glib/gstdio.h>

#define N_SMALL 100000
#define N_ROUNDS 5
#define MAX_FIGURES 16

typedef struct
{
  const char *what;
  double value;
  double target; /* 0 for a plain figure */
  const char *unit;
} Figure;

/* One shape's figures in every round. */
typedef struct
{
  const char *shape;
  size_t n_figures;
  Figure figures[MAX_FIGURES];
  double values[MAX_FIGURES][N_ROUNDS];
} Results;

/* Returns the time that recording took. */
static double
record (const char *shape, guint64 n_sections, const char *path)
{
  g_autofree char *count = g_strdup_printf ("%" G_GUINT64_FORMAT, n_sections);

  return cprof_bench_run (cprof_bench_built ("tests/bench/native/shapes"), shape, count, path)
      .wall_s;
}

/* @record_s may be NULL. */
static CprofViewerCost
measure (const char *shape, guint64 n_sections, double *record_s)
{
  const char *path = cprof_bench_scratch ("shape.cprof");
  double wall_s = record (shape, n_sections, path);
  CprofViewerCost cost = cprof_measure_viewer (path);

  if (record_s != NULL)
    *record_s = wall_s;
  g_unlink (path);
  return cost;
}

static void
add_round (Results *results, int round, guint64 n_sections, const CprofViewerCost *large,
           double record_s, double cairo_s)
{
  CprofViewerCost tenth = measure (results->shape, MAX (n_sections / 10, 100), NULL);
  CprofViewerCost small = measure (results->shape, N_SMALL, NULL);
  const Figure figures[] = {
    { "recording as many empty sections", record_s, 0, "s" },
    { "first picture", large->first_picture_s, 0, "s" },
    { "first picture / recording", large->first_picture_s / record_s, 1, "x" },
    { "full load", large->load_s, 0, "s" },
    { "full load / recording", large->load_s / record_s, 3, "x" },
    { "peak anonymous memory", large->peak_bytes / n_sections, 24, "bytes a section" },
    { "frame, 95th percentile", large->frame_s * 1e3, 0, "ms" },
    { "frame / that of 100,000 sections", large->frame_s / small.frame_s, 2, "x" },
    { "frame / plain cairo", large->frame_s / cairo_s, 1.0 / 3, "x" },
    { "search / load", large->search_s / large->load_s, 0.5, "x" },
    { "flame graph and table of a range / load", large->range_s / large->load_s, 0.5, "x" },
    { "longest wait for a frame meanwhile", large->stall_s * 1e3, 0, "ms" },
    { "ten times the input, load", large->load_s / tenth.load_s, 12, "x" },
    { "ten times the input, memory", large->peak_bytes / tenth.peak_bytes, 12, "x" },
    { "ten times the input, frame", large->frame_s / tenth.frame_s, 12, "x" },
    { "ten times the input, search and range",
      (large->search_s + large->range_s) / (tenth.search_s + tenth.range_s), 12, "x" },
  };

  G_STATIC_ASSERT (G_N_ELEMENTS (figures) <= MAX_FIGURES);
  results->n_figures = G_N_ELEMENTS (figures);
  for (size_t i = 0; i < G_N_ELEMENTS (figures); i++)
    {
      results->figures[i] = figures[i];
      results->values[i][round] = figures[i].value;
    }
}

static void
print_results (const Results *results)
{
  for (size_t i = 0; i < results->n_figures; i++)
    {
      const Figure *figure = &results->figures[i];
      double median = cprof_bench_median (results->values[i], N_ROUNDS), worst = 0;
      g_autofree char *what = NULL;

      for (int round = 0; round < N_ROUNDS; round++)
        worst = MAX (worst, results->values[i][round]);
      what = g_strdup_printf ("%s: %s (worst: %.3g)", results->shape, figure->what, worst);
      if (figure->target > 0)
        cprof_bench_at_most (what, median, figure->target, figure->unit);
      else
        cprof_bench_figure (what, median, figure->unit);
    }
}

int
main (void)
{
  guint64 n_sections = cprof_bench_scaled (100000000);
  Results flat = { "flat" }, nested = { "nested" };

  cprof_bench_figure ("sections", n_sections / 1e6, "million");
  for (int round = 0; round < N_ROUNDS; round++)
    {
      double cairo_s = cprof_measure_plain_cairo (), record_s;
      CprofViewerCost large = measure (flat.shape, n_sections, &record_s);

      add_round (&flat, round, n_sections, &large, record_s, cairo_s);
      large = measure (nested.shape, n_sections, NULL);
      add_round (&nested, round, n_sections, &large, record_s, cairo_s);
    }
  print_results (&flat);
  print_results (&nested);
  return 0;
}
