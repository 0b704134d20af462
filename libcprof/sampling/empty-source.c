/* A source with no samples, for a running process where perf is refused: its waits are all that can
 * be recorded. */
#include "sampling/source.h"
#include "sampling/thread.h"

static bool
wait_for (CprofSampleSource *source, int fd, uint64_t timeout_ns)
{
  return cprof_poll_ns (&(struct pollfd){ fd, POLLIN }, 1, timeout_ns) > 0;
}

static void
drain (CprofSampleSource *source, CprofCollector *collector)
{
}

static CprofSourceCount
count (CprofSampleSource *source, unsigned channel)
{
  return (CprofSourceCount){ CPROF_FORMAT_UNKNOWN };
}

static void
do_nothing (CprofSampleSource *source)
{
}

CprofSampleSource *
cprof_empty_source (void)
{
  static CprofSampleSource source = { wait_for, drain, count, do_nothing, do_nothing };

  return &source;
}
