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

/* One chain of @n calls, with a sample at each depth. Its first hundred frames are in every stack.
 */
static void
add_deep_stacks (GString *frames, GString *samples, int n)
{
  g_string_append (frames, "\"0\":{\"name\":\"main\"}");
  for (int i = 1; i < n; i++)
    {
      g_string_append_printf (frames, ",\"%d\":{\"name\":\"f%d\",\"parent\":%d}", i, i, i - 1);
      g_string_append_printf (samples, "{\"ts\":%d,\"sf\":%d},", i, MAX (i, 100));
    }
}

/* A name of 16 bytes for each of its @n callees, which all run on threads of their own. */
static void
add_long_name (GString *frames, GString *samples, int n)
{
  g_autofree char *name = g_strnfill ((gsize) n * 16, 'x');

  g_string_append_printf (frames, "\"0\":{\"name\":\"%s\"}", name);
  for (int i = 1; i < n; i++)
    {
      g_string_append_printf (frames, ",\"%d\":{\"name\":\"f%d\",\"parent\":0}", i, i);
      g_string_append_printf (samples, "{\"ts\":%d,\"sf\":%d,\"tid\":%d},", i, i, i);
    }
}

typedef void (*AddStacks) (GString *frames, GString *samples, int n);

static void
write_stacks (const char *name, AddStacks add, int n)
{
  g_autoptr (GString) frames = g_string_new ("{\"traceEvents\":[],\"stackFrames\":{");
  g_autoptr (GString) samples = g_string_new (NULL);

  add (frames, samples, n);
  g_string_append_printf (frames, "},\"samples\":[%s]}", samples->str);
  if (!g_file_set_contents (cprof_bench_scratch (name), frames->str, -1, NULL))
    g_error ("cannot write %s", name);
}

/* Returns the CPU time, and sets @size. @option may be NULL. */
static double
time_stacks (const char *input, const char *format, const char *option, double *size)
{
  const char *cprof = cprof_bench_built ("cli/cprof");

  cprof_bench_run (cprof, "export", "-f", format, "-o", "out", input, option);
  *size = (double) cprof_bench_file_size (cprof_bench_scratch ("out"));
  remove (cprof_bench_scratch ("out"));
  return cprof_bench_run_median (
             N_RUNS, (const char *[]){ cprof, "export", "-f", format, input, option, NULL })
      .cpu_s;
}

static void
measure_stacks (const char *title, AddStacks add, int n)
{
  static const char *const ways[][2] = {
    { "perfetto" }, { "chrome" }, { "chrome", "--drop-common-frames" },
    { "folded" },   { "svg" },    { "vega-lite" },
    { "html" },     { "pprof" },  { "csv" },
  };

  printf ("%s, ten times the input\n", title);
  write_stacks ("tenth.json", add, n / 10);
  write_stacks ("whole.json", add, n);
  for (size_t i = 0; i < G_N_ELEMENTS (ways); i++)
    {
      g_autofree char *name = g_strjoin (" ", ways[i][0], ways[i][1], NULL);
      g_autofree char *of_time = g_strdup_printf ("  %s, CPU time", name);
      g_autofree char *of_size = g_strdup_printf ("  %s, size", name);
      double tenth_bytes, whole_bytes;
      double tenth_s = time_stacks ("tenth.json", ways[i][0], ways[i][1], &tenth_bytes);
      double whole_s = time_stacks ("whole.json", ways[i][0], ways[i][1], &whole_bytes);

      cprof_bench_at_most (of_time, whole_s / tenth_s, 12, "times");
      cprof_bench_at_most (of_size, whole_bytes / tenth_bytes, 12, "times");
    }
}

int
main (void)
{
  gboolean has_uftrace = cprof_bench_has ("uftrace");

  measure_growth ("folded, ten times the depth, CPU time", "folded", TRUE);
  measure_growth ("pprof, ten times the depth, CPU time", "pprof", TRUE);
  measure_growth ("HTML, ten times the subsystems, CPU time", "html", FALSE);
  measure_stacks ("deep stacks", add_deep_stacks, 100000);
  measure_stacks ("a long name", add_long_name, 20000);
  measure ("nested", has_uftrace);
  measure ("flat", has_uftrace);
  return 0;
}
