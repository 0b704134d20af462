/* Compares a document with earlier runs: a table and a differential flame graph.
 *
 * Its signal `close` asks its owner to remove it. */
#pragma once

#include "source/source-pane.h"

#define CPROF_TYPE_COMPARE_VIEW (cprof_compare_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofCompareView, cprof_compare_view, CPROF, COMPARE_VIEW, AdwBin)

/* @document has its whole summary. What only an earlier run has is shown in @source_pane, which
 * lives as long as the view. */
GtkWidget *cprof_compare_view_new (CprofDocument *document, const char *const *before_paths,
                                   CprofSourcePane *source_pane);
