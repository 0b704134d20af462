/* Appends protocol-buffer fields to a string of bytes. */
#pragma once

#include "base/varint.h"
#include "util/wire-type.h"

#include <glib.h>

/* Writes a field at @p, and returns the end. */
static inline uint8_t *
cprof_proto_put_uint (uint8_t *p, unsigned field, uint64_t value)
{
  return cprof_put_varint (cprof_put_varint (p, field << 3 | CPROF_WIRE_VARINT), value);
}

/* A bare varint, for a packed field. */
void cprof_proto_varint (GString *out, uint64_t value);
void cprof_proto_uint (GString *out, unsigned field, uint64_t value);
void cprof_proto_fixed (GString *out, unsigned field, uint64_t value);
void cprof_proto_double (GString *out, unsigned field, double value);
/* A NULL @text leaves the field out. */
void cprof_proto_string (GString *out, unsigned field, const char *text);

/* Starts a nested message or a packed field. Pass the result to cprof_proto_close(). */
size_t cprof_proto_open (GString *out, unsigned field);
void cprof_proto_close (GString *out, size_t start);
