/* The chart of a document's live heap. A drag sets the time range, and a click selects a place or a
 * snapshot. */
#pragma once

#include "document/document.h"

#include <adwaita.h>

#define CPROF_TYPE_HEAP_CHART_VIEW (cprof_heap_chart_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofHeapChartView, cprof_heap_chart_view, CPROF, HEAP_CHART_VIEW,
                      GtkDrawingArea)

GtkWidget *cprof_heap_chart_view_new (CprofDocument *document);
/* @pool is as in CprofHeapStats, and must last. */
void cprof_heap_chart_view_set_pool (CprofHeapChartView *self, const char *pool);
