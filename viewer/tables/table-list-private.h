/* What the list shares with its cells. */
#pragma once

#include "common/job.h"
#include "tables/row-list.h"
#include "tables/table-list.h"

typedef struct
{
  const CprofTableColumn *column;
  gboolean has_values;
  double whole; /* what a full bar stands for, or 0 */
} CprofListColumn;

/* A table in one order. A worker fills in `table` and what the columns say of it. */
typedef struct
{
  const CprofTableClass *klass;
  CprofTableScope scope;
  const CprofTableColumn *sort_column; /* or NULL */
  gboolean descending;
  GArray *columns; /* of CprofListColumn */
  CprofTable *table;
} CprofListing;

struct _CprofTableList
{
  AdwBin parent;

  const CprofTableListHooks *hooks;
  gpointer owner;
  CprofJob job;
  CprofListing wanted; /* with no columns and no table */
  CprofListing *shown; /* or NULL */
  gboolean is_quiet;   /* the selection or the order is changing, but not by the user */
  GHashTable *cells;   /* the GtkListItems that are bound */

  CprofRowList *rows;
  GtkSingleSelection *selection;
  GtkColumnView *view;
};

/* Makes the cells of @column, which is at @index among those shown. */
GtkListItemFactory *cprof_table_cell_factory_new (CprofTableList *self,
                                                  const CprofTableColumn *column, guint index);
