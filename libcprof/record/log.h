/* A log: a run of name chunks, or of sample chunks, that one thread at a time appends to. */
#pragma once

#include "format/records.h"
#include "record/file.h"

#pragma GCC visibility push(hidden)

/* Starts as zeros. */
typedef struct
{
  CprofChunk chunk;
  uint8_t *cursor;
  CprofCodecState state;
  int64_t retry_ns; /* after a failure, when to ask for a chunk again */
  unsigned failure;
} CprofLog;

/* How long a writer that was refused a chunk drops events before it asks again. */
#define CPROF_RETRY_NS 10000000

static inline size_t
cprof_next_chunk_size (const CprofChunk *previous)
{
  return previous->size < CPROF_LARGEST_CHUNK_SIZE / 2 ? 2 * previous->size
                                                       : CPROF_LARGEST_CHUNK_SIZE;
}

/* Returns 0, a CprofDropCause or CPROF_FILE_IS_CLOSED. */
unsigned cprof_log_append (CprofLog *log, CprofFile *file, CprofChunkKind kind,
                           const CprofRecord *record);
/* Appends a record to a log of names, first giving a definition whose id is 0 a new one. Returns
 * the id, or 0 if there was no room. */
uint32_t cprof_log_define (CprofLog *log, CprofFile *file, CprofRecord *record);
void cprof_log_close (CprofLog *log, CprofFile *file);

#pragma GCC visibility pop
