/* The options --from, --to and --thread, parsed into a filter. */
#pragma once

#include "events/filter.h"

typedef struct CprofFilterOptions CprofFilterOptions;

/* @from and @to are times since the start of the trace, such as "1.5s". Each of @threads is a
 * thread id, a thread's name, or a pattern of names with * and ?. Any of the three may be NULL.
 * Fails with CPROF_TRACE_ERROR_ARGUMENT and a message that names the option. */
CprofFilterOptions *cprof_filter_options_new (const char *from, const char *to,
                                              const char *const *threads, GError **error);
void cprof_filter_options_free (CprofFilterOptions *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofFilterOptions, cprof_filter_options_free)

/* Returns NULL if @self is NULL or keeps everything. The filter lives as long as @self, and any
 * thread may use it. */
const CprofFilter *cprof_filter_options_filter (const CprofFilterOptions *self);
