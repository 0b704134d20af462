/* The Perfetto export of large traces: its size, its speed beside uftrace, and how it and
 * the other exports grow. */
#include "bench.h"

#include <stdio.h>

#define N_SECTIONS 10000000
#define N_RUNS 3

/* Output is discarded while the time is taken, as uftrace's is. @option may be NULL. */
static CprofBenchCost
time_export (const char *option)
{
  return cprof_bench_run_median (N_RUNS,
                                 (const char *[]){ cprof_bench_built ("cli/cprof"), "export", "-f",
                                                   "perfetto", "in.cprof", option, NULL });
}

static double
export_size (const char *option)
{
  const char *path = cprof_bench_scratch ("out.pftrace");
  double size;

  cprof_bench_run (cprof_bench_built ("cli/cprof"), "export", "-o", path, "in.cprof", option);
  size = (double) cprof_bench_file_size (path);
  remove (path);
  return size;
}

static void
record (const char *shape, guint64 n)
{
  g_autofree char *count = g_strdup_printf ("%" G_GUINT64_FORMAT, n);

  remove (cprof_bench_scratch ("in.cprof"));
  cprof_bench_run (cprof_bench_built ("tests/bench/native/shapes"), shape, count, "in.cprof");
}

static CprofBenchCost
time_uftrace (const char *shape, guint64 n)
{
  g_autofree char *count = g_strdup_printf ("%" G_GUINT64_FORMAT, n);

  cprof_bench_run ("uftrace", "record", "--no-libcall", "--no-event", "-d", shape,
                   cprof_bench_built ("tests/bench/native/shapes-pg"), shape, count);
  return cprof_bench_run ("uftrace", "dump", "--chrome", "--no-pager", "-d", shape);
}

static void
measure (const char *shape, gboolean has_uftrace)
{
  guint64 n = cprof_bench_scaled (N_SECTIONS);
  CprofBenchCost tenth, whole;

  printf ("%s, %" G_GUINT64_FORMAT " sections\n", shape, n);
  record (shape, MAX (n / 10, 1));
  tenth = time_export (NULL);
  record (shape, n);
  whole = time_export (NULL);

  cprof_bench_at_most ("  Perfetto export, size", export_size (NULL) / n, 32, "bytes a section");
  cprof_bench_at_most ("  with --compress", export_size ("--compress") / n, 12, "bytes a section");
  cprof_bench_figure ("  Perfetto export, time", whole.wall_s * 1e9 / n, "ns a section");
  cprof_bench_figure ("  with --compress", time_export ("--compress").wall_s * 1e9 / n,
                      "ns a section");
  if (has_uftrace)
    {
      CprofBenchCost peer = time_uftrace (shape, n);

      cprof_bench_figure ("  uftrace dump --chrome, time", peer.wall_s * 1e9 / n, "ns a call");
      cprof_bench_at_least ("  speed against it", peer.wall_s / whole.wall_s, 5, "times");
      cprof_bench_at_least ("  the same by CPU time", peer.cpu_s / whole.cpu_s, 5, "times");
    }
  cprof_bench_figure ("  peak memory", whole.peak_bytes / 1e6, "MB");
  cprof_bench_at_most ("  ten times the input, CPU time", whole.cpu_s / tenth.cpu_s, 12, "times");
  cprof_bench_at_most ("  ten times the input, memory", whole.peak_bytes / tenth.peak_bytes, 12,
                       "times");
}

/* Exports @n sections of one name: each inside the last, or each in a subsystem of its own. */
static double
time_odd_shape (const char *format, gboolean is_deep, int n)
{
  g_autoptr (GString) json = g_string_new ("[");

  for (int i = 0; i < n; i++)
    g_string_append_printf (json,
                            "{\"ph\":\"X\",\"name\":\"a\",\"cat\":\"%d\",\"ts\":%d,\"dur\":%d},\n",
                            is_deep ? 0 : i, i, is_deep ? n - i : 1);
  if (!g_file_set_contents (cprof_bench_scratch ("in.json"), json->str, -1, NULL))
    g_error ("cannot write in.json");
  return cprof_bench_run_median (N_RUNS,
                                 (const char *[]){ cprof_bench_built ("cli/cprof"), "export", "-f",
                                                   format, "in.json", NULL })
      .cpu_s;
}

static void
measure_growth (const char *label, const char *format, gboolean is_deep)
{
  double tenth_s = time_odd_shape (format, is_deep, 10000);

  cprof_bench_at_most (label, time_odd_shape (format, is_deep, 100000) / tenth_s, 12, "times");
}

int
main (void)
{
  gboolean has_uftrace = cprof_bench_has ("uftrace");

  measure_growth ("folded, ten times the depth, CPU time", "folded", TRUE);
  measure_growth ("pprof, ten times the depth, CPU time", "pprof", TRUE);
  measure_growth ("HTML, ten times the subsystems, CPU time", "html", FALSE);
  measure ("nested", has_uftrace);
  measure ("flat", has_uftrace);
  return 0;
}
