/* Turns records into bytes. */
#include "format/encode.h"

#include "base/varint.h"
#include "format/schema.h"

/* Returns the varint that stands for the field at @place. */
static inline uint64_t
code_field (CprofFieldCoding coding, const void *place, CprofCodecState *state)
{
  const CprofBytes *bytes = place;
  uint64_t value, previous;

  switch (coding)
    {
    case CPROF_FIELD_U32:
      return *(const uint32_t *) place;
    case CPROF_FIELD_OPTIONAL:
      return cprof_zigzag (*(const uint64_t *) place) + 1;
    case CPROF_FIELD_REAL:
      memcpy (&value, place, sizeof value);
      return __builtin_bswap64 (value);
    case CPROF_FIELD_BYTES:
      return bytes->data != NULL ? bytes->length + 1 : 0;
    case CPROF_FIELD_TIME:
      previous = state->time_ns;
      state->time_ns = *(const int64_t *) place;
      return cprof_zigzag (state->time_ns - previous);
    case CPROF_FIELD_OFFSET:
      return cprof_zigzag (*(const uint64_t *) place - state->time_ns);
    case CPROF_FIELD_WEIGHT:
      previous = state->weight;
      state->weight = *(const uint64_t *) place;
      return cprof_zigzag (state->weight - previous);
    case CPROF_FIELD_EVENT:
      previous = state->event;
      state->event = *(const uint32_t *) place;
      return cprof_zigzag (state->event - previous);
    default:
      return *(const uint64_t *) place;
    }
}

size_t
cprof_record_max_size (const CprofRecord *record)
{
  size_t size = 2 + CPROF_MAX_VARINT_SIZE;

  for (const CprofField *field = cprof_record_fields[record->kind]; field->coding; field++)
    {
      size += CPROF_MAX_VARINT_SIZE;
      if (field->coding == CPROF_FIELD_BYTES)
        size += ((const CprofBytes *) ((const char *) record + field->offset))->length;
    }
  return size;
}

/* Puts the length before a body that was written after a gap of one byte. */
static inline uint8_t *
close_body (uint8_t *body, uint8_t *end)
{
  uint8_t varint[CPROF_MAX_VARINT_SIZE];
  size_t length = end - body, varint_size;

  if (length < 0x80)
    {
      body[-1] = length;
      return end;
    }
  varint_size = cprof_put_varint (varint, length) - varint;
  memmove (body - 1 + varint_size, body, length);
  memcpy (body - 1, varint, varint_size);
  return end - 1 + varint_size;
}

uint8_t *
cprof_encode_record (uint8_t *out, CprofCodecState *state, const CprofRecord *record)
{
  uint8_t *body = cprof_put_varint (out, record->kind << 4 | CPROF_RECORD_TAG) + 1;
  uint8_t *end = body;

  out = body;
  for (const CprofField *field = cprof_record_fields[record->kind]; field->coding; field++)
    {
      const void *place = (const char *) record + field->offset;
      uint64_t value = code_field (field->coding, place, state);

      out = cprof_put_varint (out, value);
      /* Zeros at the end are left out. */
      if (value == 0)
        continue;
      if (field->coding == CPROF_FIELD_BYTES)
        out = mempcpy (out, ((const CprofBytes *) place)->data, value - 1);
      end = out;
    }
  return close_body (body, end);
}

uint8_t *
cprof_encode_open_section (uint8_t *out, int64_t *inner_ns, CprofOpenSection section)
{
  out = cprof_put_varint (out, section.site);
  out = cprof_put_varint (out, (uint64_t) *inner_ns - section.begin_ns);
  *inner_ns = section.begin_ns;
  return out;
}

/* Encodes a begin or an end directly, which is cheaper than filling a whole CprofRecord. */
static uint8_t *
encode_long_edge (uint8_t *out, CprofRecordKind kind, uint64_t step_ns, uint32_t argument)
{
  uint8_t *body = cprof_put_varint (out, kind << 4 | CPROF_RECORD_TAG) + 1;

  out = cprof_put_varint (body, cprof_zigzag (step_ns));
  return close_body (body, argument != 0 ? cprof_put_varint (out, argument) : out);
}

uint8_t *
cprof_encode_begin (uint8_t *out, CprofCodecState *state, int64_t time_ns, uint32_t site)
{
  uint64_t step_ns = (uint64_t) time_ns - state->time_ns;
  unsigned size = cprof_pack_begin (out, step_ns, site);

  state->time_ns = time_ns;
  return size != 0 ? out + size : encode_long_edge (out, CPROF_RECORD_BEGIN, step_ns, site);
}

uint8_t *
cprof_encode_end (uint8_t *out, CprofCodecState *state, int64_t time_ns, uint32_t flags)
{
  uint64_t step_ns = (uint64_t) time_ns - state->time_ns;
  unsigned size = flags == 0 ? cprof_pack_end (out, step_ns) : 0;

  state->time_ns = time_ns;
  return size != 0 ? out + size : encode_long_edge (out, CPROF_RECORD_END, step_ns, flags);
}
