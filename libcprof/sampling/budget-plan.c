/* Waits and the heap may each take a third of the budget, and samples get all that is left. */
#include "sampling/budget-plan.h"

#include "preload/heap-area.h"

#include <math.h>

#define AIM 0.75
#define TOP_RUNG_MARGIN 0.9
#define SIDE_PART (1.0 / 3)
/* Detail comes back only once it would fit this many times, so that it does not come and go. */
#define HYSTERESIS 2.5
/* Samples keep this part, even where what cannot be turned off takes the whole. */
#define MIN_SAMPLE_PART 0.2
#define MIN_DUTY 0.002

double
cprof_budget_share (double percent)
{
  return AIM * percent / (100 + AIM * percent);
}

uint64_t
cprof_budget_top_period_ns (double percent, const CprofSamplingCosts *costs)
{
  return (uint64_t) (TOP_RUNG_MARGIN * (double) costs->interrupt_sample_ns
                     / cprof_budget_share (percent));
}

double
cprof_budget_switch_ns (const CprofSamplingCosts *costs, CprofWaitDetail waits)
{
  static const double n_stacks[] = {
    [CPROF_WAITS_SOME_STACKS] = 1.0 / CPROF_RATIONED_WAIT_PERIOD,
    [CPROF_WAITS_ALL_STACKS] = 1 + 1.0 / CPROF_RATIONED_WAIT_PERIOD,
  };

  return waits == CPROF_WAITS_POLLED ? 0
                                     : 2.0 * (double) costs->record_ns
                                           + n_stacks[waits] * (double) costs->software_sample_ns;
}

static CprofWaitDetail
plan_waits (const CprofPlanLimits *limits, const CprofLoad *load, double share,
            CprofWaitDetail before)
{
  CprofWaitDetail waits = limits->max_waits;

  while (waits > limits->min_waits
         && load->switch_rate * cprof_budget_switch_ns (&limits->costs, waits)
                > (waits > before ? share / HYSTERESIS : share))
    waits--;
  return waits;
}

static unsigned
plan_heap (double heap_share, double share, unsigned shift)
{
  if (heap_share > share)
    return (unsigned) fmin (shift + ceil (log2 (heap_share / share)), CPROF_HEAP_MAX_SHIFT);
  return shift - (shift > 0 && heap_share * HYSTERESIS < share);
}

/* While a clock is on, a switch costs the same at any period. Only pauses save that. */
static void
plan_samples (const CprofPlanLimits *limits, const CprofLoad *load, double share, CprofPlan *plan)
{
  double sample_ns = (double) limits->costs.interrupt_sample_ns + load->collector_ns
                     + load->stack_bytes * limits->costs.stack_byte_ns;
  double restart_share = load->switch_rate * load->restart_part * (double) limits->costs.restart_ns;
  double min_ns = (double) limits->min_period_ns;
  double max_ns = (double) cprof_rung_period_ns (limits->min_period_ns, CPROF_N_RUNGS - 1);

  plan->period_ns =
      restart_share < share / 2 ? fmax (sample_ns / (share - restart_share), min_ns) : min_ns;
  plan->duty = 1;
  if (!limits->can_pause || (restart_share < share / 2 && plan->period_ns <= max_ns))
    return;
  plan->period_ns = fmin (plan->period_ns, max_ns);
  plan->duty = fmin (fmax (share / (sample_ns / plan->period_ns + restart_share), MIN_DUTY), 1);
}

CprofPlan
cprof_budget_plan (const CprofPlanLimits *limits, const CprofLoad *load, double share,
                   const CprofPlan *before)
{
  double fixed_share = load->switch_rate * (double) limits->costs.idle_switch_ns;
  double room = fmax (share - fixed_share, share * MIN_SAMPLE_PART), left;
  CprofPlan plan = {
    .waits = plan_waits (limits, load, room * SIDE_PART, before->waits),
    .heap_shift = plan_heap (load->heap_share, room * SIDE_PART, before->heap_shift),
  };

  left = room - load->switch_rate * cprof_budget_switch_ns (&limits->costs, plan.waits)
         - ldexp (load->heap_share, (int) before->heap_shift - (int) plan.heap_shift);
  plan_samples (limits, load, fmax (left, share * MIN_SAMPLE_PART), &plan);
  return plan;
}
