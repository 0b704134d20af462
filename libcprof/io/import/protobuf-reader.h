/* Reads the fields of a protocol buffer, from a message in memory or from the input. */
#pragma once

#include "base/varint.h"
#include "io/import/text-input.h"
#include "util/wire-type.h"

typedef struct
{
  uint32_t number;
  CprofWireType type;
  uint64_t value;   /* 0 in a field of bytes */
  CprofSlice bytes; /* a string, a message or packed numbers; empty in a field of another type */
} CprofProtobufField;

/* What is left of a message. */
typedef struct
{
  const uint8_t *next;
  const uint8_t *end;
  gboolean is_damaged; /* reading stopped at something that is not a whole field */
} CprofProtobufReader;

static inline CprofProtobufReader
cprof_protobuf_reader (CprofSlice message)
{
  const uint8_t *start = (const uint8_t *) message.start;

  return (CprofProtobufReader){ start, message.length > 0 ? start + message.length : start };
}

/* Reads a field but for its bytes, of which it only sets the start and the length. Returns FALSE,
 * with self->next anywhere in the field, if it is cut short or is not a field. */
static inline gboolean
cprof_protobuf_read_head (CprofProtobufReader *self, CprofProtobufField *field)
{
  uint64_t tag;
  uint64_t length;

  if (!cprof_get_varint (&self->next, self->end, &tag) || tag < 8 || tag > UINT32_MAX)
    return FALSE;
  *field = (CprofProtobufField){ tag >> 3, tag & 7, 0, { "", 0 } };
  switch (field->type)
    {
    case CPROF_WIRE_VARINT:
      return cprof_get_varint (&self->next, self->end, &field->value);
    case CPROF_WIRE_BYTES:
      if (!cprof_get_varint (&self->next, self->end, &length))
        return FALSE;
      field->bytes = (CprofSlice){ (const char *) self->next, length };
      return TRUE;
    case CPROF_WIRE_FIXED32:
    case CPROF_WIRE_FIXED64:
      length = field->type == CPROF_WIRE_FIXED32 ? 4 : 8;
      if ((size_t) (self->end - self->next) < length)
        return FALSE;
      memcpy (&field->value, self->next, length);
      field->value = GUINT64_FROM_LE (field->value);
      self->next += length;
      return TRUE;
    default:
      return FALSE;
    }
}

/* Gets the next field. Returns FALSE at the end, or at damage, where self->next then points. */
static inline gboolean
cprof_protobuf_next (CprofProtobufReader *self, CprofProtobufField *field)
{
  const uint8_t *start = self->next;

  if (start == self->end)
    return FALSE;
  if (cprof_protobuf_read_head (self, field)
      && field->bytes.length <= (size_t) (self->end - self->next))
    {
      self->next += field->bytes.length;
      return TRUE;
    }
  self->next = start;
  self->is_damaged = TRUE;
  return FALSE;
}

static inline double
cprof_protobuf_double (const CprofProtobufField *field)
{
  double value;

  memcpy (&value, &field->value, sizeof value);
  return value;
}

/* Appends to @numbers, an array of uint64_t, what one field of a repeated number holds: a value, or
 * many packed as @type. Returns FALSE if those are damaged. */
gboolean cprof_protobuf_append_numbers (const CprofProtobufField *field, CprofWireType type,
                                        GArray *numbers);

typedef enum
{
  CPROF_PROTOBUF_FIELD,
  CPROF_PROTOBUF_END, /* of the input, or input->error is set */
  CPROF_PROTOBUF_CUT, /* the input ends inside a field */
  CPROF_PROTOBUF_DAMAGED,
} CprofProtobufStatus;

/* Gets the next field of the message that is the whole of @input. Its bytes are valid until the
 * next call, and more than CPROF_TEXT_INPUT_MAX_MIB of them set input->error. */
CprofProtobufStatus cprof_protobuf_read_field (CprofTextInput *input, CprofProtobufField *field);
