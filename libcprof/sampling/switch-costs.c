/* Two threads on one CPU wake each other, and one of them has the events. A sleep would not do: its
 * timer hides the cost of setting the clock's, and the CPU's idling drowns the rest. */
#include "sampling/switch-costs.h"

#include "perf/event.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define N_TRIALS 15
#define MIN_TRIALS 3
#define MAX_TRIALS_NS (60 * CPROF_NS_PER_MS)
#define N_EXCHANGES 40
#define RING_BYTES (64 << 10)

typedef struct
{
  struct perf_event_attr clock;
  CprofSamplingCosts *costs;
  sem_t ping;
  sem_t pong;
  bool is_over;
} Rally;

typedef enum
{
  BARE,
  EVENTS_OFF,
  CLOCK_ON,
  RECORDS_ON,
  N_SETTINGS,
} Setting;

static void *
answer (void *data)
{
  Rally *rally = data;

  for (cprof_semaphore_wait (&rally->ping); !rally->is_over; cprof_semaphore_wait (&rally->ping))
    sem_post (&rally->pong);
  return NULL;
}

/* Part of a switch is charged to the other thread, so this is wall time. */
static uint64_t
time_exchanges (Rally *rally)
{
  uint64_t times_ns[N_EXCHANGES], last_ns = cprof_now_ns ();

  for (size_t i = 0; i < N_EXCHANGES; i++)
    {
      sem_post (&rally->ping);
      cprof_semaphore_wait (&rally->pong);
      times_ns[i] = cprof_now_ns () - last_ns;
      last_ns += times_ns[i];
    }
  return cprof_median (times_ns, N_EXCHANGES);
}

static uint64_t
time_with (Rally *rally, int fd)
{
  uint64_t time_ns;

  cprof_event_switch (fd, false, true);
  time_ns = time_exchanges (rally);
  cprof_event_switch (fd, false, false);
  return time_ns;
}

static bool
run_trial (Rally *rally, uint64_t times_ns[N_SETTINGS])
{
  struct perf_event_attr records = rally->clock;
  size_t size = getpagesize () + RING_BYTES;
  int cpu = sched_getcpu (), fds[2];
  void *ring;

  records.config = PERF_COUNT_SW_DUMMY;
  records.context_switch = 1;
  times_ns[BARE] = time_exchanges (rally);
  fds[0] = cprof_event_open (&rally->clock, 0, cpu, -1, 0);
  fds[1] = cprof_event_open (&records, 0, cpu, -1, 0);
  ring = fds[0] >= 0 ? mmap (NULL, size, PROT_READ, MAP_SHARED, fds[1], 0) : MAP_FAILED;
  if (ring != MAP_FAILED)
    {
      times_ns[EVENTS_OFF] = time_exchanges (rally);
      times_ns[CLOCK_ON] = time_with (rally, fds[0]);
      times_ns[RECORDS_ON] = time_with (rally, fds[1]);
      munmap (ring, size);
    }
  for (size_t i = 0; i < 2; i++)
    if (fds[i] >= 0)
      close (fds[i]);
  return ring != MAP_FAILED;
}

static uint64_t
excess_ns (uint64_t times_ns[][N_SETTINGS], size_t n_trials, Setting more, Setting less)
{
  uint64_t excesses_ns[N_TRIALS];

  for (size_t i = 0; i < n_trials; i++)
    excesses_ns[i] = times_ns[i][more] - MIN (times_ns[i][less], times_ns[i][more]);
  return cprof_median (excesses_ns, n_trials);
}

static void *
serve (void *data)
{
  uint64_t times_ns[N_TRIALS][N_SETTINGS], deadline_ns = cprof_now_ns () + MAX_TRIALS_NS;
  Rally *rally = data;
  pthread_t partner;
  cpu_set_t here;
  size_t n = 0;

  CPU_ZERO (&here);
  CPU_SET (sched_getcpu (), &here);
  if (sched_setaffinity (0, sizeof here, &here) != 0
      || cprof_thread_start (&partner, "cprof-measure", answer, rally) != 0)
    return NULL;
  while (n < N_TRIALS && (n < MIN_TRIALS || cprof_now_ns () < deadline_ns)
         && run_trial (rally, times_ns[n]))
    n++;
  rally->is_over = true;
  sem_post (&rally->ping);
  pthread_join (partner, NULL);

  if (n < MIN_TRIALS)
    return NULL;
  rally->costs->idle_switch_ns = excess_ns (times_ns, n, EVENTS_OFF, BARE);
  rally->costs->restart_ns = excess_ns (times_ns, n, CLOCK_ON, EVENTS_OFF);
  rally->costs->record_ns = excess_ns (times_ns, n, RECORDS_ON, EVENTS_OFF) / 2;
  return NULL;
}

void
cprof_switch_costs_measure (const struct perf_event_attr *clock, uint64_t period_ns,
                            CprofSamplingCosts *costs)
{
  Rally rally = { cprof_sampling_trial_attr (clock), costs };
  pthread_t thread;

  rally.clock.sample_period = period_ns;
  sem_init (&rally.ping, 0, 0);
  sem_init (&rally.pong, 0, 0);
  if (cprof_thread_start (&thread, "cprof-measure", serve, &rally) == 0)
    pthread_join (thread, NULL);
  sem_destroy (&rally.ping);
  sem_destroy (&rally.pong);
}
