/* The options --from, --to and --thread, and those that shape stacks, parsed into a filter. */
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

/* The options that shape stacks, as they were typed. Zero is the default of each. */
typedef struct
{
  char *in_section;
  char *focus;
  gboolean own_code;
  char **hide;
  gboolean fold_recursion;
  char **own;
  gboolean full_names;
} CprofStackOptions;

void cprof_stack_options_clear (CprofStackOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CprofStackOptions, cprof_stack_options_clear)

/* Gives the filter the chain that @options ask for, in the order of their fields. Fails as above.
 */
gboolean cprof_filter_options_set_stacks (CprofFilterOptions *self,
                                          const CprofStackOptions *options, GError **error);

/* Returns NULL if @self is NULL or keeps everything. The filter lives as long as @self, and any
 * thread may use it. */
const CprofFilter *cprof_filter_options_filter (const CprofFilterOptions *self);
