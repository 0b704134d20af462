/* Numbers the paths of nested sections, and adds up their self times.
 *
 * A large table lies outside the cache. A path's hash follows from the sites alone, so a caller can
 * fetch the slots of many paths at once, and visit them afterwards. With 340,000 paths
 * that makes a visit about ten times as fast as in a CprofMap. */
#pragma once

#include "analysis/summary.h"

/* A slot is 0, or holds a path plus 1 in these bits and part of its hash in the others. Slots are
 * small, and the hot paths are early in their array, so that few pages are in use at a time. */
#define CPROF_SLOT_PATH ((1u << 23) - 1)

typedef struct
{
  uint32_t *slots;
  uint32_t mask;
  GArray *paths;  /* of CprofPath */
  GArray *hashes; /* beside them */
} CprofPathTable;

/* The hash of the parent of outermost sections. */
#define CPROF_PATH_TOP_HASH 0

CprofPathTable *cprof_path_table_new (void);
/* @n_slots is a power of two. Slots cost memory only on the pages that paths fall on. */
void cprof_path_table_reserve (CprofPathTable *self, uint32_t n_slots);
void cprof_path_table_free (CprofPathTable *self);

/* Returns the path of @site under @parent, which is CPROF_NONE at the top. Once the table is full,
 * that may be a path that stands for all the rest. */
uint32_t cprof_path_table_find (CprofPathTable *self, uint32_t parent, uint32_t site);
/* Adds another table's @paths, with the outermost ones under @parent. */
void cprof_path_table_graft (CprofPathTable *self, uint32_t parent, const GArray *paths);

static inline uint32_t
cprof_path_hash (uint32_t parent_hash, uint32_t site)
{
  uint32_t mixed = parent_hash ^ (site + 1) * 0x85ebca6bu;

  return (uint32_t) (mixed * UINT64_C (0x9e3779b97f4a7c15) >> 32);
}

/* Returns what is most likely the path with @hash, or CPROF_NONE, and starts to fetch it. */
static inline uint32_t
cprof_path_table_guess (const CprofPathTable *self, uint32_t hash)
{
  uint32_t slot;

  for (uint32_t i = hash; (slot = self->slots[i & self->mask]) != 0; i++)
    if ((slot ^ hash) <= CPROF_SLOT_PATH)
      {
        __builtin_prefetch (&g_array_index (self->paths, CprofPath, (slot & CPROF_SLOT_PATH) - 1));
        break;
      }
  return (slot & CPROF_SLOT_PATH) - 1;
}

static inline void
cprof_path_table_prefetch (const CprofPathTable *self, uint32_t hash)
{
  __builtin_prefetch (&self->slots[hash & self->mask]);
}

/* Sums are unsigned, so that absurd times in a file wrap and do no more. */
static inline void
cprof_path_table_add (CprofPathTable *self, uint32_t path, uint64_t self_ns)
{
  int64_t *sum_ns = &g_array_index (self->paths, CprofPath, path).self_ns;

  *sum_ns = (int64_t) ((uint64_t) *sum_ns + self_ns);
}

/* Adds to the path of @site under @parent, and returns it. A wrong @guess only costs time. */
static inline uint32_t
cprof_path_table_visit (CprofPathTable *self, uint32_t guess, uint32_t parent, uint32_t site,
                        uint64_t self_ns)
{
  const CprofPath *paths = (const CprofPath *) (void *) self->paths->data;

  if (G_UNLIKELY (guess == CPROF_NONE || paths[guess].parent != parent
                  || paths[guess].site != site))
    guess = cprof_path_table_find (self, parent, site);
  cprof_path_table_add (self, guess, self_ns);
  return guess;
}
