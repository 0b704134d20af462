/* A chunk that is built in memory and then written whole. */
#pragma once

#include "format/encode.h"
#include "util/output.h"

/* A chunk is written once it has this much, which leaves room in its last page for a record. */
#define CPROF_FULL_PAYLOAD_BYTES (256 * 1024 - 1024)

/* A buffer that is all zero is empty. */
typedef struct
{
  uint8_t *payload;
  size_t used;
  size_t capacity;
  CprofCodecState state;
  CprofChunkHeader header; /* the caller sets the kind, the base and what describes a thread */
} CprofChunkBuffer;

/* Returns room for @size more bytes. Fill some, and pass their end to _advance(). */
uint8_t *cprof_chunk_buffer_reserve (CprofChunkBuffer *self, size_t size);

static inline void
cprof_chunk_buffer_advance (CprofChunkBuffer *self, const uint8_t *end)
{
  self->used = end - self->payload;
}

void cprof_chunk_buffer_append (CprofChunkBuffer *self, const CprofRecord *record);
/* Writes the chunk, with the @seal bits added to its seal. The next chunk starts at the time that
 * this one reached. */
void cprof_chunk_buffer_write (CprofChunkBuffer *self, uint64_t serial, uint32_t seal,
                               CprofOutput *output);
/* Frees the memory of a buffer that is empty or no longer wanted. */
void cprof_chunk_buffer_release (CprofChunkBuffer *self);
