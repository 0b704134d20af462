/* Times Tracy's zones. Its client listens and broadcasts as soon as it is loaded, so that happens
 * only in a process with a network of its own. */
#include "tracy.h"

#include "bench.h"

#include "record/clock.h"

#include <cprof.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MODULE "tests/bench/record/tracy-zones.so"
#define PORT 8086
#define CONNECT_TIMEOUT_S 20
#define N_ROUNDS 21
/* Short bursts, each with a pause in which Tracy's worker empties the queue. */
#define N_BURSTS 20
#define BURST_LENGTH 20000
#define PAUSE_US 15000

typedef void (*Loop) (guint64 n);

void
compare_with_tracy (void)
{
  const char *argv[] = { "unshare", "-rn", cprof_bench_built ("tests/bench/record/bench-record"),
                         "--tracy", NULL };
  int status = 1;

  if (!g_file_test (cprof_bench_built (MODULE), G_FILE_TEST_EXISTS))
    puts ("The build has no Tracy (see -Dprofilers_prefix): its figures are left out");
  else if (!g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                          &status, NULL)
           || status != 0)
    puts ("Tracy could not be run in `unshare -rn`: its figures are left out");
}

/* Adds to @thread_s what the calling thread used, and to @all_s what the whole process did. */
static void
time_burst (Loop loop, double *thread_s, double *all_s)
{
  double start_s = cprof_bench_cpu_s ();
  int64_t start_ns = cprof_clock_system_ns (CLOCK_THREAD_CPUTIME_ID);

  loop (BURST_LENGTH);
  *thread_s += (double) (cprof_clock_system_ns (CLOCK_THREAD_CPUTIME_ID) - start_ns) / 1e9;
  usleep (PAUSE_US);
  *all_s += cprof_bench_cpu_s () - start_s;
}

int
time_tracy (Loop read_clock, Loop record)
{
  static const char *const titles[] = { NULL, "A section", "Tracy's C++ zone", "Tracy's C zone" };
  double on_thread[G_N_ELEMENTS (titles)][N_ROUNDS], in_all[G_N_ELEMENTS (titles)][N_ROUNDS];
  Loop loops[G_N_ELEMENTS (titles)] = { read_clock, record };
  void (*connect_viewer) (uint16_t);
  void *module;

  g_setenv ("TRACY_PORT", G_STRINGIFY (PORT), TRUE);
  g_setenv ("TRACY_ONLY_LOCALHOST", "1", TRUE);
  g_setenv ("TRACY_ONLY_IPV4", "1", TRUE);
  g_setenv ("TRACY_NO_SYS_TRACE", "1", TRUE);
  g_setenv ("DEBUGINFOD_URLS", "", TRUE);
  module = dlopen (cprof_bench_built (MODULE), RTLD_NOW);
  if (module == NULL)
    g_error ("%s", dlerror ());
  connect_viewer = dlsym (module, "connect_viewer");
  loops[2] = dlsym (module, "run_cplusplus_zones");
  loops[3] = dlsym (module, "run_c_zones");
  /* Ends a wait for a client that never answers. */
  alarm (CONNECT_TIMEOUT_S);
  connect_viewer (PORT);
  alarm (0);

  if (cprof_recording_start (cprof_bench_scratch ("beside-tracy.cprof"), NULL) != 0)
    g_error ("cannot record");
  for (int round = 0; round < N_ROUNDS; round++)
    {
      double thread_s[G_N_ELEMENTS (titles)] = { 0 }, all_s[G_N_ELEMENTS (titles)] = { 0 };

      for (guint64 burst = 0; burst < cprof_bench_scaled (N_BURSTS); burst++)
        for (size_t i = 0; i < G_N_ELEMENTS (titles); i++)
          time_burst (loops[i], &thread_s[i], &all_s[i]);
      /* The first loop's other CPU time is what the pause and the idle client cost. */
      for (size_t i = 1; i < G_N_ELEMENTS (titles); i++)
        {
          on_thread[i][round] = thread_s[i] / thread_s[0];
          in_all[i][round] = (all_s[i] - (all_s[0] - thread_s[0])) / thread_s[0];
        }
    }
  cprof_recording_stop ();

  for (size_t i = 1; i < G_N_ELEMENTS (titles); i++)
    {
      g_autofree char *title =
          g_strdup_printf ("%s in bursts, on its thread, over two clock reads", titles[i]);

      cprof_bench_figure (title, cprof_bench_median (on_thread[i], N_ROUNDS), "x");
      cprof_bench_figure ("  with the other threads", cprof_bench_median (in_all[i], N_ROUNDS),
                          "x");
    }
  return 0;
}
