/* Says how much of a trace a search matches. */
#pragma once

#include "analysis/call-tree.h"

/* Returns a line such as "3 names · Sections: 12.5% · CPU samples: 8.0%", to g_free(), or NULL if
 * @progress stops it. A match inside another counts once. It builds call trees, so call it on a
 * worker. */
char *cprof_search_describe (const CprofSummary *summary, const CprofMatch *match,
                             const CprofProgress *progress);
