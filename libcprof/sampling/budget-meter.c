/* Counts from the collector's tables, and multiplies by the prices. */
#include "sampling/budget-meter.h"

#include "sampling/heap-source.h"

#include <math.h>
#include <sched.h>

/* The load is that of about this much of the program's CPU time, and of this many switches. */
#define MEMORY_NS 60e6
#define MEMORY_SWITCHES 1000
/* With this part of the CPUs in use, the collector's time is taken from the program. */
#define CROWDED_PART 0.9
/* A change of pace interrupts each running thread twice, at about half the price of a sample. */
#define SAMPLES_PER_CHANGE 1

#define BIAS_MEMORY_NS 1e9
/* Until there is more CPU time than this to go by, windows are taken to be fair. */
#define BIAS_PRIOR_NS 50e6
#define MAX_CORRECTION 4

static void
read_threads (CprofUsage *usage, CprofTaskTable *tasks, double n_new_reported)
{
  uint64_t cpu_ns = tasks->ended_cpu_ns, n_runs = 0;
  CprofSeenThread *task;

  CPROF_MAP_FOREACH (&tasks->threads, task)
    {
      CprofLife *life = &task->life;

      cpu_ns += cprof_life_cpu_ns (life, tasks->has_waits);
      if (life->n_runs_metered != 0 && life->n_runs > life->n_runs_metered)
        n_runs += life->n_runs - life->n_runs_metered;
      life->n_runs_metered = life->n_runs;
    }
  usage->cpu_ns = fmax (usage->cpu_ns, (double) cpu_ns);
  usage->n_switches += tasks->has_waits ? n_new_reported : (double) n_runs;
}

CprofUsage
cprof_usage_read (CprofUsage *usage, CprofUsage *before, CprofCollector *collector, uint64_t now_ns)
{
  const CprofWaits *waits = &collector->waits;
  CprofUsage stretch;

  read_threads (usage, &collector->tasks, (double) waits->n_switches - usage->n_reported);
  usage->wall_ns = (double) now_ns;
  usage->collector_ns = (double) cprof_thread_cpu_ns ();
  usage->heap_ns =
      collector->heap != NULL ? (double) cprof_heap_source_cost_ns (collector->heap) : 0;
  usage->n_reported = (double) waits->n_switches;
  usage->n_handovers = (double) waits->n_handovers;
  usage->n_wait_stacks = (double) waits->n_stacks;
  usage->n_stack_bytes = (double) collector->tallies[0].n_stack_bytes;
  usage->n_missed = (double) (collector->tallies[0].n_lost + collector->tallies[0].n_throttled);

#define ADDED(field) .field = (usage->field - before->field)
  stretch = (CprofUsage){ ADDED (wall_ns),      ADDED (cpu_ns),        ADDED (collector_ns),
                          ADDED (heap_ns),      ADDED (n_switches),    ADDED (n_reported),
                          ADDED (n_handovers),  ADDED (n_wait_stacks), ADDED (n_missed),
                          ADDED (on_ns),        ADDED (n_periods),     ADDED (n_changes),
                          ADDED (n_stack_bytes) };
  *before = *usage;
  return stretch;
}

double
cprof_usage_n_samples (const CprofUsage *stretch)
{
  return stretch->n_periods * stretch->cpu_ns / stretch->wall_ns;
}

static bool
is_crowded (const CprofUsage *stretch)
{
  cpu_set_t cpus;

  return sched_getaffinity (0, sizeof cpus, &cpus) == 0
         && stretch->cpu_ns + stretch->collector_ns
                > CROWDED_PART * CPU_COUNT (&cpus) * stretch->wall_ns;
}

CprofLoad
cprof_load_average_add (CprofLoadAverage *average, const CprofUsage *stretch)
{
  double kept = exp (-stretch->cpu_ns / MEMORY_NS);
  double kept_reports = exp (-stretch->n_reported / MEMORY_SWITCHES);

  *average = (CprofLoadAverage){
    kept * average->cpu_ns + stretch->cpu_ns,
    kept * average->n_switches + stretch->n_switches,
    kept_reports * average->n_reported + stretch->n_reported,
    kept_reports * average->n_handovers + stretch->n_handovers,
    kept * average->collector_ns + (is_crowded (stretch) ? stretch->collector_ns : 0),
    kept * average->n_samples + cprof_usage_n_samples (stretch),
    kept * average->n_stack_bytes + stretch->n_stack_bytes,
  };
  return (CprofLoad){
    .switch_rate = average->n_switches / fmax (average->cpu_ns, 1),
    .restart_part = fmax (1 - average->n_handovers / fmax (average->n_reported, 1), 0),
    .collector_ns = average->collector_ns / fmax (average->n_samples, 1),
    .stack_bytes = average->n_stack_bytes / fmax (average->n_samples, 1),
  };
}

double
cprof_usage_cost_ns (const CprofUsage *stretch, const CprofSamplingCosts *costs,
                     const CprofLoad *load)
{
  double n_running = stretch->cpu_ns / stretch->wall_ns;
  double n_restarts = stretch->n_switches * load->restart_part * stretch->on_ns / stretch->wall_ns;

  return (stretch->n_periods + SAMPLES_PER_CHANGE * stretch->n_changes) * n_running
             * (double) costs->interrupt_sample_ns
         + stretch->n_stack_bytes * costs->stack_byte_ns + n_restarts * (double) costs->restart_ns
         + stretch->n_switches * (double) costs->idle_switch_ns
         + stretch->n_reported * cprof_budget_switch_ns (costs, CPROF_WAITS_SWITCHES)
         + stretch->n_wait_stacks * (double) costs->software_sample_ns + stretch->heap_ns
         + (is_crowded (stretch) ? stretch->collector_ns : 0);
}

void
cprof_window_bias_add (CprofWindowBias *bias, double cpu_ns, double count_ns, double scale)
{
  double kept = exp (-(cpu_ns - bias->last_cpu_ns) / BIAS_MEMORY_NS);

  bias->cpu_ns = kept * bias->cpu_ns + (scale > 0 ? cpu_ns - bias->last_cpu_ns : 0);
  bias->scaled_ns = kept * bias->scaled_ns + scale * fmax (count_ns - bias->last_count_ns, 0);
  bias->last_cpu_ns = cpu_ns;
  bias->last_count_ns = count_ns;
}

double
cprof_window_bias_correction (const CprofWindowBias *bias)
{
  return fmin ((bias->cpu_ns + BIAS_PRIOR_NS) / (bias->scaled_ns + BIAS_PRIOR_NS), MAX_CORRECTION);
}
