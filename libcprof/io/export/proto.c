/* The wire format of protocol buffers. */
#include "io/export/proto.h"

#include <string.h>

void
cprof_proto_varint (GString *out, uint64_t value)
{
  uint8_t bytes[CPROF_MAX_VARINT_SIZE];
  const uint8_t *end;

  /* Nearly every tag and most values. */
  if (G_LIKELY (value < 0x80))
    {
      g_string_append_c (out, (char) value);
      return;
    }
  end = cprof_put_varint (bytes, value);
  /* Appending one byte is inlined, which makes it faster than one call for all. */
  for (const uint8_t *byte = bytes; byte < end; byte++)
    g_string_append_c (out, (char) *byte);
}

void
cprof_proto_uint (GString *out, unsigned field, uint64_t value)
{
  cprof_proto_varint (out, field << 3 | CPROF_WIRE_VARINT);
  cprof_proto_varint (out, value);
}

void
cprof_proto_fixed (GString *out, unsigned field, uint64_t value)
{
  value = GUINT64_TO_LE (value);
  cprof_proto_varint (out, field << 3 | CPROF_WIRE_FIXED64);
  g_string_append_len (out, (const char *) &value, sizeof value);
}

void
cprof_proto_double (GString *out, unsigned field, double value)
{
  uint64_t bits;

  memcpy (&bits, &value, sizeof bits);
  cprof_proto_fixed (out, field, bits);
}

void
cprof_proto_string (GString *out, unsigned field, const char *text)
{
  if (text == NULL)
    return;
  cprof_proto_varint (out, field << 3 | CPROF_WIRE_BYTES);
  cprof_proto_varint (out, strlen (text));
  g_string_append (out, text);
}

size_t
cprof_proto_open (GString *out, unsigned field)
{
  cprof_proto_varint (out, field << 3 | CPROF_WIRE_BYTES);
  g_string_append_c (out, 0);
  return out->len;
}

void
cprof_proto_close (GString *out, size_t start)
{
  uint8_t length[CPROF_MAX_VARINT_SIZE];
  gssize n_bytes = cprof_put_varint (length, out->len - start) - length;

  /* Most messages are short, so only one byte was set aside. */
  out->str[start - 1] = (char) length[0];
  if (n_bytes > 1)
    g_string_insert_len (out, (gssize) start, (const char *) length + 1, n_bytes - 1);
}
