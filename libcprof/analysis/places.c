/* Charges each stack's weight to its place, and to the library call beneath that. */
#include "analysis/places.h"

#include "events/site-cache.h"
#include "util/pair-map.h"

typedef struct
{
  CprofCatalog *catalog;
  GArray *places;
  GArray *call_weights;       /* of double */
  CprofPairMap place_numbers; /* by name and location */
  CprofPairMap locations;     /* by file and line */
  CprofPairMap call_numbers;  /* by place and name */
  GHashTable *strings;        /* a number for each interned one */
} Tally;

static uint32_t
number_string (Tally *tally, const char *text)
{
  uint32_t number = GPOINTER_TO_UINT (g_hash_table_lookup (tally->strings, text));

  if (number == 0)
    {
      number = g_hash_table_size (tally->strings) + 1;
      g_hash_table_insert (tally->strings, (gpointer) text, GUINT_TO_POINTER (number));
    }
  return number;
}

static uint32_t
number_name (Tally *tally, uint32_t site)
{
  return number_string (tally, cprof_site_short_name (tally->catalog, site));
}

static int
compare_sites (CprofCatalog *catalog, uint32_t a, uint32_t b)
{
  const CprofSite *x = cprof_catalog_site (catalog, a), *y = cprof_catalog_site (catalog, b);

  return strcmp (x->name, y->name) ?: g_strcmp0 (x->file, y->file) ?: CPROF_COMPARE (x->line, y->line);
}

static void
charge (Tally *tally, CprofPlace place, double weight)
{
  const CprofSite *site = cprof_catalog_site (tally->catalog, place.site);
  uint32_t location =
      cprof_pair_map_add (&tally->locations, number_string (tally, site->file ?: site->module),
                          site->line, tally->places->len);
  uint32_t number = cprof_pair_map_add (&tally->place_numbers, number_name (tally, place.site),
                                        location, tally->places->len);
  CprofPlaceStats *stats;
  double *call_weight;

  if (number == tally->places->len)
    g_array_append_vals (tally->places, &(CprofPlaceStats){ place.site, CPROF_NONE }, 1);
  stats = &g_array_index (tally->places, CprofPlaceStats, number);
  stats->weight += weight;
  if (place.call == CPROF_NONE)
    return;

  number = cprof_pair_map_add (&tally->call_numbers, number, number_name (tally, place.call),
                               tally->call_weights->len);
  if (number == tally->call_weights->len)
    g_array_set_size (tally->call_weights, number + 1);
  call_weight = &g_array_index (tally->call_weights, double, number);
  *call_weight += weight;
  /* A tie goes by the name, so that a copy of the trace reads the same. */
  if (*call_weight > stats->call_weight
      || (*call_weight == stats->call_weight
          && compare_sites (tally->catalog, place.call, stats->call) < 0))
    {
      stats->call = place.call;
      stats->call_weight = *call_weight;
    }
}

static int
compare_places (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofPlaceStats *x = a, *y = b;

  return CPROF_COMPARE (y->weight, x->weight) ?: compare_sites (catalog, x->site, y->site);
}

static GArray *
list_places (CprofCatalog *catalog, const GArray *weights)
{
  /* For each stack, its own place, if it has one. Callers come first, so one pass finds them. */
  g_autofree CprofPlace *owners = g_new0 (CprofPlace, weights->len);
  Tally tally = {
    .catalog = catalog,
    .places = g_array_new (FALSE, FALSE, sizeof (CprofPlaceStats)),
    .call_weights = g_array_new (FALSE, TRUE, sizeof (double)),
    .strings = g_hash_table_new (NULL, NULL),
  };

  for (guint i = 0; i < weights->len; i++)
    {
      const CprofStack *stack = cprof_catalog_stack (catalog, i);
      CprofPlace place = { stack->site, CPROF_NONE };

      if (cprof_site_is_own (catalog, stack->site))
        owners[i] = place;
      else if (stack->parent == CPROF_NONE || owners[stack->parent].site == CPROF_NONE)
        owners[i].site = CPROF_NONE;
      else
        {
          place = owners[stack->parent];
          if (place.call == CPROF_NONE)
            place.call = stack->site;
          owners[i] = place;
        }
      if (g_array_index (weights, double, i) > 0)
        charge (&tally, place, g_array_index (weights, double, i));
    }

  g_array_sort_with_data (tally.places, compare_places, catalog);
  g_array_unref (tally.call_weights);
  cprof_pair_map_clear (&tally.place_numbers);
  cprof_pair_map_clear (&tally.locations);
  cprof_pair_map_clear (&tally.call_numbers);
  g_hash_table_unref (tally.strings);
  return tally.places;
}

const GArray *
cprof_summary_places (const CprofSummary *summary, uint32_t event)
{
  CprofEventStats *stats = &g_array_index (summary->events, CprofEventStats, event);

  if (g_once_init_enter (&stats->places))
    g_once_init_leave (&stats->places, list_places (summary->catalog, stats->stack_weights));
  return stats->places;
}
