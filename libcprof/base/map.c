/* The changing half of the hash table: linear probing. */
#include "base/map.h"

#include <stdlib.h>

/* A small table is kept half empty, for speed. A large one is filled further, for memory. */
#define LARGE_N_SLOTS 65536

static bool
grow (CprofMap *map)
{
  CprofMap larger = { .n_slots = map->n_slots > 0 ? map->n_slots * 2 : 16, .n_used = map->n_used };

  larger.slots = calloc (larger.n_slots, sizeof *larger.slots);
  if (larger.slots == NULL)
    return false;
  for (size_t i = 0; i < map->n_slots; i++)
    if (map->slots[i].number != 0)
      *(CprofMapSlot *) cprof_map_find (&larger, map->slots[i].key) = map->slots[i];
  free (map->slots);
  *map = larger;
  return true;
}

static bool
set (CprofMap *map, CprofMapSlot entry)
{
  CprofMapSlot *slot;

  if (map->n_used * 10 >= map->n_slots * (map->n_slots < LARGE_N_SLOTS ? 5 : 7) && !grow (map))
    return false;
  slot = (CprofMapSlot *) cprof_map_find (map, entry.key);
  map->n_used += slot->number == 0;
  *slot = entry;
  return true;
}

bool
cprof_map_set_number (CprofMap *map, uint64_t key, uint64_t number)
{
  return set (map, (CprofMapSlot){ key, .number = number });
}

bool
cprof_map_set_pointer (CprofMap *map, uint64_t key, void *pointer)
{
  return set (map, (CprofMapSlot){ key, .pointer = pointer });
}

void
cprof_map_remove (CprofMap *map, uint64_t key)
{
  const CprofMapSlot *found = cprof_map_find (map, key);
  size_t mask = map->n_slots - 1;
  size_t hole;

  if (found->number == 0)
    return;

  /* Pull back each later entry whose search would otherwise stop at the hole. */
  hole = found - map->slots;
  for (size_t i = (hole + 1) & mask; map->slots[i].number != 0; i = (i + 1) & mask)
    if (((i - cprof_map_home (map, map->slots[i].key)) & mask) >= ((i - hole) & mask))
      {
        map->slots[hole] = map->slots[i];
        hole = i;
      }
  map->slots[hole].number = 0;
  map->n_used--;
}

void
cprof_map_filter (CprofMap *map, bool (*keep) (const CprofMapSlot *slot, void *data), void *data)
{
  /* Removing an entry may move another into its slot. */
  for (size_t i = 0; i < map->n_slots; i++)
    while (map->slots[i].number != 0 && !keep (&map->slots[i], data))
      cprof_map_remove (map, map->slots[i].key);
}

void
cprof_map_clear (CprofMap *map, void (*free_value) (void *))
{
  void *value;

  if (free_value != NULL)
    {
      CPROF_MAP_FOREACH (map, value)
        free_value (value);
    }
  free (map->slots);
  *map = (CprofMap){ 0 };
}
