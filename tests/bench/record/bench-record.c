/* What a section costs, beside two bare reads of the CPU's counter.
 *
 * The cases take turns for several rounds. A ratio is the median of the rounds' own ratios, since
 * the machine's speed drifts more between rounds than within one. */
#include "bench.h"
#include "lengths.h"
#include "peers.h"
#include "probe.h"
#include "tracy.h"

#include "format/live.h"
#include "record/clock.h"

#include <cprof.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_SECTIONS 10000000
#define N_ROUNDS 21

typedef enum
{
  CASE_FLOOR,
  CASE_PROBE,
  CASE_ONE_THREAD,
  CASE_TWO_THREADS,
  CASE_FOLLOWED,
  CASE_KEEP_LATEST,
  CASE_KEEP_LITTLE,
  CASE_NESTED,
  CASE_SWITCHED_OFF,
  CASE_NO_TRACE,
  N_CASES,
} Case;

static guint64 n_sections;
static const char *trace_path;
static guint64 trace_size;

static void
record_sections (guint64 n)
{
  for (; n > 0; n--)
    {
      CPROF_SECTION ("empty");
    }
}

static void *
record_empty (void *data)
{
  record_sections (n_sections);
  return NULL;
}

static void
start (guint64 keep_latest_bytes)
{
  if (cprof_recording_start (trace_path,
                             &(CprofRecordingOptions){ .keep_latest_bytes = keep_latest_bytes })
      != 0)
    g_error ("cannot record to %s", trace_path);
}

static void
read_clock_twice (guint64 n)
{
  for (; n > 0; n--)
    {
#ifdef __x86_64__
      __builtin_ia32_rdtsc ();
      __builtin_ia32_rdtsc ();
#else
      cprof_clock_ticks ();
      cprof_clock_ticks ();
#endif
    }
}

static void
run_floor (void)
{
  read_clock_twice (n_sections);
}

static void
run_probe (void)
{
  cprof_bench_probe (trace_path, n_sections);
}

static void
run_one_thread (void)
{
  start (0);
  record_empty (NULL);
  cprof_recording_stop ();
  trace_size = cprof_bench_file_size (trace_path);
}

static void
run_two_threads (void)
{
  GThread *other;

  start (0);
  other = g_thread_new ("other", record_empty, NULL);
  record_empty (NULL);
  g_thread_join (other);
  cprof_recording_stop ();
}

static void
run_followed (void)
{
  const char *argv[] = { cprof_bench_built ("cli/cprof"), "stream", trace_path, NULL };
  int fd, status;
  GPid pid;

  start (0);
  fd = open (trace_path, O_RDONLY | O_CLOEXEC);
  if (!g_spawn_async (NULL, (char **) argv, NULL,
                      G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL
                          | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                      NULL, NULL, &pid, NULL))
    g_error ("cannot run cprof stream");
  while (!cprof_live_has_role (fd, CPROF_ROLE_FOLLOWER))
    if (usleep (5000) == 0 && waitpid (pid, &status, WNOHANG) != 0)
      g_error ("cprof stream did not follow the trace");

  record_empty (NULL);
  cprof_recording_stop ();
  waitpid (pid, &status, 0);
  close (fd);
}

static void
run_keep_latest (void)
{
  start (16 << 20);
  record_empty (NULL);
  cprof_recording_stop ();
}

static void
run_keep_little (void)
{
  start (1 << 20);
  record_empty (NULL);
  cprof_recording_stop ();
}

static void
run_nested (void)
{
  start (0);
  for (guint64 n = n_sections / 4; n > 0; n--)
    {
      CPROF_SECTION ("outer");
      CPROF_BEGIN ("by hand");
      CPROF_END ();
      CPROF_SECTION_IN ("gc", "middle");
      CPROF_SECTION ("inner");
    }
  cprof_recording_stop ();
}

static void
run_switched_off (void)
{
  start (0);
  cprof_switch_subsystems ("-off");
  for (guint64 n = n_sections; n > 0; n--)
    {
      CPROF_SECTION_IN ("off", "empty");
    }
  cprof_recording_stop ();
}

static void
run_no_trace (void)
{
  record_empty (NULL);
}

static void (*const cases[N_CASES]) (void) = {
  [CASE_FLOOR] = run_floor,
  [CASE_PROBE] = run_probe,
  [CASE_ONE_THREAD] = run_one_thread,
  [CASE_TWO_THREADS] = run_two_threads,
  [CASE_FOLLOWED] = run_followed,
  [CASE_KEEP_LATEST] = run_keep_latest,
  [CASE_KEEP_LITTLE] = run_keep_little,
  [CASE_NESTED] = run_nested,
  [CASE_SWITCHED_OFF] = run_switched_off,
  [CASE_NO_TRACE] = run_no_trace,
};

static double costs_ns[N_CASES][N_ROUNDS];

static double
median (const double values[N_ROUNDS])
{
  return cprof_bench_median (values, N_ROUNDS);
}

