/* The tab that shows one of a document's tables. */
#pragma once

#include "tables/list-view.h"
#include "tables/rows.h"

#define CPROF_TYPE_TABLE_VIEW (cprof_table_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofTableView, cprof_table_view, CPROF, TABLE_VIEW, CprofListView)

#define CPROF_MAX_TABLES_IN_VIEW 4

/* Its texts are not yet translated. */
typedef struct
{
  const CprofTableClass *klass;
  const char *title; /* of its button, where the view has several tables */
  const char *empty_title;
  const char *sort_key; /* of the column that it starts sorted by */
} CprofTableTab;

/* @tabs must last. Those that are not used have no class. */
GtkWidget *cprof_table_view_new (CprofDocument *document,
                                 const CprofTableTab tabs[CPROF_MAX_TABLES_IN_VIEW]);
