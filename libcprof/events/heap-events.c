/* Makes and reads the names of the heap's events. */
#include "events/heap-events.h"

static const char *const names[CPROF_N_HEAP_MEASURES] = {
  [CPROF_HEAP_BYTES] = "heap-bytes",
  [CPROF_HEAP_CALLS] = "heap-calls",
  [CPROF_HEAP_PEAK] = "heap-peak",
  [CPROF_HEAP_LEAKED] = "heap-leaked",
};

void
cprof_heap_events_intern (CprofCatalog *catalog, const char *pool)
{
  for (int i = 0; i < CPROF_N_HEAP_MEASURES; i++)
    {
      g_autofree char *name = g_strjoin (":", names[i], pool, NULL);

      cprof_catalog_intern_event (catalog, name,
                                  i == CPROF_HEAP_CALLS ? CPROF_UNIT_COUNT : CPROF_UNIT_BYTES);
    }
}

gboolean
cprof_heap_event_parse (const char *name, CprofHeapMeasure *measure, const char **pool)
{
  size_t length = strcspn (name, ":");

  for (int i = 0; i < CPROF_N_HEAP_MEASURES; i++)
    if (strlen (names[i]) == length && strncmp (name, names[i], length) == 0)
      {
        if (measure != NULL)
          *measure = i;
        if (pool != NULL)
          *pool = name[length] == ':' ? name + length + 1 : NULL;
        return TRUE;
      }
  return FALSE;
}

uint32_t
cprof_heap_event_find (CprofCatalog *catalog, CprofHeapMeasure measure, const char *pool)
{
  g_autofree char *name = g_strjoin (":", names[measure], pool, NULL);

  for (uint32_t i = 0; i < cprof_catalog_n_events (catalog); i++)
    if (g_str_equal (cprof_catalog_event (catalog, i)->name, name))
      return i;
  return CPROF_NONE;
}

gboolean
cprof_catalog_has_heap (CprofCatalog *catalog)
{
  for (uint32_t i = 0; i < cprof_catalog_n_events (catalog); i++)
    if (cprof_catalog_event_is (catalog, i, CPROF_SAMPLED_HEAP))
      return TRUE;
  return FALSE;
}
