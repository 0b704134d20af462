/* Lets a program tell where its own code is, as the answer to compare with. */
#pragma once

#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const ElfW (Ehdr) __ehdr_start __attribute__ ((visibility ("hidden")));

/* Prints "LABEL ADDRESS", with the link-time address of the call. */
__attribute__ ((noinline)) static void
probe (const char *label)
{
  uintptr_t bias = __ehdr_start.e_type == ET_DYN ? (uintptr_t) &__ehdr_start : 0;

  /* Several library calls give the tests of PLT stubs something to find. */
  fputs (label, stdout);
  printf (" %lu", (unsigned long) ((uintptr_t) __builtin_return_address (0) - 1 - bias));
  puts ("");
  fflush (stdout);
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
