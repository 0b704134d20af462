/* How the profiled programs use up CPU time. */
#pragma once

#include <time.h>

#define NOT_INLINED __attribute__ ((noinline))
#define INLINED static inline __attribute__ ((always_inline))

INLINED long
cpu_time_us (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Uses @ms of the thread's CPU time, nearly all of it in user space, however busy the machine is.
 */
INLINED void
spin (long ms)
{
  for (long end_us = cpu_time_us () + ms * 1000; cpu_time_us () < end_us;)
    for (volatile int i = 0; i < 50000; i++)
      continue;
}
