/* The Memory view: a document's snapshots and, where it was recorded, its heap. */
#pragma once

#include "document/document.h"

#include <adwaita.h>

#define CPROF_TYPE_MEMORY_VIEW (cprof_memory_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofMemoryView, cprof_memory_view, CPROF, MEMORY_VIEW, GtkBox)

GtkWidget *cprof_memory_view_new (CprofDocument *document);
