/* A ring for each channel on each CPU, read as one stream in time order.
 *
 * Channels have rings of their own so that a flood of samples cannot crowd out the mappings that
 * they need, and so that what is lost is counted for the right event. */
#pragma once

#include "perf/cpus.h"
#include "sampling/collector.h"

typedef struct CprofRingSet CprofRingSet;

/* Maps rings of @bytes for each channel on each of @cpus, or none for a size of 0, and shrinks the
 * sizes while they pass the locked-memory limit. Sample rings stay at @min_bytes or more. The rings
 * belong to the calling thread. Returns 0 or a negative errno, which is -ENOBUFS if even the
 * smallest fail. */
int cprof_ring_set_new (const CprofCpuSet *cpus, size_t bytes[CPROF_N_CHANNELS], size_t min_bytes,
                        CprofRingSet **set);
void cprof_ring_set_free (CprofRingSet *set);

size_t cprof_ring_set_n_cpus (const CprofRingSet *set);
int cprof_ring_set_cpu (const CprofRingSet *set, size_t index);
/* Sends the records of the event @fd, on the CPU of that @index, to @channel's ring. Returns 0 or a
 * negative errno. */
int cprof_ring_set_connect (CprofRingSet *set, unsigned channel, size_t index, int fd);

/* As CprofSampleSource's functions. */
bool cprof_ring_set_wait (CprofRingSet *set, int fd, uint64_t timeout_ns);
void cprof_ring_set_drain (CprofRingSet *set, CprofCollector *collector);