static double
ratio (Case measured, Case base)
{
  double ratios[N_ROUNDS];

  for (int round = 0; round < N_ROUNDS; round++)
    ratios[round] = costs_ns[measured][round] / costs_ns[base][round];
  return median (ratios);
}

/* In units of two clock reads. */
static double
above_probe (Case measured)
{
  double excess[N_ROUNDS];

  for (int round = 0; round < N_ROUNDS; round++)
    excess[round] =
        (costs_ns[measured][round] - costs_ns[CASE_PROBE][round]) / costs_ns[CASE_FLOOR][round];
  return median (excess);
}

static long
count_preemptions (void)
{
  struct rusage usage;

  getrusage (RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

/* Returns the longest that one turn of a loop took, leaving out those in which the scheduler gave
 * the CPU away. With no trace open, that is what interrupts alone cause. */
static double
slowest_section_us (void)
{
  int64_t before_ns = cprof_clock_system_ns (CLOCK_MONOTONIC), slowest_ns = 0;
  long n_preemptions = count_preemptions ();

  for (guint64 n = n_sections; n > 0; n--)
    {
      int64_t after_ns;

      {
        CPROF_SECTION ("empty");
      }
      after_ns = cprof_clock_system_ns (CLOCK_MONOTONIC);
      if (after_ns - before_ns > 2000)
        {
          long n_before = n_preemptions;

          n_preemptions = count_preemptions ();
          if (n_preemptions == n_before)
            slowest_ns = MAX (slowest_ns, after_ns - before_ns);
          after_ns = cprof_clock_system_ns (CLOCK_MONOTONIC);
        }
      before_ns = after_ns;
    }
  return slowest_ns / 1e3;
}

int
main (int argc, char **argv)
{
  double floor_ns;

  if (argc == 2 && strcmp (argv[1], "--tracy") == 0)
    return time_tracy (read_clock_twice, record_sections);

  n_sections = cprof_bench_scaled (N_SECTIONS);
  trace_path = cprof_bench_scratch ("trace.cprof");
  for (int round = 0; round < N_ROUNDS; round++)
    for (Case i = 0; i < N_CASES; i++)
      {
        double start_s = cprof_bench_cpu_s ();

        cases[i]();
        costs_ns[i][round] =
            (cprof_bench_cpu_s () - start_s) * 1e9 / n_sections / (i == CASE_TWO_THREADS ? 2 : 1);
        unlink (trace_path);
      }

  floor_ns = median (costs_ns[CASE_FLOOR]);
  cprof_bench_figure ("Two bare clock reads", floor_ns, "ns");
  cprof_bench_figure ("An unguarded probe, over that", ratio (CASE_PROBE, CASE_FLOOR), "x");
  cprof_bench_figure ("One empty section to a disk file, all CPU",
                      median (costs_ns[CASE_ONE_THREAD]), "ns");
  cprof_bench_at_most ("  over two clock reads", ratio (CASE_ONE_THREAD, CASE_FLOOR), 1.15, "x");
  cprof_bench_at_most ("    above the probe", above_probe (CASE_ONE_THREAD), 0.12, "x");
  cprof_bench_figure ("  nested, four names", ratio (CASE_NESTED, CASE_FLOOR), "x");
  cprof_bench_figure ("  keeping the latest 16 MiB", ratio (CASE_KEEP_LATEST, CASE_FLOOR), "x");
  cprof_bench_at_most ("    above the probe", above_probe (CASE_KEEP_LATEST), 0.25, "x");
  cprof_bench_figure ("  keeping the latest 1 MiB", ratio (CASE_KEEP_LITTLE, CASE_FLOOR), "x");
  cprof_bench_at_most ("    above the probe", above_probe (CASE_KEEP_LITTLE), 0.25, "x");
  cprof_bench_figure ("  in a subsystem that is off", ratio (CASE_SWITCHED_OFF, CASE_FLOOR), "x");
  cprof_bench_at_most ("  with no trace open", ratio (CASE_NO_TRACE, CASE_FLOOR), 0.1, "x");
  cprof_bench_at_most ("Size of an empty section", (double) trace_size / n_sections, 6, "bytes");
  cprof_bench_at_most ("Cost with two threads, over one", ratio (CASE_TWO_THREADS, CASE_ONE_THREAD),
                       1.1, "x");
  cprof_bench_at_most ("Cost while cprof stream follows, over alone",
                       ratio (CASE_FOLLOWED, CASE_ONE_THREAD), 1.05, "x");
  cprof_bench_section_length (1);
  cprof_bench_section_length (20);

  start (0);
  cprof_bench_figure ("Slowest single section", slowest_section_us (), "us");
  cprof_recording_stop ();
  unlink (trace_path);
  cprof_bench_figure ("  with no trace open (the machine's own stalls)", slowest_section_us (),
                      "us");

  compare_with_peers (n_sections, floor_ns);
  compare_with_tracy ();
  return 0;
}
