/* Gives a stable array its blocks. */
#include "trace/stable-array.h"

#include <sys/mman.h>
#include <unistd.h>

/* One call maps this many items' pages, which is much cheaper than a fault for each page. */
#define POPULATE_STEP 2048

static void
populate (char *start, const char *end)
{
#ifdef MADV_POPULATE_WRITE
  char *page = start - ((uintptr_t) start & ((uintptr_t) getpagesize () - 1));

  /* Where the kernel lacks this, the pages come by faults. */
  madvise (page, (size_t) (end - page), MADV_POPULATE_WRITE);
#endif
}

void
cprof_stable_array_grow (CprofStableArray *self, size_t item_size)
{
  unsigned block = 59 - (unsigned) __builtin_clzll (self->length + 16);
  uint64_t capacity = UINT64_C (16) << block;

  if (self->blocks[block] == NULL)
    self->next = self->blocks[block] = g_malloc_n (capacity, item_size);
  self->limit = self->next + MIN (capacity, POPULATE_STEP) * item_size;
  if (capacity > POPULATE_STEP)
    populate (self->next, self->limit);
}

void
cprof_stable_array_clear (CprofStableArray *self)
{
  for (size_t i = 0; i < G_N_ELEMENTS (self->blocks); i++)
    g_free (self->blocks[i]);
  *self = (CprofStableArray){ 0 };
}
