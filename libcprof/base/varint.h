/* Varints, as in traces and protocol buffers: seven bits a byte, the lowest first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CPROF_MAX_VARINT_SIZE 10

/* Writes @value at @out, and returns the end. */
static inline uint8_t *
cprof_put_varint (uint8_t *out, uint64_t value)
{
  for (; value >= 0x80; value >>= 7)
    *out++ = (uint8_t) (value | 0x80);
  *out++ = (uint8_t) value;
  return out;
}

/* Reads the varint at *@next and steps past it. Returns false if it is too long or cut by @end. */
static inline bool
cprof_get_varint (const uint8_t **next, const uint8_t *end, uint64_t *value)
{
  *value = 0;
  for (unsigned shift = 0; shift < 64 && *next < end; shift += 7)
    {
      uint8_t byte = *(*next)++;

      *value |= (uint64_t) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return true;
    }
  return false;
}
