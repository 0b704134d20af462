/* What the parts of the dictionary share. All of it is behind the lock. */
#pragma once

#include "base/map.h"
#include "format/decode.h"
#include "record/dictionary.h"
#include "record/edition.h"

#include <pthread.h>

#pragma GCC visibility push(hidden)

/* Encoded records. */
typedef struct
{
  uint8_t *bytes;
  size_t size;
} CprofRecordBytes;

/* Any definition but a stack. */
typedef struct
{
  CprofRecordBytes definition;
  CprofRecordBytes details; /* a frame's symbols, or a task's life */
  uint32_t turn;            /* of the last edition that has it */
  bool is_lasting;
  bool is_recent;
  bool is_marked;
} CprofDictionaryEntry;

typedef struct
{
  uint32_t frame;  /* 0 if the node is free */
  uint32_t parent; /* or the next free node */
  uint32_t turn;
  uint32_t number : 31; /* in the edition of that turn */
  uint32_t is_marked : 1;
} CprofStackNode;

struct CprofDictionary
{
  pthread_mutex_t lock;
  unsigned n_references;
  CprofFile file;
  CprofEdition edition;
  uint32_t turn;  /* counts the editions, from 1 */
  bool is_frugal; /* symbols must leave room for the rest */
  unsigned failure;
  int64_t retry_ns;

  CprofMap entries;      /* by cprof_dictionary_key() */
  CprofMap strings;      /* ids by checksum */
  CprofStackNode *nodes; /* by id, from 1 */
  uint32_t n_nodes;
  uint32_t nodes_capacity;
  uint32_t free_node;
  size_t n_stacks;
  size_t sweep_at_entries;
  size_t sweep_at_stacks;

  /* Scratch. */
  uint32_t *path;
  uint8_t *frames; /* with room for the path's */
  size_t path_capacity;
  uint8_t heap_run[CPROF_CHUNK_ALIGN];
};

typedef struct
{
  CprofIdSpace space;
  uint32_t id;
} CprofReference;

#define CPROF_MAX_REFERENCES 4

static inline uint64_t
cprof_dictionary_key (CprofReference reference)
{
  return (uint64_t) reference.space << 32 | reference.id;
}

static inline CprofDictionaryEntry *
cprof_dictionary_find (const CprofDictionary *self, CprofReference reference)
{
  return reference.id != 0
             ? cprof_map_find (&self->entries, cprof_dictionary_key (reference))->pointer
             : NULL;
}

/* Returns NULL unless @id is a stack. */
static inline CprofStackNode *
cprof_dictionary_node (const CprofDictionary *self, uint32_t id)
{
  return id != 0 && id <= self->n_nodes && self->nodes[id].frame != 0 ? &self->nodes[id] : NULL;
}

static inline CprofDecoder
cprof_record_bytes_decoder (CprofRecordBytes records)
{
  return (CprofDecoder){ records.bytes,
                         records.size > 0 ? records.bytes + records.size : records.bytes };
}

/* Lists the definitions, other than stacks, that @record needs. Returns how many; ids may be 0. */
size_t cprof_record_references (const CprofRecord *record, CprofReference *references);

/* dictionary-write.c */

/* Brings the current edition up to date with @entry, which @record has just changed. */
void cprof_dictionary_publish (CprofDictionary *self, CprofDictionaryEntry *entry,
                               const CprofRecord *record);

/* dictionary-sweep.c */

/* Sets when the next sweep is due, given the number of entries that must stay. */
void cprof_dictionary_plan_sweep (CprofDictionary *self, size_t n_needed);
void cprof_dictionary_free_entry (void *data);

#pragma GCC visibility pop
