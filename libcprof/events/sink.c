/* The tee, and the joining of a section's notes. */
#include "events/sink.h"

#define DEFINE_TEE(what, parameters, ...)                                                          \
  static void tee_##what parameters                                                                \
  {                                                                                                \
    CPROF_PUSH (((CprofTee *) sink)->first, what, __VA_ARGS__);                                    \
    CPROF_PUSH (((CprofTee *) sink)->second, what, __VA_ARGS__);                                   \
  }

/* clang-format off */
DEFINE_TEE (edges, (CprofSink *sink, uint32_t thread, const CprofEdge *list, size_t n), thread, list, n)
DEFINE_TEE (note, (CprofSink *sink, uint32_t thread, const CprofNote *item), thread, item)
DEFINE_TEE (span, (CprofSink *sink, const CprofSpan *item), item)
DEFINE_TEE (point, (CprofSink *sink, const CprofPoint *item), item)
DEFINE_TEE (sample, (CprofSink *sink, const CprofSample *item), item)
DEFINE_TEE (wait, (CprofSink *sink, const CprofWait *item), item)
/* clang-format on */

CprofSink *
cprof_tee_init (CprofTee *tee, CprofSink *first, CprofSink *second)
{
  *tee = (CprofTee){
    { tee_edges, tee_note, tee_span, tee_point, tee_sample, tee_wait },
    first,
    second,
  };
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
