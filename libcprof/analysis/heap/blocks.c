/* Keeps blocks in pages, since a filter leaves gaps in their numbers and a file may hold any. */
#include "analysis/heap/blocks.h"

static void
clear_pages (gpointer pages)
{
  cprof_map_clear (pages, g_free);
}

/* Returns the pages of the process @number. */
static CprofMap *
find_pages (CprofHeapBlocks *self, uint32_t number)
{
  if (self->processes == NULL)
    {
      self->processes = g_array_new (FALSE, TRUE, sizeof (CprofMap));
      g_array_set_clear_func (self->processes, clear_pages);
    }
  if (number >= self->processes->len)
    g_array_set_size (self->processes, number + 1);
  return &g_array_index (self->processes, CprofMap, number);
}

CprofHeapBlock *
cprof_heap_blocks_page (CprofHeapBlocks *self, uint32_t process, uint64_t number)
{
  CprofMap *pages = find_pages (self, process);
  CprofHeapBlock *page = cprof_map_find (pages, number)->pointer;

  if (page != NULL)
    return page;
  page = g_new0 (CprofHeapBlock, CPROF_HEAP_PAGE_BLOCKS);
  if (!cprof_map_set_pointer (pages, number, page))
    g_error ("out of memory");
  return page;
}

void
cprof_heap_blocks_end (CprofHeapBlocks *self, uint32_t thread, CprofHeapBlockFunc func,
                       gpointer data)
{
  CprofMap *pages = find_pages (self, cprof_catalog_thread (self->catalog, thread)->process);
  const CprofHeapBlock *page;

  CPROF_MAP_FOREACH (pages, page)
    {
      for (int k = 0; k < CPROF_HEAP_PAGE_BLOCKS; k++)
        if (page[k].weight > 0)
          func (&page[k], data);
    }
  clear_pages (pages);
  memset (self->recent, 0, sizeof self->recent);
}

gboolean
cprof_heap_blocks_has_running (const CprofHeapBlocks *self)
{
  for (guint i = 0; self->processes != NULL && i < self->processes->len; i++)
    if (g_array_index (self->processes, CprofMap, i).n_used > 0)
      return TRUE;
  return FALSE;
}

void
cprof_heap_blocks_clear (CprofHeapBlocks *self)
{
  g_clear_pointer (&self->processes, g_array_unref);
  memset (self->recent, 0, sizeof self->recent);
}
