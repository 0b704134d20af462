/* The instances of the section that was last selected, under a histogram that narrows them. */
#pragma once

#include "tables/list-view.h"

#define CPROF_TYPE_INSTANCE_VIEW (cprof_instance_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofInstanceView, cprof_instance_view, CPROF, INSTANCE_VIEW, CprofListView)

GtkWidget *cprof_instance_view_new (CprofDocument *document);
/* Lists only the lengths in a stretch of the histogram, whose ends are 0 and 1. */
void cprof_instance_view_pick (CprofInstanceView *self, double from, double to);
