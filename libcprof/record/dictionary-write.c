/* Copies definitions into the current edition. A function that returns false has found it full. */
#include "record/dictionary-private.h"

#include "format/heap-run.h"
#include "record/clock.h"
#include "record/log.h"

#include <stdlib.h>

#define MAX_ID_SIZE 5

static bool write_entry (CprofDictionary *self, CprofDictionaryEntry *entry);

static bool
write_references (CprofDictionary *self, const CprofRecord *record)
{
  CprofReference references[CPROF_MAX_REFERENCES];

  for (size_t i = cprof_record_references (record, references); i-- > 0;)
    if (!write_entry (self, cprof_dictionary_find (self, references[i])))
      return false;
  return true;
}

static bool
write_record (CprofDictionary *self, const CprofRecord *record)
{
  return write_references (self, record) && cprof_edition_append (&self->edition, record);
}

static bool
write_records (CprofDictionary *self, CprofRecordBytes records)
{
  CprofDecoder decoder = cprof_record_bytes_decoder (records);
  CprofRecord record = { 0 };

  while (cprof_decode_slowly (&decoder, &record) == CPROF_DECODED_RECORD)
    {
      /* One stack's symbols may exceed an edition. A reader can look them up by build id. */
      if (record.kind == CPROF_RECORD_SYMBOL && self->is_frugal
          && self->edition.used > self->edition.chunk.size / 2)
        break;
      if (!write_record (self, &record))
        return false;
    }
  return true;
}

/* @entry may be NULL. */
static bool
write_entry (CprofDictionary *self, CprofDictionaryEntry *entry)
{
  if (entry == NULL)
    return true;
  entry->is_recent = true;
  if (entry->turn == self->turn)
    return true;
  if (!write_records (self, entry->definition) || !write_records (self, entry->details))
    return false;
  entry->turn = self->turn;
  return true;
}

static bool
lengthen_path (CprofDictionary *self)
{
  size_t capacity = 2 * self->path_capacity + 256;
  uint32_t *path = reallocarray (self->path, capacity, sizeof *path);
  uint8_t *frames = path != NULL ? reallocarray (self->frames, capacity, MAX_ID_SIZE) : NULL;

  if (path != NULL)
    self->path = path;
  if (frames == NULL)
    return false;
  self->frames = frames;
  self->path_capacity = capacity;
  return true;
}

/* Writes the part of *@stack that the edition lacks, and replaces it by its number there. */
static bool
write_stack (CprofDictionary *self, uint32_t *stack)
{
  CprofStackNode *node = cprof_dictionary_node (self, *stack);
  CprofRecord run = { .kind = CPROF_RECORD_STACK_RUN };
  size_t length = 0;
  uint8_t *end;

  for (; node != NULL && node->turn != self->turn;
       node = cprof_dictionary_node (self, node->parent))
    {
      if (length == self->path_capacity && !lengthen_path (self))
        break;
      self->path[length++] = node - self->nodes;
    }
  /* Without memory for the path, the sample goes without a stack. */
  if (node != NULL && node->turn != self->turn)
    {
      *stack = 0;
      return true;
    }
  *stack = run.parent = node != NULL ? node->number : 0;
  if (length == 0)
    return true;

  end = self->frames;
  for (size_t i = length; i-- > 0;)
    {
      CprofReference frame = { CPROF_ID_FRAME, self->nodes[self->path[i]].frame };

      if (!write_entry (self, cprof_dictionary_find (self, frame)))
        return false;
      end = cprof_put_varint (end, frame.id);
    }
  run.text = (CprofBytes){ (const char *) self->frames, end - self->frames };
  if (!cprof_edition_append (&self->edition, &run))
    return false;

  while (length-- > 0)
    {
      self->nodes[self->path[length]].turn = self->turn;
      self->nodes[self->path[length]].number = *stack = ++self->edition.n_stacks;
    }
  return true;
}

static bool
cover_heap_run (CprofDictionary *self, CprofRecord *run)
{
  const uint8_t *next = (const uint8_t *) run->text.data, *end = next + run->text.length;
  const uint8_t *limit = self->heap_run + sizeof self->heap_run - CPROF_HEAP_ENTRY_MAX_SIZE;
  uint8_t *out = self->heap_run;
  CprofHeapEntry entry = { 0 };

  for (int64_t last_ns = 0; out <= limit && cprof_heap_entry_decode (&next, end, &entry);
       last_ns = entry.time_ns)
    {
      CprofReference thread = { CPROF_ID_THREAD, entry.block };

      if (entry.form == CPROF_HEAP_FORM_THREAD
              ? !write_entry (self, cprof_dictionary_find (self, thread))
              : !write_stack (self, &entry.stack))
        return false;
      out = cprof_heap_entry_encode (out, last_ns, &entry);
    }
  run->text = (CprofBytes){ (const char *) self->heap_run, out - self->heap_run };
  return true;
}

static bool
cover (CprofDictionary *self, CprofRecord *record)
{
  if (self->edition.chunk.header == NULL || !write_references (self, record))
    return false;
  if (record->kind == CPROF_RECORD_HEAP_RUN)
    return cover_heap_run (self, record);
  if (record->kind != CPROF_RECORD_TYPED)
    return write_stack (self, &record->stack);

  /* The other party may have ended so long ago that it is forgotten. */
  if (!cprof_dictionary_find (self, (CprofReference){ CPROF_ID_THREAD, record->other_thread }))
    record->other_thread = 0;
  return write_stack (self, &record->stack) && write_stack (self, &record->other_stack);
}

static bool
turn (CprofDictionary *self)
{
  int64_t now_ns = cprof_clock_system_ns (CLOCK_MONOTONIC);

  if (now_ns < self->retry_ns)
    return false;
  self->turn++;
  self->failure = cprof_edition_turn (&self->edition, &self->file);
  self->retry_ns = self->failure != 0 ? now_ns + CPROF_RETRY_NS : 0;
  return self->failure == 0;
}

void
cprof_dictionary_publish (CprofDictionary *self, CprofDictionaryEntry *entry,
                          const CprofRecord *record)
{
  entry->is_recent = true;
  if (entry->turn == self->turn ? write_record (self, record) : write_entry (self, entry))
    return;
  /* What could never fit must not cost the samples their edition. */
  if (entry->definition.size + entry->details.size < cprof_edition_size (&self->file) / 2
      && turn (self))
    write_entry (self, entry);
}

unsigned
cprof_dictionary_cover (CprofDictionary *self, CprofRecord *record, uint64_t *serial)
{
  CprofRecord given = *record;
  unsigned cause = 0;

  pthread_mutex_lock (&self->lock);
  if (!cover (self, record))
    {
      *record = given;
      self->is_frugal = true;
      if (!turn (self) || !cover (self, record))
        cause = self->failure != 0 ? self->failure : CPROF_DROP_MAX_SIZE;
      self->is_frugal = false;
    }
  *serial = self->edition.serial;
  pthread_mutex_unlock (&self->lock);
  return cause;
}
