/* What being followed costs a program, and how soon and how cheaply a follower shows new data. */
#include "bench.h"
#include "cprof.h"
#include "load/load.h"

#include <sys/wait.h>
#include <unistd.h>

#define N_RUNS 7
#define N_UPDATES 30
#define FOLLOW_SCRIPT                                                                              \
  "until [ -s \"$1\" ]; do sleep 0.005; done; exec \"$0\" stream \"$1\" >/dev/null"

/* Returns the program's own CPU time. */
static double
record (const char *count, gboolean is_followed)
{
  const char *path = cprof_bench_scratch ("followed.cprof");
  const char *const argv[] = { "sh", "-c", FOLLOW_SCRIPT, cprof_bench_built ("cli/cprof"),
                               path, NULL };
  GPid follower = 0;
  double cpu_s;
  int status;

  unlink (path);
  if (is_followed
      && !g_spawn_async (NULL, (char **) argv, NULL,
                         G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &follower,
                         NULL))
    g_error ("cannot start cprof stream");
  cpu_s =
      cprof_bench_run (cprof_bench_built ("tests/bench/native/shapes"), "flat", count, path).cpu_s;
  if (is_followed && (waitpid (follower, &status, 0) != follower || status != 0))
    g_error ("cprof stream failed");
  return cpu_s;
}

static void
bench_cost (void)
{
  guint64 n = cprof_bench_scaled (30000000);
  g_autofree char *count = g_strdup_printf ("%" G_GUINT64_FORMAT, n);
  double cpus_s[2][N_RUNS], alone_s, followed_s;

  for (int i = 0; i < 2 * N_RUNS; i++)
    cpus_s[i % 2][i / 2] = record (count, i % 2);
  alone_s = cprof_bench_median (cpus_s[0], N_RUNS);
  followed_s = cprof_bench_median (cpus_s[1], N_RUNS);
  cprof_bench_figure ("a section, alone", 1e9 * alone_s / n, "ns");
  cprof_bench_figure ("a section, followed by cprof stream", 1e9 * followed_s / n, "ns");
  cprof_bench_at_most ("followed against alone", followed_s / alone_s, 1.05, "times");
}

/* Records one section after each update, which is the worst moment: the next look is furthest off.
 */
typedef struct
{
  int n_updates;
  double recorded_s;
  double worst_delay_s;
  double first_cpu_s;
  double cpu_s;
} Pacer;

static void
record_sections (guint64 n)
{
  while (n-- > 0)
    {
      CPROF_SECTION ("step");
    }
}

static void
pace (CprofTrace *trace, CprofSummary *summary, gpointer data)
{
  Pacer *self = data;

  if (summary == NULL || self->n_updates > N_UPDATES)
    return;
  if (self->n_updates == 0)
    self->first_cpu_s = cprof_bench_cpu_s ();
  else
    self->worst_delay_s = MAX (self->worst_delay_s, cprof_bench_wall_s () - self->recorded_s);

  self->cpu_s = cprof_bench_cpu_s () - self->first_cpu_s;
  self->recorded_s = cprof_bench_wall_s ();
  record_sections (1);
  if (self->n_updates++ == N_UPDATES)
    cprof_recording_stop ();
}

static Pacer
follow (guint64 n_before)
{
  const char *path = cprof_bench_scratch ("paced.cprof");
  Pacer self = { 0 };
  CprofLoadOptions options = { .follow = TRUE, .update = pace, .data = &self };
  g_autoptr (CprofTrace) trace = NULL;

  unlink (path);
  if (cprof_recording_start (path, NULL) != 0)
    g_error ("cannot record to %s", path);
  record_sections (n_before);
  trace = cprof_load (path, &options, NULL);
  if (trace == NULL)
    g_error ("cannot follow %s", path);
  return self;
}

int
main (void)
{
  Pacer small, large;

  bench_cost ();
  small = follow (1000);
  large = follow (cprof_bench_scaled (20000000));
  cprof_bench_at_most ("longest wait for a new section to be shown",
                       1000 * MAX (small.worst_delay_s, large.worst_delay_s), 250, "ms");
  cprof_bench_figure ("an update of a small trace", 1e6 * small.cpu_s / N_UPDATES, "µs of CPU");
  cprof_bench_figure ("an update of a large one", 1e6 * large.cpu_s / N_UPDATES, "µs of CPU");
  return 0;
}
