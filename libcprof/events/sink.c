/* Shorthands for pushing, the tee, and the joining of a section's notes. */
#include "events/sink.h"

void
cprof_sink_push_note (CprofSink *sink, uint32_t thread, const CprofNote *note)
{
  cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_NOTE, thread, CPROF_UNKNOWN, .note = *note });
}

void
cprof_sink_push_point (CprofSink *sink, const CprofPoint *point)
{
  cprof_sink_push (sink,
                   &(CprofEvent){ point->kind, point->thread, point->time_ns, .site = point->site,
                                  .value = point->value, .bytes = point->bytes });
}

static void
tee_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  cprof_sink_push_edges (((CprofTee *) sink)->first, thread, edges, n_edges);
  cprof_sink_push_edges (((CprofTee *) sink)->second, thread, edges, n_edges);
}

static void
tee_event (CprofSink *sink, const CprofEvent *event)
{
  cprof_sink_push (((CprofTee *) sink)->first, event);
  cprof_sink_push (((CprofTee *) sink)->second, event);
}

CprofSink *
cprof_tee_init (CprofTee *tee, CprofSink *first, CprofSink *second)
{
  *tee = (CprofTee){ { tee_edges, tee_event, first->ignored & second->ignored }, first, second };
  return &tee->sink;
}

void
cprof_open_note_add (CprofOpenNote *self, const CprofNote *note)
{
  if (note->text != NULL && self->text == NULL)
    self->text = g_string_new (note->text);
  else if (note->text != NULL)
    g_string_append (g_string_append_c (self->text, '\n'), note->text);
  if (note->rgb != CPROF_NO_COLOR)
    self->rgb = note->rgb;
}

void
cprof_open_note_clear (CprofOpenNote *self)
{
  if (self->text != NULL)
    g_string_free (self->text, TRUE);
  *self = CPROF_OPEN_NOTE_EMPTY;
}
