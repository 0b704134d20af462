/* Finds each stack's place once, and keeps the first site seen for each place. */
#include "analysis/place-set.h"

#include "events/site-cache.h"

uint32_t
cprof_place_set_add (CprofPlaceSet *self, uint32_t number)
{
  const CprofSite *site = cprof_catalog_site (self->catalog, number);
  gpointer first;
  g_autofree char *key = NULL;

  /* The strings are interned. */
  key = g_strdup_printf ("%p %p %u", cprof_site_short_name (self->catalog, number),
                         site->file ?: site->module, site->line);
  if (self->by_text == NULL)
    self->by_text = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (g_hash_table_lookup_extended (self->by_text, key, NULL, &first))
    number = GPOINTER_TO_UINT (first);
  else
    g_hash_table_insert (self->by_text, g_steal_pointer (&key), GUINT_TO_POINTER (number));
  return number;
}

uint32_t
cprof_place_set_find (CprofPlaceSet *self, uint32_t stack)
{
  uint32_t number =
      stack != CPROF_NONE ? cprof_pair_map_find (&self->by_stack, stack, 0) : CPROF_NONE;

  if (stack == CPROF_NONE || number != CPROF_NONE)
    return number;
  number = cprof_place_set_add (self, cprof_stack_place (self->catalog, stack).site);
  return cprof_pair_map_add (&self->by_stack, stack, 0, number);
}

void
cprof_place_set_clear (CprofPlaceSet *self)
{
  cprof_pair_map_clear (&self->by_stack);
  g_clear_pointer (&self->by_text, g_hash_table_unref);
}

char *
cprof_place_describe (CprofCatalog *catalog, uint32_t site)
{
  const CprofSite *entry = cprof_catalog_site (catalog, site);
  const char *label = cprof_site_label (catalog, site);
  g_autofree char *file = entry->file != NULL ? g_path_get_basename (entry->file) : NULL;

  return file != NULL ? g_strdup_printf ("%s (%s:%u)", label, file, entry->line) : g_strdup (label);
}
