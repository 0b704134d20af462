/* Decides when to look at blocked threads, and at which. */
#include "sampling/collector.h"

#include <stdlib.h>
#include <sys/param.h>

/* The mean time between rounds. Each varies by half of it either way, so that looks do not fall in
 * step with the program. */
#define EAGER_STEP_NS 800000
#define CALM_STEP_NS (6 * CPROF_NS_PER_MS)
#define THRIFTY_STEP_NS (12 * CPROF_NS_PER_MS)
#define RETRY_STEP_NS 20000
/* Rounds are eager while short waits take up this part of the time. */
#define EAGER_DIVISOR 20
#define MAX_EAGER_NS (200 * CPROF_NS_PER_MS)

/* Long waits have a budget of their own, so that short ones cannot crowd them out. */
#define LONG_WAIT_NS (10 * CPROF_NS_PER_MS)
#define LONG_LOOK_BUDGET ((CprofTimeBudget){ .share = 30, .burst_ns = 100 * CPROF_NS_PER_MS })
/* A look that takes longer has read a file for the first time, or was preempted. */
#define MAX_LOOK_NS 100000

#define DEADLOCK_INTERVAL_NS (100 * CPROF_NS_PER_MS)
#define DEADLOCK_BUDGET ((CprofTimeBudget){ .share = 200, .burst_ns = 20 * CPROF_NS_PER_MS })

uint64_t
cprof_waits_next_step_ns (CprofWaits *waits, uint64_t now_ns)
{
  uint64_t mean_ns = now_ns < waits->eager_until_ns ? EAGER_STEP_NS : CALM_STEP_NS;

  if (waits->is_thrifty)
    mean_ns = THRIFTY_STEP_NS;
  waits->is_retrying = waits->has_missed && !waits->is_thrifty && !waits->is_retrying;
  waits->has_missed = false;
  if (waits->is_retrying)
    return RETRY_STEP_NS;
  return mean_ns / 2 + nrand48 (waits->random) % mean_ns;
}

void
cprof_waits_note_short (CprofWaits *waits, uint64_t time_ns, uint64_t length_ns)
{
  waits->eager_until_ns = MIN (MAX (waits->eager_until_ns, time_ns) + length_ns * EAGER_DIVISOR,
                               time_ns + MAX_EAGER_NS);
}

void
cprof_waits_charge_look (CprofTimeBudget budget, uint64_t *paid_until_ns, uint64_t start_ns,
                         uint64_t end_ns)
{
  cprof_time_budget_charge (budget, paid_until_ns, start_ns, MIN (end_ns, start_ns + MAX_LOOK_NS));
}

void
cprof_waits_look (CprofCollector *collector, bool is_last)
{
  const CprofMap *threads = &collector->tasks.threads;
  CprofWaits *waits = &collector->waits;
  uint64_t now_ns = cprof_now_ns ();
  /* The budget may run out, so no thread always comes first. */
  size_t first = nrand48 (waits->random);

  for (size_t i = 0; i < threads->n_slots; i++)
    {
      CprofSeenThread *task = threads->slots[(first + i) & (threads->n_slots - 1)].pointer;
      uint64_t *paid_until_ns = &waits->looks_paid_until_ns;
      CprofTimeBudget budget = CPROF_LOOK_BUDGET;

      if (task == NULL || task->life.off_since_ns == 0 || task->was_preempted
          || task->looked_ns != 0)
        continue;
      if (task->life.off_since_ns + LONG_WAIT_NS < now_ns)
        {
          paid_until_ns = &waits->long_looks_paid_until_ns;
          budget = LONG_LOOK_BUDGET;
        }
      if (!is_last && !cprof_time_budget_allows (budget, *paid_until_ns, now_ns))
        continue;
      cprof_look (collector, task, &task->look);
      task->looked_ns = task->look.stack != 0 ? task->look.read_ns : now_ns;
      cprof_waits_charge_look (budget, paid_until_ns, now_ns, cprof_now_ns ());
      now_ns = cprof_now_ns ();
    }
}

void
cprof_waits_check_deadlocks (CprofCollector *collector, bool is_last)
{
  CprofWaits *waits = &collector->waits;
  uint64_t now_ns = cprof_now_ns ();

  if (!is_last
      && (now_ns < waits->next_deadlocks_ns
          || !cprof_time_budget_allows (DEADLOCK_BUDGET, waits->deadlocks_paid_until_ns, now_ns)))
    return;
  cprof_deadlocks_find (collector);
  cprof_time_budget_charge (DEADLOCK_BUDGET, &waits->deadlocks_paid_until_ns, now_ns,
                            cprof_now_ns ());
  waits->next_deadlocks_ns = now_ns + DEADLOCK_INTERVAL_NS;
}
