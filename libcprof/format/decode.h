/* The decoder. It reads nothing outside the payload that it is given, whatever the bytes are. The
 * caller checks the meaning: that numbers are defined, that times rise and that edges nest.
 *
 *   CprofDecoder decoder = cprof_decoder (chunk, payload, chunk->used);
 *
 *   for (;;)
 *     switch (cprof_decode (&decoder, &site, &record))
 *       {
 *       case CPROF_DECODED_BEGIN: ...site, decoder.state.time_ns...
 *       }
 *
 * Keep the decoder in a local variable, and its address out of other functions, for it to stay in
 * registers. To go on in a live chunk that has grown, keep the state and set @next and @end. */
#pragma once

#include "format/records.h"

#pragma GCC visibility push(hidden)

typedef struct
{
  const uint8_t *next;
  const uint8_t *end;
  CprofCodecState state;
} CprofDecoder;

typedef enum
{
  CPROF_DECODED_END,    /* a plain end, at state.time_ns */
  CPROF_DECODED_BEGIN,  /* a begin, at state.time_ns */
  CPROF_DECODED_RECORD, /* any other record, an end with flags included */
  CPROF_DECODED_ALL,
  CPROF_DECODED_BAD, /* what is at @next is cut short or is no record */
} CprofDecoded;

/* Starts after the list of open sections. @size is chunk->used, or less if the file was cut. */
static inline CprofDecoder
cprof_decoder (const CprofChunkHeader *chunk, const uint8_t *payload, size_t size)
{
  return (CprofDecoder){
    .next = payload + (chunk->open_size < size ? chunk->open_size : size),
    .end = payload + size,
    .state.time_ns = chunk->base_ns,
  };
}

/* Reads the list of open sections into @sections, outermost first, and returns how many there are.
 * @sections has room for chunk->open_size / 2. The list leaves out the outermost sections if
 * chunk->depth is larger than the result. */
size_t cprof_decode_open_sections (const CprofChunkHeader *chunk, const uint8_t *payload,
                                   size_t size, CprofOpenSection *sections);

/* Takes a packed edge from @word, the next eight bytes, or returns CPROF_DECODED_RECORD. */
static inline __attribute__ ((always_inline)) CprofDecoded
cprof_unpack_edge (CprofDecoder *decoder, uint64_t word, uint32_t *site)
{
#define BITS(first, n) ((word >> (first)) & ((1u << (n)) - 1))
#define STEP(size, step_ns)                                                                        \
  (decoder->next += (size), decoder->state.time_ns = (uint64_t) decoder->state.time_ns + (step_ns))
  if ((word & 1) == 0)
    {
      STEP (CPROF_SHORT_END_SIZE, BITS (1, CPROF_SHORT_END_STEP_BITS));
      return CPROF_DECODED_END;
    }
  if (__builtin_expect ((word & 2) == 0, 1))
    {
      *site = BITS (2, CPROF_SHORT_BEGIN_BITS);
      STEP (CPROF_SHORT_BEGIN_SIZE, BITS (2 + CPROF_SHORT_BEGIN_BITS, CPROF_SHORT_BEGIN_BITS));
      return CPROF_DECODED_BEGIN;
    }
  if ((word & 4) == 0)
    {
      *site = BITS (3, CPROF_WIDE_BEGIN_SITE_BITS);
      STEP (CPROF_WIDE_BEGIN_SIZE,
            BITS (3 + CPROF_WIDE_BEGIN_SITE_BITS, CPROF_WIDE_BEGIN_STEP_BITS));
      return CPROF_DECODED_BEGIN;
    }
  if ((word & 8) == 0)
    {
      STEP (CPROF_WIDE_END_SIZE, BITS (4, CPROF_WIDE_END_STEP_BITS));
      return CPROF_DECODED_END;
    }
  return CPROF_DECODED_RECORD;
#undef STEP
#undef BITS
}

/* As cprof_decode(), but out of line, and with a begin's site in record->site. */
CprofDecoded cprof_decode_slowly (CprofDecoder *decoder, CprofRecord *record);

/* Reads the next edge or record, skipping kinds that it does not know. Sets @site for a begin, and
 * @record, whose bytes point into the payload, for CPROF_DECODED_RECORD. */
static inline __attribute__ ((always_inline)) CprofDecoded
cprof_decode (CprofDecoder *decoder, uint32_t *site, CprofRecord *record)
{
  CprofDecoder copy;
  CprofDecoded decoded;
  uint64_t word;

  if (__builtin_expect (decoder->end - decoder->next >= (ptrdiff_t) sizeof word, 1))
    {
      memcpy (&word, decoder->next, sizeof word);
      decoded = cprof_unpack_edge (decoder, word, site);
      if (__builtin_expect (decoded != CPROF_DECODED_RECORD, 1))
        return decoded;
    }

  copy = *decoder;
  decoded = cprof_decode_slowly (&copy, record);
  *decoder = copy;
  if (decoded == CPROF_DECODED_BEGIN)
    *site = record->site;
  return decoded;
}

#pragma GCC visibility pop
