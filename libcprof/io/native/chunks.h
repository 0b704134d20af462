/* Finds the chunks of a .cprof file and, while it grows, what is new in them. */
#pragma once

#include "format/decode.h"
#include "util/progress.h"

/* What a reader could not use. */
typedef struct
{
  uint64_t n_places;
  uint64_t first_offset;
} CprofDamage;

static inline void
cprof_damage_add (CprofDamage *damage, uint64_t offset)
{
  if (damage->n_places++ == 0 || offset < damage->first_offset)
    damage->first_offset = offset;
}

typedef struct
{
  CprofChunkHeader header;
  uint64_t offset;
  /* The part of the payload that is new. It stops short of header.used where the file is cut. */
  uint32_t start;
  uint32_t end;
  CprofCodecState state; /* the decoder at @start; the caller updates it */
  bool is_fresh;         /* no earlier scan returned it */
  bool is_spoilt;        /* damaged or reused: nothing more can be read from it */
  bool is_deferred;
  bool is_replaced;
  uint8_t *copy;
} CprofFoundChunk;

typedef struct
{
  /* What the last scan found. The arrays hold the CprofFoundChunks that have new bytes, by serial.
   */
  CprofFileHeader header;
  CprofHeaderStatus header_status;
  uint64_t file_size;
  GPtrArray *names;
  GPtrArray *samples;
  GPtrArray *events;

  CprofDamage damage;
  bool is_cut;
} CprofChunks;

typedef enum
{
  CPROF_SCAN_AT_REST, /* the file will not change again */
  CPROF_SCAN_GROWING, /* it may, and another scan will follow */
  CPROF_SCAN_GLIMPSE, /* it may, but this is the only scan */
} CprofScan;

/* @fd is a regular file that stays the caller's. */
CprofChunks *cprof_chunks_new (int fd);
void cprof_chunks_free (CprofChunks *chunks);

/* Finds what has been added since the last scan. Every name that the event and sample chunks use is
 * in the name chunks. A chunk is returned only once the earlier chunks of its writer are whole,
 * except in a CPROF_SCAN_GLIMPSE of a keep-latest file. */
gboolean cprof_chunks_scan (CprofChunks *chunks, CprofScan scan, const CprofProgress *progress,
                            GError **error);

/* Returns the new part of @chunk's payload, valid until the next call, or spoils the chunk and
 * returns NULL. */
const uint8_t *cprof_chunks_read (CprofChunks *chunks, CprofFoundChunk *chunk);

/* Starts on @bytes, as cprof_chunks_read() gave them. Times count from @zero_ns. */
CprofDecoder cprof_chunk_decoder (const CprofFoundChunk *chunk, const uint8_t *bytes,
                                  int64_t zero_ns);
/* Counts @chunk as damaged, from here on. */
void cprof_chunks_spoil (CprofChunks *chunks, CprofFoundChunk *chunk);
