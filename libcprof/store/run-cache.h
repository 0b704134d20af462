/* Remembers the last answer for each row of sections, so that a pan asks only for what came into
 * sight. Each gap in a row costs a walk down the index, and a busy thread has one every few pixels.
 */
#pragma once

#include "store/trace.h"

typedef struct CprofRunCache CprofRunCache;

/* It holds a reference to @trace. */
CprofRunCache *cprof_run_cache_new (CprofTrace *trace);
void cprof_run_cache_free (CprofRunCache *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofRunCache, cprof_run_cache_free)

/* Gives the same as cprof_track_query(), for a track of that trace. */
void cprof_run_cache_query (CprofRunCache *self, const CprofTrack *track, const CprofQuery *query,
                            GArray *runs);
