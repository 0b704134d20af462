/* A sorted array of ranges, with a short unsorted tail so that adding between queries is cheap. */
#include "symbols/ranges.h"

#include <stdlib.h>
#include <string.h>

bool
cprof_array_grow (void *items_pointer, size_t n_items, size_t item_size)
{
  void *items;

  /* The capacity is the next power of two, so it need not be stored. */
  if ((n_items & (n_items - 1)) != 0)
    return true;

  memcpy (&items, items_pointer, sizeof items);
  items = reallocarray (items, n_items == 0 ? 1 : n_items * 2, item_size);
  if (items != NULL)
    memcpy (items_pointer, &items, sizeof items);
  return items != NULL;
}

bool
cprof_ranges_add (CprofRanges *ranges, uint64_t start, uint64_t end, uint32_t rank, uint32_t value)
{
  if (start >= end || !cprof_array_grow (&ranges->items, ranges->n_items, sizeof (CprofRange)))
    return false;
  ranges->items[ranges->n_items++] = (CprofRange){ start, end, 0, rank, value };
  return true;
}

static int
compare_starts (const void *a, const void *b)
{
  uint64_t start_a = ((const CprofRange *) a)->start;
  uint64_t start_b = ((const CprofRange *) b)->start;

  return (start_a > start_b) - (start_a < start_b);
}

/* The kernel lists its hundred thousand symbols in order. */
static bool
is_in_order (const CprofRanges *ranges)
{
  for (size_t i = 1; i < ranges->n_items; i++)
    if (ranges->items[i].start < ranges->items[i - 1].start)
      return false;
  return true;
}

static void
sort (CprofRanges *ranges)
{
  uint64_t reach = 0;

  if (!is_in_order (ranges))
    qsort (ranges->items, ranges->n_items, sizeof (CprofRange), compare_starts);
  for (size_t i = 0; i < ranges->n_items; i++)
    {
      if (ranges->items[i].end > reach)
        reach = ranges->items[i].end;
      ranges->items[i].reach = reach;
    }
  ranges->n_sorted = ranges->n_items;
}

static const CprofRange *
pick (const CprofRange *best, const CprofRange *range, uint64_t address)
{
  if (address < range->start || address >= range->end)
    return best;
  if (best == NULL)
    return range;
  if (range->rank != best->rank)
    return range->rank > best->rank ? range : best;
  if (range->start != best->start)
    return range->start > best->start ? range : best;
  return range->value > best->value ? range : best;
}

const CprofRange *
cprof_ranges_find (CprofRanges *ranges, uint64_t address)
{
  const CprofRange *best = NULL;
  size_t low = 0;

  if (ranges->n_items - ranges->n_sorted > ranges->n_sorted / 32)
    sort (ranges);

  for (size_t high = ranges->n_sorted; low < high;)
    {
      size_t middle = low + (high - low) / 2;

      if (ranges->items[middle].start <= address)
        low = middle + 1;
      else
        high = middle;
    }
  for (; low > 0 && ranges->items[low - 1].reach > address; low--)
    best = pick (best, &ranges->items[low - 1], address);
  for (size_t i = ranges->n_sorted; i < ranges->n_items; i++)
    best = pick (best, &ranges->items[i], address);
  return best;
}

void
cprof_ranges_clear (CprofRanges *ranges)
{
  free (ranges->items);
  *ranges = (CprofRanges){ 0 };
}
