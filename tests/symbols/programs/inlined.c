/* A call inlined from a header, through an inlined function, into a real one. */
#include "probe.h"

void exported (void);

INLINE void
middle (void)
{
  leaf (); /* in middle */
}

__attribute__ ((noinline)) void
exported (void)
{
  middle (); /* in exported */
}

__attribute__ ((noinline)) static void
hidden (void)
{
  PROBE ("hidden");
}

int
main (void)
{
  exported ();
  hidden ();
  return 0;
}
