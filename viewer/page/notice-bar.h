/* The strips above a page: one for loading, live, ended and died, and one for a trace's gaps. */
#pragma once

#include "document/document.h"

#include <adwaita.h>

#define CPROF_TYPE_NOTICE_BAR (cprof_notice_bar_get_type ())
G_DECLARE_FINAL_TYPE (CprofNoticeBar, cprof_notice_bar, CPROF, NOTICE_BAR, AdwBin)

/* @is_part says that a filter limited the loading of @document. */
GtkWidget *cprof_notice_bar_new (CprofDocument *document, gboolean is_part);

/* Pulses for a negative @fraction. */
void cprof_show_fraction (GtkProgressBar *bar, double fraction);
