/* The table of an outline of calls. */
#include "analysis/tables/cells.h"

#define AT(field) offsetof (CprofOutlineRow, field)

static CprofCell
get_branch (const CprofTable *table, const void *data)
{
  const CprofOutlineRow *row = data;
  CprofCell cell = row->site != CPROF_NONE
                       ? cprof_get_name (table, &row->site)
                       : cprof_cell_text (row->n_folded > 0 ? "[small branches]" : "[other]");

  cell.guide = row->guide;
  cell.note = NULL;
  return cell;
}

static CprofCell
get_number (const CprofTable *table, const void *field)
{
  return cprof_cell_whole (*(const uint32_t *) field);
}

static const CprofTableColumn columns[] = {
  { NULL, "Total %", CPROF_COLUMN_PERCENT, AT (total), cprof_get_percent },
  { "total", "Total", CPROF_COLUMN_WEIGHT, AT (total), NULL, CPROF_COLUMN_MINOR },
  { NULL, "Self %", CPROF_COLUMN_PERCENT, AT (self), cprof_get_percent, CPROF_COLUMN_SPARSE },
  { "self", NULL, CPROF_COLUMN_WEIGHT, AT (self) },
  { "depth", NULL, CPROF_COLUMN_COUNT, AT (depth), get_number },
  { "folded", NULL, CPROF_COLUMN_COUNT, AT (n_folded), get_number },
  { "name", "Name", CPROF_COLUMN_NAME, 0, get_branch, CPROF_COLUMN_WIDE },
  { "short_name", NULL, CPROF_COLUMN_TEXT, AT (site), cprof_get_short_name },
  { NULL, "Source", CPROF_COLUMN_PATH, AT (site), cprof_get_source },
  CPROF_LOCATION_COLUMNS (NULL, AT (site)),
  { "module", NULL, CPROF_COLUMN_PATH, AT (site), cprof_get_module },
  { NULL },
};

CprofTable *
cprof_outline_table_new (const CprofTableScope *scope, const CprofOutline *outline)
{
  static const CprofTableClass klass = { "rows", "Call tree", columns };
  CprofTable *table = cprof_table_new_with_rows (&klass, scope, outline->rows);

  table->whole = outline->whole + cprof_table_scope_unsampled (scope, scope->event);
  table->unit = scope->event != CPROF_SOURCE_SECTIONS
                    ? cprof_catalog_event (table->catalog, scope->event)->unit
                    : CPROF_UNIT_NS;
  return table;
}
