/* Plans a few times a second, and carries the plan out in slices of time.
 *
 * A period between two rungs is had by taking turns on them, and each sample weighs its own. A duty
 * below 1 is had by windows between pauses of random length, and a window's samples are scaled up
 * for the pause before it. So shares stay true through every change. */
#include "sampling/budget.h"

#include "format/budget.h"
#include "sampling/budget-meter.h"
#include "sampling/heap-source.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define PLAN_INTERVAL_NS (20 * CPROF_NS_PER_MS)
#define SLICE_NS (60 * CPROF_NS_PER_MS)
#define MIN_WINDOW_NS (2 * CPROF_NS_PER_MS)
/* With many threads, reading and changing are slow. Each takes at most this share of the time. */
#define WORK_SHARE 100
#define REFRESH_INTERVAL_NS CPROF_NS_PER_S
#define PLOT_INTERVAL_NS (250 * CPROF_NS_PER_MS)
/* Less CPU time than this says too little about a load. */
#define MIN_CPU_NS 2e6
#define HEAP_PLAN_CPU_NS 40e6

/* Overspending is made up over this much CPU time, and by half the budget at most. */
#define REPAYMENT_NS 1e9
/* A trace that lacks some switches has no exact times of waits at all. So a burst of them may cost
 * this much more than its share before they are given up, and they stay off for a while. */
#define SWITCH_BURST_NS 1e6
#define MIN_POLLED_NS CPROF_NS_PER_S
/* Meanwhile a glimpse of them now and then tells how many are handovers. */
#define GLIMPSE_NS CPROF_NS_PER_MS
#define GLIMPSE_INTERVAL_NS CPROF_NS_PER_S
/* Perf is not opened again once it is given up, so its presence may overspend this much first. */
#define PRESENCE_BURST_NS 5e6

/* Samples that are lost cost as much as others. The share shrinks, and grows back in this time. */
#define BACKOFF 0.7
#define MIN_TRUST 0.05
#define RECOVERY_NS 5e9

#define OVERRUN_RATIO 1.25
#define MIN_OVERRUN_CPU_NS 0.3e9

struct CprofBudget
{
  CprofSampleSource *source;
  CprofCollector *collector;
  double percent;
  CprofPlanLimits limits;

  CprofUsage usage;
  CprofUsage planned; /* as it was at the last plan */
  CprofLoadAverage average;
  CprofPlan plan;
  uint64_t next_plan_ns;
  double cost_ns;
  double debt_ns;
  double switch_debt_ns;
  double presence_debt_ns;
  double handover_cost_ns; /* these two as they were when the timers took over, or 0 */
  double handover_cpu_ns;
  double trust;
  double heap_ns; /* these two since the heap was last planned for */
  double heap_cpu_ns;
  double heap_share;

  CprofPace pace;
  uint64_t counted_ns; /* the usage has the pace up to this time */
  uint64_t slice_start_ns;
  uint64_t slice_end_ns;
  uint64_t change_ns; /* how long the last change took */
  double owed_periods;
  double wall_scale; /* of the latest window */
  CprofWindowBias bias;
  uint64_t polled_since_ns;
  uint64_t glimpse_start_ns;
  uint64_t next_refresh_ns;
  unsigned short random[3];

  uint32_t rate_site;
  uint32_t cost_site;
  uint32_t plot_thread;
  uint64_t plot_start_ns;
  double plot_cpu_ns;
  double plot_cost_ns;
  double plot_n_samples;
};

static double
to_slowdown (double cost_ns, double cpu_ns)
{
  return cpu_ns > 0 ? 100 * cost_ns / fmax (cpu_ns - cost_ns, cpu_ns / 10) : 0;
}

static void
write_point (CprofBudget *self, uint32_t *site, const char *name, uint64_t time_ns, double value)
{
  CprofWriter *writer = self->collector->tasks.writer;

  if (*site == 0)
    *site = cprof_writer_add (
        writer, &(CprofRecord){ .kind = CPROF_RECORD_SITE, .name = cprof_bytes (name) });
  cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_POINT,
                                            .type = CPROF_POINT_TYPE_PLOT,
                                            .time_ns = time_ns,
                                            .site = *site,
                                            .thread = self->plot_thread,
                                            .real = value });
}

