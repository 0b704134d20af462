/* The viewer's --from, --to and --thread, and the options that shape stacks. */
#include "document/arguments.h"

gboolean
cprof_arguments_parse_filter (const char *from, const char *to, const char *const *threads,
                              const CprofStackOptions *stacks, const CprofFilter **filter,
                              GError **error)
{
  static GSList *kept;
  CprofFilterOptions *selection = cprof_filter_options_new (from, to, threads, error);

  if (selection == NULL)
    return FALSE;
  kept = g_slist_prepend (kept, selection);
  if (!cprof_filter_options_set_stacks (selection, stacks, error))
    return FALSE;
  *filter = cprof_filter_options_filter (selection);
  return TRUE;
}
