/* Appends protocol-buffer fields to a string of bytes. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum
{
  CPROF_WIRE_VARINT = 0,
  CPROF_WIRE_FIXED64 = 1,
  CPROF_WIRE_BYTES = 2,
};

/* These two write at @p, and return the end. A varint takes at most 10 bytes. */
static inline uint8_t *
cprof_proto_put_varint (uint8_t *p, uint64_t value)
{
  for (; value >= 0x80; value >>= 7)
    *p++ = (uint8_t) (value | 0x80);
  *p++ = (uint8_t) value;
  return p;
}

static inline uint8_t *
cprof_proto_put_uint (uint8_t *p, unsigned field, uint64_t value)
{
  return cprof_proto_put_varint (cprof_proto_put_varint (p, field << 3 | CPROF_WIRE_VARINT), value);
}

/* A bare varint, for a packed field. */
void cprof_proto_varint (GString *out, uint64_t value);
void cprof_proto_uint (GString *out, unsigned field, uint64_t value);
void cprof_proto_double (GString *out, unsigned field, double value);
/* A NULL @text leaves the field out. */
void cprof_proto_string (GString *out, unsigned field, const char *text);

/* Starts a nested message or a packed field. Pass the result to cprof_proto_close(). */
size_t cprof_proto_open (GString *out, unsigned field);
void cprof_proto_close (GString *out, size_t start);
