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

static inline __attribute__ ((always_inline)) CprofDecoded
cprof_unpack_form (CprofDecoder *decoder, CprofEdgeForm form, uint64_t word, uint32_t *site)
{
  uint64_t step_ns = word >> (form.tag_bits + form.site_bits) & ((1u << form.step_bits) - 1);

  decoder->next += form.size;
  decoder->state.time_ns = decoder->state.time_ns + step_ns;
  if (form.site_bits == 0)
    return CPROF_DECODED_END;
  *site = word >> form.tag_bits & ((1u << form.site_bits) - 1);
  return CPROF_DECODED_BEGIN;
}

/* Takes a packed edge from @word, the next eight bytes, or returns CPROF_DECODED_RECORD. */
static inline __attribute__ ((always_inline)) CprofDecoded
cprof_unpack_edge (CprofDecoder *decoder, uint64_t word, uint32_t *site)
{
  if ((word & 1) == 0)
    return (word & 2) == 0 ? cprof_unpack_form (decoder, CPROF_TINY_END, word, site)
                           : cprof_unpack_form (decoder, CPROF_SHORT_END, word, site);
  if ((word & 2) == 0)
    return cprof_unpack_form (decoder, CPROF_TINY_BEGIN, word, site);
  if (__builtin_expect ((word & 4) == 0, 1))
    return cprof_unpack_form (decoder, CPROF_SHORT_BEGIN, word, site);
  if ((word & 8) == 0)
    return (word & 16) == 0 ? cprof_unpack_form (decoder, CPROF_WIDE_END, word, site)
                            : cprof_unpack_form (decoder, CPROF_WIDE_BEGIN, word, site);
  return CPROF_DECODED_RECORD;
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
