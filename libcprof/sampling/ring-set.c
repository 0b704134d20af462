/* Maps the kernel's rings and merges them by time, reading each record where it lies. */
#include "sampling/ring-set.h"

#include "perf/event.h"
#include "perf/ring.h"
#include "sampling/thread.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MIN_TASK_RING_BYTES (32 << 10)
/* The reader is woken when a ring is this part full. */
#define WAKE_DIVISOR 4

/* A ring's own event does nothing. It lasts while the threads that write to the ring come and go.
 */
typedef struct
{
  int fd;
  unsigned channel;
  int cpu;
  CprofRing ring;
  uint64_t next_ns; /* the time of its oldest record */
} Ring;

struct CprofRingSet
{
  int cpus[CPROF_MAX_CPUS];
  size_t n_cpus;
  Ring *rings;
  size_t n_rings;
  size_t first_ring[CPROF_N_CHANNELS];
  Ring **busy;
  struct pollfd *polled; /* one for each ring, and the caller's */
  uint64_t scratch[CPROF_RING_MAX_RECORD / 8];
};

static void
close_rings (CprofRingSet *set)
{
  for (; set->n_rings > 0; set->n_rings--)
    {
      cprof_ring_clear (&set->rings[set->n_rings - 1].ring);
      close (set->rings[set->n_rings - 1].fd);
    }
}

static int
open_ring (CprofRingSet *set, unsigned channel, int cpu, size_t bytes)
{
  struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
                                  .size = sizeof attr,
                                  .config = PERF_COUNT_SW_DUMMY,
                                  .disabled = 1,
                                  .exclude_kernel = 1,
                                  .exclude_hv = 1,
                                  .use_clockid = 1,
                                  .clockid = CLOCK_MONOTONIC,
                                  .watermark = 1,
                                  .wakeup_watermark = bytes / WAKE_DIVISOR };
  size_t n_pages = bytes / sysconf (_SC_PAGESIZE);
  Ring *ring = &set->rings[set->n_rings];
  int result;

  *ring = (Ring){ cprof_event_open (&attr, 0, cpu, -1, 0), channel, cpu };
  if (ring->fd < 0)
    return ring->fd;
  set->polled[set->n_rings++] = (struct pollfd){ ring->fd, POLLIN };
  result = cprof_ring_map (&ring->ring, ring->fd, n_pages > 0 ? n_pages : 1);
  return result == -EPERM || result == -ENOMEM ? -ENOBUFS : result;
}

static int
open_rings (CprofRingSet *set, const size_t *bytes)
{
  int result = 0;

  for (unsigned channel = 0; channel < CPROF_N_CHANNELS; channel++)
    {
      set->first_ring[channel] = set->n_rings;
      for (size_t i = 0; i < set->n_cpus && bytes[channel] > 0 && result == 0; i++)
        result = open_ring (set, channel, set->cpus[i], bytes[channel]);
    }
  if (result != 0)
    close_rings (set);
  return result;
}

/* Halves the largest ring that can be, the last of equals. The tasks' ring counts twice, as its
 * records are small. */
static bool
shrink (size_t *bytes, size_t min_bytes)
{
  size_t *chosen = NULL, chosen_weight = 0;

  for (unsigned channel = 0; channel < CPROF_N_CHANNELS; channel++)
    {
      bool is_tasks = channel == CPROF_CHANNEL_TASKS;
      size_t weight = bytes[channel] * (is_tasks ? 2 : 1);

      if (bytes[channel] / 2 >= (is_tasks ? MIN_TASK_RING_BYTES : min_bytes)
          && weight >= chosen_weight)
        {
          chosen = &bytes[channel];
          chosen_weight = weight;
        }
    }
  if (chosen != NULL)
    *chosen /= 2;
  return chosen != NULL;
}

