/* The sink: what every reader pushes events to.
 *
 * A reader promises:
 * - Times are nanoseconds from the start of the trace, never negative.
 * - Every number is in the catalog before an event uses it.
 * - A thread's edges never go back in time, and nest: each end closes the innermost begin, and by
 *   the end of the input every begin has had one.
 * - A note adds to the innermost open section of its thread, of which there is one.
 * - A thread's samples of one event come in time order, and so does each kind with CPROF_IN_ORDER.
 * - Unless a file is being followed, a thread's waits come before its edges.
 * Nothing else is ordered. A sink copies what it keeps. */
#pragma once

#include "events/event.h"

/* Embed one as the first member of a struct, and never change it. A function may be NULL. */
typedef struct CprofSink CprofSink;
struct CprofSink
{
  void (*edges) (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges);
  void (*event) (CprofSink *sink, const CprofEvent *event);
  CprofEventKinds ignored; /* it is given none of these, and readers may skip the work for them */
};

/* Whether @sink has a use for any of @kinds. */
static inline gboolean
cprof_sink_takes (const CprofSink *sink, CprofEventKinds kinds)
{
  return sink->event != NULL && (kinds & ~sink->ignored) != 0;
}

static inline void
cprof_sink_push_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  if (sink->edges != NULL)
    sink->edges (sink, thread, edges, n_edges);
}

static inline void
cprof_sink_push (CprofSink *sink, const CprofEvent *event)
{
  if (cprof_sink_takes (sink, CPROF_KIND (event->kind)))
    sink->event (sink, event);
}

void cprof_sink_push_note (CprofSink *sink, uint32_t thread, const CprofNote *note);
void cprof_sink_push_point (CprofSink *sink, const CprofPoint *point);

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
