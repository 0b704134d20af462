/* Groups the heaviest sites by the colour that a palette gives them. */
#include "chart/legend.h"

#include "common/wording.h"

#include <glib/gi18n.h>

/* A legend has room for a dozen entries, which lighter sites would not change. */
#define MAX_SITES 400

typedef struct
{
  CprofCatalog *catalog;
  const CprofPalette *palette;
  GArray *entries;
  GHashTable *places; /* of the entries, from 1, by label */
} Builder;

static void
add_site (Builder *builder, uint32_t site, double weight)
{
  g_autofree char *key =
      cprof_palette_dup_key (builder->palette, cprof_catalog_site (builder->catalog, site));
  CprofLegendEntry entry = { cprof_word_text (key != NULL ? key : _ ("Other")), site, weight };
  guint place = GPOINTER_TO_UINT (g_hash_table_lookup (builder->places, entry.label));

  if (place > 0)
    {
      g_array_index (builder->entries, CprofLegendEntry, place - 1).weight += weight;
      g_free (entry.label);
      return;
    }
  g_array_append_val (builder->entries, entry);
  g_hash_table_insert (builder->places, entry.label, GUINT_TO_POINTER (builder->entries->len));
}

static void
add_sections (Builder *builder, const GArray *sections)
{
  guint n_sections = MIN (sections->len, MAX_SITES);
  double whole_ns = 1;

  for (guint i = 0; i < n_sections; i++)
    whole_ns += MAX (g_array_index (sections, CprofSectionStats, i).self_ns, 0);
  for (guint i = 0; i < n_sections; i++)
    {
      const CprofSectionStats *stats = &g_array_index (sections, CprofSectionStats, i);

      add_site (builder, stats->site, MAX (stats->total_ns, 0) / whole_ns);
    }
}

static void
add_functions (Builder *builder, const CprofEventStats *event)
{
  for (guint i = 0; i < MIN (event->functions->len, MAX_SITES) && event->weight > 0; i++)
    {
      const CprofFunctionStats *stats = &g_array_index (event->functions, CprofFunctionStats, i);

      /* The start-up frames under every stack are wide, and of no interest. */
      add_site (builder, stats->site, (stats->self + stats->total / 100) / event->weight);
    }
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  double a_weight = ((const CprofLegendEntry *) a)->weight;
  double b_weight = ((const CprofLegendEntry *) b)->weight;

  return (a_weight < b_weight) - (a_weight > b_weight);
}

static void
clear_entry (gpointer entry)
{
  g_free (((CprofLegendEntry *) entry)->label);
}

GArray *
cprof_legend_list (const CprofSummary *summary, const CprofPalette *palette, gboolean with_sections,
                   uint32_t event)
{
  g_autoptr (GHashTable) places = g_hash_table_new (g_str_hash, g_str_equal);
  Builder builder = { summary->catalog, palette,
                      g_array_new (FALSE, FALSE, sizeof (CprofLegendEntry)), places };

  g_array_set_clear_func (builder.entries, clear_entry);
  if (with_sections)
    add_sections (&builder, summary->sections);
  if (event < summary->events->len)
    add_functions (&builder, &g_array_index (summary->events, CprofEventStats, event));
  g_array_sort (builder.entries, compare_entries);
  return builder.entries;
}
