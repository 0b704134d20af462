/* The sink: what every reader pushes events to.
 *
 * A reader promises:
 * - Times are nanoseconds from the start of the trace, never negative.
 * - Every number is in the catalog before an event uses it.
 * - A thread's edges never go back in time, and nest: each end closes the innermost begin, and by
 *   the end of the input every begin has had one.
 * - A thread's samples of one event, its marks, its frames and its waits each come in time order,
 *   and waits do not overlap.
 * - Unless a file is being followed, a thread's waits come before its edges.
 * Nothing else is ordered. A sink copies what it keeps. */
#pragma once

#include "events/catalog.h"

/* How a section ended. */
typedef enum
{
  CPROF_EDGE_END,
  CPROF_EDGE_END_CUT,        /* it finished, but a time range cut off its start or its end */
  CPROF_EDGE_END_UNFINISHED, /* no end was recorded: the time is the last at which it was open */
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

/* A section that need not nest: it overlaps others on its thread, or is async. */
typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t site;
  uint32_t thread; /* where it began */
  uint64_t id;     /* of an async section */
  CprofEdgeKind ending;
  gboolean is_async;
  gboolean is_recursive; /* it lies inside a finished one of the same site and thread */
  CprofNote note;
} CprofSpan;

typedef enum
{
  CPROF_POINT_SNAPSHOT,          /* bytes that the program gave */
  CPROF_POINT_SNAPSHOT_RESIDENT, /* the two halves of cprof_snapshot_process() */
  CPROF_POINT_SNAPSHOT_HEAP,
  CPROF_POINT_PLOT,
  CPROF_POINT_PLOT_BYTES, /* a plot whose value is a size */
  CPROF_POINT_MARK,
  CPROF_POINT_FRAME, /* one frame ends and the next begins */
} CprofPointKind;

/* Something that happens at one instant. The site's name is its label. */
typedef struct
{
  int64_t time_ns;
  union
  {
    uint64_t bytes; /* of a snapshot */
    double value;   /* of a plot; may be NaN or infinite */
  };
  uint32_t site;
  uint32_t thread;
  CprofPointKind kind;
} CprofPoint;

typedef struct
{
  int64_t time_ns; /* CPROF_UNKNOWN, for all of an event's samples, where a file has no times */
  double weight;   /* in the event's unit; whole unless a folded file says otherwise */
  uint32_t stack;  /* never CPROF_NONE */
  uint32_t thread;
  uint32_t event;
} CprofSample;

/* Time that a thread spent off the CPU. */
typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t thread;
  gboolean preempted; /* it was ready to run */
} CprofWait;

/* Embed one as the first member of a struct. A NULL function ignores that kind of event. */
typedef struct CprofSink CprofSink;
struct CprofSink
{
  void (*edges) (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges);
  /* Adds to the innermost open section of @thread, of which there is one. */
  void (*note) (CprofSink *sink, uint32_t thread, const CprofNote *note);
  void (*span) (CprofSink *sink, const CprofSpan *span);
  void (*point) (CprofSink *sink, const CprofPoint *point);
  void (*sample) (CprofSink *sink, const CprofSample *sample);
  void (*wait) (CprofSink *sink, const CprofWait *wait);
};

/* Calls one of a sink's functions if it has it: CPROF_PUSH (sink, point, &point). */
#define CPROF_PUSH(sink, what, ...)                                                                \
  G_STMT_START                                                                                     \
  {                                                                                                \
    if ((sink)->what != NULL)                                                                      \
      (sink)->what ((sink), __VA_ARGS__);                                                          \
  }                                                                                                \
  G_STMT_END

/* A sink that passes every event to two others. */
typedef struct
{
  CprofSink sink;
  CprofSink *first;
  CprofSink *second;
} CprofTee;

CprofSink *cprof_tee_init (CprofTee *tee, CprofSink *first, CprofSink *second);

/* The notes of a section that is still open, joined. */
typedef struct
{
  GString *text; /* or NULL */
  uint32_t rgb;
} CprofOpenNote;

#define CPROF_OPEN_NOTE_EMPTY ((CprofOpenNote){ NULL, CPROF_NO_COLOR })

void cprof_open_note_add (CprofOpenNote *self, const CprofNote *note);
void cprof_open_note_clear (CprofOpenNote *self);

static inline gboolean
cprof_open_note_is_empty (const CprofOpenNote *self)
{
  return self->text == NULL && self->rgb == CPROF_NO_COLOR;
}
