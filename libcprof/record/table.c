/* Open addressing over entries that lie in mapped blocks. An outgrown index stays where it is, for
 * the readers that may be in it. */
#include "record/table.h"

#include "record/host.h"

#include <sys/mman.h>

#define FIRST_INDEX_LENGTH 256
#define FIRST_BLOCK_SIZE (64 * 1024)
#define MAX_BLOCK_SIZE (4 * 1024 * 1024)
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15u

typedef struct
{
  uint64_t hash;
  CprofBytes key;
  uint64_t value[];
} Entry;

struct CprofTableIndex
{
  size_t length; /* a power of two */
  Entry *entries[];
};

struct CprofTableBlock
{
  CprofTableBlock *next;
  size_t size;
  size_t used;
};

/* Equal bytes in two groups never have the same hash, so an entry need not hold its group. */
static uint64_t
hash_of (uint64_t group, CprofBytes key)
{
  uint64_t hash = key.length, word = 0;
  size_t i = 0;

  for (; i + sizeof word <= key.length; i += sizeof word)
    {
      memcpy (&word, key.data + i, sizeof word);
      hash = (hash ^ word) * HASH_MULTIPLIER;
      hash ^= hash >> 32;
    }
  for (word = 0; i < key.length; i++)
    word = word << 8 | (uint8_t) key.data[i];
  hash = (hash ^ word) * HASH_MULTIPLIER;
  hash = (hash ^ hash >> 32) * HASH_MULTIPLIER;
  return (hash ^ hash >> 32) + group * HASH_MULTIPLIER;
}

static void *
allocate (CprofByteTable *table, size_t size)
{
  CprofTableBlock *block = table->blocks;

  size = (size + 7) & ~(size_t) 7;
  if (block == NULL || block->size - block->used < size)
    {
      size_t block_size = block == NULL                  ? FIRST_BLOCK_SIZE
                          : block->size < MAX_BLOCK_SIZE ? 2 * block->size
                                                         : MAX_BLOCK_SIZE;

      if (block_size < sizeof *block + size)
        block_size = sizeof *block + size;
      block = cprof_host_map (block_size);
      if (block == NULL)
        return NULL;
      *block = (CprofTableBlock){ table->blocks, block_size, sizeof *block };
      __atomic_store_n (&table->blocks, block, __ATOMIC_RELEASE);
    }
  block->used += size;
  return (char *) block + block->used - size;
}

static void
place (CprofTableIndex *index, Entry *entry)
{
  size_t i = entry->hash & (index->length - 1);

  while (index->entries[i] != NULL)
    i = (i + 1) & (index->length - 1);
  __atomic_store_n (&index->entries[i], entry, __ATOMIC_RELEASE);
}

static bool
grow (CprofByteTable *table)
{
  const CprofTableIndex *old = table->index;
  size_t length = old != NULL ? 2 * old->length : FIRST_INDEX_LENGTH;
  CprofTableIndex *index = allocate (table, sizeof *index + length * sizeof *index->entries);

  if (index == NULL)
    return false;
  index->length = length;
  for (size_t i = 0; old != NULL && i < old->length; i++)
    if (old->entries[i] != NULL)
      place (index, old->entries[i]);
  __atomic_store_n (&table->index, index, __ATOMIC_RELEASE);
  return true;
}

void *
cprof_byte_table_find_in (const CprofByteTable *table, uint64_t group, CprofBytes key)
{
  const CprofTableIndex *index = __atomic_load_n (&table->index, __ATOMIC_ACQUIRE);
  uint64_t hash = hash_of (group, key);

  if (index == NULL)
    return NULL;
  for (size_t i = hash;; i++)
    {
      Entry *entry = __atomic_load_n (&index->entries[i & (index->length - 1)], __ATOMIC_ACQUIRE);

      if (entry == NULL)
        return NULL;
      cprof_host_acquired (entry);
      if (entry->hash == hash && entry->key.length == key.length
          && memcmp (entry->key.data, key.data, key.length) == 0)
        return entry->value;
    }
}

void *
cprof_byte_table_add_in (CprofByteTable *table, uint64_t group, CprofBytes key, const void *value,
                         size_t value_size, const char **key_place)
{
  Entry *entry;
  char *key_copy;

  if ((table->index == NULL || 2 * table->n_entries >= table->index->length) && !grow (table))
    return NULL;
  entry = allocate (table, sizeof *entry + value_size + key.length + 1);
  if (entry == NULL)
    return NULL;

  key_copy = memcpy ((char *) entry->value + value_size, key.data, key.length);
  if (key_place != NULL)
    *key_place = key_copy;
  entry->hash = hash_of (group, key);
  entry->key = (CprofBytes){ key_copy, key.length };
  memcpy (entry->value, value, value_size);
  __atomic_store_n (&table->n_entries, table->n_entries + 1, __ATOMIC_RELAXED);
  cprof_host_releasing (entry);
  place (table->index, entry);
  return entry->value;
}

void *
cprof_byte_table_find (const CprofByteTable *table, CprofBytes key)
{
  return cprof_byte_table_find_in (table, 0, key);
}

void *
cprof_byte_table_add (CprofByteTable *table, CprofBytes key, const void *value, size_t value_size,
                      const char **key_place)
{
  return cprof_byte_table_add_in (table, 0, key, value, value_size, key_place);
}

void
cprof_byte_table_clear (CprofByteTable *table)
{
  for (CprofTableBlock *block = table->blocks, *next; block != NULL; block = next)
    {
      next = block->next;
      munmap (block, block->size);
    }
  *table = (CprofByteTable){ 0 };
}
