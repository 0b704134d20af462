/* Whether a file that a trace names is still the one that was recorded, as far as times can tell.
 */
#pragma once

#include "events/catalog.h"

/* Whether the trace is from this boot, and the file at @path has not been touched since it began. A
 * module with no build id is trusted only then. */
gboolean cprof_file_predates_run (CprofCatalog *catalog, const char *path);
/* Whether the file at @path was written after the recording began. */
gboolean cprof_file_is_newer_than_run (CprofCatalog *catalog, const char *path);
/* Whether it was written after @module was built. Either may be NULL. */
gboolean cprof_file_is_newer_than_module (const char *path, const char *module);
/* Whether the trace at @path is the very file that this user recorded into, on this boot. A copy
 * never is, so the paths in it were not chosen by someone else. */
gboolean cprof_trace_file_was_recorded_here (const char *path);
