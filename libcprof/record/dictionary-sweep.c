/* Frees the definitions that nobody holds any longer. */
#include "record/dictionary-private.h"

#include <stdlib.h>
#include <sys/param.h>

/* A sweep waits for at least so many new entries, or for a new stack for each so many bytes of an
 * edition. Stacks that are still in use get written again after it. */
#define MIN_NEW_ENTRIES 4096
#define EDITION_BYTES_PER_STACK 32
#define MIN_NEW_STACKS 32768

void
cprof_dictionary_free_entry (void *data)
{
  CprofDictionaryEntry *entry = data;

  free (entry->definition.bytes);
  free (entry->details.bytes);
  free (entry);
}

void
cprof_dictionary_plan_sweep (CprofDictionary *self, size_t n_needed)
{
  size_t n_new_stacks =
      MAX (cprof_edition_size (&self->file) / EDITION_BYTES_PER_STACK, MIN_NEW_STACKS);

  self->sweep_at_entries = self->entries.n_used + MAX (n_needed, MIN_NEW_ENTRIES);
  self->sweep_at_stacks = self->n_stacks + MAX (self->n_stacks, n_new_stacks);
}

bool
cprof_dictionary_wants_sweep (CprofDictionary *self)
{
  bool wants;

  pthread_mutex_lock (&self->lock);
  wants = self->entries.n_used >= self->sweep_at_entries || self->n_stacks >= self->sweep_at_stacks;
  pthread_mutex_unlock (&self->lock);
  return wants;
}

static void mark_entry (CprofDictionary *self, CprofDictionaryEntry *entry);

static void
mark_references (CprofDictionary *self, CprofRecordBytes records)
{
  CprofDecoder decoder = cprof_record_bytes_decoder (records);
  CprofReference references[CPROF_MAX_REFERENCES];
  CprofRecord record = { 0 };

  while (cprof_decode_slowly (&decoder, &record) == CPROF_DECODED_RECORD)
    for (size_t i = cprof_record_references (&record, references); i-- > 0;)
      mark_entry (self, cprof_dictionary_find (self, references[i]));
}

/* @entry may be NULL. What a lasting one needs lasts too. */
static void
mark_entry (CprofDictionary *self, CprofDictionaryEntry *entry)
{
  if (entry == NULL || entry->is_marked || entry->is_lasting)
    return;
  entry->is_marked = true;
  mark_references (self, entry->definition);
  mark_references (self, entry->details);
}

void
cprof_dictionary_mark (CprofDictionary *self, CprofIdSpace space, uint32_t id)
{
  if (id == 0)
    return;
  pthread_mutex_lock (&self->lock);
  if (space != CPROF_ID_STACK)
    mark_entry (self, cprof_dictionary_find (self, (CprofReference){ space, id }));
  else
    for (CprofStackNode *node = cprof_dictionary_node (self, id); node != NULL && !node->is_marked;
         node = cprof_dictionary_node (self, node->parent))
      {
        node->is_marked = true;
        mark_entry (self,
                    cprof_dictionary_find (self, (CprofReference){ CPROF_ID_FRAME, node->frame }));
      }
  pthread_mutex_unlock (&self->lock);
}

static void
sweep_stacks (CprofDictionary *self)
{
  for (uint32_t id = self->n_nodes; id > 0; id--)
    {
      CprofStackNode *node = &self->nodes[id];

      if (node->frame != 0 && !node->is_marked)
        {
          *node = (CprofStackNode){ .parent = self->free_node };
          self->free_node = id;
          self->n_stacks--;
        }
      node->is_marked = false;
    }
}

static bool
keep_entry (const CprofMapSlot *slot, void *data)
{
  CprofDictionaryEntry *entry = slot->pointer;

  if (entry->is_lasting || entry->is_marked)
    return true;
  cprof_dictionary_free_entry (entry);
  return false;
}

static bool
keep_string (const CprofMapSlot *slot, void *self)
{
  return cprof_dictionary_find (self, (CprofReference){ CPROF_ID_STRING, slot->number }) != NULL;
}

void
cprof_dictionary_sweep (CprofDictionary *self)
{
  CprofDictionaryEntry *entry;
  size_t n_needed = 0;

  pthread_mutex_lock (&self->lock);
  sweep_stacks (self);
  CPROF_MAP_FOREACH (&self->entries, entry)
    n_needed += entry->is_lasting || entry->is_marked;
  CPROF_MAP_FOREACH (&self->entries, entry)
    if (entry->is_recent)
      mark_entry (self, entry);
  cprof_map_filter (&self->entries, keep_entry, NULL);
  cprof_map_filter (&self->strings, keep_string, self);
  CPROF_MAP_FOREACH (&self->entries, entry)
    entry->is_marked = entry->is_recent = false;
  cprof_dictionary_plan_sweep (self, n_needed);
  pthread_mutex_unlock (&self->lock);
}
