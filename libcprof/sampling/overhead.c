/* Times the calling thread with and without each kind of event. */
#include "sampling/overhead.h"

#include "perf/event.h"
#include "sampling/budget-plan.h"
#include "sampling/switch-costs.h"
#include "sampling/thread.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#define N_TRIALS 15
/* On a busy machine every sleep is long, and fewer trials must do. */
#define MAX_TRIALS_NS (4 * CPROF_NS_PER_MS)
#define TRIAL_PERIOD_NS 100000
/* Two readings of the clock that lie further apart had an interrupt between them. */
#define MIN_GAP_NS 400
#define RING_BYTES (128 << 10)
#define TYPICAL_STACK_BYTES (8 << 10)
#define N_BUDGET_ROUNDS 7
#define SHALLOW_STACK_BYTES 256
#define DEEP_STACK_BYTES (48 << 10)
/* If a sample cannot be measured at all, a budget errs on the safe side. */
#define DEAR_SAMPLE_NS 20000

typedef void (*Action) (void *data);

static int
compare_numbers (const void *a, const void *b)
{
  uint64_t first = *(const uint64_t *) a, second = *(const uint64_t *) b;

  return (first > second) - (first < second);
}

uint64_t
cprof_median (uint64_t *values, size_t n_values)
{
  qsort (values, n_values, sizeof *values, compare_numbers);
  return n_values > 0 ? values[n_values / 2] : 0;
}

static uint64_t
time_action (Action action, void *data)
{
  uint64_t times_ns[N_TRIALS], deadline_ns = cprof_now_ns () + MAX_TRIALS_NS;
  size_t n = 0;

  while (n < N_TRIALS && (n < 3 || cprof_now_ns () < deadline_ns))
    {
      uint64_t start_ns = cprof_thread_cpu_ns ();

      action (data);
      times_ns[n++] = cprof_thread_cpu_ns () - start_ns;
    }
  return cprof_median (times_ns, n);
}

static uint64_t
time_interrupts (void)
{
  uint64_t gaps_ns[N_TRIALS], last_ns = cprof_now_ns (), deadline_ns = last_ns + MAX_TRIALS_NS;
  size_t n = 0;

  while (n < N_TRIALS && last_ns < deadline_ns)
    {
      uint64_t now_ns = cprof_now_ns ();

      if (now_ns - last_ns > MIN_GAP_NS && now_ns - last_ns < TRIAL_PERIOD_NS)
        gaps_ns[n++] = now_ns - last_ns;
      last_ns = now_ns;
    }
  return cprof_median (gaps_ns, n);
}

struct perf_event_attr
cprof_sampling_trial_attr (const struct perf_event_attr *attr)
{
  struct perf_event_attr trial = *attr;

  trial.inherit = trial.inherit_thread = trial.enable_on_exec = trial.freq = 0;
  trial.read_format = 0;
  trial.disabled = 1;
  return trial;
}

/* Returns how much longer @action takes under @attr's event or, with no @action, how long the event
 * interrupts the thread. */
static uint64_t
time_event (struct perf_event_attr attr, Action action, void *data)
{
  size_t size = getpagesize () + RING_BYTES;
  uint64_t bare_ns = 0, loaded_ns = 0;
  void *ring;
  int fd;

  attr = cprof_sampling_trial_attr (&attr);
  fd = cprof_event_open (&attr, 0, -1, -1, 0);
  if (fd < 0)
    return 0;
  /* The kernel overwrites a ring that is mapped read-only, so nobody need drain it. */
  ring = mmap (NULL, size, PROT_READ, MAP_SHARED, fd, 0);
  if (ring != MAP_FAILED)
    {
      bare_ns = action != NULL ? time_action (action, data) : 0;
      cprof_event_switch (fd, false, true);
      loaded_ns = action != NULL ? time_action (action, data) : time_interrupts ();
      munmap (ring, size);
    }
  close (fd);
  return loaded_ns - MIN (bare_ns, loaded_ns);
}

static void
fault (void *page)
{
  madvise (page, getpagesize (), MADV_DONTNEED);
  *(volatile char *) page = 1;
}

static void
keep_name (void *name)
{
  prctl (PR_SET_NAME, name);
}

static void
nap (void *data)
{
  nanosleep (&(struct timespec){ .tv_nsec = 1000 }, NULL);
}

