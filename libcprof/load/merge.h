/* Joins traces of any format into one .cprof file. */
#pragma once

#include "analysis/source/packer.h"
#include "events/filter.h"
#include "util/output.h"
#include "util/progress.h"

/* Writes what @filter (or NULL) keeps of the traces at @paths, a list that ends with NULL, to
 * @output, and leaves the commit to the caller. The filter's times count from the start of the
 * earliest trace. Adds what the user should know, the traces' warnings included, to @messages, as
 * strings that it then owns. Stores the source files that @packer (or NULL) finds for each trace.
 */
gboolean cprof_merge (const char *const *paths, const CprofFilter *filter,
                      CprofSourcePacker *packer, CprofOutput *output, GPtrArray *messages,
                      const CprofProgress *progress, GError **error);
