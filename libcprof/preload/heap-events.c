/* Records the blocks that are sampled, of malloc() and of the program's own pools. */
#include "preload/heap.h"

/* What cprof_heap_alloc() and cprof_heap_free() look up. */
CPROF_EXPORT void cprof_preloaded_pool_alloc (const char *pool, const void *block, size_t size,
                                              const void *caller);
CPROF_EXPORT void cprof_preloaded_pool_free (const char *pool, const void *block);

/* Moves on by a block of @size bytes, and returns whether it is sampled. */
static inline bool
draw (CprofHeapThread *thread, uint64_t *distance, uint8_t *shift, size_t size)
{
  if (cprof_heap_host.interval == 0)
    return true;
  if (cprof_heap_reach (size) <= *distance)
    {
      *distance -= cprof_heap_reach (size);
      return false;
    }
  thread->sample_shift = *shift;
  *shift = cprof_heap_shift ();
  *distance = cprof_heap_distance (&thread->random, cprof_heap_host.interval << *shift);
  return true;
}

/* A block whose free would go unseen must not be sent. */
static inline bool
remember (CprofHeapThread *thread, const void *block, uint64_t pool)
{
  if (cprof_heap_blocks_add ((uintptr_t) block, pool))
    return true;
  thread->lane->n_lost++;
  return false;
}

void *
cprof_heap_take_alloc (void *block, size_t size)
{
  CprofHeapThread *thread;

  if (cprof_heap_host.process == NULL)
    cprof_heap_start_early ();
  if (block == NULL || cprof_heap_host.is_bypassed || (thread = cprof_heap_enter ()) == NULL)
    return block;
  cprof_heap_count (thread, block, size);
  if (draw (thread, &thread->distance, &thread->shift, size) && remember (thread, block, 0))
    {
      CprofWalkStart start;

      cprof_walk_here (&start);
      cprof_heap_send_block (thread, CPROF_HEAP_ALLOC, 0, (uintptr_t) block, size, &start);
    }
  cprof_heap_leave (thread);
  return block;
}

bool
cprof_heap_take_free (const void *block, unsigned flags)
{
  uint64_t address = (uintptr_t) block;
  CprofHeapThread *thread;
  bool is_sent;

  if (block == NULL || !cprof_heap_blocks_remove (address, 0)
      || (thread = cprof_heap_enter ()) == NULL)
    return false;
  is_sent = cprof_heap_send (
      thread, CPROF_HEAP_FREE,
      flags | (block == cprof_heap_local.latest ? CPROF_HEAP_IS_TEMPORARY : 0), &address, 1);
  cprof_heap_leave (thread);
  return is_sent;
}

void
cprof_heap_take_back (const void *block)
{
  CprofHeapThread *thread = cprof_heap_enter ();
  uint64_t address = (uintptr_t) block;

  if (thread == NULL)
    return;
  if (remember (thread, block, 0))
    cprof_heap_send (thread, CPROF_HEAP_RESTORE, 0, &address, 1);
  cprof_heap_leave (thread);
}

/* FNV-1a. */
static uint64_t
hash_name (const char *name)
{
  uint64_t hash = UINT64_C (0xcbf29ce484222325);

  for (size_t i = 0; i < CPROF_HEAP_POOL_NAME_SIZE - 1 && name[i] != '\0'; i++)
    hash = (hash ^ (unsigned char) name[i]) * UINT64_C (0x100000001b3);
  return hash;
}

static __attribute__ ((noinline)) bool
choose_pool (CprofHeapThread *thread, const char *name, uint64_t hash)
{
  uint64_t words[CPROF_HEAP_POOL_NAME_SIZE / 8] = { 0 };
  size_t length = 0;

  for (; length < sizeof words - 1 && name[length] != '\0'; length++)
    ((char *) words)[length] = name[length];
  if (!cprof_heap_send (thread, CPROF_HEAP_POOL, 0, words, length / 8 + 1))
    return false;
  thread->pool = hash;
  return true;
}

void
cprof_preloaded_pool_alloc (const char *pool, const void *block, size_t size, const void *caller)
{
  CprofHeapThread *thread;

  /* A pool may be emptied without a word. The collector would notice only if this is sampled. */
  if (cprof_heap_host.interval != 0)
    cprof_preloaded_pool_free (pool, block);
  if ((thread = cprof_heap_enter ()) == NULL)
    return;
  thread->latest_pooled = (uintptr_t) block;
  if (draw (thread, &thread->pool_distance, &thread->pool_shift, size))
    {
      CprofWalkStart start;
      uint64_t hash = hash_name (pool);

      cprof_walk_here (&start);
      start.caller = (uintptr_t) caller;
      if ((hash == thread->pool || choose_pool (thread, pool, hash))
          && remember (thread, block, hash))
        cprof_heap_send_block (thread, CPROF_HEAP_ALLOC, CPROF_HEAP_IS_POOLED, (uintptr_t) block,
                               size, &start);
    }
  cprof_heap_leave (thread);
}

void
cprof_preloaded_pool_free (const char *pool, const void *block)
{
  uint64_t address = (uintptr_t) block, hash;
  CprofHeapThread *thread;

  if (!cprof_heap_may_be_sampled (address))
    return;
  hash = hash_name (pool);
  if (!cprof_heap_blocks_remove (address, hash) || (thread = cprof_heap_enter ()) == NULL)
    return;
  if (hash == thread->pool || choose_pool (thread, pool, hash))
    cprof_heap_send (thread, CPROF_HEAP_FREE,
                     CPROF_HEAP_IS_POOLED
                         | (address == thread->latest_pooled ? CPROF_HEAP_IS_TEMPORARY : 0),
                     &address, 1);
  cprof_heap_leave (thread);
}
