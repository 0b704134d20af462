/* How the profiled programs use up CPU time. */
#pragma once

#include <time.h>

#define NOT_INLINED __attribute__ ((noinline))
#define INLINED static inline __attribute__ ((always_inline))

/* The kernel's name for this thread's CPU time as the ticks count it. */
#define CLOCK_THREAD_TICKS ((clockid_t) -4)

INLINED long
read_clock_us (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

INLINED long
cpu_time_us (void)
{
  return read_clock_us (CLOCK_THREAD_CPUTIME_ID);
}

INLINED void
spin_until (clockid_t clock, long end_us)
{
  while (read_clock_us (clock) < end_us)
    for (volatile int i = 0; i < 50000; i++)
      continue;
}

/* Uses @ms of the thread's CPU time, nearly all of it in user space, however busy the machine is.
 * Reading the exact clock lets the scheduler switch between ticks, and a thread can then miss them
 * all, and with them its CPU timer. So a long spin goes on until two ticks or more have seen it. */
INLINED void
spin (long ms)
{
  long ticks_us = read_clock_us (CLOCK_THREAD_TICKS);

  spin_until (CLOCK_THREAD_CPUTIME_ID, cpu_time_us () + ms * 1000);
  if (ms >= 40)
    spin_until (CLOCK_THREAD_TICKS, ticks_us + 12000);
}
