/* CLOCK_MONOTONIC at the price of the CPU's counter.
 *
 * Each thread ties the counter to the real clock, and scales it for at most a millisecond before it
 * ties them again. A counter that jumps either way only brings that forward. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#pragma GCC visibility push(hidden)

#define CPROF_CLOCK_RATE_SHIFT 32

/* Starts as zeros. */
typedef struct
{
  uint64_t base_ticks;
  uint64_t span_ticks; /* how long the base holds; 0 while the counter cannot be used */
  uint64_t rate;       /* nanoseconds per tick, in fixed point */
  int64_t base_ns;
  /* The earlier tie that the rate is measured from. */
  uint64_t origin_ticks;
  int64_t origin_ns;
} CprofClock;

static inline uint64_t
cprof_clock_ticks (void)
{
#if defined __x86_64__
  return __builtin_ia32_rdtsc ();
#elif defined __aarch64__
  uint64_t ticks;

  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return 0;
#endif
}

static inline int64_t
cprof_clock_system_ns (clockid_t id)
{
  struct timespec now;

  clock_gettime (id, &now);
  return now.tv_sec * INT64_C (1000000000) + now.tv_nsec;
}

/* Returns false if the counter has to be tied again first. */
static inline bool
cprof_clock_try (const CprofClock *clock, int64_t *now_ns)
{
  uint64_t ticks = cprof_clock_ticks () - clock->base_ticks;

  *now_ns = clock->base_ns + (ticks * clock->rate >> CPROF_CLOCK_RATE_SHIFT);
  return ticks < clock->span_ticks;
}

/* Ties the counter to the real clock, and returns the time. */
int64_t cprof_clock_tie (CprofClock *clock);
/* Spins for the few microseconds that it takes to learn the counter's rate, if nobody has. */
void cprof_clock_warm_up (CprofClock *clock);

static inline int64_t
cprof_clock_now_ns (CprofClock *clock)
{
  int64_t now_ns;

  return clock->span_ticks != 0 && cprof_clock_try (clock, &now_ns) ? now_ns
                                                                    : cprof_clock_tie (clock);
}

#pragma GCC visibility pop
