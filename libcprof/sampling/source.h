/* A source of samples: perf events, or the preloaded timers. */
#pragma once

#include "preload/mailbox.h"
#include "sampling/collector.h"
#include "sampling/overhead.h"

#define CPROF_DEFAULT_PERIOD_NS 1000000

/* What to sample, and how. */
typedef struct
{
  pid_t pid; /* a running process, or 0 for the next command that the calling thread starts */
  const char *events[CPROF_MAX_EVENTS];
  size_t n_events;
  uint64_t period_ns; /* of the clocks */
  /* Any other event is sampled at this count, or at one that suits it if this is 0. If it
   * follows_rate, the kernel adjusts the count to give a sample about every period_ns. */
  uint64_t period_count;
  bool follows_rate;
  uint32_t stack_bytes; /* or 0 for as much as there is room for */
  double budget;        /* the slowdown to keep to, in percent; period_ns is then the shortest */
  bool no_waits;
  bool wants_wakes; /* from the kernel, if it allows that */
} CprofSourceOptions;

/* What an event had counted when it was last read. */
typedef struct
{
  int64_t count; /* or CPROF_FORMAT_UNKNOWN */
  uint64_t n_lost;
} CprofSourceCount;

typedef struct CprofSampleSource CprofSampleSource;
struct CprofSampleSource
{
  /* Sleeps until records are piling up, @fd is readable or @timeout_ns is over. Returns whether @fd
   * is readable. */
  bool (*wait) (CprofSampleSource *source, int fd, uint64_t timeout_ns);
  /* Gives the waiting records to @collector in time order. */
  void (*drain) (CprofSampleSource *source, CprofCollector *collector);
  CprofSourceCount (*count) (CprofSampleSource *source, unsigned channel);
  void (*stop) (CprofSampleSource *source);
  void (*free) (CprofSampleSource *source);
  /* Under a budget. If it @refreshes, it also sets what has not changed. */
  void (*set_pace) (CprofSampleSource *source, CprofPace pace, bool refreshes);

  bool can_pause;
  bool has_waits;
  bool has_wait_stacks;
  bool may_see_kernel;
};

/* perf-source.c */

typedef struct
{
  size_t ring_bytes; /* of the first event on each CPU */
  size_t wanted_ring_bytes;
  CprofSamplingCosts costs;
  uint64_t period_ns; /* under a budget, that of the top rung */
  /* After a failure: the event that was refused, unless it was the rings that did not fit. */
  struct perf_event_attr refused;
  bool has_no_rings;
} CprofPerfOutcome;

/* Opens the events @given on its process, but for the calling thread and @other_tid, and tells
 * @collector of the threads. Returns 0 or a negative errno. */
int cprof_perf_source_open (const CprofSourceOptions *given, pid_t other_tid,
                            CprofCollector *collector, CprofSampleSource **source,
                            CprofPerfOutcome *outcome);
/* Returns a CPU that the program can use by now but that has no events, or -1. */
int cprof_perf_source_missed_cpu (const CprofSampleSource *source);

/* empty-source.c */

CprofSampleSource *cprof_empty_source (void);

/* timer-source.c */

/* Makes @size bytes that a command can open by /proc, and maps them. Returns the descriptor, or a
 * negative errno. */
int cprof_shared_memory_new (const char *name, size_t size, void **memory);
/* Makes a mailbox that asks the preloaded library for @features. Returns 0 or a negative errno. */
int cprof_timer_source_open (const CprofSourceOptions *options, uint32_t features,
                             CprofSampleSource **source);
/* Drains both @source and perf's @rings, in one order of time. */
void cprof_timer_source_drain_beside (CprofSampleSource *source, CprofSampleSource *rings,
                                      CprofCollector *collector);
/* The value of CPROF_MAILBOX_VARIABLE for the command. */
const char *cprof_timer_source_address (const CprofSampleSource *source);
/* The command can write to it, so nothing in it is to be trusted. */
CprofMailbox *cprof_timer_source_mailbox (const CprofSampleSource *source);
/* Likewise; NULL without CPROF_FEATURE_LOCKS. */
CprofLockRing *cprof_timer_source_lock_ring (const CprofSampleSource *source);
/* The kernel's tick: no CPU timer fires more often. */
uint64_t cprof_timer_floor_ns (void);
