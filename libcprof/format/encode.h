/* The encoder. Each function writes at @out, where the caller has made room, and returns the end.
 * It may scribble on the rest of that room. */
#pragma once

#include "format/records.h"

#pragma GCC visibility push(hidden)

/* The room that these need. */
#define CPROF_EDGE_MAX_SIZE 24
#define CPROF_OPEN_SECTION_MAX_SIZE 15
size_t cprof_record_max_size (const CprofRecord *record);

uint8_t *cprof_encode_record (uint8_t *out, CprofCodecState *state, const CprofRecord *record);

/* Writes one entry of a chunk's list of open sections, which runs from the innermost outwards.
 * @inner_ns starts as the chunk's base_ns, and is moved back to the section's begin. */
uint8_t *cprof_encode_open_section (uint8_t *out, int64_t *inner_ns, CprofOpenSection section);

/* These two write an edge in a packed form, or return NULL if it fits none. */

static inline uint8_t *
cprof_pack_begin (uint8_t *out, uint64_t step_ns, uint64_t site)
{
  if (__builtin_expect ((step_ns | site) < 1 << CPROF_SHORT_BEGIN_BITS, 1))
    {
      uint32_t word = 1 + (site << 2) + (step_ns << (2 + CPROF_SHORT_BEGIN_BITS));

      memcpy (out, &word, sizeof word);
      return out + CPROF_SHORT_BEGIN_SIZE;
    }
  if (step_ns < 1 << CPROF_WIDE_BEGIN_STEP_BITS && site < 1 << CPROF_WIDE_BEGIN_SITE_BITS)
    {
      uint64_t word = 3 + (site << 3) + (step_ns << (3 + CPROF_WIDE_BEGIN_SITE_BITS));

      memcpy (out, &word, sizeof word);
      return out + CPROF_WIDE_BEGIN_SIZE;
    }
  return NULL;
}

static inline uint8_t *
cprof_pack_end (uint8_t *out, uint64_t step_ns)
{
  if (__builtin_expect (step_ns < 1 << CPROF_SHORT_END_STEP_BITS, 1))
    {
      uint16_t word = step_ns << 1;

      memcpy (out, &word, sizeof word);
      return out + CPROF_SHORT_END_SIZE;
    }
  if (step_ns < 1 << CPROF_WIDE_END_STEP_BITS)
    {
      uint32_t word = 7 + (step_ns << 4);

      memcpy (out, &word, sizeof word);
      return out + CPROF_WIDE_END_SIZE;
    }
  return NULL;
}

/* These two write any edge, in its shortest form. @flags are CPROF_ENDING bits. */
uint8_t *cprof_encode_begin (uint8_t *out, CprofCodecState *state, int64_t time_ns, uint32_t site);
uint8_t *cprof_encode_end (uint8_t *out, CprofCodecState *state, int64_t time_ns, uint32_t flags);

#pragma GCC visibility pop