/* The plots belong to the oldest process that there is at first. */
static void
choose_plot_thread (CprofBudget *self, uint64_t now_ns)
{
  const CprofSeenProcess *process;

  CPROF_MAP_FOREACH (&self->collector->tasks.processes, process)
    if (self->plot_thread == 0 || process->main_thread < self->plot_thread)
      self->plot_thread = process->main_thread;
  self->plot_start_ns = now_ns;
}

/* A plot holds its value until the next, so each point lies at the start of its stretch. */
static void
plot (CprofBudget *self, uint64_t now_ns, bool is_last)
{
  if (self->plot_thread == 0 || self->plot_cpu_ns < MIN_CPU_NS
      || (now_ns < self->plot_start_ns + PLOT_INTERVAL_NS && !(is_last && self->rate_site == 0)))
    return;
  write_point (self, &self->rate_site, CPROF_PLOT_SAMPLING_RATE, self->plot_start_ns,
               round (1e9 * self->plot_n_samples / self->plot_cpu_ns));
  write_point (self, &self->cost_site, CPROF_PLOT_SAMPLING_COST, self->plot_start_ns,
               round (1000 * to_slowdown (self->plot_cost_ns, self->plot_cpu_ns)) / 1000);
  self->plot_start_ns = now_ns;
  self->plot_cpu_ns = self->plot_cost_ns = self->plot_n_samples = 0;
}

static void
charge (CprofBudget *self, const CprofUsage *stretch, const CprofLoad *load)
{
  double share = cprof_budget_share (self->percent);
  double cost_ns = cprof_usage_cost_ns (stretch, &self->limits.costs, load);
  double switches_ns =
      stretch->n_reported * cprof_budget_switch_ns (&self->limits.costs, CPROF_WAITS_SWITCHES);
  double presence_ns = stretch->n_switches * (double) self->limits.costs.idle_switch_ns;

  self->cost_ns += cost_ns;
  self->presence_debt_ns =
      fmax (self->presence_debt_ns + presence_ns - self->percent / 100 * stretch->cpu_ns, 0);
  self->debt_ns =
      fmin (fmax (self->debt_ns + cost_ns - share * stretch->cpu_ns, 0), share * REPAYMENT_NS / 2);
  self->switch_debt_ns = fmax (self->switch_debt_ns + switches_ns - share / 3 * stretch->cpu_ns, 0);
  self->trust = stretch->n_missed > 0 ? fmax (self->trust * BACKOFF, MIN_TRUST)
                                      : fmin (self->trust + stretch->wall_ns / RECOVERY_NS, 1);
  self->heap_ns += stretch->heap_ns;
  self->heap_cpu_ns += stretch->cpu_ns;
  self->plot_cpu_ns += stretch->cpu_ns;
  self->plot_cost_ns += cost_ns;
  self->plot_n_samples += cprof_usage_n_samples (stretch);
}

static void
replan (CprofBudget *self, CprofLoad load, uint64_t now_ns)
{
  double share = self->trust * (cprof_budget_share (self->percent) - self->debt_ns / REPAYMENT_NS);
  bool knows_heap = self->heap_cpu_ns >= HEAP_PLAN_CPU_NS;
  CprofPlanLimits limits = self->limits;
  CprofPlan before = self->plan;

  if (before.waits != CPROF_WAITS_POLLED && self->switch_debt_ns < SWITCH_BURST_NS)
    limits.min_waits = CPROF_WAITS_SWITCHES;
  if (before.waits == CPROF_WAITS_POLLED && now_ns < self->polled_since_ns + MIN_POLLED_NS)
    limits.max_waits = CPROF_WAITS_POLLED;
  if (knows_heap)
    {
      self->heap_share = self->heap_ns / self->heap_cpu_ns;
      self->heap_ns = self->heap_cpu_ns = 0;
    }
  load.heap_share = self->heap_share;
  self->plan = cprof_budget_plan (&limits, &load, share, &before);

  if (!knows_heap)
    self->plan.heap_shift = before.heap_shift;
  self->heap_share =
      ldexp (self->heap_share, (int) before.heap_shift - (int) self->plan.heap_shift);
  if (self->collector->heap != NULL)
    cprof_heap_source_set_shift (self->collector->heap, self->plan.heap_shift);
  if (before.waits != CPROF_WAITS_POLLED)
    self->polled_since_ns = self->glimpse_start_ns = now_ns;
  else
    self->switch_debt_ns = 0;
  self->collector->waits.is_thrifty = load.collector_ns > (double) limits.costs.interrupt_sample_ns;
}

