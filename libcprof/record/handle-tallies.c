/* Open addressing over tallies that lie one after another in a single block. */
#include "record/handle-tallies.h"

#include <stdlib.h>
#include <string.h>

#define MULTIPLIER UINT64_C (0x9e3779b97f4a7c15)
#define FIRST_N_SLOTS 64
#define FIRST_N_WORDS 256

static inline uint64_t
mix (uint64_t hash, uint64_t word)
{
  hash = (hash ^ word) * MULTIPLIER;
  return hash ^ hash >> 32;
}

/* The low half picks the slot. Numbered names, which differ in their last byte and tend to be used
 * together, get slots that are close. */
static inline uint64_t
hash_of (const char *text)
{
  size_t length = strlen (text);
  size_t stem = length > 0 ? length - 1 : 0;
  uint64_t last = (uint8_t) text[stem];
  uint64_t hash = length;
  uint64_t word = 0;

  for (size_t i = 0; i + sizeof word < stem; i += sizeof word)
    {
      memcpy (&word, text + i, sizeof word);
      hash = mix (hash, word);
    }
  if (stem >= sizeof word)
    memcpy (&word, text + stem - sizeof word, sizeof word);
  else
    for (size_t i = 0; i < stem; i++)
      word = word << 8 | (uint8_t) text[i];
  return mix (mix (hash, word), 0) + 3 * last + (last << 57);
}

static inline uint32_t
tag_of (const CprofTallies *tallies, uint64_t hash)
{
  return hash >> 32 & ~tallies->place_mask;
}

uint32_t
cprof_tallies_find (const CprofTallies *tallies, const char *text)
{
  uint64_t hash = hash_of (text);
  uint32_t tag = tag_of (tallies, hash);

  if (tallies->slots == NULL)
    return 0;
  for (size_t i = hash;; i++)
    {
      uint32_t slot = tallies->slots[i & (tallies->n_slots - 1)];
      uint32_t place = slot & tallies->place_mask;

      if (slot == 0)
        return 0;
      if (slot - place != tag)
        continue;
      /* The numbers and the text may be on different cache lines: fetch both at once. */
      __builtin_prefetch (cprof_tallies_at (tallies, place));
      if (strcmp (cprof_tallies_at (tallies, place)->text, text) == 0)
        return place;
    }
}

static size_t
count_words (const char *text)
{
  return (offsetof (CprofTally, text) + strlen (text)) / sizeof (uint64_t) + 1;
}

static void
index_tally (CprofTallies *tallies, uint32_t place)
{
  uint64_t hash = hash_of (cprof_tallies_at (tallies, place)->text);
  size_t i = hash;

  while (tallies->slots[i & (tallies->n_slots - 1)] != 0)
    i++;
  tallies->slots[i & (tallies->n_slots - 1)] = tag_of (tallies, hash) | place;
}

/* Makes room for one more tally, which ends at @n_words. */
static bool
grow (CprofTallies *tallies, size_t n_words)
{
  size_t n_slots = FIRST_N_SLOTS;
  size_t capacity = FIRST_N_WORDS;
  uint32_t *slots;
  uint64_t *words;

  while (n_slots <= 2 * tallies->n_tallies)
    n_slots *= 2;
  while (capacity < n_words)
    capacity *= 2;

  slots = n_words <= UINT32_MAX ? calloc (n_slots, sizeof *slots) : NULL;
  words = slots != NULL ? reallocarray (tallies->words, capacity, sizeof *words) : NULL;
  if (words == NULL)
    {
      free (slots);
      return false;
    }

  free (tallies->slots);
  tallies->slots = slots;
  tallies->n_slots = n_slots;
  tallies->words = words;
  tallies->place_mask = capacity - 1;
  for (size_t place = 1; place < tallies->n_words;
       place += count_words (cprof_tallies_at (tallies, place)->text))
    index_tally (tallies, place);
  return true;
}

uint32_t
cprof_tallies_add (CprofTallies *tallies, const char *text)
{
  size_t place = tallies->n_words > 0 ? tallies->n_words : 1;
  size_t end = place + count_words (text);

  if ((2 * tallies->n_tallies >= tallies->n_slots || end - 1 > tallies->place_mask)
      && !grow (tallies, end))
    return 0;

  *cprof_tallies_at (tallies, place) = (CprofTally){ 0 };
  memcpy (cprof_tallies_at (tallies, place)->text, text, strlen (text) + 1);
  tallies->n_words = end;
  tallies->n_tallies++;
  index_tally (tallies, place);
  return place;
}

void
cprof_tallies_clear (CprofTallies *tallies)
{
  free (tallies->words);
  free (tallies->slots);
  *tallies = (CprofTallies){ 0 };
}
