/* A library that frees with jemalloc's own function, where it finds one. */
#include <stdio.h>
#include <stdlib.h>

void sdallocx (void *block, size_t size, int flags) __attribute__ ((weak));

static __attribute__ ((constructor)) void
use_block (void)
{
  void *block = malloc (100);

  if (sdallocx != NULL)
    sdallocx (block, 100, 0);
  else
    free (block);
  puts (sdallocx != NULL ? "sdallocx" : "free");
}
