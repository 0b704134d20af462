/* The columns of the three tables, and how their cells read and sort. */
#include "tables/table.h"

#include "common/wording.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

#define MAX_COLUMNS 12
#define SECTION(field) offsetof (CprofSectionStats, field)
#define FUNCTION(field) offsetof (CprofFunctionStats, field)
#define SNAPSHOT(field) offsetof (CprofSnapshotStats, field)

static const CprofTableColumn all_columns[CPROF_N_TABLES][MAX_COLUMNS] = {
  [CPROF_TABLE_SECTIONS] = {
    { N_ ("Section"), CPROF_CELL_NAME },
    { N_ ("Calls"), CPROF_CELL_COUNT, SECTION (n_calls) },
    { N_ ("Total"), CPROF_CELL_DURATION, SECTION (total_ns), TRUE },
    { N_ ("Self"), CPROF_CELL_DURATION, SECTION (self_ns), TRUE },
    { N_ ("Waiting"), CPROF_CELL_DURATION, SECTION (self_wait_ns), TRUE,
      N_ ("Time off the CPU, not counting its children") },
    { N_ ("Average"), CPROF_CELL_DURATION, SECTION (avg_ns) },
    { N_ ("Median"), CPROF_CELL_DURATION, SECTION (p50_ns) },
    /* Translators: the 99th percentile. Keep it short. */
    { N_ ("99th"), CPROF_CELL_DURATION, SECTION (p99_ns), FALSE,
      N_ ("99th percentile") },
    { N_ ("Maximum"), CPROF_CELL_SLOWEST, SECTION (max_ns) },
    { N_ ("Lengths"), CPROF_CELL_SPREAD, SECTION (max_ns), FALSE,
      N_ ("How many instances had each length, on a logarithmic scale") },
  },
  [CPROF_TABLE_FUNCTIONS] = {
    { N_ ("Function"), CPROF_CELL_NAME },
    { N_ ("Self"), CPROF_CELL_WEIGHT, FUNCTION (self), TRUE },
    { N_ ("Total"), CPROF_CELL_WEIGHT, FUNCTION (total), TRUE },
    { N_ ("Hottest Line"), CPROF_CELL_LOCATION },
    { N_ ("Module"), CPROF_CELL_MODULE },
  },
  [CPROF_TABLE_SNAPSHOTS] = {
    { N_ ("Snapshot"), CPROF_CELL_NAME },
    { N_ ("Time"), CPROF_CELL_TIME, SNAPSHOT (point.time_ns) },
    { N_ ("Size"), CPROF_CELL_BYTES, SNAPSHOT (point.bytes),
      TRUE },
    { N_ ("Growth"), CPROF_CELL_GROWTH,
      SNAPSHOT (growth_bytes), TRUE },
    { N_ ("Kind"), CPROF_CELL_SNAPSHOT_KIND },
    { N_ ("Process"), CPROF_CELL_PROCESS },
  },
};

typedef struct
{
  union
  {
    double number;
    const char *text;
    const CprofSite *site;
  };
  guint index; /* in the summary */
} Row;

struct CprofTable
{
  CprofSummary *summary;
  CprofTableOrder order;
  const CprofTableColumn *columns;
  GArray *items; /* the summary's, or NULL */
  Row *rows;
  double wholes[MAX_COLUMNS]; /* what a full bar stands for */
};

const CprofTableColumn *
cprof_table_columns (CprofTableKind kind)
{
  return all_columns[kind];
}

CprofTableOrder
cprof_table_default_order (CprofTableKind kind)
{
  return (CprofTableOrder){ kind, CPROF_NONE, kind == CPROF_TABLE_SECTIONS ? 2 : 1,
                            kind != CPROF_TABLE_SNAPSHOTS };
}

guint
cprof_table_n_rows (const CprofTable *self)
{
  return self->items != NULL ? self->items->len : 0;
}

static const void *
get_item (const CprofTable *self, guint row)
{
  return self->items->data
         + (size_t) self->rows[row].index * g_array_get_element_size (self->items);
}

static uint32_t
get_site (const CprofTable *self, guint row)
{
  const void *item = get_item (self, row);

  if (self->order.kind == CPROF_TABLE_SECTIONS)
    return ((const CprofSectionStats *) item)->site;
  if (self->order.kind == CPROF_TABLE_FUNCTIONS)
    return ((const CprofFunctionStats *) item)->hot_site;
  return ((const CprofSnapshotStats *) item)->point.site;
}

