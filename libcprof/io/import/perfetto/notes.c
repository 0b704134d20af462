/* Writes an event's debug annotations as the "name: value" lines of a note. */
#include "io/import/perfetto/perfetto.h"

#include <inttypes.h>

#define MAX_NESTING 16
/* An interned string may be used again for a few bytes, so what such notes take is limited: each,
 * and all together to a base plus a multiple of the packets read. */
#define MAX_NOTE_BYTES ((size_t) 64 * 1024)
#define NOTES_BASE_BYTES ((uint64_t) 32 << 20)
#define NOTES_PER_BYTE 8

static CprofSlice
find_interned (CprofPftrace *self, unsigned table, uint64_t iid)
{
  const CprofPftraceEntry *entry = cprof_pftrace_entry (self, table, iid);
  CprofSlice text = { "", 0 };

  if (entry != NULL && self->text->len < MAX_NOTE_BYTES && entry->length <= MAX_NOTE_BYTES)
    text = cprof_pftrace_field (self, cprof_pftrace_entry_bytes (entry), ENTRY_TEXT).bytes;
  return text;
}

/* Returns the name. @value gets the field that holds the value, or one of its parts. */
static CprofSlice
parse (CprofPftrace *self, CprofSlice message, CprofProtobufField *value)
{
  CprofSlice name = { "", 0 };
  uint64_t name_iid = 0;
  CprofProtobufField field;

  *value = (CprofProtobufField){ .bytes = name };
  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == ANNOTATION_NAME)
      name = field.bytes;
    else if (field.number == ANNOTATION_NAME_IID)
      name_iid = field.value;
    else
      *value = field;
  return name_iid != 0 ? find_interned (self, INTERNED_ANNOTATION_NAME, name_iid) : name;
}

static void
append_slice (GString *text, CprofSlice slice)
{
  g_string_append_len (text, slice.start, (gssize) slice.length);
}

static void append_annotation (CprofPftrace *self, CprofSlice message, int depth);

static void
append_parts (CprofPftrace *self, CprofSlice message, unsigned kind, int depth)
{
  const char *separator = "";
  CprofProtobufField field;

  g_string_append_c (self->text, kind == ANNOTATION_MEMBER ? '{' : '[');
  if (depth == MAX_NESTING)
    g_string_append (self->text, "…");
  else
    CPROF_PFTRACE_FOREACH (self, field, message)
      if (field.number == kind)
        {
          g_string_append (self->text, separator);
          append_annotation (self, field.bytes, depth + 1);
          separator = ", ";
        }
  g_string_append_c (self->text, kind == ANNOTATION_MEMBER ? '}' : ']');
}

static void
append_annotation (CprofPftrace *self, CprofSlice message, int depth)
{
  GString *text = self->text;
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  CprofProtobufField value;
  CprofSlice name = parse (self, message, &value);

  if (name.length > 0)
    {
      append_slice (text, name);
      g_string_append (text, ": ");
    }
  switch (value.number)
    {
    case ANNOTATION_BOOL:
      g_string_append (text, value.value != 0 ? "true" : "false");
      break;
    case ANNOTATION_UINT:
      g_string_append_printf (text, "%" PRIu64, value.value);
      break;
    case ANNOTATION_INT:
      g_string_append_printf (text, "%" PRId64, (int64_t) value.value);
      break;
    case ANNOTATION_POINTER:
      g_string_append_printf (text, "0x%" PRIx64, value.value);
      break;
    case ANNOTATION_DOUBLE:
      g_string_append (
          text, g_ascii_formatd (number, sizeof number, "%.15g", cprof_protobuf_double (&value)));
      break;
    case ANNOTATION_STRING:
    case ANNOTATION_JSON:
      append_slice (text, value.bytes);
      break;
    case ANNOTATION_STRING_IID:
      append_slice (text, find_interned (self, INTERNED_ANNOTATION_STRING, value.value));
      break;
    case ANNOTATION_MEMBER:
    case ANNOTATION_ELEMENT:
      append_parts (self, message, value.number, depth);
      break;
    default:
      g_string_append (text, "…");
    }
}

void
cprof_pftrace_annotate (CprofPftrace *self, CprofSlice event, CprofPftraceItem *item)
{
  /* A mark has no note. */
  gboolean wants_text = item->type != TYPE_INSTANT
                        && cprof_sink_takes (self->importer->sink, CPROF_KIND (CPROF_EVENT_NOTE));
  GString *text = g_string_truncate (self->text, 0);
  CprofProtobufField field;

  if (wants_text && self->n_note_bytes > NOTES_BASE_BYTES + NOTES_PER_BYTE * self->n_unpacked_bytes)
    {
      cprof_pftrace_skip (self, "annotation", "the annotations would take too much memory");
      wants_text = FALSE;
    }
  if (!wants_text && !self->is_own)
    return;

  CPROF_PFTRACE_FOREACH (self, field, event)
    if (field.number == EVENT_ANNOTATION)
      {
        CprofProtobufField value;
        CprofSlice name = parse (self, field.bytes, &value);

        if ((self->is_own && cprof_pftrace_take_own (name, &value, item)) || !wants_text)
          continue;
        if (text->len > 0)
          g_string_append_c (text, '\n');
        if (self->is_own && cprof_slice_is (name, "annotation"))
          append_slice (text, value.bytes);
        else
          append_annotation (self, field.bytes, 0);
      }
  if (text->len == 0)
    return;

  if (!g_utf8_validate_len (text->str, text->len, NULL))
    {
      g_autofree char *valid = g_utf8_make_valid (text->str, (gssize) text->len);

      g_string_assign (text, valid);
    }
  self->n_note_bytes += text->len;
  item->note.text = text->str;
}
