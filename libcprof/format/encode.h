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

/* These three write an edge in a packed form, and return its size, or 0 if it does not fit. */

static inline __attribute__ ((always_inline)) unsigned
cprof_pack_edge (uint8_t *out, CprofEdgeForm form, uint64_t step_ns, uint64_t site)
{
  uint64_t word;

  if (step_ns >= UINT64_C (1) << form.step_bits || site >= UINT64_C (1) << form.site_bits)
    return 0;
  word = form.tag + (site << form.tag_bits) + (step_ns << (form.tag_bits + form.site_bits));
  /* One store is cheaper than an exact size. */
  memcpy (out, &word, form.size <= 2 ? form.size : form.size <= 4 ? 4 : 8);
  return form.size;
}

static inline __attribute__ ((always_inline)) unsigned
cprof_pack_begin (uint8_t *out, uint64_t step_ns, uint64_t site)
{
  unsigned size = cprof_pack_edge (out, CPROF_TINY_BEGIN, step_ns, site);

  if (size == 0)
    size = cprof_pack_edge (out, CPROF_SHORT_BEGIN, step_ns, site);
  return size != 0 ? size : cprof_pack_edge (out, CPROF_WIDE_BEGIN, step_ns, site);
}

static inline __attribute__ ((always_inline)) unsigned
cprof_pack_end (uint8_t *out, uint64_t step_ns)
{
  unsigned size = cprof_pack_edge (out, CPROF_TINY_END, step_ns, 0);

  if (size == 0)
    size = cprof_pack_edge (out, CPROF_SHORT_END, step_ns, 0);
  return size != 0 ? size : cprof_pack_edge (out, CPROF_WIDE_END, step_ns, 0);
}

/* These two write any edge, in its shortest form. @flags are CPROF_ENDING bits. */
uint8_t *cprof_encode_begin (uint8_t *out, CprofCodecState *state, int64_t time_ns, uint32_t site);
uint8_t *cprof_encode_end (uint8_t *out, CprofCodecState *state, int64_t time_ns, uint32_t flags);

#pragma GCC visibility pop