static const CprofPoint *
get_point (const CprofTable *self, guint row)
{
  return &((const CprofSnapshotStats *) get_item (self, row))->point;
}

/* NaN where it is unknown. */
static double
get_number (const CprofTable *self, guint row, const CprofTableColumn *column)
{
  const void *field = (const char *) get_item (self, row) + column->offset;

  if (column->kind == CPROF_CELL_WEIGHT)
    return *(const double *) field;
  if (column->kind == CPROF_CELL_COUNT || column->kind == CPROF_CELL_BYTES)
    return *(const uint64_t *) field;
  return *(const int64_t *) field != CPROF_UNKNOWN ? (double) *(const int64_t *) field : NAN;
}

static uint32_t
get_process (const CprofTable *self, guint row)
{
  return cprof_catalog_thread (self->summary->catalog, get_point (self, row)->thread)->process;
}

static const char *
base_name (const char *path)
{
  return path != NULL && strrchr (path, '/') != NULL ? strrchr (path, '/') + 1 : path;
}

/* What a text cell sorts by, or NULL. */
static const char *
get_text (const CprofTable *self, guint row, const CprofTableColumn *column)
{
  const CprofSite *site = cprof_catalog_site (self->summary->catalog, get_site (self, row));

  if (column->kind == CPROF_CELL_SNAPSHOT_KIND)
    return cprof_word_snapshot_kind (get_point (self, row)->kind);
  if (column->kind == CPROF_CELL_PROCESS)
    return cprof_catalog_process (self->summary->catalog, get_process (self, row))->name;
  if (column->kind == CPROF_CELL_NAME)
    return site->name;
  return base_name (column->kind == CPROF_CELL_MODULE ? site->module : site->file);
}

static int
compare_numbers (gconstpointer a, gconstpointer b, gpointer descending)
{
  double x = ((const Row *) a)->number;
  double y = ((const Row *) b)->number;

  if (isnan (x) || isnan (y))
    return (isnan (x) != 0) - (isnan (y) != 0);
  return descending != NULL ? (x < y) - (x > y) : (x > y) - (x < y);
}

static int
compare_texts (gconstpointer a, gconstpointer b, gpointer descending)
{
  const char *x = ((const Row *) a)->text;
  const char *y = ((const Row *) b)->text;

  if (x == NULL || y == NULL)
    return (x == NULL) - (y == NULL);
  return descending != NULL ? g_ascii_strcasecmp (y, x) : g_ascii_strcasecmp (x, y);
}

/* By subsystem, which a name cell shows first, then by name. */
static int
compare_names (gconstpointer a, gconstpointer b, gpointer descending)
{
  const CprofSite *x = ((const Row *) a)->site;
  const CprofSite *y = ((const Row *) b)->site;
  int order =
      compare_texts (&(Row){ .text = x->subsystem }, &(Row){ .text = y->subsystem }, descending);

  return order != 0
             ? order
             : compare_texts (&(Row){ .text = x->name }, &(Row){ .text = y->name }, descending);
}

CprofTable *
cprof_table_new (CprofSummary *summary, const CprofTableOrder *order)
{
  CprofTable *self = g_new0 (CprofTable, 1);
  const CprofTableColumn *key = &all_columns[order->kind][order->column];
  gboolean is_text = key->kind < CPROF_CELL_COUNT;
  GCompareDataFunc compare = is_text ? compare_texts : compare_numbers;
  double weight = 0;

  *self = (CprofTable){ cprof_summary_ref (summary), *order, all_columns[order->kind] };
  if (order->kind != CPROF_TABLE_FUNCTIONS)
    self->items = order->kind == CPROF_TABLE_SECTIONS ? summary->sections : summary->snapshots;
  else if (order->event < summary->events->len)
    {
      self->items = g_array_index (summary->events, CprofEventStats, order->event).functions;
      weight = g_array_index (summary->events, CprofEventStats, order->event).weight;
    }
  self->rows = g_new0 (Row, cprof_table_n_rows (self));
  for (guint row = 0; row < cprof_table_n_rows (self); row++)
    {
      self->rows[row].index = row;
      if (key->kind == CPROF_CELL_NAME)
        self->rows[row].site = cprof_catalog_site (summary->catalog, get_site (self, row));
      else if (is_text)
        self->rows[row].text = get_text (self, row, key);
      else
        self->rows[row].number = get_number (self, row, key);
      for (unsigned i = 0; self->columns[i].title != NULL; i++)
        if (self->columns[i].has_bar)
          self->wholes[i] =
              fmax (self->wholes[i], fmax (weight, get_number (self, row, &self->columns[i])));
    }
  if (key->kind == CPROF_CELL_NAME)
    compare = compare_names;
  /* It is stable, so ties keep the summary's order. */
  g_qsort_with_data (self->rows, cprof_table_n_rows (self), sizeof (Row), compare,
                     order->descending ? self : NULL);
  return self;
}

