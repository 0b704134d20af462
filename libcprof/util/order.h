/* Orders many items by several keys. A comparison sort would fetch two large items, and on a tie
 * their names, twenty times for each of a million; this fetches a key once, and only on a tie. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Items go by their numbers, least first, then by their texts, then by their place. */
typedef struct
{
  unsigned n_numbers;
  uint64_t (*number) (gconstpointer data, guint item, unsigned which);
  unsigned n_texts;
  const char *(*text) (gconstpointer data, guint item, unsigned which); /* NULL counts as "" */
  gboolean ignores_case;                                                /* of ASCII letters */
} CprofOrderKeys;

/* Returns the items 0 to before @n_items in order; g_free() it. */
guint *cprof_order_new (guint n_items, const CprofOrderKeys *keys, gconstpointer data);

/* Keys that put the greatest value first. NaN comes after every number. */
uint64_t cprof_order_falling (double value);

static inline uint64_t
cprof_order_falling_int (int64_t value)
{
  return (uint64_t) INT64_MAX - (uint64_t) value;
}
