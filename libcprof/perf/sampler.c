/* CprofSampler and its iterator: one event's raw samples. */
#include "perf/sampler.h"

#include "perf/event.h"

#include <errno.h>
#include <unistd.h>

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
#define FORMAT_LOST (1U << 4)
#define MAX_RING_PAGES ((size_t) 1 << 30)

typedef struct __attribute__ ((may_alias))
{
  CprofRing ring;
  uint64_t n_lost_in_records;
  bool is_open;
  bool is_leader;
  bool can_read_lost;
} Private;

typedef struct __attribute__ ((may_alias))
{
  uint64_t head;   /* where the iteration ends */
  uint64_t start;  /* of the sample, in the ring */
  uint32_t size;   /* of the sample with its header, or 0 at the end */
  uint32_t offset; /* of the next byte to read */
} Place;

_Static_assert(sizeof (Private) <= sizeof ((CprofSampler *) 0)->private_, "it must fit");
_Static_assert(sizeof (Place) <= sizeof ((CprofSampleIterator *) 0)->private_, "it must fit");

static Private *
get_private (const CprofSampler *sampler)
{
  return (Private *) sampler->private_;
}

static Place *
get_place (const CprofSampleIterator *iterator)
{
  return (Place *) iterator->private_;
}

CprofRing *
cprof_sampler_ring (CprofSampler *sampler)
{
  return &get_private (sampler)->ring;
}

/* Takes 0 or a negative errno, and returns whether it is 0. */
static bool
set_result (CprofSampler *sampler, int result)
{
  sampler->has_error = result < 0;
  sampler->error = -result;
  if (result < 0)
    errno = -result;
  return result == 0;
}

bool
cprof_sampler_init (CprofSampler *sampler, size_t ring_pages, const struct perf_event_attr *attr,
                    pid_t pid, int cpu, int group_fd, unsigned long flags)
{
  Private *priv = get_private (sampler);
  size_t n_pages = 1;
  int fd = -EINVAL;
  int result;

  *sampler = (CprofSampler){ .fd = -1 };
  if (attr == NULL || attr->write_backward || ring_pages == 0 || ring_pages > MAX_RING_PAGES)
    return set_result (sampler, -EINVAL);
  while (n_pages < ring_pages)
    n_pages *= 2;

  /* A last overflow leaves no record, so ask for the kernel's own count, unless that would change a
   * layout that the caller relies on. */
  if (attr->read_format == 0 && (attr->sample_type & PERF_SAMPLE_READ) == 0)
    fd = cprof_event_open_reading (attr, FORMAT_LOST, pid, cpu, group_fd, flags);
  priv->can_read_lost = fd >= 0;
  if (fd == -EINVAL)
    fd = cprof_event_open (attr, pid, cpu, group_fd, flags);
  if (fd < 0)
    return set_result (sampler, fd);

  result = cprof_ring_map (&priv->ring, fd, n_pages);
  if (result < 0)
    {
      close (fd);
      return set_result (sampler, result);
    }

  sampler->fd = fd;
  priv->is_open = true;
  priv->is_leader = group_fd == -1 || (flags & PERF_FLAG_FD_NO_GROUP) != 0;
  return true;
}

static bool
switch_event (CprofSampler *sampler, bool on)
{
  Private *priv = get_private (sampler);

  if (!priv->is_open)
    return set_result (sampler, sampler->has_error ? -sampler->error : -EBADF);
  return set_result (sampler, cprof_event_switch (sampler->fd, priv->is_leader, on));
}

/* The kernel's count and the ring's records tell of the same losses, and either may be ahead. */
static void
raise_lost (CprofSampler *sampler, uint64_t total)
{
  if (total > sampler->n_lost)
    sampler->n_lost = total;
}

void
cprof_sampler_start (CprofSampler *sampler)
{
  switch_event (sampler, true);
}

