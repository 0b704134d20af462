/* Turns a sample's time and weight into an interval. */
#include "events/sample-extent.h"

/* perf samples at 99 Hz or more in common use, so a wider gap between counts is idle time. */
#define NEAR_NS 20000000
#define LONE_NS 1000000

CprofExtentKind
cprof_extent_kind (const CprofSampledEvent *event)
{
  if (!(event->flags & CPROF_SAMPLED_TIME))
    return CPROF_EXTENT_COUNT;
  return event->flags & CPROF_SAMPLED_WAITS ? CPROF_EXTENT_WAIT : CPROF_EXTENT_CLOCK;
}

void
cprof_sample_extent (CprofExtentKind kind, const CprofEvent *sample, int64_t previous_end_ns,
                     int64_t *start_ns, int64_t *end_ns)
{
  int64_t length_ns = sample->weight > 0 ? (int64_t) MIN (sample->weight, 0x1p62) : 0;
  int64_t floor_ns = MAX (previous_end_ns, 0);
  int64_t time_ns = MAX (sample->time_ns, floor_ns);
  int64_t reach_ns = kind == CPROF_EXTENT_COUNT ? NEAR_NS : length_ns + length_ns / 2;

  if (kind == CPROF_EXTENT_WAIT)
    {
      *start_ns = time_ns;
      *end_ns = MAX (time_ns, sample->time_ns + MIN (length_ns, INT64_MAX - sample->time_ns));
      return;
    }

  *end_ns = time_ns;
  if (previous_end_ns != CPROF_UNKNOWN && time_ns - floor_ns <= reach_ns)
    *start_ns = floor_ns;
  else
    *start_ns = MAX (floor_ns, time_ns - (kind == CPROF_EXTENT_COUNT ? LONE_NS : length_ns));
}