CprofSamplingCosts
cprof_sampling_costs_of_perf (const struct perf_event_attr *sample)
{
  void *page =
      mmap (NULL, getpagesize (), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct perf_event_attr attr = *sample;
  CprofSamplingCosts costs = { 0 };
  char name[CPROF_COMM_SIZE];

  attr.type = PERF_TYPE_SOFTWARE;
  attr.exclude_user = 0;
  attr.config = PERF_COUNT_SW_CPU_CLOCK;
  attr.sample_period = TRIAL_PERIOD_NS;
  costs.interrupt_sample_ns = time_event (attr, NULL, NULL);
  attr.sample_period = CPROF_NS_PER_MS;
  costs.restart_ns = time_event (attr, nap, NULL);

  attr.config = PERF_COUNT_SW_PAGE_FAULTS;
  attr.sample_period = 1;
  if (page != MAP_FAILED)
    {
      costs.software_sample_ns = time_event (attr, fault, page);
      munmap (page, getpagesize ());
    }

  attr.config = PERF_COUNT_SW_DUMMY;
  attr.comm = 1;
  if (prctl (PR_GET_NAME, name) == 0)
    costs.record_ns = time_event (attr, keep_name, name);
  return costs;
}

/* Returns 0 if no sample was seen. The kernel copies only stack that has been touched. */
static uint64_t
time_sample (struct perf_event_attr attr, uint32_t stack_bytes)
{
  volatile char stack[DEEP_STACK_BYTES];
  uint64_t prices_ns[N_BUDGET_ROUNDS];
  size_t n = 0;

  for (size_t i = 0; i < sizeof stack; i += SHALLOW_STACK_BYTES)
    stack[i] = 1;
  attr.sample_stack_user = stack_bytes;
  for (size_t i = 0; i < N_BUDGET_ROUNDS; i++)
    {
      prices_ns[n] = time_event (attr, NULL, NULL);
      n += prices_ns[n] != 0;
    }
  return stack[0] * cprof_median (prices_ns, n);
}

CprofSamplingCosts
cprof_sampling_costs_for_budget (const struct perf_event_attr *sample, double percent)
{
  CprofSamplingCosts costs = cprof_sampling_costs_of_perf (sample);
  struct perf_event_attr attr = *sample;
  uint64_t shallow_ns, deep_ns;

  attr.exclude_user = 0;
  attr.sample_period = TRIAL_PERIOD_NS;
  shallow_ns = time_sample (attr, SHALLOW_STACK_BYTES);
  deep_ns = time_sample (attr, DEEP_STACK_BYTES);
  costs.interrupt_sample_ns = shallow_ns != 0 ? shallow_ns : DEAR_SAMPLE_NS;
  costs.stack_byte_ns =
      (double) (deep_ns - MIN (costs.interrupt_sample_ns, deep_ns)) / DEEP_STACK_BYTES;
  cprof_switch_costs_measure (&attr, cprof_budget_top_period_ns (percent, &costs), &costs);
  return costs;
}

static void
copy_stack (int number)
{
  static char from[TYPICAL_STACK_BYTES], to[TYPICAL_STACK_BYTES];

  process_vm_readv (getpid (), &(struct iovec){ to, sizeof to }, 1,
                    &(struct iovec){ from, sizeof from }, 1, 0);
}

static void
take_signal (void *data)
{
  raise (SIGRTMAX);
}

CprofSamplingCosts
cprof_sampling_costs_of_timers (void)
{
  CprofSamplingCosts costs = { 0 };
  struct sigaction old_action;
  sigset_t only, old_mask;

  if (sigaction (SIGRTMAX, &(struct sigaction){ .sa_handler = copy_stack }, &old_action) != 0)
    return costs;
  sigemptyset (&only);
  sigaddset (&only, SIGRTMAX);
  pthread_sigmask (SIG_UNBLOCK, &only, &old_mask);
  costs.interrupt_sample_ns = time_action (take_signal, NULL);
  pthread_sigmask (SIG_SETMASK, &old_mask, NULL);
  sigaction (SIGRTMAX, &old_action, NULL);
  return costs;
}

uint64_t
cprof_sampling_costs_total_ns (const CprofSamplingCosts *costs, const CprofCollector *collector)
{
  const CprofWaits *waits = &collector->waits;
  uint64_t n_restarts = waits->n_switches - MIN (waits->n_handovers, waits->n_switches);
  uint64_t total_ns = waits->n_stacks * costs->software_sample_ns
                      + 2 * waits->n_switches * costs->record_ns + n_restarts * costs->restart_ns;

  for (unsigned channel = 0; channel < CPROF_MAX_EVENTS; channel++)
    {
      const CprofSampleTotals *tally = &collector->tallies[channel];

      total_ns += (tally->n_samples + tally->n_lost)
                  * (tally->is_software ? costs->software_sample_ns : costs->interrupt_sample_ns);
    }
  return total_ns;
}
