/* The viewer's --from, --to and --thread. */
#pragma once

#include "events/filter.h"

/* Any of the three may be NULL. Sets @filter to NULL if all are. A filter lasts as long as the
 * process, since a load that was abandoned may still be reading it. */
gboolean cprof_arguments_parse_filter (const char *from, const char *to, const char *const *threads,
                                       const CprofFilter **filter, GError **error);
