/* An index of address ranges that may nest and overlap. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct
{
  uint64_t start;
  uint64_t end;
  uint64_t reach; /* the greatest end of this and all earlier sorted ranges */
  uint32_t rank;
  uint32_t value;
} CprofRange;

typedef struct
{
  CprofRange *items;
  size_t n_items;
  size_t n_sorted;
} CprofRanges;

/* Returns false for an empty range, and when memory runs out. */
bool cprof_ranges_add (CprofRanges *ranges, uint64_t start, uint64_t end, uint32_t rank,
                       uint32_t value);
/* Of the ranges that hold @address, returns the one with the highest rank, then the latest start,
 * then the highest value; or NULL. It is valid until the next call. */
const CprofRange *cprof_ranges_find (CprofRanges *ranges, uint64_t address);
void cprof_ranges_clear (CprofRanges *ranges);

/* Makes room for one more in the array that @items_pointer points to, which has @n_items and was
 * only ever grown by this. Returns false when memory runs out. */
bool cprof_array_grow (void *items_pointer, size_t n_items, size_t item_size);
