/* Gives a stable array its blocks. */
#include "util/stable-array.h"

#include <sys/mman.h>
#include <unistd.h>

/* One call maps this many items' pages, which is much cheaper than a fault for each page. */
#define POPULATE_STEP 2048
/* A block this large asks for huge pages, since the unused part of one is then a small loss. */
#define HUGE_BLOCK_BYTES (16 << 20)

/* Where the kernel lacks some advice, small pages come by faults. */
static void
advise (char *start, const char *end, int advice)
{
  char *page = start - ((uintptr_t) start & ((uintptr_t) getpagesize () - 1));

  madvise (page, (size_t) (end - page), advice);
}

void
cprof_stable_array_grow (CprofStableArray *self, size_t item_size)
{
  unsigned block = 59 - (unsigned) __builtin_clzll (self->length + 16);
  uint64_t capacity = UINT64_C (16) << block;

  if (self->blocks[block] == NULL)
    {
      self->next = self->blocks[block] = g_malloc_n (capacity, item_size);
      if (capacity * item_size >= HUGE_BLOCK_BYTES)
        advise (self->next, self->next + capacity * item_size, MADV_HUGEPAGE);
    }
  self->limit = self->next + MIN (capacity, POPULATE_STEP) * item_size;
#ifdef MADV_POPULATE_WRITE
  if (capacity > POPULATE_STEP)
    advise (self->next, self->limit, MADV_POPULATE_WRITE);
#endif
}

void
cprof_stable_array_clear (CprofStableArray *self)
{
  for (size_t i = 0; i < G_N_ELEMENTS (self->blocks); i++)
    g_free (self->blocks[i]);
  *self = (CprofStableArray){ 0 };
}
