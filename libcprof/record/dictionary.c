/* Keeps the latest form of each definition. */
#include "record/dictionary-private.h"

#include "format/encode.h"

#include <stdlib.h>
#include <sys/mman.h>

#define FIRST_N_NODES 1024

static void
free_dictionary (CprofDictionary *self)
{
  if (self->file.header != NULL)
    munmap (self->file.header, CPROF_CHUNK_ALIGN);
  cprof_map_clear (&self->entries, cprof_dictionary_free_entry);
  cprof_map_clear (&self->strings, NULL);
  pthread_mutex_destroy (&self->lock);
  free (self->nodes);
  free (self->path);
  free (self->frames);
  free (self);
}

CprofDictionary *
cprof_dictionary_new (const char *join_value)
{
  CprofDictionary *self = calloc (1, sizeof *self);

  if (self == NULL)
    return NULL;
  pthread_mutex_init (&self->lock, NULL);
  if (cprof_file_join (&self->file, join_value) != 0)
    {
      free_dictionary (self);
      return NULL;
    }
  self->n_references = self->turn = 1;
  if (cprof_edition_size (&self->file) == 0
      || cprof_edition_turn (&self->edition, &self->file) != 0)
    {
      cprof_dictionary_unref (self, false);
      return NULL;
    }
  cprof_dictionary_plan_sweep (self, 0);
  return self;
}

CprofDictionary *
cprof_dictionary_ref (CprofDictionary *self)
{
  __atomic_add_fetch (&self->n_references, 1, __ATOMIC_RELAXED);
  return self;
}

void
cprof_dictionary_unref (CprofDictionary *self, bool is_final)
{
  if (self == NULL || __atomic_sub_fetch (&self->n_references, 1, __ATOMIC_ACQ_REL) != 0)
    return;
  cprof_edition_end (&self->edition, &self->file, is_final);
  cprof_file_close (&self->file, 0);
  free_dictionary (self);
}

size_t
cprof_record_references (const CprofRecord *record, CprofReference *references)
{
  CprofReference *next = references;

  switch (record->kind)
    {
    case CPROF_RECORD_SITE:
    case CPROF_RECORD_FRAME:
      *next++ = (CprofReference){ CPROF_ID_MODULE, record->module };
      break;
    case CPROF_RECORD_THREAD:
      *next++ = (CprofReference){ CPROF_ID_PROCESS, record->process };
      break;
    case CPROF_RECORD_SYMBOL:
      *next++ = (CprofReference){ CPROF_ID_STRING, record->name_string };
      *next++ = (CprofReference){ CPROF_ID_STRING, record->file_string };
      break;
    case CPROF_RECORD_SAMPLE:
      *next++ = (CprofReference){ CPROF_ID_THREAD, record->thread };
      *next++ = (CprofReference){ CPROF_ID_EVENT, record->event };
      break;
    case CPROF_RECORD_TYPED:
      *next++ = (CprofReference){ CPROF_ID_THREAD, record->other_thread };
      *next++ = (CprofReference){ CPROF_ID_SITE, record->object };
      __attribute__ ((fallthrough));
    case CPROF_RECORD_POINT:
    case CPROF_RECORD_SPAN:
      *next++ = (CprofReference){ CPROF_ID_SITE, record->site };
      __attribute__ ((fallthrough));
    case CPROF_RECORD_WAIT:
    case CPROF_RECORD_HEAP_RUN:
      *next++ = (CprofReference){ CPROF_ID_THREAD, record->thread };
      break;
    default:
      break;
    }
  return next - references;
}

/* Returns the definition that a record of details adds to. Its id is 0 for any other record. */
static CprofReference
subject_of (const CprofRecord *record)
{
  if (record->kind == CPROF_RECORD_SYMBOL)
    return (CprofReference){ CPROF_ID_FRAME, record->frame };
  if (record->kind == CPROF_RECORD_LIFE)
    return (CprofReference){ CPROF_ID_THREAD, record->thread };
  return (CprofReference){ CPROF_ID_PROCESS,
                           record->kind == CPROF_RECORD_PROCESS_LIFE ? record->process : 0 };
}

bool
cprof_dictionary_takes (CprofRecordKind kind)
{
  return cprof_record_id_space (kind) >= 0 || kind == CPROF_RECORD_SYMBOL
         || kind == CPROF_RECORD_LIFE || kind == CPROF_RECORD_PROCESS_LIFE;
}

/* Replaces all of @records after the first @n_kept bytes by @record, which may point into them. */
static bool
store (CprofRecordBytes *records, size_t n_kept, const CprofRecord *record)
{
  uint8_t *roomy = malloc (n_kept + cprof_record_max_size (record)), *exact;

  if (roomy == NULL)
    return false;
  if (n_kept > 0)
    memcpy (roomy, records->bytes, n_kept);
  records->size = cprof_encode_record (roomy + n_kept, &(CprofCodecState){ 0 }, record) - roomy;
  free (records->bytes);
  exact = realloc (roomy, records->size);
  records->bytes = exact != NULL ? exact : roomy;
  return true;
}

