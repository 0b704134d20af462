/* CLOCK_MONOTONIC at the price of the CPU's counter.
 *
 * Each thread reads the counter and the real clock together, which gives a sync point. It scales
 * the counter from there for about a millisecond, and then takes a new one. A counter that jumps
 * either way only makes that happen sooner. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#pragma GCC visibility push(hidden)

/* A rate has this many bits after the point. On x86-64 ticks are counted in eighths, so that the
 * rate is below 1 and the high word of a product is the answer. */
#ifdef __x86_64__
#define CPROF_CLOCK_RATE_SHIFT 64
#else
#define CPROF_CLOCK_RATE_SHIFT 48
#endif

/* Starts as zeros. */
typedef struct
{
  /* The time is the counter times the rate, plus the offset. Both are 0 while the counter cannot
   * be used. */
  uint64_t rate;
  uint64_t offset_ns;
  /* The last sync point, and how long it may be used. */
  int64_t base_ns;
  uint64_t span_ns;
  uint64_t base_ticks;
  /* The earlier sync point that the rate is measured from. */
  uint64_t origin_ticks;
  int64_t origin_ns;
} CprofClock;

static inline uint64_t
cprof_clock_ticks (void)
{
#if defined __x86_64__
  uint64_t low, high;

  __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
  return (high << 35) + low * 8;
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

static inline int64_t
cprof_clock_convert (const CprofClock *clock, uint64_t ticks)
{
  return clock->offset_ns
         + (uint64_t) ((unsigned __int128) ticks * clock->rate >> CPROF_CLOCK_RATE_SHIFT);
}

/* The time by the counter alone, which is right if cprof_clock_holds() says so. */
static inline int64_t
cprof_clock_guess_ns (const CprofClock *clock)
{
  return cprof_clock_convert (clock, cprof_clock_ticks ());
}

static inline bool
cprof_clock_holds (const CprofClock *clock, int64_t guess_ns)
{
  return (uint64_t) guess_ns - clock->base_ns < clock->span_ns;
}

/* Takes a new sync point, and returns the time. */
int64_t cprof_clock_sync (CprofClock *clock);
/* Spins for the few microseconds that it takes to learn the counter's rate, if nobody has. */
void cprof_clock_warm_up (CprofClock *clock);

static inline int64_t
cprof_clock_now_ns (CprofClock *clock)
{
  int64_t now_ns = clock->rate != 0 ? cprof_clock_guess_ns (clock) : 0;

  return cprof_clock_holds (clock, now_ns) ? now_ns : cprof_clock_sync (clock);
}

#pragma GCC visibility pop
