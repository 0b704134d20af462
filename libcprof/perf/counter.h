/* The arithmetic of a counter, apart from its system calls. */
#pragma once

#include "cprof-perf.h"

/* What the kernel gives for a read: totals since the event was opened. */
typedef struct
{
  uint64_t count;
  uint64_t enabled_ns;
  uint64_t running_ns;
} CprofCounterReading;

/* Sets the public fields of @counter from what was gained since its last reading. */
void cprof_counter_settle (CprofCounter *counter, const CprofCounterReading *reading);
