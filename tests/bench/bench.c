/* Clocks, scratch files, measured commands and result lines for benchmarks. */
#include "bench.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char *scratch_folder;
static pid_t scratch_owner;

guint64
cprof_bench_scaled (guint64 n)
{
  const char *scale = g_getenv ("CPROF_BENCH_SCALE");

  return scale == NULL ? n : MAX (1, (guint64) ((double) n * g_ascii_strtod (scale, NULL)));
}

static double
read_clock_s (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

double
cprof_bench_wall_s (void)
{
  return read_clock_s (CLOCK_MONOTONIC);
}

double
cprof_bench_cpu_s (void)
{
  return read_clock_s (CLOCK_PROCESS_CPUTIME_ID);
}

static int
remove_entry (const char *path, const struct stat *status, int type, struct FTW *place)
{
  return remove (path);
}

static void
remove_scratch (void)
{
  if (getpid () == scratch_owner)
    nftw (scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static const char *
join (const char *folder, const char *relative)
{
  g_autofree char *path = g_canonicalize_filename (relative, folder);

  return g_intern_string (path);
}

const char *
cprof_bench_scratch (const char *name)
{
  if (scratch_folder == NULL)
    {
      const char *parent = g_getenv ("TMPDIR");

      scratch_folder = g_strconcat (parent ? parent : "/var/tmp", "/cprof-bench-XXXXXX", NULL);
      if (g_mkdtemp (scratch_folder) == NULL)
        g_error ("cannot make %s", scratch_folder);
      scratch_owner = getpid ();
      atexit (remove_scratch);
    }
  return join (scratch_folder, name);
}

const char *
cprof_bench_built (const char *relative)
{
  return join (BUILD_DIR, relative);
}

guint64
cprof_bench_file_size (const char *path)
{
  struct stat status;

  if (stat (path, &status) != 0)
    g_error ("%s was not written", path);
  return (guint64) status.st_size;
}

gboolean
cprof_bench_has (const char *program)
{
  g_autofree char *path = g_find_program_in_path (program);

  if (path == NULL)
    printf ("%s is not installed: its figures are left out\n", program);
  return path != NULL;
}

static double
to_seconds (struct timeval time)
{
  return (double) time.tv_sec + (double) time.tv_usec / 1e6;
}

CprofBenchCost
cprof_bench_runv (const char *const *argv)
{
  g_auto (GStrv) environment = g_environ_setenv (g_get_environ (), "DEBUGINFOD_URLS", "", TRUE);
  g_autoptr (GError) error = NULL;
  struct rusage usage;
  double start_s;
  int status;
  GPid pid;

  for (; **argv != '/' && strchr (*argv, '=') != NULL; argv++)
    {
      g_auto (GStrv) pair = g_strsplit (*argv, "=", 2);

      environment = g_environ_setenv (environment, pair[0], pair[1], TRUE);
    }

  start_s = cprof_bench_wall_s ();
  if (!g_spawn_async (cprof_bench_scratch ("."), (char **) argv, environment,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL
                          | G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, &pid, &error)
      || wait4 (pid, &status, 0, &usage) != pid || !g_spawn_check_wait_status (status, &error))
    {
      fprintf (stderr, "%s: %s\n", argv[0], error != NULL ? error->message : "cannot wait");
      exit (1);
    }
  return (CprofBenchCost){
    .wall_s = cprof_bench_wall_s () - start_s,
    .cpu_s = to_seconds (usage.ru_utime) + to_seconds (usage.ru_stime),
    .peak_bytes = (double) usage.ru_maxrss * 1024,
  };
}

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

double
cprof_bench_median (const double *values, size_t n_values)
{
  g_autofree double *sorted = g_memdup2 (values, n_values * sizeof *values);

  qsort (sorted, n_values, sizeof *sorted, compare_doubles);
  return sorted[n_values / 2];
}

static void
print_line (const char *what, double value, const char *unit, const char *bound, double target,
            gboolean met)
{
  printf ("%-64s %10.3f %s", what, value, unit);
  if (bound != NULL)
    printf ("  (target: %s %g, %s)", bound, target, met ? "met" : "MISSED");
  putchar ('\n');
  fflush (stdout);
}

CprofBenchCost
cprof_bench_median_cost (const CprofBenchCost *costs, size_t n_costs)
{
  g_autofree double *walls_s = g_new (double, n_costs);
  g_autofree double *cpus_s = g_new (double, n_costs);
  g_autofree double *peaks_bytes = g_new (double, n_costs);

  for (size_t i = 0; i < n_costs; i++)
    {
      walls_s[i] = costs[i].wall_s;
      cpus_s[i] = costs[i].cpu_s;
      peaks_bytes[i] = costs[i].peak_bytes;
    }
  return (CprofBenchCost){ cprof_bench_median (walls_s, n_costs),
                           cprof_bench_median (cpus_s, n_costs),
                           cprof_bench_median (peaks_bytes, n_costs) };
}

CprofBenchCost
cprof_bench_run_median (size_t n_runs, const char *const *argv)
{
  g_autofree CprofBenchCost *costs = g_new (CprofBenchCost, n_runs);

  for (size_t i = 0; i < n_runs; i++)
    costs[i] = cprof_bench_runv (argv);
  return cprof_bench_median_cost (costs, n_runs);
}

void
cprof_bench_figure (const char *what, double value, const char *unit)
{
  print_line (what, value, unit, NULL, 0, TRUE);
}

void
cprof_bench_at_most (const char *what, double value, double target, const char *unit)
{
  print_line (what, value, unit, "at most", target, value <= target);
}

void
cprof_bench_at_least (const char *what, double value, double target, const char *unit)
{
  print_line (what, value, unit, "at least", target, value >= target);
}
