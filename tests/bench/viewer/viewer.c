/* The viewer on 100 million sections in both shapes, beside the recorder, smaller traces and plain
 * cairo. Frames are timed up to the finished image: showing it is the toolkit's part. */
#include "bench.h"
#include "measure.h"

#include <glib/gstdio.h>

#define N_SMALL 100000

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
print_shape (const char *shape, guint64 n_sections, const CprofViewerCost *large, double record_s,
             double cairo_s)
{
  CprofViewerCost tenth = measure (shape, MAX (n_sections / 10, 100), NULL);
  CprofViewerCost small = measure (shape, N_SMALL, NULL);
  const struct
  {
    const char *what;
    double value;
    double target; /* 0 for a plain figure */
    const char *unit;
  } figures[] = {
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

  for (size_t i = 0; i < G_N_ELEMENTS (figures); i++)
    {
      g_autofree char *what = g_strdup_printf ("%s: %s", shape, figures[i].what);

      if (figures[i].target > 0)
        cprof_bench_at_most (what, figures[i].value, figures[i].target, figures[i].unit);
      else
        cprof_bench_figure (what, figures[i].value, figures[i].unit);
    }
}

int
main (void)
{
  guint64 n_sections = cprof_bench_scaled (100000000);
  double cairo_s = cprof_measure_plain_cairo ();
  double record_s;
  CprofViewerCost flat = measure ("flat", n_sections, &record_s);
  CprofViewerCost nested = measure ("nested", n_sections, NULL);

  cprof_bench_figure ("sections", n_sections / 1e6, "million");
  cprof_bench_figure ("recording that many empty sections", record_s, "s");
  cprof_bench_figure ("plain cairo, 95th percentile", cairo_s * 1e3, "ms");
  print_shape ("flat", n_sections, &flat, record_s, cairo_s);
  print_shape ("nested", n_sections, &nested, record_s, cairo_s);
  return 0;
}
