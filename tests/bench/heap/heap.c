/* What --heap costs, in CPU time of program and collector: `bench-heap python|perl|threads`. */
#include "bench.h"

#include <stdio.h>

#define CPROF cprof_bench_built ("cli/cprof")
#define N_SAMPLED_RUNS 9
#define N_FULL_RUNS 3

/* Runs @command after the words of @tool, which end with a NULL. */
static double
cpu_s (const char *const *command, const char *const *tool)
{
  g_autoptr (GPtrArray) words = g_ptr_array_new ();

  g_ptr_array_add (words, "PYTHONMALLOC=malloc");
  g_ptr_array_add (words, "PYTHONHASHSEED=1");
  g_ptr_array_add (words, "PERL_HASH_SEED=1");
  for (; *tool != NULL; tool++)
    g_ptr_array_add (words, (char *) *tool);
  do
    g_ptr_array_add (words, (char *) *command);
  while (*command++ != NULL);
  return cprof_bench_runv ((const char *const *) words->pdata).cpu_s;
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The two take turns, so that a change in the machine's speed meets both. */
static double
compare (const char *const *command, const char *const *tool, const char *const *base,
         size_t n_runs)
{
  double tool_s[N_SAMPLED_RUNS], base_s[N_SAMPLED_RUNS];

  for (size_t i = 0; i < n_runs; i++)
    {
      base_s[i] = cpu_s (command, base);
      tool_s[i] = cpu_s (command, tool);
    }
  cprof_bench_figure (g_str_equal (base[0], "heaptrack") ? "heaptrack" : "cprof record",
                      cprof_bench_median (base_s, n_runs), "s");
  return cprof_bench_median (tool_s, n_runs) / cprof_bench_median (base_s, n_runs);
}

static void
bench (const char *const *command)
{
  if (!cprof_bench_has (command[0]))
    return;
  cprof_bench_at_most (
      "--heap, over a plain recording",
      compare (command, WORDS (CPROF, "record", "--heap"), WORDS (CPROF, "record"), N_SAMPLED_RUNS),
      1.1, "x");
  if (!cprof_bench_has ("heaptrack"))
    return;
  cprof_bench_at_most ("--heap=all, over heaptrack",
                       compare (command, WORDS (CPROF, "record", "--heap=all"),
                                WORDS ("heaptrack", "-o", "heaptrack"), N_FULL_RUNS),
                       0.5, "x");
  cprof_bench_figure ("its trace",
                      (double) cprof_bench_file_size (cprof_bench_scratch ("trace.cprof")) / 1e6,
                      "MB");
}

int
main (int argc, char **argv)
{
  const char *name = argc == 2 ? argv[1] : "";
  char n[32];

  snprintf (n, sizeof n, "%" G_GUINT64_FORMAT,
            cprof_bench_scaled (g_str_equal (name, "threads") ? 3000 : 60));
  if (g_str_equal (name, "python"))
    bench (WORDS ("/usr/bin/python3", SOURCE_DIR "/tests/bench/sampling/script.py", n));
  else if (g_str_equal (name, "perl"))
    bench (WORDS ("perl", SOURCE_DIR "/tests/bench/heap/script.pl", n));
  else if (g_str_equal (name, "threads"))
    bench (WORDS (cprof_bench_built ("tests/bench/heap/threads"), n));
  else
    g_error ("name python, perl or threads");
  return 0;
}
