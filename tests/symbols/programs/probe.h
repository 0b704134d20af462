/* Lets a program tell where its own code is, as the answer to compare with. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Prints "LABEL OFFSET", where OFFSET is that of the call in the program's file. */
__attribute__ ((noinline)) static void
probe (const char *label)
{
  unsigned long address = (uintptr_t) __builtin_return_address (0) - 1;
  FILE *maps = fopen ("/proc/self/maps", "r");
  char text[4200];

  while (fgets (text, sizeof text, maps) != NULL)
    {
      char *rest;
      unsigned long start = strtoul (text, &rest, 16);
      unsigned long end = strtoul (rest + 1, &rest, 16);
      unsigned long offset = strtoul (rest + strlen (" r-xp"), NULL, 16);

      if (start <= address && address < end)
        printf ("%s %lu\n", label, address - start + offset);
    }
  fclose (maps);
}

/* The empty statement keeps the call from becoming a jump. */
#define PROBE(label)                                                                               \
  do                                                                                               \
    {                                                                                              \
      probe (label);                                                                               \
      __asm__ volatile("");                                                                        \
    }                                                                                              \
  while (0)

#define INLINE static inline __attribute__ ((always_inline))

INLINE void
leaf (void)
{
  PROBE ("leaf");
}
