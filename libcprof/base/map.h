/* A hash table from 64-bit keys to numbers or pointers: for code that cannot use GLib, and
 * for inner loops, where GHashTable's indirect calls cost too much. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A value of 0 or NULL marks a free slot. */
typedef struct
{
  uint64_t key;
  union
  {
    uint64_t number;
    void *pointer;
  };
} CprofMapSlot;

/* A zeroed map is empty. */
typedef struct
{
  CprofMapSlot *slots;
  size_t n_slots; /* 0 or a power of two */
  size_t n_used;
} CprofMap;

static inline size_t
cprof_map_home (const CprofMap *map, uint64_t key)
{
  return (key ^ key >> 29) * UINT64_C (0x9e3779b97f4a7c15) >> 32 & (map->n_slots - 1);
}

/* Returns the slot of @key, or else a free one. */
static inline const CprofMapSlot *
cprof_map_find (const CprofMap *map, uint64_t key)
{
  static const CprofMapSlot none;
  size_t i;

  if (map->n_slots == 0)
    return &none;
  for (i = cprof_map_home (map, key); map->slots[i].number != 0 && map->slots[i].key != key;)
    i = (i + 1) & (map->n_slots - 1);
  return &map->slots[i];
}

/* Sets @key to a value that is not 0. Returns false if there is no memory. */
bool cprof_map_set_number (CprofMap *map, uint64_t key, uint64_t number);
bool cprof_map_set_pointer (CprofMap *map, uint64_t key, void *pointer);
void cprof_map_remove (CprofMap *map, uint64_t key);
/* Removes the entries for which @keep returns false. It may be asked twice about one that stays. */
void cprof_map_filter (CprofMap *map, bool (*keep) (const CprofMapSlot *slot, void *data),
                       void *data);
/* Empties @map, passing each value to @free_value unless that is NULL. */
void cprof_map_clear (CprofMap *map, void (*free_value) (void *));

/* Runs a statement with @name set to each value. It must not change the map. */
#define CPROF_MAP_FOREACH(map, name)                                                               \
  for (size_t name##_index = 0; name##_index < (map)->n_slots; name##_index++)                     \
    if (((name) = (map)->slots[name##_index].pointer) != NULL)