void
cprof_sampler_stop (CprofSampler *sampler)
{
  uint64_t count_and_lost[2];

  if (switch_event (sampler, false) && get_private (sampler)->can_read_lost
      && read (sampler->fd, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
    raise_lost (sampler, count_and_lost[1]);
}

static void
note_loss (CprofSampler *sampler, const struct perf_event_header *header)
{
  Private *priv = get_private (sampler);
  /* In a LOST record an id comes before the number. */
  size_t offset = sizeof *header + (header->type == PERF_RECORD_LOST ? sizeof (uint64_t) : 0);
  uint64_t n_lost;

  if (header->size < offset + sizeof n_lost)
    return;
  cprof_ring_copy (&priv->ring, priv->ring.tail + offset, &n_lost, sizeof n_lost);
  priv->n_lost_in_records += n_lost;
  raise_lost (sampler, priv->n_lost_in_records);
}

/* Drops records up to the oldest sample below @head. Returns that sample's size, or 0. */
static size_t
seek_sample (CprofSampler *sampler, uint64_t head)
{
  CprofRing *ring = cprof_sampler_ring (sampler);
  struct perf_event_header header;

  while ((int64_t) (head - ring->tail) > 0 && cprof_ring_peek_header (ring, &header))
    {
      if (header.type == PERF_RECORD_SAMPLE)
        return header.size;
      if (header.type == PERF_RECORD_LOST || header.type == PERF_RECORD_LOST_SAMPLES)
        note_loss (sampler, &header);
      cprof_ring_consume (ring, header.size);
    }
  return 0;
}

bool
cprof_sampler_has_samples (CprofSampler *sampler)
{
  return seek_sample (sampler, cprof_ring_head (cprof_sampler_ring (sampler))) != 0;
}

void
cprof_sampler_destroy (CprofSampler *sampler)
{
  if (sampler == NULL || !get_private (sampler)->is_open)
    return;
  cprof_ring_clear (cprof_sampler_ring (sampler));
  close (sampler->fd);
  sampler->fd = -1;
  get_private (sampler)->is_open = false;
}

static void
enter_sample (CprofSampleIterator *iterator)
{
  Place *place = get_place (iterator);

  place->size = seek_sample (iterator->private_sampler_, place->head);
  place->start = cprof_sampler_ring (iterator->private_sampler_)->tail;
  place->offset = sizeof (struct perf_event_header);
}

CprofSampleIterator
cprof_sample_iterator (CprofSampler *sampler)
{
  CprofSampleIterator iterator = { .private_sampler_ = sampler };

  get_place (&iterator)->head = cprof_ring_head (cprof_sampler_ring (sampler));
  enter_sample (&iterator);
  return iterator;
}

bool
cprof_sample_iterator_is_valid (const CprofSampleIterator *iterator)
{
  const Place *place = get_place (iterator);
  const CprofRing *ring;

  if (place->size == 0)
    return false;
  /* Another iterator may have given the sample back, or the sampler may be closed. */
  ring = cprof_sampler_ring (iterator->private_sampler_);
  return ring->control != NULL && ring->tail == place->start;
}

void
cprof_sample_iterator_next (CprofSampleIterator *iterator)
{
  if (!cprof_sample_iterator_is_valid (iterator))
    return;
  cprof_ring_consume (cprof_sampler_ring (iterator->private_sampler_), get_place (iterator)->size);
  enter_sample (iterator);
}

bool
cprof_sample_iterator_skip (CprofSampleIterator *iterator, size_t size)
{
  Place *place = get_place (iterator);

  if (!cprof_sample_iterator_is_valid (iterator) || size > place->size - place->offset)
    return false;
  place->offset += size;
  return true;
}

bool
cprof_sample_iterator_read (CprofSampleIterator *iterator, void *dest, size_t size)
{
  uint64_t position = get_place (iterator)->start + get_place (iterator)->offset;

  if (!cprof_sample_iterator_skip (iterator, size))
    return false;
  if (size != 0)
    cprof_ring_copy (cprof_sampler_ring (iterator->private_sampler_), position, dest, size);
  return true;
}
