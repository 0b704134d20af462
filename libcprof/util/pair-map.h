/* Numbers the pairs (parent, child) of a tree. Trees have millions of nodes, and a GHashTable would
 * need a key in memory and two indirect calls for each. */
#pragma once

#include "util/numbers.h"

#include <glib.h>

typedef struct
{
  uint32_t first;
  uint32_t second;
  uint32_t value;
} CprofPairSlot;

/* All zero is an empty one. */
typedef struct
{
  CprofPairSlot *slots;
  size_t n_slots;
  size_t n_pairs;
} CprofPairMap;

/* Returns the pair's value, or CPROF_NONE. */
uint32_t cprof_pair_map_find (const CprofPairMap *self, uint32_t first, uint32_t second);
/* Returns the pair's value, which becomes @value (not CPROF_NONE) if it had none. */
uint32_t cprof_pair_map_add (CprofPairMap *self, uint32_t first, uint32_t second, uint32_t value);
void cprof_pair_map_clear (CprofPairMap *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CprofPairMap, cprof_pair_map_clear)
