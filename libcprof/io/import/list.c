/* Sorting in place. The sorts of libc and GLib merge into a copy, which doubles peak memory. */
#include "io/import/list.h"

#include <stdint.h>

/* Insertion gives up after moving each item this many times on average. */
#define MOVES_PER_ITEM 64
#define SHORT_RUN 16

typedef struct
{
  size_t size;
  CprofPrecedes precedes;
  uint64_t random;
} Sorter;

void *
cprof_list_grow (void *items, size_t *capacity, size_t item_size)
{
  *capacity += *capacity / 2 + 4;
  return g_realloc_n (items, *capacity, item_size);
}

/* Returns where item @i, which precedes the one before it, belongs among the sorted ones. */
static size_t
find_place (const Sorter *sorter, const char *items, size_t i)
{
  const char *item = items + i * sorter->size;
  size_t high = i - 1;
  size_t step = 1;
  size_t low;

  for (; step <= high && sorter->precedes (item, items + (high - step) * sorter->size); step *= 2)
    high -= step;
  low = step <= high ? high - step + 1 : 0;
  while (low < high)
    {
      size_t middle = low + (high - low) / 2;

      if (sorter->precedes (item, items + middle * sorter->size))
        high = middle;
      else
        low = middle + 1;
    }
  return low;
}

/* Sorts by insertion until it has made more than @max_moves. Returns how many it made. */
static size_t
insert_all (const Sorter *sorter, char *items, size_t length, size_t max_moves)
{
  size_t size = sorter->size;
  size_t n_moves = 0;

  for (size_t i = 1; i < length && n_moves <= max_moves; i++)
    if (sorter->precedes (items + i * size, items + (i - 1) * size))
      {
        size_t place = find_place (sorter, items, i);
        uint64_t item[8];

        memcpy (item, items + i * size, size);
        memmove (items + (place + 1) * size, items + place * size, (i - place) * size);
        memcpy (items + place * size, item, size);
        n_moves += i - place;
      }
  return n_moves;
}

static void
swap (char *a, char *b, size_t size)
{
  for (size_t i = 0; i < size; i += sizeof (uint64_t))
    {
      uint64_t word;

      memcpy (&word, a + i, sizeof word);
      memmove (a + i, b + i, sizeof word);
      memcpy (b + i, &word, sizeof word);
    }
}

/* Splits the items about a random one, and returns where that one ends up. */
static size_t
partition (Sorter *sorter, char *items, size_t length)
{
  size_t size = sorter->size;
  size_t low = 1;
  size_t high = length - 1;

  sorter->random = sorter->random * 6364136223846793005u + 1442695040888963407u;
  swap (items, items + (sorter->random >> 24) % length * size, size);
  for (;;)
    {
      while (low <= high && sorter->precedes (items + low * size, items))
        low++;
      while (low <= high && sorter->precedes (items, items + high * size))
        high--;
      if (low >= high)
        break;
      swap (items + low++ * size, items + high-- * size, size);
    }
  swap (items, items + high * size, size);
  return high;
}

static void
quicksort (Sorter *sorter, char *items, size_t length)
{
  while (length > SHORT_RUN)
    {
      size_t n_left = partition (sorter, items, length);
      size_t n_right = length - n_left - 1;
      char *right = items + (n_left + 1) * sorter->size;

      /* Recursing into the shorter side bounds the depth. */
      if (n_left < n_right)
        quicksort (sorter, items, n_left);
      else
        quicksort (sorter, right, n_right);
      items = n_left < n_right ? right : items;
      length = MAX (n_left, n_right);
    }
  insert_all (sorter, items, length, SIZE_MAX);
}

gboolean
cprof_list_sort (void *items, size_t length, size_t item_size, CprofPrecedes precedes)
{
  Sorter sorter = { item_size, precedes, length };
  size_t n_moves;

  g_assert (item_size % 8 == 0 && item_size <= 64);
  n_moves = insert_all (&sorter, items, length, length * MOVES_PER_ITEM);
  if (n_moves > length * MOVES_PER_ITEM)
    quicksort (&sorter, items, length);
  return n_moves == 0;
}
