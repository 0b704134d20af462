/* Spends its time in an inlined call, inside a function that is a section. */
#include <cprof.h>
#include <time.h>

CPROF_INSTRUMENT_FUNCTIONS ();

static volatile unsigned total;

__attribute__ ((always_inline, no_instrument_function)) static inline void
inner (void)
{
  for (unsigned i = 0; i < 1000000; i++)
    total += i;
}

__attribute__ ((noinline)) static void
outer (void)
{
  inner ();
}

int
main (void)
{
  while (clock () < CLOCKS_PER_SEC / 5)
    outer ();
  return 0;
}
