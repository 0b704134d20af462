/* The set of sampled blocks, without a lock.
 *
 * It is a series of ever larger tables, in each of which a key has one bucket. A key goes in the
 * first that has room, so nothing ever moves and a removal leaves no trace. */
#include "preload/heap.h"

#define BUCKET_SIZE 8
#define FIRST_LEVEL_BITS 9
#define LEVEL_STEP_BITS 2

static uint64_t
key_of (uintptr_t address, uint64_t pool)
{
  return address ^ pool;
}

static uint64_t *
bucket_of (uint64_t *table, unsigned level, uint64_t key)
{
  return table
         + BUCKET_SIZE
               * (key * UINT64_C (0xbf58476d1ce4e5b9)
                  >> (64 - FIRST_LEVEL_BITS - LEVEL_STEP_BITS * level));
}

static uint64_t *
add_level (unsigned level)
{
  size_t size = sizeof (uint64_t) * BUCKET_SIZE << (FIRST_LEVEL_BITS + LEVEL_STEP_BITS * level);
  uint64_t *table = cprof_heap_map (size), *other = NULL;

  if (table == NULL
      || __atomic_compare_exchange_n (&cprof_heap_host.process->levels[level], &other, table, false,
                                      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return table;
  CPROF_SYSCALL (SYS_munmap, table, size);
  return other;
}

/* A count that has overflowed stays, and only costs time. */
static void
change_filter (uintptr_t address, int change)
{
  uint8_t *count = &cprof_heap_host.process->filter[cprof_heap_filter_index (address)];
  uint8_t old = __atomic_load_n (count, __ATOMIC_RELAXED);

  while (old != UINT8_MAX
         && !__atomic_compare_exchange_n (count, &old, old + change, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED))
    continue;
}

/* Puts @to in the place of one @from in @key's buckets. */
static bool
replace (uint64_t key, uint64_t from, uint64_t to)
{
  for (unsigned level = 0; level < CPROF_HEAP_N_LEVELS; level++)
    {
      uint64_t *table = __atomic_load_n (&cprof_heap_host.process->levels[level], __ATOMIC_ACQUIRE);
      uint64_t *bucket;

      if (table == NULL && (to == 0 || (table = add_level (level)) == NULL))
        return false;
      bucket = bucket_of (table, level, key);
      for (uint64_t *slot = bucket; slot < bucket + BUCKET_SIZE; slot++)
        if (__atomic_load_n (slot, __ATOMIC_RELAXED) == from
            && __atomic_compare_exchange_n (slot, &(uint64_t){ from }, to, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED))
          return true;
    }
  return false;
}

bool
cprof_heap_blocks_remove (uintptr_t address, uint64_t pool)
{
  if (cprof_heap_host.process->takes_all)
    return true;
  if (!replace (key_of (address, pool), key_of (address, pool), 0))
    return false;
  change_filter (address, -1);
  return true;
}

bool
cprof_heap_blocks_add (uintptr_t address, uint64_t pool)
{
  if (cprof_heap_host.process->takes_all)
    return true;
  /* An earlier block there may have been freed unseen. */
  if (cprof_heap_may_be_sampled (address))
    cprof_heap_blocks_remove (address, pool);
  if (!replace (key_of (address, pool), 0, key_of (address, pool)))
    return false;
  change_filter (address, 1);
  return true;
}
