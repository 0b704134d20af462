/* What the parts of the heap feature share, and the path that every allocation and free takes. */
#pragma once

#include "preload/frame-rule.h"
#include "preload/heap-distance.h"
#include "preload/walk.h"

#define CPROF_HEAP_FILTER_BITS 16
#define CPROF_HEAP_N_LEVELS 12

/* This and CprofHeapProcess lie in memory that the kernel zeroes in the child of any fork, so that
 * a child never writes to its parent's lanes. */
typedef struct CprofHeapThread CprofHeapThread;
struct CprofHeapThread
{
  uint64_t distance; /* in bytes, to the next sample */
  CprofHeapLane *lane;
  bool is_inside;
  bool may_be_dead;
  uint32_t tid;
  uint64_t random;
  uint64_t pool_distance;
  uint8_t shift; /* with which each distance was drawn */
  uint8_t pool_shift;
  uint8_t sample_shift; /* of the block that is being sent */
  uint64_t pool;        /* the hash of the name that was last sent */
  uint64_t latest_pooled;
  CprofHeapThread *next;

  CprofHeapChunk *chunk;
  uint32_t n_words;     /* in the chunk */
  uint32_t next_search; /* no chunk before it was free while n_returned was as here */
  uint64_t n_returned;
  CprofWalker walker;
};

typedef struct
{
  bool takes_all;
  bool is_forked;
  uint32_t number; /* 0 until it has begun */
  uint32_t pid;
  CprofHeapThread *threads;
  uint64_t *levels[CPROF_HEAP_N_LEVELS];
  /* How many sampled blocks have each hash, so that most frees look no further. */
  uint8_t filter[1 << CPROF_HEAP_FILTER_BITS];
} CprofHeapProcess;

typedef struct
{
  CprofHeapProcess *process; /* NULL unless the feature has started */
  CprofHeapArea *area;
  uint64_t interval;
  CprofLoadedObject allocator;
  bool is_bypassed; /* the program has its own malloc() or free() */
  bool is_sanitized;
} CprofHeapHost;

typedef struct
{
  CprofHeapThread *thread;
  const void *latest; /* block that this thread allocated */
} CprofHeapLocal;

#pragma GCC visibility push(hidden)

extern CprofHeapHost cprof_heap_host;
extern CPROF_THREAD_LOCAL CprofHeapLocal cprof_heap_local;

/* How many times a budget has doubled the interval. */
static inline uint8_t
cprof_heap_shift (void)
{
  return __atomic_load_n (&cprof_heap_host.area->shift, __ATOMIC_RELAXED) & CPROF_HEAP_MAX_SHIFT;
}

/* heap.c */

/* Every record is sent between these two. Entering returns NULL, and needs no leaving, if nothing
 * can be sent. */
CprofHeapThread *cprof_heap_enter (void);

static inline void
cprof_heap_leave (CprofHeapThread *thread)
{
  __atomic_store_n (&thread->is_inside, false, __ATOMIC_RELEASE);
}

/* Starts the library from an allocation that comes before its constructor. */
void cprof_heap_start_early (void);
/* Returns zeros that a fork wipes, or NULL. */
void *cprof_heap_map (size_t size);

/* heap-lane.c */

/* Returns NULL if none is free. */
CprofHeapLane *cprof_heap_lane_take (const CprofHeapProcess *process);
/* Each of these waits for room, and counts the record as lost if the collector makes none. */
bool cprof_heap_send (CprofHeapThread *thread, CprofHeapKind kind, unsigned flags,
                      const void *words, size_t n_words);
void cprof_heap_send_block (CprofHeapThread *thread, CprofHeapKind kind, unsigned flags,
                            uintptr_t address, uint64_t size, const CprofWalkStart *start);

/* heap-blocks.c */

/* The set of sampled blocks that are live. A @pool is the hash of a name, or 0 for malloc(). Adding
 * returns false if there is no memory, and removing if the block was not there. */
bool cprof_heap_blocks_add (uintptr_t address, uint64_t pool);
bool cprof_heap_blocks_remove (uintptr_t address, uint64_t pool);

/* heap-extensions.c */

/* Starts to follow the allocator's own functions, or warns. While the process has one thread. */
void cprof_heap_follow_extensions (void);

/* heap-events.c */

void *cprof_heap_take_alloc (void *block, size_t size);
bool cprof_heap_take_free (const void *block, unsigned flags);
/* Undoes a free for which cprof_heap_note_free() returned true. */
void cprof_heap_take_back (const void *block);

#pragma GCC visibility pop

static inline size_t
cprof_heap_filter_index (uintptr_t address)
{
  return address * UINT64_C (0x9e3779b97f4a7c15) >> (64 - CPROF_HEAP_FILTER_BITS);
}

static inline bool
cprof_heap_may_be_sampled (uintptr_t address)
{
  const CprofHeapProcess *process = cprof_heap_host.process;

  return process != NULL
         && (process->takes_all
             | __atomic_load_n (&process->filter[cprof_heap_filter_index (address)],
                                __ATOMIC_RELAXED));
}

static inline void
cprof_heap_count (CprofHeapThread *thread, const void *block, size_t size)
{
  CprofHeapLane *lane = thread->lane;

  __atomic_store_n (&lane->n_calls, lane->n_calls + 1, __ATOMIC_RELAXED);
  __atomic_store_n (&lane->n_bytes, lane->n_bytes + size, __ATOMIC_RELAXED);
  cprof_heap_local.latest = block;
}

/* After the allocator has returned @block, which may be NULL. Returns it. */
static inline __attribute__ ((always_inline)) void *
cprof_heap_note_alloc (void *block, size_t size)
{
  CprofHeapThread *thread = cprof_heap_local.thread;

  if (__builtin_expect (
          thread == NULL || block == NULL || cprof_heap_reach (size) > thread->distance, 0))
    return cprof_heap_take_alloc (block, size);
  thread->distance -= cprof_heap_reach (size);
  cprof_heap_count (thread, block, size);
  return block;
}

/* Before the allocator gets @block back. Returns whether that was recorded. */
static inline __attribute__ ((always_inline)) bool
cprof_heap_note_free (const void *block, unsigned flags)
{
  return __builtin_expect (cprof_heap_may_be_sampled ((uintptr_t) block), 0)
         && cprof_heap_take_free (block, flags);
}

/* Notes what @call returns, unless it got that from another of the stand-ins, which has. */
#define CPROF_HEAP_NOTE_ONCE(call, size)                                                           \
  (cprof_heap_local.latest = NULL, cprof_heap_note_unless_noted (call, size))

static inline __attribute__ ((always_inline)) void *
cprof_heap_note_unless_noted (void *block, size_t size)
{
  /* The C library's headers promise that its functions never call back. */
  __asm__ volatile("" ::: "memory");
  return block == cprof_heap_local.latest ? block : cprof_heap_note_alloc (block, size);
}

/* After a resize of @old has returned @block. A size of 0 frees it, whatever is returned. */
static inline __attribute__ ((always_inline)) void *
cprof_heap_end_resize (void *block, const void *old, bool was_recorded, bool is_empty)
{
  if (block == NULL && was_recorded && !is_empty)
    cprof_heap_take_back (old);
  return block;
}
