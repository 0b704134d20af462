/* Synchronizes the CPU's counter with CLOCK_MONOTONIC, and learns its rate. */
#include "record/clock.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* A rate is used for no longer than it was measured over, so its error stays within that of the two
 * sync points that gave it. */
#define MIN_BASELINE_NS 20000
#define MAX_SPAN_NS 1000000
/* Measuring afresh now and then follows the kernel's own corrections. */
#define MAX_BASELINE_NS 1000000000
/* A sync point that took longer to read was interrupted, or missed the cache. */
#define GOOD_SYNC_NS 120
#define N_SYNC_TRIES 4

#define RATE_ONE ((double) ((unsigned __int128) 1 << CPROF_CLOCK_RATE_SHIFT))

/* The best rate that any thread has measured. The low bits say for how many microseconds it may be
 * used. */
#define SPAN_US_MASK UINT64_C (1023)
static uint64_t shared_rate;

static bool
counter_is_steady (void)
{
#if defined __x86_64__
  static int verdict;
  unsigned eax, ebx, ecx, edx;

  if (__atomic_load_n (&verdict, __ATOMIC_RELAXED) == 0)
    {
      bool is_invariant = __get_cpuid (0x80000007, &eax, &ebx, &ecx, &edx) && (edx & 1 << 8);

      __atomic_store_n (&verdict, is_invariant ? 1 : -1, __ATOMIC_RELAXED);
    }
  return __atomic_load_n (&verdict, __ATOMIC_RELAXED) > 0;
#elif defined __aarch64__
  return true;
#else
  return false;
#endif
}

/* Reads the real clock between two readings of the counter, and keeps the tightest try. */
static void
read_both (CprofClock *clock)
{
  uint64_t best_ticks = UINT64_MAX;

  for (int i = 0; i < N_SYNC_TRIES; i++)
    {
      uint64_t before = cprof_clock_ticks ();
      int64_t now_ns = cprof_clock_system_ns (CLOCK_MONOTONIC);
      uint64_t taken = cprof_clock_ticks () - before;

      if (taken <= best_ticks)
        {
          best_ticks = taken;
          clock->base_ticks = before + taken / 2;
          clock->base_ns = now_ns;
        }
      if (clock->rate != 0 && (double) taken * clock->rate < GOOD_SYNC_NS * RATE_ONE)
        break;
    }
}

static void
set_rate (CprofClock *clock, uint64_t packed)
{
  clock->rate = packed & ~SPAN_US_MASK;
  clock->span_ns = (packed & SPAN_US_MASK) * 1000;
}

/* Returns false if the two clocks did not keep step since the origin, as across a suspend. */
static bool
measure_rate (CprofClock *clock)
{
  int64_t baseline_ns = clock->base_ns - clock->origin_ns;
  int64_t ticks = clock->base_ticks - clock->origin_ticks;
  uint64_t shared = __atomic_load_n (&shared_rate, __ATOMIC_RELAXED);
  uint64_t span_us = (baseline_ns < MAX_SPAN_NS ? baseline_ns : MAX_SPAN_NS) / 1000;
  uint64_t known_us = shared & SPAN_US_MASK, packed;
  double rate;

  if (baseline_ns < 0 || ticks < 0)
    return false;
  if (baseline_ns < MIN_BASELINE_NS || span_us < known_us || ticks == 0)
    return true;

  rate = baseline_ns * RATE_ONE / ticks;
  if (rate >= 0x1p64)
    return false;
  if (clock->rate != 0 && (rate > clock->rate * 1.01 || rate < clock->rate * 0.99))
    {
      /* Either rate may be the wrong one, so use the real clock until there is a new one. */
      set_rate (clock, 0);
      __atomic_store_n (&shared_rate, 0, __ATOMIC_RELAXED);
      return false;
    }

  packed = ((uint64_t) rate & ~SPAN_US_MASK) | span_us;
  set_rate (clock, packed);
  if (span_us > known_us)
    __atomic_store_n (&shared_rate, packed, __ATOMIC_RELAXED);
  return baseline_ns < MAX_BASELINE_NS;
}

int64_t
cprof_clock_sync (CprofClock *clock)
{
  if (!counter_is_steady ())
    return cprof_clock_system_ns (CLOCK_MONOTONIC);

  if (clock->rate == 0)
    set_rate (clock, __atomic_load_n (&shared_rate, __ATOMIC_RELAXED));
  read_both (clock);
  if (clock->origin_ns == 0 || !measure_rate (clock))
    {
      clock->origin_ticks = clock->base_ticks;
      clock->origin_ns = clock->base_ns;
    }
  clock->offset_ns = 0;
  if (clock->rate != 0)
    clock->offset_ns = (uint64_t) clock->base_ns - cprof_clock_convert (clock, clock->base_ticks);
  return clock->base_ns;
}

void
cprof_clock_warm_up (CprofClock *clock)
{
  /* The count bounds the wait under a clock that stands still. */
  for (int i = 0; i < 1000 && clock->rate == 0 && counter_is_steady (); i++)
    cprof_clock_sync (clock);
}
