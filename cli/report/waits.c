/* Groups the stacks of waits by the place in the program that they are made from. They all end in
 * the kernel's scheduler, so a table of their innermost functions would say nothing. */
#include "report/report.h"

static gboolean
is_runtime (const CprofSite *site)
{
  static const char *const prefixes[] = { "/libc.so",      "/libc-2",    "/libpthread",
                                          "/libstdc++.so", "/libc++.so", "/ld-" };
  const char *slash = site->module != NULL ? strrchr (site->module, '/') : NULL;

  for (size_t i = 0; slash != NULL && i < G_N_ELEMENTS (prefixes); i++)
    if (g_str_has_prefix (slash, prefixes[i]))
      return TRUE;
  return g_strcmp0 (site->module, "[vdso]") == 0;
}

/* The libraries' headers put code of theirs into the program: all of std::mutex, and the checked
 * read() of _FORTIFY_SOURCE. As a caller it would make one row of every lock in the program. */
static gboolean
is_from_runtime_header (const CprofSite *site)
{
  const char *rest = site->file != NULL ? strstr (site->file, "/include/") : NULL;

  return rest != NULL
         && (strstr (rest, "/c++/") != NULL
             || (g_str_has_prefix (site->file, "/usr/include/")
                 && strstr (rest, "/bits/") != NULL));
}

static CprofWaitPlace
find_place (CprofCatalog *catalog, uint32_t number)
{
  CprofWaitPlace place = { CPROF_NONE, CPROF_NONE };

  for (; number != CPROF_NONE && place.caller == CPROF_NONE;
       number = cprof_catalog_stack (catalog, number)->parent)
    {
      uint32_t frame = cprof_catalog_stack (catalog, number)->site;
      const CprofSite *site = cprof_catalog_site (catalog, frame);

      if (is_runtime (site))
        place.call = site->function;
      else if (!(site->flags & CPROF_SITE_KERNEL) && !is_from_runtime_header (site))
        place.caller = frame;
    }
  return place;
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  const CprofWaitPlace *first = a, *second = b;

  return CPROF_COMPARE (first->caller, second->caller) ?: CPROF_COMPARE (first->call, second->call);
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofWaitPlace *) b)->weight, ((const CprofWaitPlace *) a)->weight);
}

GArray *
cprof_report_wait_places (CprofCatalog *catalog, const CprofEventStats *stats)
{
  GArray *places = g_array_new (FALSE, FALSE, sizeof (CprofWaitPlace));
  CprofWaitPlace *all;
  guint n_distinct = 0;

  for (guint stack = 0; stack < stats->stack_weights->len; stack++)
    if (g_array_index (stats->stack_weights, double, stack) > 0)
      {
        CprofWaitPlace place = find_place (catalog, stack);

        place.weight = g_array_index (stats->stack_weights, double, stack);
        g_array_append_val (places, place);
      }

  g_array_sort (places, compare_places);
  all = (CprofWaitPlace *) places->data;
  for (guint i = 0; i < places->len; i++)
    if (n_distinct > 0 && compare_places (&all[n_distinct - 1], &all[i]) == 0)
      all[n_distinct - 1].weight += all[i].weight;
    else
      all[n_distinct++] = all[i];
  g_array_sort (g_array_set_size (places, n_distinct), compare_weights);
  return places;
}
