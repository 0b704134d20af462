/* The options of an export, as extra choices in its file chooser. */
#pragma once

#include "io/export/export.h"
#include "page/page.h"

/* What the Export menu calls @format. */
const char *cprof_export_choices_label (const CprofExportFormat *format);

/* Offers the whole trace or the chosen range and threads, if @document has any. */
void cprof_export_choices_add_scope (GtkFileChooser *chooser, CprofDocument *document,
                                     gboolean prefers_filtered);
gboolean cprof_export_choices_is_filtered (GtkFileChooser *chooser);

/* Offers to store source files, and never starts out ticked. */
void cprof_export_choices_add_source_files (GtkFileChooser *chooser, CprofDocument *document);
gboolean cprof_export_choices_has_source_files (GtkFileChooser *chooser);

/* Offers what @format heeds, starting from what the flame graph of @page shows. */
void cprof_export_choices_add (GtkFileChooser *chooser, const CprofExportFormat *format,
                               CprofPage *page);
/* The strings of the result live as long as the trace. */
CprofExportOptions cprof_export_choices_read (GtkFileChooser *chooser,
                                              const CprofExportFormat *format, CprofPage *page);
