/* A hash table from two numbers to one, by open addressing. */
#include "util/pair-map.h"

/* Returns the pair's slot, or the free one where it belongs. */
static CprofPairSlot *
probe (const CprofPairMap *self, uint32_t first, uint32_t second)
{
  uint64_t hash = ((uint64_t) first << 32 | second) * UINT64_C (0x9e3779b97f4a7c15);
  size_t i = (size_t) ((hash ^ hash >> 32) * UINT64_C (0xd6e8feb86659fd93) >> 30);

  for (;; i++)
    {
      CprofPairSlot *slot = &self->slots[i & (self->n_slots - 1)];

      if (slot->value == CPROF_NONE || (slot->first == first && slot->second == second))
        return slot;
    }
}

static void
grow (CprofPairMap *self)
{
  g_autofree CprofPairSlot *old = self->slots;
  size_t n_old = self->n_slots;

  self->n_slots = MAX (64, n_old * 2);
  self->slots = g_new (CprofPairSlot, self->n_slots);
  memset (self->slots, 0xff, self->n_slots * sizeof *old);
  for (size_t i = 0; i < n_old; i++)
    if (old[i].value != CPROF_NONE)
      *probe (self, old[i].first, old[i].second) = old[i];
}

uint32_t
cprof_pair_map_find (const CprofPairMap *self, uint32_t first, uint32_t second)
{
  return self->n_slots == 0 ? CPROF_NONE : probe (self, first, second)->value;
}

uint32_t
cprof_pair_map_add (CprofPairMap *self, uint32_t first, uint32_t second, uint32_t value)
{
  CprofPairSlot *slot;

  if (self->n_pairs * 10 >= self->n_slots * 7)
    grow (self);
  slot = probe (self, first, second);
  if (slot->value == CPROF_NONE)
    {
      *slot = (CprofPairSlot){ first, second, value };
      self->n_pairs++;
    }
  return slot->value;
}

void
cprof_pair_map_clear (CprofPairMap *self)
{
  g_free (self->slots);
  *self = (CprofPairMap){ 0 };
}
