/* Groups the stacks of waits by the place in the program that they are made from. They all end in
 * the kernel's scheduler, so a table of their innermost functions would say nothing. */
#include "analysis/tables/cells.h"

/* Either site may be CPROF_NONE. */
typedef struct
{
  uint32_t call;   /* the function of the C or C++ library that waits */
  uint32_t caller; /* the line outside it, its headers and the kernel */
  double blocked_ns;
  double preempted_ns;
} WaitPlace;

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

static WaitPlace
find_place (CprofCatalog *catalog, uint32_t number)
{
  WaitPlace place = { CPROF_NONE, CPROF_NONE };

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
  const WaitPlace *first = a, *second = b;

  return CPROF_COMPARE (first->caller, second->caller) ?: CPROF_COMPARE (first->call, second->call);
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  const WaitPlace *first = a, *second = b;

  return CPROF_COMPARE (second->blocked_ns, first->blocked_ns)
             ?: CPROF_COMPARE (second->preempted_ns, first->preempted_ns);
}

static void
fill (CprofTable *table)
{
  const CprofEventStats *stats =
      &g_array_index (table->scope.summary->events, CprofEventStats, table->scope.event);
  GArray *places = g_array_new (FALSE, FALSE, sizeof (WaitPlace));
  WaitPlace *all;
  guint n_distinct = 0;

  for (guint stack = 0; stack < stats->stack_weights->len; stack++)
    if (g_array_index (stats->stack_weights, double, stack) > 0)
      {
        WaitPlace place = find_place (table->catalog, stack);

        place.preempted_ns = g_array_index (stats->preempted_weights, double, stack);
        place.blocked_ns = g_array_index (stats->stack_weights, double, stack) - place.preempted_ns;
        table->whole += place.blocked_ns;
        g_array_append_val (places, place);
      }

  g_array_sort (places, compare_places);
  all = (WaitPlace *) places->data;
  for (guint i = 0; i < places->len; i++)
    if (n_distinct > 0 && compare_places (&all[n_distinct - 1], &all[i]) == 0)
      {
        all[n_distinct - 1].blocked_ns += all[i].blocked_ns;
        all[n_distinct - 1].preempted_ns += all[i].preempted_ns;
      }
    else
      all[n_distinct++] = all[i];
  g_array_sort (g_array_set_size (places, n_distinct), compare_weights);
  table->rows = places;
  table->unit = cprof_catalog_event (table->catalog, stats->event)->unit;
}

#define AT(field) offsetof (WaitPlace, field)

static const CprofTableColumn columns[] = {
  { NULL, "Blocked %", CPROF_COLUMN_PERCENT, AT (blocked_ns), cprof_get_percent },
  { "blocked_ns", "Blocked", CPROF_COLUMN_WEIGHT, AT (blocked_ns) },
  { "preempted_ns", "Preempted", CPROF_COLUMN_WEIGHT, AT (preempted_ns), NULL,
    CPROF_COLUMN_SPARSE },
  { "call", "In", CPROF_COLUMN_TEXT, AT (call), cprof_get_name },
  { "function", "Called From", CPROF_COLUMN_NAME, AT (caller), cprof_get_name },
  CPROF_LOCATION_COLUMNS ("Source", AT (caller)),
  { NULL },
};

const CprofTableClass cprof_wait_stacks_table = { "waits", "Where threads wait", columns, fill,
                                                  .is_per_event = TRUE };
