/* The Calibration view of a recording under a budget. */
#pragma once

#include "store/trace.h"

#include <gtk/gtk.h>

/* Returns NULL for a trace that had no budget. */
GtkWidget *cprof_budget_view_new (CprofTrace *trace);
