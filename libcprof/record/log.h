/* A log: a run of name chunks, or of sample chunks, that one thread at a time appends to. */
#pragma once

#include "format/records.h"
#include "record/file.h"

#pragma GCC visibility push(hidden)

#define CPROF_MAX_LOG_SLOTS 32

/* Starts as zeros. */
typedef struct
{
  CprofChunk chunk;
  uint8_t *cursor;
  CprofCodecState state;
  int64_t retry_ns; /* after a failure, when to ask for a chunk again */
  unsigned failure;
  uint64_t n_chunks;

  /* Of samples that have editions. */
  uint64_t edition;
  uint32_t writer;
  int64_t horizon_ns;

  /* Of names that take their chunks from the ring, and hold them until the process dies. */
  bool is_in_ring;
  uint32_t n_slots;
  uint32_t slots[CPROF_MAX_LOG_SLOTS];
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
/* The samples from now on refer to the edition with the serial @edition. */
void cprof_log_set_edition (CprofLog *log, CprofFile *file, uint64_t edition);
/* Makes the names in the ring count as new, so that they outlast the process's recent events. */
void cprof_log_touch (const CprofLog *log, CprofFile *file);
void cprof_log_close (CprofLog *log, CprofFile *file);

#pragma GCC visibility pop
