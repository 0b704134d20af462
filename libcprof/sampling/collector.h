/* The collector: turns records in perf's layout, in time order, into the trace's. */
#pragma once

#include "sampling/lock-notes.h"
#include "sampling/pace.h"
#include "sampling/spawners.h"
#include "sampling/stacks.h"
#include "sampling/waits.h"
#include "sampling/wakes.h"

/* A record's size has 16 bits. */
#define CPROF_MAX_STACK_BYTES (63 * 1024)

/* Where a record comes from: below CPROF_MAX_EVENTS, the event of that index. */
enum
{
  CPROF_CHANNEL_WAIT_STACKS = CPROF_MAX_EVENTS, /* samples of context switches */
  CPROF_CHANNEL_TASKS,                          /* mappings, names, forks, exits and switches */
  CPROF_CHANNEL_WAKES,                          /* samples of sched_waking */
  CPROF_N_CHANNELS,
};

typedef struct
{
  uint32_t event; /* its id in the trace */
  bool is_clock;
  bool is_software;      /* the kernel counts it, and samples it with no interrupt */
  uint64_t fixed_period; /* the weight of each sample, or 0 if the samples say */
  uint64_t n_samples;
  uint64_t n_frames;
  uint64_t n_stack_bytes; /* that were copied */
  uint64_t n_truncated;
  uint64_t n_lost;
  uint64_t n_throttled;
  uint64_t weight;
} CprofSampleTotals;

typedef struct CprofHeapSource CprofHeapSource;

struct CprofCollector
{
  const CprofArch *arch;
  CprofTaskTable tasks;
  CprofStacks stacks;
  CprofSampleTotals tallies[CPROF_N_CHANNELS];
  CprofWaits waits;
  CprofLockNotes locks;
  CprofWakes wakes;
  CprofLooker looker;
  CprofPaceHistory pace;
  CprofSpawners *spawners; /* perf's, or NULL */
  pid_t only_pid;          /* if not 0, other processes are ignored */
  pid_t own_tid;           /* is ignored */
  int64_t clock_offset_ns; /* from the records' clock to this process's */
  unsigned cpu;            /* where the record that is being added was made, if that is known */
  CprofUnwound unwound;
  /* If not NULL, it is called before each record, to add a second source's up to that time. */
  void (*catch_up) (CprofCollector *collector, uint64_t time_ns, void *data);
  void *catch_up_data;
  CprofHeapSource *heap; /* or NULL */
};

/* Returns NULL if there is no memory. */
CprofCollector *cprof_collector_new (CprofWriter *writer, CprofSymbolizer *symbolizer);
void cprof_collector_free (CprofCollector *collector);

/* Takes one record, aligned to 8 bytes, of @header's size. It ignores one that is malformed. */
void cprof_collector_add (CprofCollector *collector, unsigned channel,
                          const struct perf_event_header *header);
/* Unwinds a stack of 64-bit code into collector->unwound. */
void cprof_collector_unwind (CprofCollector *collector, CprofSeenProcess *process,
                             const CprofRegisters *registers, const CprofStackCopy *stack);
void cprof_collector_write_sample (CprofCollector *collector, unsigned channel,
                                   const CprofSeenThread *task, uint64_t time_ns, uint32_t stack,
                                   uint64_t weight);
/* Adds a thread that was there before sampling began at @start_ns, as /proc describes it. */
void cprof_collector_adopt (CprofCollector *collector, pid_t pid, pid_t tid, uint64_t start_ns);
/* Ends the waits and the lives that are still going on. */
void cprof_collector_end (CprofCollector *collector, uint64_t end_ns);
