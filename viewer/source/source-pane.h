/* The source pane: the file and line of what is selected, or why they cannot be shown. */
#pragma once

#include "document/document.h"

#include <adwaita.h>

#define CPROF_TYPE_SOURCE_PANE (cprof_source_pane_get_type ())
G_DECLARE_FINAL_TYPE (CprofSourcePane, cprof_source_pane, CPROF, SOURCE_PANE, AdwBin)

/* It follows the selection of @document. */
CprofSourcePane *cprof_source_pane_new (CprofDocument *document);

/* Shows a site of another trace, until the selection next changes. @event may be CPROF_NONE. */
void cprof_source_pane_show_other (CprofSourcePane *self, CprofSummary *summary,
                                   const char *trace_path, uint32_t site, uint32_t event);

/* Opens what it shows, or is about to, in the user's editor. */
void cprof_source_pane_open_in_editor (CprofSourcePane *self);

/* The file on show, or NULL. */
const char *cprof_source_pane_get_path (CprofSourcePane *self);
/* The marked line, once it is in sight; else 0. */
unsigned cprof_source_pane_get_line (CprofSourcePane *self);
