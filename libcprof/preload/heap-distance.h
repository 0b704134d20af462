/* Draws the number of bytes to the next sample. It uses no floating point, whose flags and traps
 * are the host's. */
#pragma once

#include <stdint.h>

#define CPROF_HEAP_MAX_INTERVAL (UINT64_C (1) << 40)

/* SplitMix64. */
static inline uint64_t
cprof_heap_random (uint64_t *state)
{
  uint64_t bits = *state += UINT64_C (0x9e3779b97f4a7c15);

  bits = (bits ^ bits >> 30) * UINT64_C (0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C (0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

/* Returns the whole part of an exponential variate with the mean @interval. A block is sampled if
 * it is larger, so its chance depends on its size alone. */
static inline uint64_t
cprof_heap_distance (uint64_t *state, uint64_t interval)
{
  const uint64_t ln_2 = UINT64_C (0xb17217f8); /* with 32 bits after the point, as has @log */
  uint64_t uniform = cprof_heap_random (state) | 1;
  unsigned n_zeros = __builtin_clzll (uniform);
  uint64_t mantissa = uniform << n_zeros >> 32; /* from 1 to 2, with 31 bits after the point */
  uint64_t log = (uint64_t) (n_zeros + 1) << 32;

  /* Each squaring gives one more bit of the mantissa's logarithm. */
  for (int bit = 31; bit >= 8; bit--)
    {
      uint64_t square = mantissa * mantissa, carry = square >> 63;

      log -= carry << bit;
      mantissa = square >> (31 + carry);
    }
  return (unsigned __int128) log * ln_2 * interval >> 64;
}

/* The size by which a block is sampled: an empty one needs a chance too. */
static inline uint64_t
cprof_heap_reach (uint64_t size)
{
  return size + (size == 0);
}
