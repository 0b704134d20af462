/* What sampling costs the program. The price of each thing that happens is measured on this
 * machine, and the collector counts how often it happened. */
#pragma once

#include "sampling/collector.h"

/* CPU time in the program's own threads. What could not be measured, or cannot happen, is 0. */
typedef struct
{
  uint64_t interrupt_sample_ns; /* a sample by a timer or a hardware counter */
  uint64_t software_sample_ns;  /* one by an event in the kernel, such as a fault or a switch */
  uint64_t record_ns;           /* a small record, of which a switch makes two */
  uint64_t restart_ns; /* stopping and starting the events, unless a watched thread takes over */
  uint64_t idle_switch_ns; /* what events add to such a switch even while they are off */
  double
      stack_byte_ns; /* if not 0, the first price is without the stack, and each byte adds this */
} CprofSamplingCosts;

/* Each takes a few milliseconds. @sample is the event of any channel of samples. The calling thread
 * must not have been given events that are on. */
CprofSamplingCosts cprof_sampling_costs_of_perf (const struct perf_event_attr *sample);
/* The same, but slower and finer, for a budget of @percent. */
CprofSamplingCosts cprof_sampling_costs_for_budget (const struct perf_event_attr *sample,
                                                    double percent);
/* This one handles a signal for a moment, so it is not for other people's processes. */
CprofSamplingCosts cprof_sampling_costs_of_timers (void);

/* For those who measure: @attr as an event of the calling thread alone, which starts off; and a
 * median, which sorts @values and is 0 if there are none. */
struct perf_event_attr cprof_sampling_trial_attr (const struct perf_event_attr *attr);
uint64_t cprof_median (uint64_t *values, size_t n_values);

/* The cost of all that @collector has seen so far. */
uint64_t cprof_sampling_costs_total_ns (const CprofSamplingCosts *costs,
                                        const CprofCollector *collector);
