/* Spins at the bottom of a recursion, which is one level deep for each argument and two more. */
#include "spin.h"

#ifndef FRAME_BYTES
#define FRAME_BYTES 16
#endif

void descend (int depth);

__attribute__ ((noinline)) static void
work (void)
{
  spin (); /* in work */
}

__attribute__ ((noinline)) void
descend (int depth)
{
  volatile char bytes[FRAME_BYTES];

  for (int i = 0; i < FRAME_BYTES; i++)
    bytes[i] = 1;
  if (depth > 0)
    descend (depth - 1); /* again */
  else
    work (); /* at last */
  sink += bytes[0];
}

#ifndef NO_MAIN
int
main (int argc, char **argv)
{
  descend (argc + 1);
  return sink == 0;
}
#endif
