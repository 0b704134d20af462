/* The reading end of a ring in perf's layout: the kernel's, or one that a program fills. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No record is larger, since its size has 16 bits. */
#define CPROF_RING_MAX_RECORD 65536

typedef struct
{
  struct perf_event_mmap_page *control; /* only data_head and data_tail are used */
  const uint8_t *data;
  uint64_t size;      /* of data: a power of two */
  uint64_t tail;      /* the position of the oldest record; positions only grow */
  uint64_t n_damaged; /* how often a record's size made no sense, and all waiting were dropped */
  size_t mapped_size; /* 0 unless cprof_ring_map() made the mapping */
} CprofRing;

/* Maps the ring of the event @fd with @n_pages of data, a power of two. Returns 0 or a negative
 * errno; -EPERM is the locked-memory limit. */
int cprof_ring_map (CprofRing *ring, int fd, size_t n_pages);
/* The same, halving *@n_pages for as long as the limit is in the way. */
int cprof_ring_map_largest (CprofRing *ring, int fd, size_t *n_pages);
/* Reads a ring in the caller's memory, from its data_tail on. @data is aligned to 8 bytes. */
void cprof_ring_attach (CprofRing *ring, struct perf_event_mmap_page *control, const void *data,
                        size_t size);
/* Unmaps what cprof_ring_map() mapped, and zeroes @ring. A zeroed ring is an empty one. */
void cprof_ring_clear (CprofRing *ring);

/* The position after the newest whole record. */
uint64_t cprof_ring_head (const CprofRing *ring);
/* Copies the oldest record's header. Returns false if there is no record. */
bool cprof_ring_peek_header (CprofRing *ring, struct perf_event_header *header);
/* Returns the oldest record, of any type, in one piece, or NULL if there is none. One that wraps is
 * put together in @scratch, which has CPROF_RING_MAX_RECORD bytes aligned to 8. The record is valid
 * until it is consumed. */
const struct perf_event_header *cprof_ring_peek (CprofRing *ring, void *scratch);
/* Gives the oldest record, of @size bytes, back to the writer. */
void cprof_ring_consume (CprofRing *ring, size_t size);
/* Copies @size bytes, no more than the ring's size, from @position on. */
void cprof_ring_copy (const CprofRing *ring, uint64_t position, void *dest, size_t size);
