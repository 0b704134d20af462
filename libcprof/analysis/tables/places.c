/* The tables of one event's places and of its modules. */
#include "analysis/places.h"
#include "analysis/tables/cells.h"

/* A call with this much of its place's weight needs no share of its own. */
#define NEARLY_ALL 0.95

#define AT(field) offsetof (CprofPlaceStats, field)

static CprofCell
get_place (const CprofTable *table, const void *site)
{
  return *(const uint32_t *) site != CPROF_NONE ? cprof_get_function (table, site)
                                                : cprof_cell_no_samples ();
}

static CprofCell
get_call_percent (const CprofTable *table, const void *row)
{
  const CprofPlaceStats *stats = row;
  gboolean is_telling =
      stats->call != CPROF_NONE && stats->call_weight < NEARLY_ALL * stats->weight;

  return cprof_cell_real (is_telling ? 100 * stats->call_weight / table->whole : 0);
}

static const CprofTableColumn place_columns[] = {
  { NULL, "Share", CPROF_COLUMN_PERCENT, AT (weight), cprof_get_percent, .omit = CPROF_IN_VIEWER },
  { "weight", N_ ("Weight"), CPROF_COLUMN_WEIGHT, AT (weight), NULL,
    CPROF_COLUMN_BAR | CPROF_COLUMN_MINOR },
  { "function", N_ ("Place"), CPROF_COLUMN_NAME, AT (site), get_place },
  { NULL, N_ ("Source"), CPROF_COLUMN_PATH, AT (site), cprof_get_source },
  CPROF_LOCATION_COLUMNS (NULL, AT (site)),
  { "module", NULL, CPROF_COLUMN_PATH, AT (site), cprof_get_module },
  { "call", N_ ("In"), CPROF_COLUMN_TEXT, AT (call), cprof_get_function,
    .hint = N_ ("The library call that took the most of this place’s weight") },
  { NULL, "Its Share", CPROF_COLUMN_PERCENT, 0, get_call_percent,
    CPROF_COLUMN_SPARSE | CPROF_COLUMN_MINOR, CPROF_IN_VIEWER },
  { "call_weight", NULL, CPROF_COLUMN_WEIGHT, AT (call_weight) },
  { NULL },
};

static void
fill_places (CprofTable *table)
{
  CprofPlaceStats gap = { CPROF_NONE, CPROF_NONE };

  cprof_table_fill_event (table, cprof_summary_places (table->scope.summary, table->scope.event),
                          &gap, &gap.weight);
}

const CprofTableClass cprof_places_table = { "places", N_ ("Places"), place_columns, fill_places,
                                             .is_per_event = TRUE };

#undef AT
#define AT(field) offsetof (CprofFunctionStats, field)

static CprofCell
get_module (const CprofTable *table, const void *site)
{
  uint32_t number = *(const uint32_t *) site;

  return number != CPROF_NONE ? cprof_cell_text (
             cprof_site_module_name (cprof_catalog_site (table->catalog, number)))
                              : cprof_cell_text (cprof_cell_no_samples ().text);
}

static const CprofTableColumn module_columns[] = {
  { NULL, "Self %", CPROF_COLUMN_PERCENT, AT (self), cprof_get_percent, .omit = CPROF_IN_VIEWER },
  { "self", N_ ("Self"), CPROF_COLUMN_WEIGHT, AT (self), NULL, CPROF_COLUMN_BAR },
  { NULL, "Total %", CPROF_COLUMN_PERCENT, AT (total), cprof_get_percent, .omit = CPROF_IN_VIEWER },
  { "total", N_ ("Total"), CPROF_COLUMN_WEIGHT, AT (total), NULL, CPROF_COLUMN_BAR },
  { "module", N_ ("Module"), CPROF_COLUMN_PATH, AT (site), get_module },
  { NULL },
};

static void
fill_modules (CprofTable *table)
{
  g_autoptr (GArray) modules = cprof_summary_modules (table->scope.summary, table->scope.event);
  CprofFunctionStats gap = { CPROF_NONE, CPROF_NONE, .total = NAN };

  cprof_table_fill_event (table, modules, &gap, &gap.self);
}

const CprofTableClass cprof_modules_table = { "modules", N_ ("Modules"), module_columns,
                                              fill_modules, .is_per_event = TRUE };
