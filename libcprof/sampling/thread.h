/* The clock and the threads of the sampler. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

#define CPROF_NS_PER_S UINT64_C (1000000000)
#define CPROF_NS_PER_MS UINT64_C (1000000)

/* CLOCK_MONOTONIC. */
uint64_t cprof_now_ns (void);
/* The calling thread's CPU time. */
uint64_t cprof_thread_cpu_ns (void);

/* poll(), with a finer timeout. */
int cprof_poll_ns (struct pollfd *polled, size_t n_polled, uint64_t timeout_ns);

/* Work that may take one part in @share of the time, and @burst_ns of it at once. What has been
 * used is kept as the time up to which it is paid for, which starts as 0. */
typedef struct
{
  uint64_t share;
  uint64_t burst_ns;
} CprofTimeBudget;

static inline bool
cprof_time_budget_allows (CprofTimeBudget budget, uint64_t paid_until_ns, uint64_t now_ns)
{
  return paid_until_ns <= now_ns + budget.burst_ns * budget.share;
}

static inline void
cprof_time_budget_charge (CprofTimeBudget budget, uint64_t *paid_until_ns, uint64_t start_ns,
                          uint64_t end_ns)
{
  /* Work that took longer than a burst was most likely preempted. */
  uint64_t cost_ns = end_ns - start_ns < budget.burst_ns ? end_ns - start_ns : budget.burst_ns;

  *paid_until_ns = (*paid_until_ns > start_ns ? *paid_until_ns : start_ns) + cost_ns * budget.share;
}

/* Whether one more thread could run now without taking a CPU from another. */
bool cprof_has_spare_cpu (void);

/* Starts a thread that takes none of the process's signals. Returns 0 or a negative errno. */
int cprof_thread_start (pthread_t *thread, const char *name, void *(*run) (void *), void *data);
/* sem_wait(), but a signal does not end it. */
void cprof_semaphore_wait (sem_t *semaphore);
