/* A walk turns the lanes of a thread's sections back into edges, in the order they came. */
#pragma once

#include "store/lane.h"

/* Small enough to stay in the first-level cache beside a sink's own data. */
#define CPROF_WALK_BATCH 512

typedef struct CprofWalk CprofWalk;

/* Walks the sections that touch a time range, from @first_row down. They are not cut to the range.
 * Those of @first_row have one parent. */
CprofWalk *cprof_walk_new (const CprofTrack *track, uint32_t first_row, int64_t from_ns,
                           int64_t to_ns);
void cprof_walk_free (CprofWalk *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofWalk, cprof_walk_free)

/* Fills up to CPROF_WALK_BATCH @edges, and returns how many: 0 at the end or at the fence. Unless
 * @note is NULL, a batch ends at a begin that has a note, which is then put there. */
size_t cprof_walk_read (CprofWalk *self, CprofEdge *edges, const CprofLaneExtra **note);

/* Makes the walk stop before the first section of @row that starts at or after @time_ns. */
void cprof_walk_set_fence (CprofWalk *self, uint32_t row, int64_t time_ns);
void cprof_walk_clear_fence (CprofWalk *self);
/* At the fence: steps over that section and its later siblings, up to one that ends at @end_ns. */
void cprof_walk_skip (CprofWalk *self, int64_t end_ns);
