/* A CprofMap from two numbers to one, such as from a tree's (parent, child) to its node. Trees have
 * millions of nodes, and a GHashTable would need an allocated key for each. */
#pragma once

#include "base/map.h"
#include "util/numbers.h"

#include <glib.h>

/* All zero is an empty one. */
typedef CprofMap CprofPairMap;

/* A product, since clang's analyzer takes a shift of CPROF_NONE for an overflow. */
static inline uint64_t
cprof_pair_key (uint32_t first, uint32_t second)
{
  return first * (UINT64_C (1) << 32) + second;
}

/* Returns the pair's value, or CPROF_NONE. */
static inline uint32_t
cprof_pair_map_find (const CprofPairMap *self, uint32_t first, uint32_t second)
{
  return (uint32_t) (cprof_map_find (self, cprof_pair_key (first, second))->number - 1);
}

/* Returns the pair's value, which becomes @value (not CPROF_NONE) if it had none. */
static inline uint32_t
cprof_pair_map_add (CprofPairMap *self, uint32_t first, uint32_t second, uint32_t value)
{
  uint32_t known = cprof_pair_map_find (self, first, second);

  if (known != CPROF_NONE)
    return known;
  if (!cprof_map_set_number (self, cprof_pair_key (first, second), (uint64_t) value + 1))
    g_error ("out of memory");
  return value;
}

static inline void
cprof_pair_map_clear (CprofPairMap *self)
{
  cprof_map_clear (self, NULL);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CprofPairMap, cprof_pair_map_clear)
