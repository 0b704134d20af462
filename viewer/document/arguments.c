/* The viewer's --from, --to and --thread. */
#include "document/arguments.h"

#include "events/filter-options.h"

gboolean
cprof_arguments_parse_filter (const char *from, const char *to, const char *const *threads,
                              const CprofFilter **filter, GError **error)
{
  static GSList *kept;
  CprofFilterOptions *selection = cprof_filter_options_new (from, to, threads, error);

  if (selection == NULL)
    return FALSE;
  kept = g_slist_prepend (kept, selection);
  *filter = cprof_filter_options_filter (selection);
  return TRUE;
}
