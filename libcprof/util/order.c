/* A stable radix sort on one 64-bit key at a time. A text gives a key for each eight bytes. */
#include "util/order.h"

#include <math.h>

#define KEY_BYTES 8
#define LOOK_AHEAD 16
/* Fewer entries than this are not worth counting. */
#define MIN_RADIX_ENTRIES 96

typedef struct
{
  union
  {
    uint64_t key;
    const char *text; /* until its key is read */
  };
  guint item;
} Entry;

/* Entries that are alike up to one key. */
typedef struct
{
  guint first;
  guint length;
  unsigned level; /* counts the numbers, then the texts */
  size_t offset;  /* in a text */
} Tie;

uint64_t
cprof_order_falling (double value)
{
  uint64_t bits;

  if (isnan (value))
    return UINT64_MAX;
  if (value == 0)
    value = 0; /* not -0 */
  memcpy (&bits, &value, sizeof bits);
  return value < 0 ? bits : (uint64_t) INT64_MAX - bits;
}

static uint64_t
read_text_key (const char *text, gboolean ignores_case)
{
  uint64_t key = 0;

  for (size_t i = 0; i < KEY_BYTES && text[i] != '\0'; i++)
    {
      uint64_t byte = (guchar) text[i];

      if (ignores_case && byte >= 'A' && byte <= 'Z')
        byte += 'a' - 'A';
      key |= byte << (8 * (KEY_BYTES - 1 - i));
    }
  return key;
}

/* Texts are found in one pass and read in another, so that many are on their way at once. */
static void
read_keys (const CprofOrderKeys *keys, gconstpointer data, const Tie *tie, const guint *items,
           Entry *entries)
{
  if (tie->level < keys->n_numbers)
    {
      for (guint i = 0; i < tie->length; i++)
        entries[i] = (Entry){ .key = keys->number (data, items[i], tie->level), .item = items[i] };
      return;
    }
  for (guint i = 0; i < tie->length; i++)
    entries[i] = (Entry){ .text = keys->text (data, items[i], tie->level - keys->n_numbers),
                          .item = items[i] };
  for (guint i = 0; i < tie->length; i++)
    {
      const char *text = entries[i].text;

      if (i + LOOK_AHEAD < tie->length)
        __builtin_prefetch (entries[i + LOOK_AHEAD].text);
      entries[i].key = text != NULL ? read_text_key (text + tie->offset, keys->ignores_case) : 0;
    }
}

static void
sort_by_insertion (Entry *entries, guint length)
{
  for (guint i = 1; i < length; i++)
    {
      Entry entry = entries[i];
      guint place = i;

      for (; place > 0 && entries[place - 1].key > entry.key; place--)
        entries[place] = entries[place - 1];
      entries[place] = entry;
    }
}

static void
sort_by_radix (Entry *entries, Entry *spare, guint length)
{
  Entry *from = entries, *to = spare;
  uint64_t varying = 0;

  for (guint i = 0; i < length; i++)
    varying |= entries[i].key ^ entries[0].key;
  for (unsigned shift = 0; shift < 8 * KEY_BYTES; shift += 8)
    {
      guint places[257] = { 0 };

      if ((varying >> shift & 0xff) == 0)
        continue;
      for (guint i = 0; i < length; i++)
        places[(from[i].key >> shift & 0xff) + 1]++;
      for (unsigned byte = 1; byte < 256; byte++)
        places[byte] += places[byte - 1];
      for (guint i = 0; i < length; i++)
        to[places[from[i].key >> shift & 0xff]++] = from[i];
      from = to;
      to = from == entries ? spare : entries;
    }
  if (from != entries)
    memcpy (entries, from, length * sizeof *entries);
}

/* Adds the ties that are left among the sorted @entries of @tie. */
static void
add_ties (GArray *ties, const CprofOrderKeys *keys, const Tie *tie, const Entry *entries)
{
  for (guint start = 0, end = 0; start < tie->length; start = end)
    {
      gboolean text_goes_on = tie->level >= keys->n_numbers && (entries[start].key & 0xff) != 0;
      Tie next = { tie->first + start, 0, tie->level + !text_goes_on,
                   text_goes_on ? tie->offset + KEY_BYTES : 0 };

      while (end < tie->length && entries[end].key == entries[start].key)
        end++;
      next.length = end - start;
      if (next.length > 1 && next.level < keys->n_numbers + keys->n_texts)
        g_array_append_val (ties, next);
    }
}

guint *
cprof_order_new (guint n_items, const CprofOrderKeys *keys, gconstpointer data)
{
  g_autofree Entry *entries = g_new (Entry, 2 * (size_t) n_items + 1);
  g_autoptr (GArray) ties = g_array_new (FALSE, FALSE, sizeof (Tie));
  guint *order = g_new0 (guint, (size_t) n_items + 1);

  for (guint i = 0; i < n_items; i++)
    order[i] = i;
  g_array_append_vals (ties, &(Tie){ 0, n_items }, 1);
  while (ties->len > 0)
    {
      Tie tie = g_array_index (ties, Tie, ties->len - 1);
      guint *items = order + tie.first;

      g_array_set_size (ties, ties->len - 1);
      read_keys (keys, data, &tie, items, entries);
      if (tie.length < MIN_RADIX_ENTRIES)
        sort_by_insertion (entries, tie.length);
      else
        sort_by_radix (entries, entries + tie.length, tie.length);
      for (guint i = 0; i < tie.length; i++)
        items[i] = entries[i].item;
      add_ties (ties, keys, &tie, entries);
    }
  return order;
}
