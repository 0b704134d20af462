/* An append-only array whose items never move, so other threads may read below a length they know.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Block k holds 16 << k items, so an aligned group of 16 is never split. Pages of a block that no
 * item has reached cost no memory. All zero is an empty array. */
typedef struct
{
  char *next; /* the free part of the last block */
  char *limit;
  uint64_t length;
  char *blocks[36];
} CprofStableArray;

static inline void *
cprof_stable_array_at (const CprofStableArray *self, uint64_t index, size_t item_size)
{
  unsigned block = 59 - (unsigned) __builtin_clzll (index + 16);

  return self->blocks[block] + (index + 16 - (UINT64_C (16) << block)) * item_size;
}

#define CPROF_STABLE_AT(self, Type, index)                                                         \
  ((Type *) cprof_stable_array_at ((self), (index), sizeof (Type)))

/* For any thread: every item below the result is whole. */
static inline uint64_t
cprof_stable_array_length (const CprofStableArray *self)
{
  return __atomic_load_n (&self->length, __ATOMIC_ACQUIRE);
}

void cprof_stable_array_grow (CprofStableArray *self, size_t item_size);

static inline void *
cprof_stable_array_reserve (CprofStableArray *self, size_t item_size)
{
  if (G_UNLIKELY (self->next == self->limit))
    cprof_stable_array_grow (self, item_size);
  self->next += item_size;
  return self->next - item_size;
}

/* Adds an item for the caller to fill, in an array whose length no other thread reads. */
static inline void *
cprof_stable_array_claim (CprofStableArray *self, size_t item_size)
{
  void *place = cprof_stable_array_reserve (self, item_size);

  self->length++;
  return place;
}

/* Copies @item to the end, and returns the copy. */
static inline void *
cprof_stable_array_append (CprofStableArray *self, const void *item, size_t item_size)
{
  void *place = memcpy (cprof_stable_array_reserve (self, item_size), item, item_size);

  __atomic_store_n (&self->length, self->length + 1, __ATOMIC_RELEASE);
  return place;
}

#define CPROF_STABLE_APPEND(self, item) cprof_stable_array_append ((self), (item), sizeof *(item))

void cprof_stable_array_clear (CprofStableArray *self);
