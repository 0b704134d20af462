/* The tab that shows one of a document's tables. */
#pragma once

#include "tables/rows.h"
#include "tables/table-list.h"

#define CPROF_TYPE_TABLE_VIEW (cprof_table_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofTableView, cprof_table_view, CPROF, TABLE_VIEW, GtkBox)

GtkWidget *cprof_table_view_new (CprofDocument *document, const CprofTableTab *tab);
CprofTableList *cprof_table_view_get_list (CprofTableView *self);
