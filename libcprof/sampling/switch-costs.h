/* The prices of a thread switch, finely enough for a budget. */
#pragma once

#include "sampling/overhead.h"

/* Replaces the prices of a switch in @costs, unless they cannot be measured. @clock is the event
 * of samples, and @period_ns its shortest period. It takes some tens of milliseconds. */
void cprof_switch_costs_measure (const struct perf_event_attr *clock, uint64_t period_ns,
                                 CprofSamplingCosts *costs);