void
cprof_table_free (CprofTable *self)
{
  cprof_summary_unref (self->summary);
  g_free (self->rows);
  g_free (self);
}

char *
cprof_table_dup_text (const CprofTable *self, guint row, unsigned column)
{
  const CprofTableColumn *cell = &self->columns[column];
  CprofCatalog *catalog = self->summary->catalog;
  double number = cell->kind >= CPROF_CELL_COUNT ? get_number (self, row, cell) : 0;

  if (isnan (number)
      || (cell->kind < CPROF_CELL_SNAPSHOT_KIND && get_text (self, row, cell) == NULL))
    return g_strdup ("–");
  switch (cell->kind)
    {
    case CPROF_CELL_NAME:
      return cprof_word_full_name (catalog, get_site (self, row));
    case CPROF_CELL_LOCATION:
      return cprof_word_location (cprof_catalog_site (catalog, get_site (self, row)));
    case CPROF_CELL_MODULE:
    case CPROF_CELL_SNAPSHOT_KIND:
      return cprof_word_text (get_text (self, row, cell));
    case CPROF_CELL_PROCESS:
      return cprof_word_process (catalog, get_process (self, row));
    case CPROF_CELL_COUNT:
      return cprof_word_count (number);
    case CPROF_CELL_WEIGHT:
      return cprof_word_weight_and_share (number, self->wholes[column],
                                          cprof_catalog_event (catalog, self->order.event)->unit);
    case CPROF_CELL_TIME:
      return cprof_word_time (get_point (self, row)->time_ns, number / 10000);
    case CPROF_CELL_BYTES:
      return cprof_text_bytes (number);
    case CPROF_CELL_GROWTH:
      return cprof_word_growth (number);
    default:
      return cprof_text_duration (number);
    }
}

double
cprof_table_share (const CprofTable *self, guint row, unsigned column)
{
  if (!(self->wholes[column] > 0))
    return 0;
  return fmax (get_number (self, row, &self->columns[column]), 0) / self->wholes[column];
}

const CprofSectionStats *
cprof_table_section (const CprofTable *self, guint row)
{
  return get_item (self, row);
}

CprofSelection
cprof_table_selection (const CprofTable *self, guint row)
{
  if (self->order.kind == CPROF_TABLE_SNAPSHOTS)
    return cprof_selection_of_point (get_point (self, row));
  return cprof_selection_of_site (get_site (self, row), self->order.event);
}

static gboolean
is_row_of (const CprofTable *self, guint row, const CprofSelection *selection)
{
  CprofCatalog *catalog = self->summary->catalog;
  const CprofPoint *point;

  if (self->order.kind != CPROF_TABLE_SNAPSHOTS)
    return cprof_catalog_site (catalog, get_site (self, row))->function
           == cprof_catalog_site (catalog, selection->site)->function;
  point = get_point (self, row);
  return selection->kind == CPROF_SELECTION_POINT && point->time_ns == selection->point.time_ns
         && point->kind == selection->point.kind && point->site == selection->point.site
         && point->thread == selection->point.thread;
}

guint
cprof_table_row_of (const CprofTable *self, const CprofSelection *selection)
{
  for (guint row = 0; selection->site != CPROF_NONE && row < cprof_table_n_rows (self); row++)
    if (is_row_of (self, row, selection))
      return row;
  return G_MAXUINT;
}

guint
cprof_table_step_row (guint row, guint n_rows, gboolean backwards)
{
  if (backwards)
    return row > 0 && row < n_rows ? row - 1 : n_rows - 1;
  return row < n_rows - 1 ? row + 1 : 0;
}

guint
cprof_table_next_match (const CprofTable *self, const CprofMatch *match, guint row,
                        gboolean backwards)
{
  guint n_rows = cprof_table_n_rows (self);

  for (guint i = 0; i < n_rows; i++)
    {
      row = cprof_table_step_row (row, n_rows, backwards);
      if (cprof_match_has (match, get_site (self, row)))
        return row;
    }
  return G_MAXUINT;
}
