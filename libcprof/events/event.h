/* What readers push to a sink: the edges of nested sections, and one event for all the rest. */
#pragma once

#include "events/catalog.h"
#include "format/records.h"

/* How a section ended. The values are those of the CPROF_ENDING flags. */
typedef enum
{
  CPROF_EDGE_END,
  CPROF_EDGE_END_CUT = CPROF_ENDING_CUT,
  CPROF_EDGE_END_UNFINISHED = CPROF_ENDING_UNFINISHED,
  CPROF_EDGE_BEGIN,
} CprofEdgeKind;

/* The begin or the end of a section that nests. */
typedef struct
{
  int64_t time_ns;
  uint32_t site; /* of a begin only */
  uint32_t kind; /* a CprofEdgeKind */
} CprofEdge;

#define CPROF_NO_COLOR UINT32_MAX

/* What a program added to one section. */
typedef struct
{
  const char *text; /* UTF-8, or NULL; several texts on one section are joined by newlines */
  uint32_t rgb;     /* or CPROF_NO_COLOR */
} CprofNote;

/* Every event has a kind, a thread and a time. format/event-kinds.h says which other fields it has;
 * length_ns is 0 where it has none, and the rest then mean nothing. The numbers are the catalog's.
 * In a kind with a TYPED record, any of them but the thread may be CPROF_NONE. */
typedef struct
{
  CprofEventKind kind;
  uint32_t thread;
  int64_t time_ns; /* CPROF_UNKNOWN for a note, and for samples from a file without times */
  int64_t length_ns;
  uint32_t site;
  uint32_t stack;
  uint32_t flags; /* as in its record */
  uint32_t event; /* a CprofSampledEvent */
  union
  {
    double value;  /* of a plot; may be NaN or infinite */
    double weight; /* of a sample, in its event's unit */
  };
  uint64_t bytes;
  uint64_t id;     /* a number that the program chose, or an address */
  uint32_t object; /* a site that names a file or a lock */
  /* The other party, such as a lock's holder or a waker, and where it was. */
  uint32_t other_thread;
  uint32_t other_stack;
  CprofNote note;
} CprofEvent;

/* A set of kinds. */
typedef uint64_t CprofEventKinds;
#define CPROF_KIND(kind) (UINT64_C (1) << (kind))
G_STATIC_ASSERT (CPROF_N_EVENT_KINDS <= 64);

static inline int64_t
cprof_event_end_ns (const CprofEvent *event)
{
  return event->time_ns + event->length_ns;
}

/* Takes the flags of an end, or of a kind with CPROF_HAS_ENDING. */
static inline CprofEdgeKind
cprof_ending (uint32_t flags)
{
  if (flags & CPROF_ENDING_UNFINISHED)
    return CPROF_EDGE_END_UNFINISHED;
  return flags & CPROF_ENDING_CUT ? CPROF_EDGE_END_CUT : CPROF_EDGE_END;
}

static inline CprofEvent
cprof_sample_event (int64_t time_ns, double weight, uint32_t stack, uint32_t thread, uint32_t event)
{
  return (CprofEvent){
    CPROF_EVENT_SAMPLE, thread, time_ns, .stack = stack, .event = event, .weight = weight,
  };
}

static inline CprofEvent
cprof_wait_event (int64_t start_ns, int64_t end_ns, uint32_t thread, gboolean was_preempted)
{
  return (CprofEvent){
    CPROF_EVENT_WAIT,
    thread,
    start_ns,
    end_ns - start_ns,
    .flags = was_preempted ? CPROF_WAS_PREEMPTED : 0,
  };
}

/* A snapshot, a plot's value, a mark or a frame in a third of the room, for those who keep many. */
typedef struct
{
  int64_t time_ns;
  union
  {
    uint64_t bytes;
    double value;
  };
  uint32_t site;
  uint32_t thread;
  CprofEventKind kind;
} CprofPoint;

static inline CprofPoint
cprof_event_to_point (const CprofEvent *event)
{
  CprofPoint point = { event->time_ns, { 0 }, event->site, event->thread, event->kind };

  if (cprof_event_traits (event->kind) & CPROF_HAS_BYTES)
    point.bytes = event->bytes;
  else if (cprof_event_traits (event->kind) & CPROF_HAS_VALUE)
    point.value = event->value;
  return point;
}
