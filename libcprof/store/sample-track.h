/* The rows of a samples track, which are worked out from its one lane of stacks when asked for. */
#pragma once

#include "store/lane.h"

void cprof_sample_track_query (const CprofTrack *track, const CprofQuery *query, GArray *runs);
void cprof_sample_track_get_bar (const CprofTrack *track, uint32_t row, uint64_t index,
                                 int64_t bucket_ns, CprofBar *bar);
/* The first row at which sample @index starts a new bar; past its stack if there is none. */
uint32_t cprof_sample_track_first_new_row (const CprofTrack *track, uint64_t index);
