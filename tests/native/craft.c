/* Lays out made-up chunks with the real encoder. */
#include "craft.h"

#include "support/support.h"

static void
append_zeros (GByteArray *bytes, size_t size)
{
  g_byte_array_set_size (bytes, bytes->len + size);
  memset (bytes->data + bytes->len - size, 0, size);
}

Craft *
cprof_craft_new (void)
{
  Craft *self = g_new0 (Craft, 1);

  cprof_file_header_init (&self->header);
  self->header.state = CPROF_FILE_COMPLETE | CPROF_FILE_CLOSED;
  self->header.writer_protocol = CPROF_WRITER_PROTOCOL;
  self->bytes = g_byte_array_new ();
  self->payload = g_byte_array_sized_new (CPROF_CHUNK_ALIGN);
  append_zeros (self->bytes, CPROF_CHUNK_ALIGN);
  return self;
}

void
cprof_craft_free (Craft *self)
{
  g_byte_array_unref (self->bytes);
  g_byte_array_unref (self->payload);
  g_free (self);
}

static void
end_chunk (Craft *self)
{
  CprofChunkHeader *chunk;

  if (self->chunk.kind == 0)
    return;
  self->chunk.used = self->payload->len;
  self->chunk.size = cprof_chunk_size_for (self->payload->len);
  append_zeros (self->bytes, self->chunk.size);
  chunk = (CprofChunkHeader *) (self->bytes->data + self->bytes->len - self->chunk.size);
  *chunk = self->chunk;
  memcpy (cprof_chunk_payload (chunk), self->payload->data, self->payload->len);
  cprof_chunk_publish (chunk);
  if (!self->leaves_unsealed)
    {
      cprof_chunk_seal (chunk, self->chunk.end_ns);
      chunk->sealed |= self->chunk.sealed;
    }
  self->chunk.kind = 0;
  g_byte_array_set_size (self->payload, 0);
}

size_t
cprof_craft_begin (Craft *self, CprofChunkHeader fields)
{
  end_chunk (self);
  self->chunk = fields;
  self->chunk.serial = fields.serial != 0 ? fields.serial : ++self->n_serials;
  self->state = (CprofCodecState){ .time_ns = fields.base_ns };
  return self->bytes->len;
}

void
cprof_craft_add (Craft *self, const CprofRecord *record)
{
  g_autofree uint8_t *room = g_malloc (cprof_record_max_size (record));

  g_byte_array_append (self->payload, room,
                       cprof_encode_record (room, &self->state, record) - room);
}

void
cprof_craft_edges (Craft *self, const char *script)
{
  g_auto (GStrv) words = g_strsplit (script, " ", -1);
  int64_t inner_ns = self->chunk.base_ns;

  for (char **word = words; *word != NULL; word++)
    {
      uint32_t site = g_ascii_islower (**word) ? **word - 'a' + 1 : 0;
      char sign = (*word)[site != 0];
      int64_t time_ns = g_ascii_strtoll (*word + 1 + (site != 0), NULL, 10);
      uint8_t room[CPROF_EDGE_MAX_SIZE], *end;

      if (sign == '@')
        {
          end = cprof_encode_open_section (room, &inner_ns, (CprofOpenSection){ time_ns, site });
          self->chunk.depth++;
          self->chunk.open_size += end - room;
        }
      else if (sign == '+')
        end = cprof_encode_begin (room, &self->state, time_ns, site);
      else
        end = cprof_encode_end (room, &self->state, time_ns,
                                (sign == '~' ? CPROF_ENDING_CUT : 0)
                                    | (sign == '?' ? CPROF_ENDING_UNFINISHED : 0));
      g_byte_array_append (self->payload, room, end - room);
    }
}

void
cprof_craft_basics (Craft *self)
{
  static const char *const functions[] = { "main", "work" };

  NAMES (self);
  for (uint32_t i = 0; i < 5; i++)
    ADD (self, SITE, .id = i + 1, .name = { &"abcde"[i], 1 });
  ADD (self, PROCESS, .id = 1, .pid = 100);
  ADD (self, EVENT, .id = 1, .name = TEXT ("cpu-clock"), .unit = TEXT ("nanoseconds"));
  for (uint32_t id = 1; id <= 2; id++)
    {
      ADD (self, THREAD, .id = id, .process = 1, .tid = 99 + id);
      ADD (self, STRING, .id = id, .text = TEXT (functions[id - 1]));
      ADD (self, FRAME, .id = id);
      ADD (self, SYMBOL, .frame = id, .n_levels = 1, .name_string = id);
      ADD (self, STACK, .id = id, .frame = id, .parent = id - 1);
    }
}

GByteArray *
cprof_craft_finish (Craft *self)
{
  end_chunk (self);
  self->header.claimed = self->header.size = self->bytes->len;
  self->header.n_serials = self->n_serials;
  cprof_file_header_finish (&self->header);
  memcpy (self->bytes->data, &self->header, sizeof self->header);
  return self->bytes;
}

const char *
cprof_craft_write (Craft *self, const char *name)
{
  cprof_craft_finish (self);
  return cprof_test_write (name, self->bytes->data, self->bytes->len);
}