static void
take_stock (CprofBudget *self, uint64_t now_ns, bool is_last)
{
  CprofUsage planned = self->planned;
  CprofUsage stretch = cprof_usage_read (&self->usage, &planned, self->collector, now_ns);
  CprofLoad load;

  self->next_plan_ns = now_ns + MAX (PLAN_INTERVAL_NS, (cprof_now_ns () - now_ns) * WORK_SHARE);
  if (stretch.wall_ns <= 0 || (stretch.cpu_ns < MIN_CPU_NS && !is_last))
    return;
  self->planned = planned;
  load = cprof_load_average_add (&self->average, &stretch);
  charge (self, &stretch, &load);
  replan (self, load, now_ns);
  plot (self, now_ns, is_last);
}

static void
count_pace (CprofBudget *self, uint64_t now_ns)
{
  double length_ns = (double) (now_ns - self->counted_ns);
  double n_periods = self->pace.period_ns != 0 ? length_ns / (double) self->pace.period_ns : 0;

  self->usage.on_ns += self->pace.period_ns != 0 ? length_ns : 0;
  self->usage.n_periods += n_periods;
  self->owed_periods += length_ns / self->plan.period_ns - n_periods;
  self->counted_ns = now_ns;
}

/* Returns the rung on one side of the planned period: the faster if samples are owed. */
static uint64_t
choose_rung (CprofBudget *self)
{
  double most_owed = (double) MAX (SLICE_NS, self->change_ns * WORK_SHARE) * CPROF_RUNG_RATIO
                     / self->plan.period_ns;
  uint64_t period_ns = self->limits.min_period_ns;
  unsigned rung = 0;

  self->owed_periods =
      self->plan.duty < 1 ? 0 : fmin (fmax (self->owed_periods, -most_owed), most_owed);
  for (; rung + 1 < CPROF_N_RUNGS && (double) period_ns * CPROF_RUNG_RATIO <= self->plan.period_ns;
       rung++)
    period_ns *= CPROF_RUNG_RATIO;
  return rung + 1 < CPROF_N_RUNGS && self->owed_periods < 0
                 && (double) period_ns < self->plan.period_ns
             ? period_ns * CPROF_RUNG_RATIO
             : period_ns;
}

/* A timer loses its phase at each change, so its period moves in large steps. */
static uint64_t
choose_timer_period (const CprofBudget *self)
{
  uint64_t period_ns = self->pace.period_ns, tick_ns = self->limits.min_period_ns;
  uint64_t wanted_ns = (uint64_t) ceil (self->plan.period_ns / (double) tick_ns - 0.1) * tick_ns;

  return wanted_ns > period_ns || 5 * wanted_ns <= 4 * period_ns ? wanted_ns : period_ns;
}

/* Returns the period of the slice that begins, and sets its length. */
static uint64_t
begin_slice (CprofBudget *self, uint64_t *length_ns)
{
  double duty = self->plan.duty, cycle_ns = (double) MAX (SLICE_NS, self->change_ns * WORK_SHARE);
  double window_ns = fmax (duty * cycle_ns, MIN_WINDOW_NS);

  *length_ns = (uint64_t) window_ns;
  if (!self->limits.can_pause)
    return choose_timer_period (self);
  if (duty >= 1 || self->pace.period_ns == 0)
    return choose_rung (self);
  *length_ns = (uint64_t) (window_ns * (1 / duty - 1) * (0.5 + erand48 (self->random)));
  return 0;
}

