/* The arithmetic of a budget: what the prices and the load say about the pace. It runs nothing.
 *
 * A share is a part of the program's CPU time, and a rate is a count for each nanosecond of it. */
#pragma once

#include "sampling/overhead.h"

/* In percent of the time that the program takes alone. */
#define CPROF_MIN_BUDGET 0.01
#define CPROF_MAX_BUDGET 100.0

typedef struct
{
  double switch_rate;
  double restart_part; /* of the switches, those that stop and start the events */
  double heap_share;   /* at the plan before */
  double collector_ns; /* that the collector takes from the program for each sample */
  double stack_bytes;  /* that a sample copies */
} CprofLoad;

typedef struct
{
  CprofSamplingCosts costs;
  uint64_t min_period_ns; /* the top rung, or the timers' tick */
  bool can_pause;
  CprofWaitDetail min_waits;
  CprofWaitDetail max_waits;
} CprofPlanLimits;

typedef struct
{
  double period_ns; /* on average, while sampling is on */
  double duty;      /* the part of the time for which it is */
  CprofWaitDetail waits;
  unsigned heap_shift; /* the heap's interval is doubled this many times */
} CprofPlan;

static inline bool
cprof_budget_is_valid (double percent)
{
  return percent >= CPROF_MIN_BUDGET && percent <= CPROF_MAX_BUDGET;
}

/* The share to aim at. It leaves a margin for what prices miss, such as colder caches. */
double cprof_budget_share (double percent);
/* The period at which samples alone cost a little more than that. */
uint64_t cprof_budget_top_period_ns (double percent, const CprofSamplingCosts *costs);
/* What @waits costs at each switch. */
double cprof_budget_switch_ns (const CprofSamplingCosts *costs, CprofWaitDetail waits);

/* Divides @share among waits, the heap and samples. */
CprofPlan cprof_budget_plan (const CprofPlanLimits *limits, const CprofLoad *load, double share,
                             const CprofPlan *before);
