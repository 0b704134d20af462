/* Walks the records of a ring in perf's layout. */
#include "perf/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int
cprof_ring_map (CprofRing *ring, int fd, size_t n_pages)
{
  size_t page_size = sysconf (_SC_PAGESIZE);
  uint8_t *memory;

  if (n_pages == 0 || n_pages >= SIZE_MAX / page_size)
    return -EINVAL;

  /* A writable mapping tells the kernel to respect data_tail. */
  memory = mmap (NULL, (n_pages + 1) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (memory == MAP_FAILED)
    return -errno;
  cprof_ring_attach (ring, (void *) memory, memory + page_size, n_pages * page_size);
  ring->mapped_size = (n_pages + 1) * page_size;
  return 0;
}

int
cprof_ring_map_largest (CprofRing *ring, int fd, size_t *n_pages)
{
  for (;; *n_pages /= 2)
    {
      int result = cprof_ring_map (ring, fd, *n_pages);

      if ((result != -EPERM && result != -ENOMEM) || *n_pages == 1)
        return result;
    }
}

void
cprof_ring_attach (CprofRing *ring, struct perf_event_mmap_page *control, const void *data,
                   size_t size)
{
  *ring = (CprofRing){ .control = control, .data = data, .size = size, .tail = control->data_tail };
}

void
cprof_ring_clear (CprofRing *ring)
{
  if (ring->mapped_size != 0)
    munmap (ring->control, ring->mapped_size);
  *ring = (CprofRing){ 0 };
}

uint64_t
cprof_ring_head (const CprofRing *ring)
{
  /* Acquire: the records below the head were written before it moved. */
  return ring->control != NULL ? __atomic_load_n (&ring->control->data_head, __ATOMIC_ACQUIRE) : 0;
}

void
cprof_ring_copy (const CprofRing *ring, uint64_t position, void *dest, size_t size)
{
  size_t offset = position & (ring->size - 1);
  size_t first = size < ring->size - offset ? size : ring->size - offset;

  memcpy (dest, ring->data + offset, first);
  memcpy ((uint8_t *) dest + first, ring->data, size - first);
}

void
cprof_ring_consume (CprofRing *ring, size_t size)
{
  ring->tail += size;
  /* Release: the writer may overwrite the record as soon as it sees this. */
  __atomic_store_n (&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

bool
cprof_ring_peek_header (CprofRing *ring, struct perf_event_header *header)
{
  uint64_t waiting = cprof_ring_head (ring) - ring->tail;

  if (waiting == 0)
    return false;

  cprof_ring_copy (ring, ring->tail, header, sizeof *header);
  if (waiting <= ring->size && header->size >= sizeof *header && header->size <= waiting)
    return true;

  /* Nothing marks where the next record starts, except the head. */
  ring->n_damaged++;
  cprof_ring_consume (ring, waiting);
  return false;
}

const struct perf_event_header *
cprof_ring_peek (CprofRing *ring, void *scratch)
{
  struct perf_event_header header;
  size_t offset;

  if (!cprof_ring_peek_header (ring, &header))
    return NULL;

  offset = ring->tail & (ring->size - 1);
  if (offset % 8 == 0 && offset + header.size <= ring->size)
    return (const void *) (ring->data + offset);
  cprof_ring_copy (ring, ring->tail, scratch, header.size);
  return scratch;
}
