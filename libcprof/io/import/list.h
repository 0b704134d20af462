/* Lists of small records that grow and sort without ever needing a second copy. */
#pragma once

#include <glib.h>

#define CPROF_LIST(Type)                                                                           \
  struct                                                                                           \
  {                                                                                                \
    Type *items;                                                                                   \
    size_t length;                                                                                 \
    size_t capacity;                                                                               \
  }

/* Adds an item to the end of a list, and gives a pointer to it. */
#define CPROF_LIST_ADD(list)                                                                       \
  ((list)->items == NULL || (list)->length == (list)->capacity                                     \
       ? (void) ((list)->items =                                                                   \
                     cprof_list_grow ((list)->items, &(list)->capacity, sizeof *(list)->items))    \
       : (void) 0,                                                                                 \
   &(list)->items[(list)->length++])

#define CPROF_LIST_CLEAR(list)                                                                     \
  (g_free ((list)->items), (list)->items = NULL, (list)->length = (list)->capacity = 0)

/* Sorts a list; returns whether it was in order already. */
#define CPROF_LIST_SORT(list, precedes)                                                            \
  cprof_list_sort ((list)->items, (list)->length, sizeof *(list)->items, (precedes))

/* Whether @a belongs before @b. No two items may be equal. */
typedef gboolean (*CprofPrecedes) (const void *a, const void *b);

void *cprof_list_grow (void *items, size_t *capacity, size_t item_size);
/* Items are whole 8-byte words, 64 bytes at most. Nearly sorted lists take linear time. */
gboolean cprof_list_sort (void *items, size_t length, size_t item_size, CprofPrecedes precedes);
