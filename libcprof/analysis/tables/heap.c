/* The table of the places that allocated. */
#include "analysis/heap/heap.h"

#include "analysis/tables/cells.h"

#define AT(field) offsetof (CprofHeapCosts, field)

static CprofCell
get_estimate (const CprofTable *table, const void *value)
{
  return cprof_cell_whole (cprof_heap_round (*(const double *) value));
}

static CprofCell
margin_cell (const CprofHeapCosts *place, CprofHeapMeasure measure)
{
  return cprof_cell_whole (cprof_heap_round (cprof_heap_costs_margin (place, measure)));
}

static CprofCell
get_bytes_margin (const CprofTable *table, const void *row)
{
  return margin_cell (row, CPROF_HEAP_BYTES);
}

static CprofCell
get_calls_margin (const CprofTable *table, const void *row)
{
  return margin_cell (row, CPROF_HEAP_CALLS);
}

static CprofCell
get_peak_margin (const CprofTable *table, const void *row)
{
  return margin_cell (row, CPROF_HEAP_PEAK);
}

static CprofCell
get_leaked_margin (const CprofTable *table, const void *row)
{
  return margin_cell (row, CPROF_HEAP_LEAKED);
}

static CprofCell
get_place (const CprofTable *table, const void *site)
{
  if (*(const uint32_t *) site == CPROF_NONE)
    return (CprofCell){ TRUE, .whole = CPROF_NONE, .text = "[unknown]" };
  return cprof_get_function (table, site);
}

#define FIGURE (CPROF_COLUMN_BAR | CPROF_COLUMN_SPARSE)
#define MARGIN(key, type, get)                                                                     \
  {                                                                                                \
    key, "±", type, 0, get, CPROF_COLUMN_SPARSE | CPROF_COLUMN_MINOR,                              \
        .hint = N_ ("The truth is this close to the estimate 95 times in 100")                     \
  }

static const CprofTableColumn columns[] = {
  { "leaked_bytes", N_ ("Kept"), CPROF_COLUMN_BYTES, AT (leaked.bytes), get_estimate, FIGURE,
    .hint = N_ ("Not freed by the end of the run, or of the selected range") },
  MARGIN ("leaked_bytes_margin", CPROF_COLUMN_BYTES, get_leaked_margin),
  { "at_peak_bytes", N_ ("At Peak"), CPROF_COLUMN_BYTES, AT (at_peak.bytes), get_estimate, FIGURE,
    .hint = N_ ("Live when the heap was largest") },
  { "at_peak_bytes_margin", NULL, CPROF_COLUMN_BYTES, 0, get_peak_margin },
  { "bytes", N_ ("Allocated"), CPROF_COLUMN_BYTES, AT (allocated.bytes), get_estimate, FIGURE },
  { "bytes_margin", NULL, CPROF_COLUMN_BYTES, 0, get_bytes_margin },
  { "calls", N_ ("Calls"), CPROF_COLUMN_COUNT, AT (allocated.calls), get_estimate, FIGURE },
  MARGIN ("calls_margin", CPROF_COLUMN_COUNT, get_calls_margin),
  { "temporary_calls", N_ ("Temporary"), CPROF_COLUMN_COUNT, AT (temporary.calls), get_estimate,
    FIGURE | CPROF_COLUMN_MINOR,
    .hint = N_ ("Calls whose block was freed before the thread allocated again") },
  { "function", N_ ("Function"), CPROF_COLUMN_NAME, AT (site), get_place },
  CPROF_LOCATION_COLUMNS (N_ ("Source"), AT (site)),
  { NULL },
};

static const CprofHeapStats *
find_heap (const CprofTable *table)
{
  return table->scope.parent ?: cprof_summary_find_heap (table->scope.summary, NULL);
}

static void
fill_by_bytes (CprofTable *table)
{
  if (find_heap (table) != NULL)
    table->rows = g_array_ref (find_heap (table)->places);
}

static int
compare_shares (gconstpointer a, gconstpointer b, gpointer heap)
{
  return CPROF_COMPARE (cprof_heap_place_share (heap, b), cprof_heap_place_share (heap, a));
}

static void
fill_by_share (CprofTable *table)
{
  const CprofHeapStats *heap = find_heap (table);

  if (heap == NULL)
    return;
  table->rows = g_array_copy (heap->places);
  g_array_sort_with_data (table->rows, compare_shares, (gpointer) heap);
}

static void
fill_by_kept (CprofTable *table)
{
  if (find_heap (table) != NULL)
    table->rows = cprof_heap_list_by_kept (find_heap (table));
}

const CprofTableClass cprof_heap_by_kept_table = { "heap", N_ ("Heap"), columns, fill_by_kept };
const CprofTableClass cprof_heap_table = { "heap", N_ ("Heap"), columns, fill_by_share };
const CprofTableClass cprof_heap_by_bytes_table = { "places", NULL, columns, fill_by_bytes };
