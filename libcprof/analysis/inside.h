/* The samples that were taken inside sections. */
#pragma once

#include "analysis/summary.h"

/* Sums up the samples of @event that were taken during @bar, on its thread. */
CprofSummary *cprof_summarize_inside_bar (const CprofTrace *trace, uint32_t event,
                                          const CprofBar *bar);
/* The same for every section of @site that nests, within @filter. Its cost follows the samples, not
 * the sections. Returns NULL if @progress stops it. */
CprofSummary *cprof_summarize_inside_site (const CprofTrace *trace, uint32_t event, uint32_t site,
                                           const CprofFilter *filter, const CprofProgress *progress,
                                           GError **error);
