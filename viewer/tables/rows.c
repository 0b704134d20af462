/* Joins the library's tables to a document and to the user's language. */
#include "tables/rows.h"

#include "common/wording.h"

#include <glib/gi18n.h>

char *
cprof_table_dup_text (const CprofTable *table, guint row, const CprofTableColumn *column)
{
  CprofCell cell = cprof_table_cell (table, row, column);
  g_autofree char *text = cprof_cell_format (&cell, column);

  if (text == NULL)
    return g_strdup ("–");
  switch (column->type)
    {
    case CPROF_COLUMN_NAME:
      if (cell.whole == CPROF_NONE)
        return cprof_word_text (_ (text));
      return cprof_word_text (*text != '\0' ? text : _ ("(no name)"));
    case CPROF_COLUMN_WORD:
      return g_strdup (*text != '\0' ? _ (cell.text) : "");
    case CPROF_COLUMN_COUNT:
      return cprof_word_count ((uint64_t) cell.whole);
    case CPROF_COLUMN_MOMENT:
      return cprof_word_time (cell.whole, cell.whole / 10000);
    case CPROF_COLUMN_GROWTH:
      return cell.unit == NULL ? cprof_word_growth (cell.number) : g_steal_pointer (&text);
    case CPROF_COLUMN_WEIGHT:
      if (table->whole > 0)
        return cprof_word_weight_and_share (cell.number, table->whole, cell.unit);
      return g_steal_pointer (&text);
    default:
      return cprof_word_text (text);
    }
}

const CprofTableColumn *
cprof_table_name_column (const CprofTableClass *klass)
{
  const CprofTableColumn *name = NULL;

  for (const CprofTableColumn *column = klass->columns;
       column->key != NULL || column->title != NULL; column++)
    if (column->title != NULL && cprof_column_is_text (column)
        && (name == NULL || name->type != CPROF_COLUMN_NAME))
      name = column;
  return name;
}

CprofCell
cprof_table_name (const CprofTable *table, guint row)
{
  return cprof_table_cell (table, row, cprof_table_name_column (table->klass));
}

static const CprofPoint *
get_point (const CprofTable *table, guint row)
{
  return &((const CprofSnapshotStats *) cprof_table_row (table, row))->point;
}

CprofSelection
cprof_table_selection (const CprofTable *table, guint row)
{
  if (table->klass == &cprof_snapshots_table)
    return cprof_selection_of_point (get_point (table, row));
  return cprof_selection_of_site ((uint32_t) cprof_table_name (table, row).whole,
                                  table->scope.event);
}

static gboolean
is_row_of (const CprofTable *table, guint row, const CprofSelection *selection)
{
  uint32_t site = (uint32_t) cprof_table_name (table, row).whole;
  const CprofPoint *point;

  if (table->klass != &cprof_snapshots_table)
    return site != CPROF_NONE
           && cprof_catalog_site (table->catalog, site)->function
                  == cprof_catalog_site (table->catalog, selection->site)->function;
  point = get_point (table, row);
  return selection->kind == CPROF_SELECTION_POINT && point->time_ns == selection->point.time_ns
         && point->kind == selection->point.kind && point->site == selection->point.site
         && point->thread == selection->point.thread;
}

guint
cprof_table_row_of (const CprofTable *table, const CprofSelection *selection)
{
  guint found = G_MAXUINT;

  /* A function may have a row for each of its places. */
  for (guint row = 0; selection->site != CPROF_NONE && row < cprof_table_n_rows (table); row++)
    if (is_row_of (table, row, selection))
      {
        if (cprof_table_name (table, row).whole == selection->site)
          return row;
        found = MIN (found, row);
      }
  return found;
}
