/* How the profiled programs use up CPU time. */
#pragma once

#include <time.h>

#define NOT_INLINED __attribute__ ((noinline))
#define INLINED static inline __attribute__ ((always_inline))

#define MIN_STEPS 50000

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
take_steps (long n_steps)
{
  for (volatile long i = 0; i < n_steps; i++)
    continue;
}

/* Reading the exact clock lets the scheduler switch between ticks. On a busy machine a thread that
 * polls it can miss them all, and with them its CPU timer. So each stretch between two readings is
 * a quarter of what is left. */
INLINED void
spin_for (long us)
{
  long start_us = cpu_time_us (), used_us = 0, n_taken = 0, n_next = 0;

  while (used_us < us)
    {
      take_steps (MIN_STEPS + n_next);
      n_taken += MIN_STEPS + n_next;
      used_us = cpu_time_us () - start_us;
      n_next = n_taken * (us - used_us) / (4 * (used_us + 1));
    }
}

/* Uses @ms of the thread's CPU time, nearly all of it in user space, however busy the machine is.
 * A long spin goes on until two ticks or more have seen it. */
INLINED void
spin (long ms)
{
  long ticks_us = read_clock_us (CLOCK_THREAD_TICKS);

  spin_for (ms * 1000);
  while (ms >= 40 && read_clock_us (CLOCK_THREAD_TICKS) < ticks_us + 12000)
    take_steps (MIN_STEPS);
}
