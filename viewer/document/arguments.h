/* The viewer's --from, --to and --thread, and the options that shape stacks. */
#pragma once

#include "events/filter-options.h"

/* The first three may be NULL. Sets @filter to NULL if nothing is given. A filter lasts as long as
 * the process, since a load that was abandoned may still be reading it. */
gboolean cprof_arguments_parse_filter (const char *from, const char *to, const char *const *threads,
                                       const CprofStackOptions *stacks, const CprofFilter **filter,
                                       GError **error);
