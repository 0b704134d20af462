/* What a report of the heap costs: beside heaptrack_print, and with ten times the allocations. */
#include "bench.h"

#define CPROF cprof_bench_built ("cli/cprof")
#define N_RUNS 3
/* The rounds in which the program allocates about ten million times. */
#define N_ROUNDS 10000

static char *
dup_rounds (guint divisor)
{
  return g_strdup_printf ("%" G_GUINT64_FORMAT, cprof_bench_scaled (N_ROUNDS / divisor));
}

static CprofBenchCost
measure (const char *const *argv)
{
  double cpu_s[N_RUNS], peak_bytes[N_RUNS];

  for (size_t i = 0; i < N_RUNS; i++)
    {
      CprofBenchCost cost = cprof_bench_runv (argv);

      cpu_s[i] = cost.cpu_s;
      peak_bytes[i] = cost.peak_bytes;
    }
  return (CprofBenchCost){ .cpu_s = cprof_bench_median (cpu_s, N_RUNS),
                           .peak_bytes = cprof_bench_median (peak_bytes, N_RUNS) };
}

static CprofBenchCost
measure_report (const char *program, guint divisor)
{
  g_autofree char *rounds = dup_rounds (divisor);

  cprof_bench_run (CPROF, "record", "--heap=all", "-o", "all.cprof", program, rounds);
  return measure ((const char *[]){ CPROF, "report", "all.cprof", NULL });
}

int
main (void)
{
  const char *program = cprof_bench_built ("tests/bench/heap/threads");
  CprofBenchCost small = measure_report (program, 10), large = measure_report (program, 1), theirs;
  g_autofree char *rounds = dup_rounds (1);

  cprof_bench_figure ("cprof report", large.cpu_s, "s");
  cprof_bench_at_most ("ten times the allocations, time", large.cpu_s / small.cpu_s, 12, "x");
  cprof_bench_figure ("memory for a tenth of them", small.peak_bytes / 1e6, "MB");
  cprof_bench_figure ("memory for all", large.peak_bytes / 1e6, "MB");
  if (!cprof_bench_has ("heaptrack"))
    return 0;
  cprof_bench_run ("heaptrack", "-o", "theirs", program, rounds);
  /* The file's ending depends on the compressors that heaptrack finds. */
  theirs = measure ((const char *[]){ "sh", "-c", "exec heaptrack_print theirs.*", NULL });
  cprof_bench_figure ("heaptrack_print", theirs.cpu_s, "s");
  cprof_bench_at_most ("cprof report, over heaptrack_print", large.cpu_s / theirs.cpu_s, 0.5, "x");
  return 0;
}
