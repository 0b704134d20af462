/* Reads packed numbers, and the fields of a message that is too large to hold. */
#include "io/import/protobuf-reader.h"

#define MAX_HEAD_BYTES (2 * CPROF_MAX_VARINT_SIZE)

gboolean
cprof_protobuf_append_numbers (const CprofProtobufField *field, CprofWireType type, GArray *numbers)
{
  CprofProtobufReader packed = cprof_protobuf_reader (field->bytes);
  size_t size = type == CPROF_WIRE_FIXED32 ? 4 : 8;

  if (field->type != CPROF_WIRE_BYTES)
    g_array_append_vals (numbers, &field->value, 1);
  while (packed.next != packed.end)
    {
      uint64_t value = 0;

      if (type == CPROF_WIRE_VARINT)
        {
          if (!cprof_get_varint (&packed.next, packed.end, &value))
            return FALSE;
        }
      else
        {
          if ((size_t) (packed.end - packed.next) < size)
            return FALSE;
          memcpy (&value, packed.next, size);
          value = GUINT64_FROM_LE (value);
          packed.next += size;
        }
      g_array_append_val (numbers, value);
    }
  return TRUE;
}

CprofProtobufStatus
cprof_protobuf_read_field (CprofTextInput *input, CprofProtobufField *field)
{
  CprofProtobufReader head;

  if (input->end - input->next < MAX_HEAD_BYTES)
    cprof_text_input_fill (input, cprof_text_input_offset (input) + 1);
  if (input->error != NULL || input->next == input->end)
    return CPROF_PROTOBUF_END;

  head = cprof_protobuf_reader (cprof_slice (input->next, input->end));
  if (!cprof_protobuf_read_head (&head, field))
    return input->end - input->next < MAX_HEAD_BYTES ? CPROF_PROTOBUF_CUT : CPROF_PROTOBUF_DAMAGED;
  input->next = (const char *) head.next;
  if (!cprof_text_input_read_bytes (input, field->bytes.length, &field->bytes))
    return input->error != NULL ? CPROF_PROTOBUF_END : CPROF_PROTOBUF_CUT;
  return CPROF_PROTOBUF_FIELD;
}
