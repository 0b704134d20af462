/* Reads what the program has done, and what sampling it has cost. */
#pragma once

#include "sampling/budget-plan.h"

/* Totals since the start. The difference of two is a stretch of the run. */
typedef struct
{
  double wall_ns;
  double cpu_ns; /* the program's */
  double collector_ns;
  double heap_ns;
  double n_switches;
  double n_reported; /* of those, by perf */
  double n_handovers;
  double n_wait_stacks;
  double n_stack_bytes;
  double n_missed; /* samples that were lost or throttled */

  /* The caller keeps these. */
  double on_ns;     /* wall time for which a clock was on */
  double n_periods; /* that went into it */
  double n_changes;
} CprofUsage;

/* Brings @usage up to date, and returns what was added since @before, which it then replaces. */
CprofUsage cprof_usage_read (CprofUsage *usage, CprofUsage *before, CprofCollector *collector,
                             uint64_t now_ns);

/* Sums in which the past fades. It starts zeroed. */
typedef struct
{
  double cpu_ns;
  double n_switches;
  double n_reported;
  double n_handovers;
  double collector_ns;
  double n_samples;
  double n_stack_bytes;
} CprofLoadAverage;

/* Adds @stretch, and returns the load without its heap_share. */
CprofLoad cprof_load_average_add (CprofLoadAverage *average, const CprofUsage *stretch);

/* The samples that were taken in @stretch, with those that fell in the kernel and gave nothing. */
double cprof_usage_n_samples (const CprofUsage *stretch);
double cprof_usage_cost_ns (const CprofUsage *stretch, const CprofSamplingCosts *costs,
                            const CprofLoad *load);

/* On a busy machine the program may run more, or less, in windows than in pauses, and a window may
 * last longer than planned. This holds the scaled windows against its CPU time. It starts zeroed.
 */
typedef struct
{
  double last_cpu_ns;
  double last_count_ns;
  double cpu_ns; /* in these two the past fades */
  double scaled_ns;
} CprofWindowBias;

/* Takes the totals of the program's CPU time and of what the clocks have counted, as a pause
 * begins. @scale is that of the one window since the last call, or 0 if there was more. */
void cprof_window_bias_add (CprofWindowBias *bias, double cpu_ns, double count_ns, double scale);
/* What the next window's scale is to be multiplied by. */
double cprof_window_bias_correction (const CprofWindowBias *bias);
