/* What benchmarks share: clocks, a scratch folder, measured commands and the lines they print. */
#pragma once

#include <glib.h>

/* Returns @n times CPROF_BENCH_SCALE, at least 1. */
guint64 cprof_bench_scaled (guint64 n);

double cprof_bench_wall_s (void);
/* The CPU time of all of this process's threads, user and system. */
double cprof_bench_cpu_s (void);

/* These paths live until the program ends. The scratch folder is on disk, under /var/tmp unless
 * TMPDIR is set, and is removed at exit. */
const char *cprof_bench_scratch (const char *name);
const char *cprof_bench_built (const char *relative);
guint64 cprof_bench_file_size (const char *path);

/* Says so and returns FALSE unless @program is on the PATH. */
gboolean cprof_bench_has (const char *program);

typedef struct
{
  double wall_s;
  double cpu_s;      /* with its children's */
  double peak_bytes; /* resident */
} CprofBenchCost;

/* Runs a program in the scratch folder, discarding its output, and ends the benchmark if it fails.
 * Leading NAME=VALUE words go to its environment. */
CprofBenchCost cprof_bench_runv (const char *const *argv);
#define cprof_bench_run(...) cprof_bench_runv ((const char *const[]){ __VA_ARGS__, NULL })

double cprof_bench_median (const double *values, size_t n_values);
/* The median of each cost: of @costs, or of @n_runs runs of a program. */
CprofBenchCost cprof_bench_median_cost (const CprofBenchCost *costs, size_t n_costs);
CprofBenchCost cprof_bench_run_median (size_t n_runs, const char *const *argv);

/* Each prints one figure: alone, or beside its target and whether it is met. */
void cprof_bench_figure (const char *what, double value, const char *unit);
void cprof_bench_at_most (const char *what, double value, double target, const char *unit);
void cprof_bench_at_least (const char *what, double value, double target, const char *unit);
