/* Calls an empty function as often as the argument says, for uftrace to time. */
#include <stdlib.h>

static __attribute__ ((noinline)) void
empty (void)
{
  __asm__ volatile("");
}

int
main (int argc, char **argv)
{
  for (long n = argc > 1 ? strtol (argv[1], NULL, 10) : 0; n > 0; n--)
    empty ();
  return 0;
}
