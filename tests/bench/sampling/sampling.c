/* The size of traces, and how many stacks come out whole: `bench-sampling python|stacks`.
 */
#include "bench.h"

#include <json-glib/json-glib.h>
#include <stdio.h>

#define CPROF cprof_bench_built ("cli/cprof")
/* The distribution's own, which has no frame pointers. */
#define PYTHON "/usr/bin/python3"
#define SCRIPT (SOURCE_DIR "/tests/bench/sampling/script.py")

typedef struct
{
  double n_samples;
  double n_truncated;
  double n_lost;
} Counts;

static Counts
read_counts (void)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  JsonObject *report, *event;

  cprof_bench_run ("sh", "-c", "\"$0\" report --json trace.cprof > report.json", CPROF);
  if (!json_parser_load_from_file (parser, cprof_bench_scratch ("report.json"), NULL))
    g_error ("the report is not JSON");
  report = json_node_get_object (json_parser_get_root (parser));
  event = json_array_get_object_element (json_object_get_array_member (report, "samples"), 0);
  return (Counts){ json_object_get_int_member (event, "count"),
                   json_object_get_int_member (event, "truncated"),
                   json_object_get_int_member (event, "lost") };
}

static double
whole_percent (Counts counts)
{
  return 100 * (1 - counts.n_truncated / counts.n_samples);
}

static char *
scaled (guint64 n)
{
  return g_strdup_printf ("%" G_GUINT64_FORMAT, cprof_bench_scaled (n));
}

static void
bench_python (void)
{
  g_autofree char *n_files = scaled (170);
  CprofBenchCost bare, record, report, perf_record, perf_report;
  double size;
  Counts counts;

  if (!cprof_bench_has (PYTHON))
    return;
  bare = cprof_bench_run (PYTHON, SCRIPT, n_files);
  record = cprof_bench_run (CPROF, "record", "-F", "10000", PYTHON, SCRIPT, n_files);
  report = cprof_bench_run (CPROF, "report", "trace.cprof");
  size = cprof_bench_file_size (cprof_bench_scratch ("trace.cprof"));
  counts = read_counts ();

  cprof_bench_figure ("python3 alone", bare.cpu_s, "s of CPU");
  cprof_bench_figure ("cprof record and report at 10 kHz", record.cpu_s + report.cpu_s, "s of CPU");
  cprof_bench_figure ("samples", counts.n_samples, "");
  cprof_bench_figure ("lost samples", counts.n_lost, "");
  cprof_bench_figure ("trace, with names", size / counts.n_samples, "bytes a sample");
  cprof_bench_at_least ("whole stacks", whole_percent (counts), 99, "%");

  if (!cprof_bench_has ("perf"))
    return;
  perf_record = cprof_bench_run ("perf", "record", "--no-buildid-cache", "-e", "cpu-clock", "-F",
                                 "10000", "--call-graph", "dwarf", PYTHON, SCRIPT, n_files);
  /* With inlined calls, perf would spend far longer in addr2line. */
  perf_report = cprof_bench_run ("perf", "report", "--stdio", "--no-inline");
  cprof_bench_figure ("perf record and report", perf_record.cpu_s + perf_report.cpu_s, "s of CPU");
  cprof_bench_at_least ("perf.data over the trace",
                        cprof_bench_file_size (cprof_bench_scratch ("perf.data")) / size, 50, "x");
  cprof_bench_at_most ("cprof's CPU time over perf's",
                       (record.cpu_s + report.cpu_s) / (perf_record.cpu_s + perf_report.cpu_s), 1,
                       "x");
}

static void
bench_stacks (void)
{
  static const struct
  {
    const char *program;
    const char *script;
  } programs[] = {
    { PYTHON, "exec " PYTHON " \"$1\" 60" },
    { "perl", "exec perl -e '$h{$_ % 1000} .= sprintf (\"%d\", $_) for 1..8000000'" },
    { "g++", "exec g++ -O2 -S -o /dev/null source.cc" },
    { "xz", "exec xz -T2 -1 -c \"$0\" \"$0\" \"$0\"" },
    { "sort", "seq 300000 | sort -R --parallel=2 -S 100M" },
    { "node", "exec node -e 'const f = n => n < 2 ? n : f(n - 1) + f(n - 2); f(41)'" },
  };

  g_file_set_contents (cprof_bench_scratch ("source.cc"),
                       "#include <regex>\n"
                       "bool f (const char *s) { return std::regex_match (s, std::regex (s)); }\n",
                       -1, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (programs); i++)
    if (cprof_bench_has (programs[i].program))
      {
        g_autofree char *what = g_strconcat ("whole stacks in ", programs[i].program, NULL);

        cprof_bench_run (CPROF, "record", "sh", "-c", programs[i].script, CPROF, SCRIPT);
        cprof_bench_at_least (what, whole_percent (read_counts ()), 99.5, "%");
      }
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) (void);
  } modes[] = {
    { "python", bench_python },
    { "stacks", bench_stacks },
  };

  for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS (modes); i++)
    if (g_str_equal (argv[1], modes[i].name))
      {
        modes[i].run ();
        return 0;
      }
  return 2;
}
