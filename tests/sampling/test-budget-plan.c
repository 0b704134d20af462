/* The arithmetic of a budget, against the cost of its plans added up afresh. */
#include "preload/heap-area.h"
#include "sampling/budget-plan.h"
#include "tests.h"

#include <math.h>

static CprofPlanLimits
limits_for (double percent, CprofSamplingCosts costs)
{
  return (CprofPlanLimits){ costs, cprof_budget_top_period_ns (percent, &costs), TRUE,
                            CPROF_WAITS_POLLED, CPROF_WAITS_ALL_STACKS };
}

static const CprofSamplingCosts usual = { 10000, 6000, 500, 3000, 0 };

static double
share_of (const CprofSamplingCosts *costs, const CprofLoad *load, const CprofPlan *plan)
{
  double per_switch_ns =
      plan->duty * load->restart_part * costs->restart_ns + costs->idle_switch_ns;

  if (plan->waits >= CPROF_WAITS_SWITCHES)
    per_switch_ns += 2.0 * costs->record_ns;
  if (plan->waits >= CPROF_WAITS_SOME_STACKS)
    per_switch_ns += costs->software_sample_ns / 53.0;
  if (plan->waits == CPROF_WAITS_ALL_STACKS)
    per_switch_ns += costs->software_sample_ns;
  return plan->duty
             * (costs->interrupt_sample_ns + load->collector_ns
                + load->stack_bytes * costs->stack_byte_ns)
             / plan->period_ns
         + load->switch_rate * per_switch_ns + load->heap_share / pow (2, plan->heap_shift);
}

static void
test_spends_the_budget (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int i = 0; i < 5000; i++)
    {
      double percent = pow (10, g_rand_double_range (random, -0.3, 1.3));
      CprofSamplingCosts costs = {
        g_rand_int_range (random, 2000, 20000), g_rand_int_range (random, 1000, 9000),
        g_rand_int_range (random, 50, 900),     g_rand_int_range (random, 0, 4000),
        g_rand_int_range (random, 0, 20),       g_rand_double_range (random, 0, 0.2)
      };
      CprofLoad load = { pow (10, g_rand_double_range (random, -9, -4)), g_rand_double (random),
                         g_rand_boolean (random) ? g_rand_double_range (random, 0, 0.5) : 0,
                         g_rand_boolean (random) ? g_rand_double_range (random, 0, 2e5) : 0,
                         g_rand_double_range (random, 0, 65536) };
      CprofPlanLimits limits = limits_for (percent, costs);
      CprofPlan before = { .waits = g_rand_int_range (random, 0, 4) };
      CprofPlan plan = cprof_budget_plan (&limits, &load, cprof_budget_share (percent), &before);
      double share = share_of (&costs, &load, &plan);

      g_assert_cmpfloat (100 * share / (1 - share), <=, percent);
      g_assert_cmpfloat (100 * share / (1 - share), >=, percent / 2);
      g_assert_cmpfloat (plan.period_ns, >=, limits.min_period_ns);
      g_assert_cmpfloat (plan.period_ns, <=, 9 * limits.min_period_ns);
    }
}

static void
test_detail_goes_and_comes_back (void)
{
  static const struct
  {
    double switch_hz;
    CprofWaitDetail waits;
  } steps[] = {
    { 100, CPROF_WAITS_ALL_STACKS },  { 2000, CPROF_WAITS_SOME_STACKS },
    { 4700, CPROF_WAITS_SWITCHES },   { 6000, CPROF_WAITS_POLLED },
    { 4700, CPROF_WAITS_POLLED },     { 1000, CPROF_WAITS_SOME_STACKS },
    { 700, CPROF_WAITS_SOME_STACKS }, { 100, CPROF_WAITS_ALL_STACKS },
  };
  CprofPlanLimits limits = limits_for (2, usual);
  CprofPlan plan = { .waits = CPROF_WAITS_ALL_STACKS };

  for (size_t i = 0; i < G_N_ELEMENTS (steps); i++)
    {
      plan = cprof_budget_plan (&limits, &(CprofLoad){ steps[i].switch_hz / 1e9 },
                                cprof_budget_share (2), &plan);
      g_assert_cmpint (plan.waits, ==, steps[i].waits);
    }
}

static void
test_heap_interval_follows_its_cost (void)
{
  CprofPlanLimits limits = limits_for (2, usual);
  CprofPlan plan = { 0 };

  plan = cprof_budget_plan (&limits, &(CprofLoad){ .heap_share = 0.04 }, 0.018, &plan);
  g_assert_cmpuint (plan.heap_shift, ==, 3);
  plan = cprof_budget_plan (&limits, &(CprofLoad){ .heap_share = 0.005 }, 0.018, &plan);
  g_assert_cmpuint (plan.heap_shift, ==, 3);
  plan = cprof_budget_plan (&limits, &(CprofLoad){ .heap_share = 0.001 }, 0.018, &plan);
  g_assert_cmpuint (plan.heap_shift, ==, 2);
  plan = cprof_budget_plan (&limits, &(CprofLoad){ .heap_share = 1 }, 1e-9, &plan);
  g_assert_cmpuint (plan.heap_shift, ==, CPROF_HEAP_MAX_SHIFT);
}

static void
test_weights (void)
{
  CprofPaceHistory history = { 0, 1000, 30, 10, 1000, 1200, 4.5 };

  g_assert_cmpuint (cprof_pace_weigh (&history, 990, 30), ==, 30);
  g_assert_cmpuint (cprof_pace_weigh (&history, 1100, 10), ==, 45);
  g_assert_cmpuint (cprof_pace_weigh (&history, 1300, 10), ==, 10);
  g_assert_cmpuint (cprof_pace_weigh (&history, 1300, 30), ==, 0);
  g_assert_cmpuint (cprof_pace_weigh (&(CprofPaceHistory){ 0 }, 1300, 30), ==, 30);
}

void
cprof_test_add_budget_plan (void)
{
  g_test_add_func ("/budget/plan/spends-the-budget-and-no-more", test_spends_the_budget);
  g_test_add_func ("/budget/plan/detail-of-waits-goes-and-comes-back",
                   test_detail_goes_and_comes_back);
  g_test_add_func ("/budget/plan/heap-interval-follows-its-cost",
                   test_heap_interval_follows_its_cost);
  g_test_add_func ("/budget/plan/samples-weigh-their-period-and-pause", test_weights);
}
