/* What Save As says about the source files that it stored. */
#pragma once

#include "analysis/source/packer.h"

#include <gtk/gtk.h>

/* Lists the files that @packer stored and left out, over the window of @widget. */
void cprof_source_report_show (GtkWidget *widget, const char *saved_path,
                               const CprofSourcePacker *packer);
