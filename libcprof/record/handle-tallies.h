/* One thread's tallies in a profiler handle, by name.
 *
 * With many names a look-up is all cache misses, so the index has four bytes a slot and a tally
 * lies in one piece with its name. With 100,000 names, a CprofByteTable takes about 1.5 times as
 * long at random, and 4 times in turn. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* One thread's sections of one name. Only that thread writes it. */
typedef struct
{
  uint64_t sequence; /* twice the calls; odd while the three times change */
  int64_t total_ns;
  int64_t min_ns;
  int64_t max_ns;
  struct CprofHandleName *name;
  uint32_t innermost; /* the active section, or 0 */
  char text[];
} CprofTally;

/* Starts as zeros. A tally's place is where it lies in words, and is never 0. */
typedef struct
{
  uint64_t *words;
  size_t n_words;
  uint32_t place_mask; /* the capacity in words, less one */
  uint32_t *slots;     /* a place, and above its mask some bits of the hash */
  size_t n_slots;
  size_t n_tallies;
} CprofTallies;

/* Returns the place of the tally called @text, or 0. */
uint32_t cprof_tallies_find (const CprofTallies *tallies, const char *text);
/* Adds a zeroed tally, which may move the others. Returns its place, or 0 if memory runs out. */
uint32_t cprof_tallies_add (CprofTallies *tallies, const char *text);
void cprof_tallies_clear (CprofTallies *tallies);

static inline CprofTally *
cprof_tallies_at (const CprofTallies *tallies, uint32_t place)
{
  return (CprofTally *) (tallies->words + place);
}

#pragma GCC visibility pop