int
cprof_ring_set_new (const CprofCpuSet *cpus, size_t bytes[CPROF_N_CHANNELS], size_t min_bytes,
                    CprofRingSet **set)
{
  CprofRingSet *self = calloc (1, sizeof *self);
  int result = -ENOMEM;

  if (self == NULL)
    return result;
  for (int cpu = 0; cpu < CPROF_MAX_CPUS; cpu++)
    if (cprof_cpu_set_has (cpus, cpu))
      self->cpus[self->n_cpus++] = cpu;
  self->rings = calloc (self->n_cpus * CPROF_N_CHANNELS + 1, sizeof *self->rings);
  self->busy = calloc (self->n_cpus * CPROF_N_CHANNELS + 1, sizeof *self->busy);
  self->polled = calloc (self->n_cpus * CPROF_N_CHANNELS + 1, sizeof *self->polled);
  if (self->rings != NULL && self->busy != NULL && self->polled != NULL)
    while ((result = open_rings (self, bytes)) == -ENOBUFS && shrink (bytes, min_bytes))
      continue;

  if (result == 0)
    *set = self;
  else
    cprof_ring_set_free (self);
  return result;
}

void
cprof_ring_set_free (CprofRingSet *set)
{
  if (set == NULL)
    return;
  if (set->rings != NULL)
    close_rings (set);
  free (set->rings);
  free (set->busy);
  free (set->polled);
  free (set);
}

size_t
cprof_ring_set_n_cpus (const CprofRingSet *set)
{
  return set->n_cpus;
}

int
cprof_ring_set_cpu (const CprofRingSet *set, size_t index)
{
  return set->cpus[index];
}

int
cprof_ring_set_connect (CprofRingSet *set, unsigned channel, size_t index, int fd)
{
  const Ring *ring = &set->rings[set->first_ring[channel] + index];

  return ioctl (fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0 ? 0 : -errno;
}

bool
cprof_ring_set_wait (CprofRingSet *set, int fd, uint64_t timeout_ns)
{
  set->polled[set->n_rings] = (struct pollfd){ fd, POLLIN };
  cprof_poll_ns (set->polled, set->n_rings + 1, timeout_ns);
  return set->polled[set->n_rings].revents != 0;
}

/* Sets next_ns. Returns whether the ring has a record from no later than @limit_ns. */
static bool
look_ahead (Ring *ring, uint64_t limit_ns)
{
  struct perf_event_header header;
  CprofPerfOrigin origin = { 0 };

  if (!cprof_ring_peek_header (&ring->ring, &header))
    return false;
  if (header.size >= sizeof header + sizeof origin)
    cprof_ring_copy (&ring->ring, ring->ring.tail + cprof_perf_origin_offset (&header), &origin,
                     sizeof origin);
  ring->next_ns = origin.time_ns;
  return ring->next_ns <= limit_ns;
}

void
cprof_ring_set_drain (CprofRingSet *set, CprofCollector *collector)
{
  /* Whatever a record from before this instant depends on, such as the mapping of its code, was
   * published before it too, on whichever CPU. Later records wait for the next turn. */
  uint64_t limit_ns = cprof_now_ns () - collector->clock_offset_ns;
  size_t n_busy = 0;

  for (size_t i = 0; i < set->n_rings; i++)
    if (look_ahead (&set->rings[i], limit_ns))
      set->busy[n_busy++] = &set->rings[i];

  while (n_busy > 0)
    {
      const struct perf_event_header *header;
      size_t oldest = 0;
      Ring *ring;

      for (size_t i = 1; i < n_busy; i++)
        if (set->busy[i]->next_ns < set->busy[oldest]->next_ns)
          oldest = i;
      ring = set->busy[oldest];

      header = cprof_ring_peek (&ring->ring, set->scratch);
      if (header != NULL)
        {
          collector->cpu = ring->cpu;
          cprof_collector_add (collector, ring->channel, header);
          cprof_ring_consume (&ring->ring, header->size);
        }
      if (!look_ahead (ring, limit_ns))
        set->busy[oldest] = set->busy[--n_busy];
    }
}
