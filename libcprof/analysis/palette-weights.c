/* Groups the heaviest sites by the colour that a palette gives them. */
#include "analysis/palette.h"

/* Only a few dozen colours are ever asked for, which lighter sites would not change. */
#define MAX_SITES 400
/* What a function's calls count for, beside its own lines: they widen its bar, but so do those of
 * main(). */
#define CALLS_SHARE 0.2

typedef struct
{
  CprofCatalog *catalog;
  const CprofPalette *palette;
  GArray *entries;
  GHashTable *places; /* of the entries, from 1, by key */
  guint grey_place;
} Builder;

static void
add_site (Builder *builder, uint32_t site, double weight)
{
  char *key = cprof_palette_dup_key (builder->palette, cprof_catalog_site (builder->catalog, site));
  guint place = key != NULL ? GPOINTER_TO_UINT (g_hash_table_lookup (builder->places, key))
                            : builder->grey_place;

  if (place > 0)
    {
      g_array_index (builder->entries, CprofColorWeight, place - 1).weight += weight;
      g_free (key);
      return;
    }
  g_array_append_vals (builder->entries, &(CprofColorWeight){ key, site, weight }, 1);
  if (key != NULL)
    g_hash_table_insert (builder->places, key, GUINT_TO_POINTER (builder->entries->len));
  else
    builder->grey_place = builder->entries->len;
}

static void
add_sections (Builder *builder, const GArray *sections)
{
  guint n_sections = MIN (sections->len, MAX_SITES);
  double whole_ns = 1;

  for (guint i = 0; i < n_sections; i++)
    whole_ns += (double) MAX (g_array_index (sections, CprofSectionStats, i).self_ns, 0);
  for (guint i = 0; i < n_sections; i++)
    {
      const CprofSectionStats *stats = &g_array_index (sections, CprofSectionStats, i);

      add_site (builder, stats->site, (double) MAX (stats->total_ns, 0) / whole_ns);
    }
}

static void
add_functions (Builder *builder, const CprofEventStats *event)
{
  for (guint i = 0; i < event->functions->len && event->weight > 0; i++)
    {
      const CprofFunctionStats *stats = &g_array_index (event->functions, CprofFunctionStats, i);

      /* They come by self weight, which a wide caller may lack. */
      if (i < MAX_SITES || stats->total > event->weight / 100)
        add_site (builder, stats->site,
                  (stats->self + CALLS_SHARE * (stats->total - stats->self)) / event->weight);
    }
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofColorWeight *) b)->weight,
                        ((const CprofColorWeight *) a)->weight);
}

static void
clear_entry (gpointer entry)
{
  g_free (((CprofColorWeight *) entry)->key);
}

GArray *
cprof_palette_weigh (const CprofPalette *palette, const CprofSummary *summary,
                     gboolean with_sections, uint32_t event)
{
  g_autoptr (GHashTable) places = g_hash_table_new (g_str_hash, g_str_equal);
  Builder builder = { summary->catalog, palette,
                      g_array_new (FALSE, FALSE, sizeof (CprofColorWeight)), places };

  g_array_set_clear_func (builder.entries, clear_entry);
  if (with_sections)
    add_sections (&builder, summary->sections);
  if (event < summary->events->len)
    add_functions (&builder, &g_array_index (summary->events, CprofEventStats, event));
  g_array_sort (builder.entries, compare_entries);
  return builder.entries;
}
