/* The one list widget. It shows any table, which a worker makes and sorts by any column. */
#pragma once

#include "analysis/tables/table.h"

#include <adwaita.h>

#define CPROF_TYPE_TABLE_LIST (cprof_table_list_get_type ())
G_DECLARE_FINAL_TYPE (CprofTableList, cprof_table_list, CPROF, TABLE_LIST, AdwBin)

/* What the list asks of its owner. All but the first may be NULL. */
typedef struct
{
  void (*selected) (gpointer owner, const CprofTable *table, guint row);
  void (*activated) (gpointer owner, const CprofTable *table, guint row);
  /* There is a new table, or none. */
  void (*changed) (gpointer owner);
  /* The selected row's menu is wanted at a point of @widget. */
  void (*open_menu) (gpointer owner, GtkWidget *widget, double x_px, double y_px);
  /* Adds a tooltip or a style to a cell that has its text. */
  void (*dress) (gpointer owner, const CprofTable *table, guint row, const CprofTableColumn *column,
                 GtkWidget *label);
  /* The user chose an order. With this hook the list leaves the sorting to its owner. */
  void (*sorted) (gpointer owner, const CprofTableColumn *column, gboolean descending);
} CprofTableListHooks;

/* The first list in @widget, or NULL. */
CprofTableList *cprof_table_list_find (GtkWidget *widget);

/* @name is for screen readers. */
void cprof_table_list_set_owner (CprofTableList *self, const char *name,
                                 const CprofTableListHooks *hooks, gpointer owner);
/* Sets the columns, unless it has them. With no @sort_key, rows start in the table's own order. */
void cprof_table_list_set_class (CprofTableList *self, const CprofTableClass *klass,
                                 const char *sort_key);
/* Shows the rows of @scope, or none for NULL. With @is_growing, it first finishes earlier work. */
void cprof_table_list_show (CprofTableList *self, const CprofTableScope *scope,
                            gboolean is_growing);
/* The same for a class with no fill(). It takes the scope, the rows, the unit and the whole from
 * @table, and keeps @texts, which may be NULL, for as long as the rows that point into it. */
void cprof_table_list_show_rows (CprofTableList *self, const CprofTable *table, GBytes *texts);
/* What it shows, or NULL. */
const CprofTable *cprof_table_list_get_table (CprofTableList *self);

/* Selects @row, or none for G_MAXUINT, without telling the owner. */
void cprof_table_list_mark (CprofTableList *self, guint row, gboolean scrolls);
/* Lists only the rows that have @pattern in a text, or a name in @match, which may be NULL. */
void cprof_table_list_set_search (CprofTableList *self, const char *pattern, CprofMatch *match);
/* Selects the next or the previous row, wrapping round. */
void cprof_table_list_step_match (CprofTableList *self, gboolean backwards);
