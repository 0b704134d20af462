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
  GArray *rows; /* these four are for a class with no fill() */
  GBytes *texts;
  const char *unit;
  double whole;
  const CprofTableColumn *sort_column; /* or NULL */
  gboolean descending;
  GRegex *search;    /* or NULL */
  CprofMatch *match; /* or NULL */
  GArray *columns;   /* of CprofListColumn */
  CprofTable *table;
} CprofListContent;

struct _CprofTableList
{
  AdwBin parent;

  const CprofTableListHooks *hooks;
  gpointer owner;
  CprofJob job;
  CprofListContent wanted; /* with no columns and no table */
  CprofListContent *shown; /* or NULL */
  gboolean is_quiet;       /* the selection or the order is changing, but not by the user */
  gboolean is_stale;       /* the search changed while it was out of sight */
  /* For each column that gave way to a narrow window, the width at which it comes back. */
  GArray *needed_px;
  guint fit_idle;
  gboolean is_pressed;
  guint pending_row; /* to activate when the button comes up, or GTK_INVALID_LIST_POSITION */
  GHashTable *cells; /* the GtkListItems that are bound */

  CprofRowList *rows;
  GtkSingleSelection *selection;
  GtkColumnView *view;
};

/* Fills every cell again. */
void cprof_table_list_refill (CprofTableList *self);
/* Shows the columns that have values, less the minor ones that there is no room for. */
void cprof_table_list_show_columns (CprofTableList *self);
void cprof_table_list_init_fitting (CprofTableList *self);

/* Makes the cells of @column, which is at @index among those shown. */
GtkListItemFactory *cprof_table_cell_factory_new (CprofTableList *self,
                                                  const CprofTableColumn *column, guint index);
