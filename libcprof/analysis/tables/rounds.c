/* The table of calibration rounds, which a trace stores as the JSON of their status lines. */
#include "analysis/tables/cells.h"

#include <json-glib/json-glib.h>

/* A row has a slot for each column, which its key fills. */
enum
{
  ROUND,
  PERIOD,
  SAMPLES,
  FILL,
  WALL,
  INFLATION,
  MAX_ROUNDS,
  FRAMES,
  LOST,
  THROTTLED,
  STATUS,
  GOOD,
  N_SLOTS,
};

#define AT(slot) ((slot) * sizeof (CprofCell))

static CprofCell
get_slot (const CprofTable *table, const void *cell)
{
  return *(const CprofCell *) cell;
}

static CprofCell
get_fill_percent (const CprofTable *table, const void *cell)
{
  return cprof_cell_real (100 * get_slot (table, cell).number);
}

static CprofCell
get_is_kept (const CprofTable *table, const void *cell)
{
  const char *kept = cprof_catalog_find_property (table->catalog, "calibration.kept");
  gboolean is_kept =
      kept != NULL && g_ascii_strtoll (kept, NULL, 10) == get_slot (table, cell).whole;

  return cprof_cell_text (is_kept ? "this trace" : NULL);
}

static const CprofTableColumn columns[] = {
  { "round", "Round", CPROF_COLUMN_ID, AT (ROUND), get_slot },
  { "period_ns", "Period", CPROF_COLUMN_DURATION, AT (PERIOD), get_slot },
  { "samples", "Samples", CPROF_COLUMN_COUNT, AT (SAMPLES), get_slot },
  { "fill", NULL, CPROF_COLUMN_RATIO, AT (FILL), get_slot },
  { NULL, "Fill", CPROF_COLUMN_PERCENT, AT (FILL), get_fill_percent },
  { "wall_ns", "Wall Time", CPROF_COLUMN_DURATION, AT (WALL), get_slot },
  { "inflation", "Inflation", CPROF_COLUMN_RATIO, AT (INFLATION), get_slot },
  { NULL, "", CPROF_COLUMN_TEXT, AT (ROUND), get_is_kept },
  { "max_rounds", NULL, CPROF_COLUMN_COUNT, AT (MAX_ROUNDS), get_slot },
  { "frames", NULL, CPROF_COLUMN_COUNT, AT (FRAMES), get_slot },
  { "lost", NULL, CPROF_COLUMN_COUNT, AT (LOST), get_slot },
  { "throttled", NULL, CPROF_COLUMN_COUNT, AT (THROTTLED), get_slot },
  { "status", NULL, CPROF_COLUMN_ID, AT (STATUS), get_slot },
  { "good", NULL, CPROF_COLUMN_BOOLEAN, AT (GOOD), get_slot },
  { NULL },
};

static void
read_slot (JsonObject *round, const char *key, JsonNode *node, gpointer slots)
{
  const CprofTableColumn *column = cprof_table_class_find (&cprof_rounds_table, key);
  double value = JSON_NODE_HOLDS_VALUE (node) ? json_node_get_double (node) : NAN;

  if (column != NULL && fabs (value) < 0x1p63)
    ((CprofCell *) slots)[column->offset / sizeof (CprofCell)] =
        (CprofCell){ TRUE, .number = value, .whole = (int64_t) value };
}

static void
fill (CprofTable *table)
{
  table->rows = g_array_new (FALSE, FALSE, AT (N_SLOTS));
  for (uint32_t i = 0; i < cprof_catalog_n_properties (table->catalog); i++)
    {
      const CprofProperty *property = cprof_catalog_property (table->catalog, i);
      const char *inner = property->value + (property->value[0] == '{');
      CprofCell slots[N_SLOTS] = { 0 };
      g_autoptr (JsonNode) node = NULL;

      /* A round is flat, and json-glib would recurse as deep as a damaged one nests. */
      if (!g_str_equal (property->key, "calibration.round") || strpbrk (inner, "{[") != NULL)
        continue;
      node = json_from_string (property->value, NULL);
      if (node == NULL || !JSON_NODE_HOLDS_OBJECT (node))
        continue;
      json_object_foreach_member (json_node_get_object (node), read_slot, slots);
      g_array_append_vals (table->rows, slots, 1);
    }
}

const CprofTableClass cprof_rounds_table = { "rounds", "Calibration", columns, fill };
