/* What the table view shares with its cells. */
#pragma once

#include "common/job.h"
#include "tables/row-list.h"
#include "tables/table-view.h"

struct _CprofTableView
{
  GtkBox parent;

  CprofDocument *document;
  CprofJob job;
  CprofTableOrder order;
  CprofTable *table;
  gboolean is_stale;   /* it changed while out of sight */
  gboolean is_syncing; /* its selection is following the document's, not the user */
  GHashTable *cells;   /* the GtkListItems that are bound */

  CprofRowList *rows;
  GtkSingleSelection *selection;
  GtkColumnView *view;
  GtkWidget *chooser; /* of functions only */
  GtkWidget *empty;
  GtkWidget *menu;
};

GtkListItemFactory *cprof_table_cell_factory_new (CprofTableView *self, unsigned column);
/* Fills every cell again, from a new table or for a new search. */
void cprof_table_view_fill_cells (CprofTableView *self);
/* Selects @row and opens the context menu at a point of @widget. */
void cprof_table_view_open_menu (CprofTableView *self, guint row, GtkWidget *widget, double x_px,
                                 double y_px);
