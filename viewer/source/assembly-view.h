/* The instructions of the selected function, with each one's share of the samples.
 *
 * Its signal line-picked (guint line) comes when the cursor moves to an instruction. */
#pragma once

#include "document/document.h"

#include <adwaita.h>

#define CPROF_TYPE_ASSEMBLY_VIEW (cprof_assembly_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofAssemblyView, cprof_assembly_view, CPROF, ASSEMBLY_VIEW, AdwBin)

/* It follows the selection of @document while it is in sight. */
void cprof_assembly_view_follow (CprofAssemblyView *self, CprofDocument *document);
/* Marks the instructions of a source line, and scrolls to the heaviest. */
void cprof_assembly_view_mark_line (CprofAssemblyView *self, unsigned line);
