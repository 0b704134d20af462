/* The interval that a sample stands for in a flame chart. */
#pragma once

#include "events/sink.h"

typedef enum
{
  CPROF_EXTENT_CLOCK, /* its weight is the time before it */
  CPROF_EXTENT_WAIT,  /* its weight is the time after it */
  CPROF_EXTENT_COUNT, /* its weight is no time: it reaches back to its neighbour, if that is near */
} CprofExtentKind;

CprofExtentKind cprof_extent_kind (const CprofSampledEvent *event);

/* Places @sample, which has a time, after the thread's last one, which ended at @previous_end_ns
 * (or CPROF_UNKNOWN). Intervals never overlap, and those of neighbours that should merge touch. */
void cprof_sample_extent (CprofExtentKind kind, const CprofEvent *sample, int64_t previous_end_ns,
                          int64_t *start_ns, int64_t *end_ns);

/* The length of @event, which has a time. A sample of a wait lasts as long as it weighs. */
static inline int64_t
cprof_event_extent_ns (CprofCatalog *catalog, const CprofEvent *event)
{
  int64_t start_ns, end_ns;

  if (event->kind != CPROF_EVENT_SAMPLE
      || cprof_extent_kind (cprof_catalog_event (catalog, event->event)) != CPROF_EXTENT_WAIT)
    return event->length_ns;
  cprof_sample_extent (CPROF_EXTENT_WAIT, event, CPROF_UNKNOWN, &start_ns, &end_ns);
  return end_ns - start_ns;
}
