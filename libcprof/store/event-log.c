/* Encodes events into blocks that never move, and decodes those that a replay needs. */
#include "store/event-log.h"

#include "events/event-record.h"
#include "format/decode.h"
#include "format/encode.h"

/* About a thousand events: what a look at one instant has to decode. */
#define BLOCK_BYTES 16384

static void
start_block (CprofEventLog *self, int64_t time_ns, size_t min_size)
{
  if (self->last.records != NULL)
    CPROF_STABLE_APPEND (&self->full, &self->last);
  self->capacity = MAX (BLOCK_BYTES, min_size);
  self->last = (CprofLogBlock){ g_malloc (self->capacity), 0, time_ns, time_ns, time_ns };
  self->size_bytes += self->capacity + sizeof self->last;
}

void
cprof_event_log_add (CprofEventLog *self, const CprofEvent *event)
{
  CprofRecord record = cprof_event_to_record (event, event->kind);
  CprofLogBlock *block = &self->last;
  size_t max_size;

  /* With its NUL, a text can be replayed from where it lies. */
  if (record.text.data != NULL)
    record.text.length = strlen (record.text.data) + 1;
  max_size = cprof_record_max_size (&record);
  if (max_size > self->capacity - block->used)
    start_block (self, event->time_ns, max_size);

  block->used = cprof_encode_record (block->records + block->used,
                                     &(CprofCodecState){ block->base_ns }, &record)
                - block->records;
  block->start_ns = MIN (block->start_ns, event->time_ns);
  block->end_ns = MAX (block->end_ns, cprof_event_end_ns (event));
  block->kinds |= CPROF_KIND (event->kind);
}

CprofEventLogView
cprof_event_log_view (const CprofEventLog *self)
{
  return (CprofEventLogView){ &self->full, self->full.length + (self->last.records != NULL),
                              self->last };
}

void
cprof_event_log_clear (CprofEventLog *self)
{
  for (uint64_t i = 0; i < self->full.length; i++)
    g_free (CPROF_STABLE_AT (&self->full, CprofLogBlock, i)->records);
  cprof_stable_array_clear (&self->full);
  g_free (self->last.records);
}

uint64_t
cprof_event_log_replay_block (const CprofEventLogView *view, uint64_t index, int64_t from_ns,
                              int64_t to_ns, CprofSink *sink)
{
  const CprofLogBlock *block =
      index + 1 < view->n_blocks ? CPROF_STABLE_AT (view->full, CprofLogBlock, index) : &view->last;
  CprofDecoder decoder = { block->records, block->records + block->used, { block->base_ns } };
  CprofRecord record = { 0 };
  uint64_t n_events = 0;

  if (block->end_ns < from_ns || block->start_ns > to_ns || !cprof_sink_takes (sink, block->kinds))
    return 0;
  for (; cprof_decode_slowly (&decoder, &record) == CPROF_DECODED_RECORD; n_events++)
    {
      CprofEvent event = cprof_record_to_event (&record, (CprofEventKind) record.type);

      event.note.text = record.text.data;
      cprof_sink_push (sink, &event);
    }
  return n_events;
}
