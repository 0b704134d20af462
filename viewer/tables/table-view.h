/* A sortable table of a document's sections, functions or snapshots. */
#pragma once

#include "tables/table.h"

#include <gtk/gtk.h>

#define CPROF_TYPE_TABLE_VIEW (cprof_table_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofTableView, cprof_table_view, CPROF, TABLE_VIEW, GtkBox)

GtkWidget *cprof_table_view_new (CprofDocument *document, CprofTableKind kind);
/* What it shows, or NULL. */
const CprofTable *cprof_table_view_get_table (CprofTableView *self);
/* Selects the next row that matches the search. */
void cprof_table_view_step_match (CprofTableView *self, gboolean backwards);
