/* The memory through which the heap's hooks hand records to `cprof record`.
 *
 * Each thread has a lane: its exact counts, and a chain of chunks that only it appends to. All of
 * it is shared, so a kill loses nothing. A free is published before the allocator sees it, and an
 * allocation before the program does, so merging the lanes by time puts causes before effects. */
#pragma once

#include <stdint.h>

#define CPROF_HEAP_N_LANES 4096
/* More than the lanes, since an idle lane keeps one. */
#define CPROF_HEAP_N_CHUNKS 6144
#define CPROF_HEAP_CHUNK_WORDS 1023
#define CPROF_HEAP_MAX_FRAMES 2048
#define CPROF_HEAP_MAX_SHIFT 15
#define CPROF_HEAP_POOL_NAME_SIZE 128
/* Set in the address of a frame that is the library's own. */
#define CPROF_HEAP_HIDDEN_FRAME (UINT64_C (1) << 63)

typedef enum
{
  CPROF_HEAP_BEGIN,   /* the first of a lane */
  CPROF_HEAP_ALLOC,   /* address, bytes, and the inner frames */
  CPROF_HEAP_FREE,    /* address */
  CPROF_HEAP_RESTORE, /* address: the last free was of a realloc that failed */
  CPROF_HEAP_MAP,     /* as an allocation */
  CPROF_HEAP_UNMAP,   /* address, bytes */
  CPROF_HEAP_FRAMES,  /* two unused words, and the outer part of a long stack */
  CPROF_HEAP_POOL,    /* the name of the pool that later records mean */
  CPROF_HEAP_RESERVE, /* address, bytes: a mapping with no access */
  CPROF_HEAP_MOVE,    /* address, bytes: mremap() is about to be called */
} CprofHeapKind;

enum
{
  CPROF_HEAP_IS_TEMPORARY = 1 << 0,
  CPROF_HEAP_IS_POOLED = 1 << 1,
  CPROF_HEAP_IS_CUT = 1 << 2,     /* the stack lacks its outermost frames */
  CPROF_HEAP_IS_MOVED = 1 << 3,   /* the old or the new place of the lane's last move */
  CPROF_HEAP_IS_FORKED = 1 << 4,  /* a lane of a process that has not run exec */
  CPROF_HEAP_NEW_CODE = 1 << 5,   /* addresses may mean other code than before */
  CPROF_HEAP_IS_RESIZED = 1 << 6, /* a free that may be restored */
  CPROF_HEAP_IS_OPENED = 1 << 7,  /* a mapping that counts only where one was reserved */
};

/* A stack is the first n_kept frames of the lane's last one, and then the record's own, which come
 * outermost first. */
typedef struct
{
  uint8_t kind;
  uint8_t flags;
  uint16_t n_kept : 12;
  uint16_t shift : 4;    /* the area's, when the distance to this block was drawn */
  uint32_t n_words : 10; /* after the time */
  uint32_t tid : 22;     /* the kernel has no larger ones */
  uint64_t time_ns;
  uint64_t words[];
} CprofHeapRecord;

#define CPROF_HEAP_HEAD_WORDS (sizeof (CprofHeapRecord) / 8)

/* Chunks are numbered from 1, and 0 is none. */
typedef struct
{
  uint32_t n_words;
  uint32_t next; /* once this is set, the chunk grows no more */
  uint64_t words[CPROF_HEAP_CHUNK_WORDS];
} CprofHeapChunk;

/* It stays its process's until that is gone, and passes from a dead thread to a new one. */
typedef struct
{
  uint64_t n_calls;
  uint64_t n_bytes;
  uint32_t pid;  /* 0 if the lane is free */
  uint32_t heap; /* set last: a number of its own for each fork and exec */
  uint32_t first_chunk;
  uint32_t is_cut; /* the process runs on unwatched */
  uint64_t n_lost;
  uint64_t cost_ns; /* of its samples, if they are timed */
} __attribute__ ((aligned (64))) CprofHeapLane;

typedef struct
{
  uint64_t interval;      /* 0 takes every block */
  uint64_t namespaces[2]; /* the inodes of the collector's CPROF_HEAP_NAMESPACES, or 0 */
  uint32_t shift;         /* a budget has doubled the interval this many times */
  uint32_t is_timed;      /* a budget wants to know what samples cost */
  uint32_t n_heaps;
  uint32_t n_lanes;                     /* that were ever taken */
  uint64_t n_returned;                  /* chunks, counted from 1 */
  uint64_t stalled_at;                  /* n_returned when a writer last gave up waiting */
  uint32_t is_crowded;                  /* a thread went without a lane */
  uint32_t owners[CPROF_HEAP_N_CHUNKS]; /* a lane's index plus 1, or 0 */
  CprofHeapLane lanes[CPROF_HEAP_N_LANES];
  /* Last, so that a host can give them back. */
  CprofHeapChunk chunks[CPROF_HEAP_N_CHUNKS] __attribute__ ((aligned (4096)));
} CprofHeapArea;

/* Process ids and times must mean the same on both sides. */
#define CPROF_HEAP_NAMESPACES "/proc/self/ns/pid", "/proc/self/ns/time"
