/* Grows a chunk's payload, and frames it with a header and padding. */
#include "io/native/chunk-buffer.h"

uint8_t *
cprof_chunk_buffer_reserve (CprofChunkBuffer *self, size_t size)
{
  if (G_UNLIKELY (size > self->capacity - self->used))
    {
      self->capacity = MAX (self->used + size, 2 * self->capacity);
      self->payload = g_realloc (self->payload, self->capacity);
    }
  return self->payload + self->used;
}

void
cprof_chunk_buffer_append (CprofChunkBuffer *self, const CprofRecord *record)
{
  uint8_t *out = cprof_chunk_buffer_reserve (self, cprof_record_max_size (record));

  cprof_chunk_buffer_advance (self, cprof_encode_record (out, &self->state, record));
}

void
cprof_chunk_buffer_write (CprofChunkBuffer *self, uint64_t serial, uint32_t seal,
                          CprofOutput *output)
{
  static const uint8_t padding[CPROF_CHUNK_ALIGN];
  CprofChunkHeader *header = &self->header;

  header->serial = serial;
  header->size = cprof_chunk_size_for (self->used);
  header->used = self->used;
  header->sealed = 1 | seal;
  header->end_ns = header->kind == CPROF_CHUNK_EVENTS ? self->state.time_ns : 0;
  header->payload_check = cprof_format_checksum (self->payload, self->used) ^ header->end_ns;
  cprof_chunk_publish (header);

  cprof_output_write (output, header, sizeof *header);
  cprof_output_write (output, self->payload, self->used);
  cprof_output_write (output, padding, header->size - sizeof *header - self->used);

  self->used = 0;
  self->state = (CprofCodecState){ .time_ns = self->state.time_ns };
  header->base_ns = self->state.time_ns;
}

void
cprof_chunk_buffer_release (CprofChunkBuffer *self)
{
  g_clear_pointer (&self->payload, g_free);
  self->capacity = self->used = 0;
}
