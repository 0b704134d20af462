/* The call tree as a table whose rows open and close, top-down or bottom-up. */
#pragma once

#include "tables/list-view.h"

#define CPROF_TYPE_TREE_VIEW (cprof_tree_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofTreeView, cprof_tree_view, CPROF, TREE_VIEW, CprofListView)

GtkWidget *cprof_tree_view_new (CprofDocument *document);
