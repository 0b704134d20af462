/* Burns CPU time, however busy the machine is. */
#pragma once

#include <time.h>

static volatile unsigned long sink;

static inline __attribute__ ((always_inline)) void
spin (void)
{
  for (clock_t end = clock () + CLOCKS_PER_SEC / 8; clock () < end;)
    /* clang-format off */
    for (int i = 0; i < 1000000; i++) sink += i; /* hot */
  /* clang-format on */
}
