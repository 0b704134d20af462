/* Why a document's threads waited, and the critical path that is being shown. A worker finds the
 * reasons when they are first asked for, and the signal "changed" follows. */
#pragma once

#include "analysis/critical-path.h"
#include "document/document.h"

#define CPROF_TYPE_CAUSES (cprof_causes_get_type ())
G_DECLARE_FINAL_TYPE (CprofCauses, cprof_causes, CPROF, CAUSES, GObject)

typedef enum
{
  CPROF_SHOW_NO_PATH,
  CPROF_SHOW_PATH_OF_BAR,   /* the selected one */
  CPROF_SHOW_PATH_OF_RANGE, /* or of the whole trace */
} CprofPathChoice;

/* It lives as long as @document. */
CprofCauses *cprof_causes_of (CprofDocument *document);

/* Returns NULL until they are ready for the document's present trace. */
CprofDependencies *cprof_causes_ask (CprofCauses *self);

void cprof_causes_show_path (CprofCauses *self, CprofPathChoice choice);
/* Returns NULL if none is shown, or it is not ready. */
CprofCriticalPath *cprof_causes_get_path (CprofCauses *self);

/* Gives a worker references to the path and, if a wait is selected, to the reasons; or NULL. */
void cprof_causes_copy (CprofCauses *self, CprofDependencies **dependencies,
                        CprofCriticalPath **path);

/* Whether @selection is a stretch in which a thread was off the CPU. */
gboolean cprof_selection_is_wait (const CprofTrace *trace, const CprofSelection *selection);
/* What the waker was doing: its innermost section or, with none, its own wait before. */
CprofSelection cprof_selection_of_waker (const CprofTrace *trace, const CprofWake *wake);