static CprofWaitDetail
choose_waits (CprofBudget *self, uint64_t now_ns)
{
  if (self->plan.waits != CPROF_WAITS_POLLED || !self->limits.can_pause)
    return self->plan.waits;
  if (now_ns >= self->glimpse_start_ns + GLIMPSE_INTERVAL_NS)
    self->glimpse_start_ns = now_ns;
  return now_ns < self->glimpse_start_ns + GLIMPSE_NS
                 && self->glimpse_start_ns != self->polled_since_ns
             ? CPROF_WAITS_SWITCHES
             : CPROF_WAITS_POLLED;
}

static void
change_pace (CprofBudget *self, CprofPace pace, uint64_t now_ns)
{
  CprofPaceHistory *history = &self->collector->pace;
  bool refreshes = now_ns >= self->next_refresh_ns;
  uint64_t start_ns = cprof_thread_cpu_ns ();

  if (pace.period_ns == self->pace.period_ns && pace.waits == self->pace.waits && !refreshes)
    return;
  self->source->set_pace (self->source, pace, refreshes);
  if (refreshes)
    self->next_refresh_ns =
        now_ns + MAX (REFRESH_INTERVAL_NS, (cprof_thread_cpu_ns () - start_ns) * WORK_SHARE);
  else
    self->change_ns = cprof_thread_cpu_ns () - start_ns;

  if (pace.period_ns != self->pace.period_ns && self->limits.can_pause)
    {
      history->changed_ns = cprof_now_ns ();
      history->old_period_ns = self->pace.period_ns;
      history->period_ns = pace.period_ns;
      self->usage.n_changes++;
    }
  count_pace (self, cprof_now_ns ());
  self->pace = pace;
}

/* Call it as a slice of @length_ns begins. */
static void
scale_windows (CprofBudget *self, bool was_paused, uint64_t now_ns, uint64_t length_ns)
{
  CprofPaceHistory *history = &self->collector->pace;
  bool ends_window = history->window_end_ns == UINT64_MAX;
  uint64_t start_ns = cprof_thread_cpu_ns ();

  if (was_paused)
    {
      self->wall_scale = 1 + (double) (now_ns - self->slice_start_ns) / (double) length_ns;
      history->window_start_ns = now_ns;
      history->window_end_ns = UINT64_MAX;
      history->window_scale =
          fmax (self->wall_scale * cprof_window_bias_correction (&self->bias), 1);
    }
  else if (ends_window)
    history->window_end_ns = now_ns;

  /* The events are off, so reading them interrupts nobody. */
  if (self->pace.period_ns != 0)
    return;
  cprof_window_bias_add (&self->bias, self->usage.cpu_ns,
                         (double) self->source->count (self->source, 0).count,
                         ends_window ? self->wall_scale : 0);
  self->change_ns += cprof_thread_cpu_ns () - start_ns;
}

void
cprof_budget_run (CprofBudget *self, bool is_last)
{
  uint64_t now_ns = cprof_now_ns (), length_ns = 0;
  bool was_paused = self->pace.period_ns == 0, begins_slice;
  CprofPace pace = self->pace;

  count_pace (self, now_ns);
  if (self->plot_thread == 0)
    choose_plot_thread (self, now_ns);
  if (now_ns >= self->next_plan_ns || is_last)
    take_stock (self, now_ns, is_last);
  if (is_last)
    return;

  /* A long pause need not outlast the load that called for it. */
  begins_slice = now_ns >= self->slice_end_ns || (was_paused && self->plan.duty >= 1);
  if (begins_slice)
    pace.period_ns = begin_slice (self, &length_ns);
  pace.waits = choose_waits (self, now_ns);
  change_pace (self, pace, now_ns);
  if (self->limits.max_waits != CPROF_WAITS_POLLED)
    cprof_waits_set_exact (self->collector, self->plan.waits != CPROF_WAITS_POLLED);
  if (!begins_slice)
    return;

  now_ns = self->counted_ns;
  if (self->limits.can_pause)
    scale_windows (self, was_paused, now_ns, length_ns);
  self->slice_start_ns = now_ns;
  self->slice_end_ns = now_ns + length_ns;
}

uint64_t
cprof_budget_step_ns (const CprofBudget *self, uint64_t now_ns)
{
  uint64_t due_ns = self->plan.duty < 1 ? self->slice_end_ns : UINT64_MAX;

  if (self->pace.waits != self->plan.waits)
    due_ns = MIN (due_ns, self->glimpse_start_ns + GLIMPSE_NS);
  return due_ns - MIN (due_ns, now_ns);
}

