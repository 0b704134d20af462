/* The table of one event's functions, and the table of events that holds those in JSON. */
#include "analysis/tables/cells.h"
#include "events/site-cache.h"

static const CprofSampledEvent *
event_at (const CprofTable *table, const void *number)
{
  return cprof_catalog_event (table->catalog, *(const uint32_t *) number);
}

static CprofCell
get_function (const CprofTable *table, const void *site)
{
  if (*(const uint32_t *) site == CPROF_NONE)
    return cprof_cell_no_samples ();
  return cprof_get_name (table, site);
}

static CprofCell
get_is_own (const CprofTable *table, const void *site)
{
  uint32_t number = *(const uint32_t *) site;

  return cprof_cell_whole (number != CPROF_NONE && cprof_site_is_own (table->catalog, number));
}

static CprofCell
get_own_event (const CprofTable *table, const void *row)
{
  return cprof_cell_text (event_at (table, &table->scope.event)->name);
}

static CprofCell
get_own_unit (const CprofTable *table, const void *row)
{
  return cprof_cell_text (table->unit);
}

#define AT(field) offsetof (CprofFunctionStats, field)

static const CprofTableColumn function_columns[] = {
  { "self_percent", "Self %", CPROF_COLUMN_PERCENT, AT (self), cprof_get_percent,
    .omit = CPROF_IN_JSON | CPROF_IN_VIEWER },
  { "self", N_ ("Self"), CPROF_COLUMN_WEIGHT, AT (self), NULL, CPROF_COLUMN_BAR },
  { "total_percent", "Total %", CPROF_COLUMN_PERCENT, AT (total), cprof_get_percent,
    .omit = CPROF_IN_JSON | CPROF_IN_VIEWER },
  { "total", N_ ("Total"), CPROF_COLUMN_WEIGHT, AT (total), NULL,
    CPROF_COLUMN_BAR | CPROF_COLUMN_MINOR },
  { "name", N_ ("Function"), CPROF_COLUMN_NAME, AT (hot_site), get_function, CPROF_COLUMN_WIDE },
  CPROF_LOCATION_COLUMNS (N_ ("Hottest Line"), AT (hot_site)),
  { "module", N_ ("Module"), CPROF_COLUMN_PATH, AT (hot_site), cprof_get_module,
    CPROF_COLUMN_MINOR },
  { "short_name", NULL, CPROF_COLUMN_TEXT, AT (hot_site), cprof_get_short_name,
    .omit = CPROF_IN_CSV },
  { "own", NULL, CPROF_COLUMN_BOOLEAN, AT (hot_site), get_is_own, .omit = CPROF_IN_CSV },
  { "event", NULL, CPROF_COLUMN_TEXT, 0, get_own_event, .omit = CPROF_IN_JSON },
  { "unit", NULL, CPROF_COLUMN_TEXT, 0, get_own_unit, .omit = CPROF_IN_JSON },
  { NULL },
};

static void
fill_functions (CprofTable *table)
{
  const CprofEventStats *stats =
      &g_array_index (table->scope.summary->events, CprofEventStats, table->scope.event);
  CprofFunctionStats gap = { CPROF_NONE, CPROF_NONE,
                             .total = event_at (table, &stats->event)->unsampled_ns };

  cprof_table_fill_event (table, stats->functions, &gap, &gap.self);
}

const CprofTableClass cprof_functions_table = {
  "functions",
  N_ ("Functions"),
  function_columns,
  fill_functions,
  .is_per_event = TRUE,
  .released_csv = "name,event,unit,self,self_percent,total,total_percent,module,file,line"
};

static CprofCell
get_event (const CprofTable *table, const void *event)
{
  return cprof_cell_text (event_at (table, event)->name);
}

static CprofCell
get_unit (const CprofTable *table, const void *event)
{
  return cprof_cell_text (event_at (table, event)->unit);
}

static CprofCell
get_lost (const CprofTable *table, const void *event)
{
  return cprof_cell_whole (event_at (table, event)->n_lost);
}

static CprofCell
get_unsampled (const CprofTable *table, const void *event)
{
  return cprof_cell_whole (event_at (table, event)->unsampled_ns);
}

#undef AT
#define AT(field) offsetof (CprofEventStats, field)

static const CprofTableColumn event_columns[] = {
  { "event", NULL, CPROF_COLUMN_TEXT, AT (event), get_event },
  { "unit", NULL, CPROF_COLUMN_TEXT, AT (event), get_unit },
  { "count", NULL, CPROF_COLUMN_COUNT, AT (n_samples) },
  { "weight", NULL, CPROF_COLUMN_WEIGHT, AT (weight) },
  { "lost", NULL, CPROF_COLUMN_COUNT, AT (event), get_lost },
  { "truncated", NULL, CPROF_COLUMN_COUNT, AT (n_truncated) },
  { "unnamed", NULL, CPROF_COLUMN_COUNT, AT (n_unnamed) },
  { "unsampled_ns", NULL, CPROF_COLUMN_DURATION, AT (event), get_unsampled },
  { "places", NULL, CPROF_COLUMN_TABLE, AT (event), .nested = &cprof_places_table },
  { "functions", NULL, CPROF_COLUMN_TABLE, AT (event), .nested = &cprof_functions_table },
  { NULL },
};

static void
fill_events (CprofTable *table)
{
  table->rows = g_array_ref (table->scope.summary->events);
}

const CprofTableClass cprof_events_table = { "samples", NULL, event_columns, fill_events };

static const CprofTableColumn event_module_columns[] = {
  { "event", NULL, CPROF_COLUMN_TEXT, AT (event), get_event },
  { "unit", NULL, CPROF_COLUMN_TEXT, AT (event), get_unit },
  { "rows", NULL, CPROF_COLUMN_TABLE, AT (event), .nested = &cprof_modules_table },
  { NULL },
};

const CprofTableClass cprof_event_modules_table = { "modules", NULL, event_module_columns,
                                                    fill_events };
