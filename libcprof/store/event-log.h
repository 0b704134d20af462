/* The events that no track holds, in the order they came. They are kept as the format's records, so
 * any kind fits, in about as much memory as it takes in a file. */
#pragma once

#include "events/sink.h"
#include "util/stable-array.h"

typedef struct
{
  uint8_t *records;
  size_t used;
  int64_t base_ns; /* what the records' times count from */
  /* What it holds, so that a replay can step over it. */
  int64_t start_ns;
  int64_t end_ns;
  CprofEventKinds kinds;
} CprofLogBlock;

/* All zero is an empty one. */
typedef struct
{
  CprofStableArray full; /* of CprofLogBlock */
  CprofLogBlock last;
  size_t capacity; /* of the last block */
  uint64_t size_bytes;
} CprofEventLog;

/* A log as it was at one moment. Any thread may read it while the log grows. */
typedef struct
{
  const CprofStableArray *full;
  uint64_t n_blocks;
  CprofLogBlock last;
} CprofEventLogView;

void cprof_event_log_add (CprofEventLog *self, const CprofEvent *event);
CprofEventLogView cprof_event_log_view (const CprofEventLog *self);
void cprof_event_log_clear (CprofEventLog *self);

/* Pushes the events of block @index, unless none can touch the time range or be of use to @sink.
 * Returns how many there were. */
uint64_t cprof_event_log_replay_block (const CprofEventLogView *view, uint64_t index,
                                       int64_t from_ns, int64_t to_ns, CprofSink *sink);
