/* The pane beside the views that shows the details of the selection. */
#pragma once

#include "details/details.h"

#include <gtk/gtk.h>

#define CPROF_TYPE_DETAILS_PANE (cprof_details_pane_get_type ())
G_DECLARE_FINAL_TYPE (CprofDetailsPane, cprof_details_pane, CPROF, DETAILS_PANE, GtkBox)

GtkWidget *cprof_details_pane_new (CprofDocument *document);
/* What it shows, or NULL. */
const CprofDetails *cprof_details_pane_get_details (CprofDetailsPane *self);