bool
cprof_budget_is_perf_too_dear (const CprofBudget *self)
{
  return self->presence_debt_ns > PRESENCE_BURST_NS && self->plan.waits == CPROF_WAITS_POLLED;
}

void
cprof_budget_use_timers (CprofBudget *self, CprofSampleSource *timers,
                         const CprofSamplingCosts *costs)
{
  uint64_t now_ns = cprof_now_ns ();

  count_pace (self, now_ns);
  self->handover_cost_ns = self->cost_ns;
  self->handover_cpu_ns = self->planned.cpu_ns;
  self->source = timers;
  self->limits = (CprofPlanLimits){ *costs, cprof_timer_floor_ns (), false, CPROF_WAITS_POLLED,
                                    CPROF_WAITS_POLLED };
  self->collector->pace = (CprofPaceHistory){ 0 };
  /* Measured by the few samples that perf could afford, the collector's time would mislead. */
  self->average = (CprofLoadAverage){ 0 };
  self->slice_end_ns = now_ns;
  replan (self, (CprofLoad){ 0 }, now_ns);
  self->pace = (CprofPace){ self->limits.min_period_ns, CPROF_WAITS_POLLED };
  self->pace.period_ns = choose_timer_period (self);
  timers->set_pace (timers, self->pace, true);
}

uint64_t
cprof_budget_cost_ns (const CprofBudget *self)
{
  return (uint64_t) self->cost_ns;
}

double
cprof_budget_slowdown (const CprofBudget *self)
{
  return to_slowdown (self->cost_ns, self->planned.cpu_ns);
}

bool
cprof_budget_is_overrun (const CprofBudget *self)
{
  double limit = OVERRUN_RATIO * self->percent;
  double cpu_ns = self->planned.cpu_ns - self->handover_cpu_ns;

  return cpu_ns >= MIN_OVERRUN_CPU_NS && cprof_budget_slowdown (self) > limit
         && to_slowdown (self->cost_ns - self->handover_cost_ns, cpu_ns) > limit;
}

CprofBudget *
cprof_budget_new (const CprofSourceOptions *options, CprofSampleSource *source,
                  CprofCollector *collector, const CprofSamplingCosts *costs,
                  uint64_t min_period_ns)
{
  CprofBudget *self = malloc (sizeof *self);
  CprofWaitDetail waits = source->has_wait_stacks ? CPROF_WAITS_ALL_STACKS
                          : source->has_waits     ? CPROF_WAITS_SWITCHES
                                                  : CPROF_WAITS_POLLED;
  uint64_t now_ns = cprof_now_ns ();
  char text[32];

  if (self == NULL)
    return NULL;
  *self = (CprofBudget){
    .source = source,
    .collector = collector,
    .percent = options->budget,
    .limits = { *costs, min_period_ns, source->can_pause, CPROF_WAITS_POLLED, waits },
    .planned = { .wall_ns = (double) now_ns, .collector_ns = (double) cprof_thread_cpu_ns () },
    .plan = { .waits = waits },
    .next_plan_ns = now_ns + PLAN_INTERVAL_NS,
    .trust = 1,
    .pace = { min_period_ns, waits },
    .counted_ns = now_ns,
    .random = { now_ns, now_ns >> 16, 1 },
  };
  replan (self, (CprofLoad){ 0 }, now_ns);
  if (!source->can_pause)
    self->pace.period_ns = choose_timer_period (self);
  source->set_pace (source, self->pace, true);
  if (collector->heap != NULL)
    cprof_heap_source_measure (collector->heap);

  /* printf() would take the decimal point from the host's locale. */
  snprintf (text, sizeof text, "%ld.%03ld", lround (options->budget * 1000) / 1000,
            lround (options->budget * 1000) % 1000);
  cprof_writer_add (collector->tasks.writer, &(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                                                             .name = cprof_bytes (CPROF_KEY_BUDGET),
                                                             .text = cprof_bytes (text) });
  return self;
}

void
cprof_budget_free (CprofBudget *self)
{
  free (self);
}
