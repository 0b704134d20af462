/* A budget: keeps changing a source's pace, so that sampling slows the program by a chosen part. */
#pragma once

#include "sampling/source.h"

typedef struct CprofBudget CprofBudget;

/* Takes over the pace of @source, which is perf's or the timers', and whose shortest period is
 * @min_period_ns. Returns NULL if there is no memory. */
CprofBudget *cprof_budget_new (const CprofSourceOptions *options, CprofSampleSource *source,
                               CprofCollector *collector, const CprofSamplingCosts *costs,
                               uint64_t min_period_ns);
void cprof_budget_free (CprofBudget *self);

/* How long the next call of cprof_budget_run() can wait. */
uint64_t cprof_budget_step_ns (const CprofBudget *self, uint64_t now_ns);
/* Call it after each draining. It may clear or set the task table's has_waits. */
void cprof_budget_run (CprofBudget *self, bool is_last);

/* Whether perf's events break the budget at thread switches even while they are all off. */
bool cprof_budget_is_perf_too_dear (const CprofBudget *self);
/* Goes on with @timers in place of perf. */
void cprof_budget_use_timers (CprofBudget *self, CprofSampleSource *timers,
                              const CprofSamplingCosts *costs);

/* What sampling has cost the program so far, as CPU time and as its slowdown in percent. */
uint64_t cprof_budget_cost_ns (const CprofBudget *self);
double cprof_budget_slowdown (const CprofBudget *self);
/* Whether it is well over the budget, after long enough to tell. */
bool cprof_budget_is_overrun (const CprofBudget *self);
