/* Counters and samplers on top of Linux's perf events. */
#ifndef CPROF_PERF_H
#define CPROF_PERF_H

#include "cprof-sampling.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C"
{
#endif

  /* Clears @attr and fills it for the event called @name, such as "branch-misses" or
   * "page-faults". It is disabled until started, and counts user space only, unless the event
   * happens only in the kernel. A suffix of ":u", ":k" or ":uk" chooses user space, the kernel or
   * both. Returns 0, or -ENOENT for a name that is not known. */
#define cprof_event_attr(attr, name) cprof_event_attr_sized ((attr), sizeof *(attr), (name))
  /* The same for an attr of @attr_size bytes, since the struct grows with the kernel's headers. */
  int cprof_event_attr_sized (struct perf_event_attr *attr, size_t attr_size, const char *name);

  /* Counts one event. One thread at a time may use it. A zeroed counter is not valid. */
  typedef struct
  {
    uint64_t value;      /* the count between the last start and stop */
    uint64_t enabled_ns; /* how long the event was on, */
    uint64_t running_ns; /* and for how much of that it was counted */
    bool has_error;      /* the last call failed, and value is 0 */
    bool is_scaled;      /* the event was multiplexed, so value is an estimate */
    int error;           /* the errno behind has_error */
    int fd;              /* a leader's is the group_fd of its members */
    uint64_t private_[8];
  } CprofCounter;

  /* Opens an event as perf_event_open(2) does, but with a read_format of its own. Returns false,
   * and sets has_error, error and errno, if the kernel refuses. */
  bool cprof_counter_init (CprofCounter *counter, const struct perf_event_attr *attr, pid_t pid,
                           int cpu, int group_fd, unsigned long flags);
  /* Counts from zero. Starting a group's leader starts its members. */
  void cprof_counter_start (CprofCounter *counter);
  /* Stops and sets the public fields. Stopping a leader stops its members; stop each of them then
   * to read it. */
  void cprof_counter_stop (CprofCounter *counter);
  /* Whether @counter is open. */
  bool cprof_counter_is_valid (const CprofCounter *counter);
  /* Closes @counter if it is open. The last results stay. */
  void cprof_counter_destroy (CprofCounter *counter);

  /* Collects one event's raw samples in a ring. One thread at a time may use it. */
  typedef struct
  {
    uint64_t n_lost; /* records that did not fit in the ring */
    bool has_error;  /* the last init, start or stop failed */
    int error;       /* the errno behind has_error */
    int fd;          /* for poll(2), or as a group_fd */
    uint64_t private_[12];
  } CprofSampler;

  /* Opens an event as perf_event_open(2) does, with a ring of @ring_pages pages, rounded up to a
   * power of two. Returns false, and sets has_error, error and errno, on failure. */
  bool cprof_sampler_init (CprofSampler *sampler, size_t ring_pages,
                           const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
                           unsigned long flags);
  /* Samples that are in the ring stay there through both of these. */
  void cprof_sampler_start (CprofSampler *sampler);
  void cprof_sampler_stop (CprofSampler *sampler);
  /* Whether a sample is waiting. It drops the other records that come before that sample. */
  bool cprof_sampler_has_samples (CprofSampler *sampler);
  /* Closes @sampler if it is open. */
  void cprof_sampler_destroy (CprofSampler *sampler);

  /* A place in the oldest sample of a ring. Use one iterator of a sampler at a time. */
  typedef struct
  {
    CprofSampler *private_sampler_;
    uint64_t private_[5];
  } CprofSampleIterator;

  /* Starts at the oldest sample, just after its perf_event_header, and covers the samples that the
   * ring holds now. */
  CprofSampleIterator cprof_sample_iterator (CprofSampler *sampler);
  /* Whether @iterator is at a sample. */
  bool cprof_sample_iterator_is_valid (const CprofSampleIterator *iterator);
  /* Gives the sample's space back to the kernel and moves to the next sample. */
  void cprof_sample_iterator_next (CprofSampleIterator *iterator);
  /* These take the sample's next @size bytes. They return false and change nothing if it has
   * fewer. */
  bool cprof_sample_iterator_read (CprofSampleIterator *iterator, void *dest, size_t size);
  bool cprof_sample_iterator_skip (CprofSampleIterator *iterator, size_t size);

#ifdef __cplusplus
}
#endif

#endif