static CprofRecord
first_of (CprofRecordBytes records)
{
  CprofDecoder decoder = cprof_record_bytes_decoder (records);
  CprofRecord record = { 0 };

  cprof_decode_slowly (&decoder, &record);
  return record;
}

static uint32_t
add_stack (CprofDictionary *self, const CprofRecord *record)
{
  uint32_t id = self->free_node;

  if (id == 0 && self->n_nodes + 1 >= self->nodes_capacity)
    {
      uint32_t capacity = self->nodes_capacity != 0 ? 2 * self->nodes_capacity : FIRST_N_NODES;
      CprofStackNode *nodes =
          capacity != 0 ? reallocarray (self->nodes, capacity, sizeof *nodes) : NULL;

      if (nodes == NULL)
        return 0;
      self->nodes = nodes;
      self->nodes_capacity = capacity;
    }
  if (id == 0)
    id = ++self->n_nodes;
  else
    self->free_node = self->nodes[id].parent;
  self->nodes[id] = (CprofStackNode){ record->frame, record->parent };
  self->n_stacks++;
  return id;
}

/* The code in files is finite, and naming it again would be slow. */
static bool
is_lasting (const CprofRecord *record)
{
  if (record->kind == CPROF_RECORD_FRAME)
    return record->module != 0 || record->flags != 0;
  if (record->kind == CPROF_RECORD_SITE)
    return !(record->flags & CPROF_SITE_FLEETING);
  return record->kind == CPROF_RECORD_MODULE || record->kind == CPROF_RECORD_EVENT;
}

static uint32_t
add_definition (CprofDictionary *self, CprofRecord record)
{
  CprofReference reference = { cprof_record_id_space (record.kind), record.id };
  CprofDictionaryEntry *entry = cprof_dictionary_find (self, reference);

  if (record.id == 0)
    record.id = reference.id = cprof_file_new_id (&self->file, reference.space);
  if (entry == NULL && (entry = calloc (1, sizeof *entry)) != NULL
      && !cprof_map_set_pointer (&self->entries, cprof_dictionary_key (reference), entry))
    {
      free (entry);
      return 0;
    }
  if (entry == NULL || !store (&entry->definition, 0, &record))
    return 0;
  entry->is_lasting = is_lasting (&record);
  cprof_dictionary_publish (self, entry, &record);
  return record.id;
}

static void
add_details (CprofDictionary *self, CprofDictionaryEntry *entry, const CprofRecord *record)
{
  bool is_later_link = record->kind == CPROF_RECORD_SYMBOL && record->level > 0;
  CprofReference references[CPROF_MAX_REFERENCES];
  CprofRecord whole = *record;

  if (record->kind == CPROF_RECORD_PROCESS_LIFE && record->text.data == NULL)
    whole.text = first_of (entry->details).text;
  if (!store (&entry->details, is_later_link ? entry->details.size : 0, &whole))
    return;
  for (size_t i = cprof_record_references (record, references); entry->is_lasting && i-- > 0;)
    {
      CprofDictionaryEntry *needed = cprof_dictionary_find (self, references[i]);

      if (needed != NULL)
        needed->is_lasting = true;
    }
  cprof_dictionary_publish (self, entry, record);
}

uint32_t
cprof_dictionary_define (CprofDictionary *self, const CprofRecord *record)
{
  CprofDictionaryEntry *subject;
  uint32_t id = 0;

  pthread_mutex_lock (&self->lock);
  if (record->kind == CPROF_RECORD_STACK)
    id = add_stack (self, record);
  else if (cprof_record_id_space (record->kind) >= 0)
    id = add_definition (self, *record);
  else if ((subject = cprof_dictionary_find (self, subject_of (record))) != NULL)
    add_details (self, subject, record);
  pthread_mutex_unlock (&self->lock);
  return id;
}

uint32_t
cprof_dictionary_string (CprofDictionary *self, CprofBytes text)
{
  uint64_t checksum = cprof_format_checksum (text.data, text.length);
  CprofDictionaryEntry *entry;
  CprofBytes known = { 0 };
  uint32_t id;

  pthread_mutex_lock (&self->lock);
  id = cprof_map_find (&self->strings, checksum)->number;
  entry = cprof_dictionary_find (self, (CprofReference){ CPROF_ID_STRING, id });
  if (entry != NULL)
    known = first_of (entry->definition).text;

  if (known.data != NULL && known.length == text.length
      && memcmp (known.data, text.data, text.length) == 0)
    entry->is_recent = true;
  else
    {
      id = add_definition (self, (CprofRecord){ .kind = CPROF_RECORD_STRING, .text = text });
      if (id != 0)
        cprof_map_set_number (&self->strings, checksum, id);
    }
  pthread_mutex_unlock (&self->lock);
  return id;
}

bool
cprof_dictionary_has (CprofDictionary *self, CprofIdSpace space, uint32_t id)
{
  bool has;

  pthread_mutex_lock (&self->lock);
  has = space == CPROF_ID_STACK
            ? cprof_dictionary_node (self, id) != NULL
            : cprof_dictionary_find (self, (CprofReference){ space, id }) != NULL;
  pthread_mutex_unlock (&self->lock);
  return has;
}
