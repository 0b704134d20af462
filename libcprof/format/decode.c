/* Turns bytes into records, trusting none of them. */
#include "format/decode.h"

#include "base/varint.h"
#include "format/schema.h"

static bool
decode_fields (const uint8_t *next, const uint8_t *end, CprofCodecState *state, CprofRecord *record)
{
  for (const CprofField *field = cprof_record_fields[record->kind]; field->coding; field++)
    {
      void *place = (char *) record + field->offset;
      uint64_t value = 0;

      if (next < end && !cprof_get_varint (&next, end, &value))
        return false;

      switch (field->coding)
        {
        case CPROF_FIELD_U32:
          if (value > UINT32_MAX)
            return false;
          *(uint32_t *) place = value;
          break;
        case CPROF_FIELD_OPTIONAL:
          *(uint64_t *) place = cprof_unzigzag (value - 1);
          break;
        case CPROF_FIELD_REAL:
          value = __builtin_bswap64 (value);
          memcpy (place, &value, sizeof value);
          break;
        case CPROF_FIELD_BYTES:
          *(CprofBytes *) place = (CprofBytes){ 0 };
          if (value == 0)
            break;
          if (value - 1 > (size_t) (end - next))
            return false;
          *(CprofBytes *) place = (CprofBytes){ (const char *) next, value - 1 };
          next += value - 1;
          break;
        case CPROF_FIELD_TIME:
          *(int64_t *) place = state->time_ns = state->time_ns + cprof_unzigzag (value);
          break;
        case CPROF_FIELD_OFFSET:
          *(uint64_t *) place = state->time_ns + cprof_unzigzag (value);
          break;
        case CPROF_FIELD_WEIGHT:
          *(uint64_t *) place = state->weight += cprof_unzigzag (value);
          break;
        case CPROF_FIELD_EVENT:
          *(uint32_t *) place = state->event += cprof_unzigzag (value);
          break;
        default:
          *(uint64_t *) place = value;
        }
    }
  return true;
}

/* Reads a packed edge that may lie in the last few bytes. */
static CprofDecoded
decode_edge (CprofDecoder *decoder, uint32_t *site)
{
  size_t left = decoder->end - decoder->next;
  uint8_t bytes[sizeof (uint64_t)] = { 0 };
  CprofDecoder padded = { bytes, bytes + sizeof bytes, decoder->state };
  CprofDecoded decoded;
  uint64_t word;

  memcpy (bytes, decoder->next, left < sizeof bytes ? left : sizeof bytes);
  memcpy (&word, bytes, sizeof word);
  decoded = cprof_unpack_edge (&padded, word, site);
  if ((size_t) (padded.next - bytes) > left)
    return CPROF_DECODED_BAD;

  decoder->next += padded.next - bytes;
  decoder->state = padded.state;
  return decoded;
}

CprofDecoded
cprof_decode_slowly (CprofDecoder *decoder, CprofRecord *record)
{
  while (decoder->next < decoder->end)
    {
      const uint8_t *next = decoder->next;
      uint64_t tag, kind, length;

      if ((*next & CPROF_RECORD_TAG) != CPROF_RECORD_TAG)
        return decode_edge (decoder, &record->site);

      if (!cprof_get_varint (&next, decoder->end, &tag)
          || !cprof_get_varint (&next, decoder->end, &length)
          || length > (size_t) (decoder->end - next))
        return CPROF_DECODED_BAD;

      kind = tag >> 4;
      if (kind >= CPROF_N_RECORD_KINDS || cprof_record_fields[kind][0].coding == CPROF_FIELD_NONE)
        {
          decoder->next = next + length;
          continue;
        }

      record->kind = kind;
      if (!decode_fields (next, next + length, &decoder->state, record))
        return CPROF_DECODED_BAD;
      decoder->next = next + length;

      if (kind == CPROF_RECORD_BEGIN)
        return CPROF_DECODED_BEGIN;
      if (kind == CPROF_RECORD_END && record->flags == 0)
        return CPROF_DECODED_END;
      return CPROF_DECODED_RECORD;
    }
  return CPROF_DECODED_ALL;
}

size_t
cprof_decode_open_sections (const CprofChunkHeader *chunk, const uint8_t *payload, size_t size,
                            CprofOpenSection *sections)
{
  const uint8_t *end = payload + (chunk->open_size < size ? chunk->open_size : size);
  uint64_t begin_ns = chunk->base_ns, site, step_ns;
  size_t n = 0;

  while (n < chunk->depth && cprof_get_varint (&payload, end, &site) && site <= UINT32_MAX
         && cprof_get_varint (&payload, end, &step_ns))
    {
      begin_ns -= step_ns;
      sections[n++] = (CprofOpenSection){ begin_ns, site };
    }

  for (size_t i = 0; i < n / 2; i++)
    {
      CprofOpenSection inner = sections[i];

      sections[i] = sections[n - 1 - i];
      sections[n - 1 - i] = inner;
    }
  return n;
}
