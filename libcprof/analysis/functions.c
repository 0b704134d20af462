/* Weighs functions, lines, callers and callees, each once in a stack however often it recurs. */
#include "analysis/functions.h"

typedef struct
{
  uint32_t first_child;
  uint32_t next_sibling;
  double total;
} Link;

/* The stacks that have weight at or below them, as a tree. */
typedef struct
{
  CprofCatalog *catalog;
  const GArray *weights;
  Link *links;
  uint32_t first_root;
} Forest;

static void
clear_forest (Forest *forest)
{
  g_free (forest->links);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Forest, clear_forest)

static Forest
plant (CprofCatalog *catalog, const GArray *weights)
{
  Forest forest = { catalog, weights, g_new (Link, weights->len), CPROF_NONE };

  for (guint i = 0; i < weights->len; i++)
    forest.links[i] = (Link){ CPROF_NONE, CPROF_NONE, g_array_index (weights, double, i) };
  for (guint i = weights->len; i-- > 0;)
    if (forest.links[i].total > 0)
      {
        uint32_t parent = cprof_catalog_stack (catalog, i)->parent;
        uint32_t *first =
            parent == CPROF_NONE ? &forest.first_root : &forest.links[parent].first_child;

        forest.links[i].next_sibling = *first;
        *first = i;
        if (parent != CPROF_NONE)
          forest.links[parent].total += forest.links[i].total;
      }
  return forest;
}

/* Returns the site under which a stack's innermost frame counts, or CPROF_NONE. */
typedef uint32_t (*KeyFunc) (CprofCatalog *catalog, const CprofStack *stack, gpointer data);

/* Returns the weights of the keys, indexed by site. */
static CprofFunctionStats *
weigh (const Forest *forest, uint32_t n_sites, KeyFunc find_key, gpointer data)
{
  CprofFunctionStats *sums = g_new0 (CprofFunctionStats, n_sites);
  g_autofree uint32_t *n_active = g_new0 (uint32_t, n_sites);
  uint32_t number = forest->first_root;
  gboolean entering = TRUE;

  while (number != CPROF_NONE)
    {
      const CprofStack *stack = cprof_catalog_stack (forest->catalog, number);
      const Link *link = &forest->links[number];
      uint32_t key = find_key (forest->catalog, stack, data);

      if (entering && key != CPROF_NONE)
        {
          sums[key].self += g_array_index (forest->weights, double, number);
          if (n_active[key]++ == 0)
            sums[key].total += link->total;
        }
      if (entering && link->first_child != CPROF_NONE)
        {
          number = link->first_child;
          continue;
        }
      if (key != CPROF_NONE)
        n_active[key]--;
      entering = link->next_sibling != CPROF_NONE;
      number = entering ? link->next_sibling : stack->parent;
    }

  for (uint32_t site = 0; site < n_sites; site++)
    sums[site].site = sums[site].hot_site = site;
  return sums;
}

static int
compare_by_self (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofFunctionStats *x = a, *y = b;

  return CPROF_COMPARE (y->self, x->self)
             ?: CPROF_COMPARE (y->total, x->total)
                    ?: strcmp (cprof_catalog_site (catalog, x->site)->name,
                               cprof_catalog_site (catalog, y->site)->name);
}

static int
compare_by_total (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofFunctionStats *x = a, *y = b;

  return CPROF_COMPARE (y->total, x->total) ?: compare_by_self (a, b, catalog);
}

static int
compare_by_line (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofFunctionStats *x = a, *y = b;

  return CPROF_COMPARE (cprof_catalog_site (catalog, x->site)->line,
                        cprof_catalog_site (catalog, y->site)->line);
}

static GArray *
list_weighty (CprofCatalog *catalog, const CprofFunctionStats *sums, uint32_t n_sites,
              GCompareDataFunc compare)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof *sums);

  for (uint32_t site = 0; site < n_sites; site++)
    if (sums[site].total > 0)
      g_array_append_val (list, sums[site]);
  g_array_sort_with_data (list, compare, catalog);
  return list;
}

static uint32_t
key_site (CprofCatalog *catalog, const CprofStack *stack, gpointer data)
{
  return stack->site;
}

static uint32_t
key_function (CprofCatalog *catalog, const CprofStack *stack, gpointer data)
{
  return cprof_catalog_site (catalog, stack->site)->function;
}

void
cprof_functions_fill (CprofCatalog *catalog, CprofEventStats *stats)
{
  uint32_t n_sites = stats->weight > 0 ? cprof_catalog_n_sites (catalog) : 0;
  g_auto (Forest) forest = plant (catalog, stats->stack_weights);
  g_autofree CprofFunctionStats *sites = weigh (&forest, n_sites, key_site, NULL);
  g_autofree CprofFunctionStats *functions = weigh (&forest, n_sites, key_function, NULL);

  for (uint32_t site = 0; site < n_sites; site++)
    {
      uint32_t *hot = &functions[cprof_catalog_site (catalog, site)->function].hot_site;

      /* A tie goes by the line, so that a copy of the trace reads the same. */
      if ((compare_by_self (&sites[site], &sites[*hot], catalog)
               ?: compare_by_line (&sites[site], &sites[*hot], catalog))
          < 0)
        *hot = site;
    }
  stats->functions = list_weighty (catalog, functions, n_sites, compare_by_self);
}

static GArray *
list_by_key (const CprofSummary *summary, uint32_t event, KeyFunc find_key, gpointer data,
             GCompareDataFunc compare)
{
  const CprofEventStats *stats = &g_array_index (summary->events, CprofEventStats, event);
  uint32_t n_sites = cprof_catalog_n_sites (summary->catalog);
  g_auto (Forest) forest = plant (summary->catalog, stats->stack_weights);
  g_autofree CprofFunctionStats *sums = weigh (&forest, n_sites, find_key, data);

  return list_weighty (summary->catalog, sums, n_sites, compare);
}

typedef struct
{
  const char *file;
  GHashTable *first_sites; /* by file and line */
} Lines;

static guint
hash_line (gconstpointer site)
{
  return g_direct_hash (((const CprofSite *) site)->file) + ((const CprofSite *) site)->line;
}

static gboolean
same_line (gconstpointer a, gconstpointer b)
{
  const CprofSite *x = a, *y = b;

  return x->file == y->file && x->line == y->line;
}

static uint32_t
key_line (CprofCatalog *catalog, const CprofStack *stack, gpointer data)
{
  const CprofSite *site = cprof_catalog_site (catalog, stack->site);
  gpointer line = (gpointer) site;
  Lines *lines = data;

  if ((lines->file != NULL && site->file != lines->file) || site->line == 0)
    return CPROF_NONE;
  if (!g_hash_table_contains (lines->first_sites, line))
    g_hash_table_insert (lines->first_sites, line, GUINT_TO_POINTER (stack->site));
  return GPOINTER_TO_UINT (g_hash_table_lookup (lines->first_sites, line));
}

GArray *
cprof_summary_lines (const CprofSummary *summary, uint32_t event, const char *file)
{
  g_autoptr (GHashTable) first_sites = g_hash_table_new (hash_line, same_line);

  return list_by_key (summary, event, key_line, &(Lines){ file, first_sites }, compare_by_line);
}

static uint32_t
find_caller (CprofCatalog *catalog, const CprofStack *stack)
{
  if (stack->parent == CPROF_NONE)
    return CPROF_NONE;
  return key_function (catalog, cprof_catalog_stack (catalog, stack->parent), NULL);
}

static uint32_t
key_caller (CprofCatalog *catalog, const CprofStack *stack, gpointer function)
{
  return key_function (catalog, stack, NULL) == *(uint32_t *) function
             ? find_caller (catalog, stack)
             : CPROF_NONE;
}

static uint32_t
key_callee (CprofCatalog *catalog, const CprofStack *stack, gpointer function)
{
  return find_caller (catalog, stack) == *(uint32_t *) function
             ? key_function (catalog, stack, NULL)
             : CPROF_NONE;
}

GArray *
cprof_summary_callers (const CprofSummary *summary, uint32_t event, uint32_t function)
{
  return list_by_key (summary, event, key_caller, &function, compare_by_total);
}

GArray *
cprof_summary_callees (const CprofSummary *summary, uint32_t event, uint32_t function)
{
  return list_by_key (summary, event, key_callee, &function, compare_by_total);
}

const char *
cprof_site_module_name (const CprofSite *site)
{
  return site->flags & CPROF_SITE_KERNEL ? "[kernel]" : site->module ?: "[unknown]";
}

static uint32_t
key_listed (CprofCatalog *catalog, const CprofStack *stack, gpointer keys)
{
  return ((const uint32_t *) keys)[stack->site];
}

GArray *
cprof_summary_modules (const CprofSummary *summary, uint32_t event)
{
  uint32_t n_sites = cprof_catalog_n_sites (summary->catalog);
  g_autoptr (GHashTable) first_sites = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree uint32_t *keys = g_new (uint32_t, n_sites + 1);

  for (uint32_t i = 0; i < n_sites; i++)
    {
      const char *module = cprof_site_module_name (cprof_catalog_site (summary->catalog, i));

      if (!g_hash_table_contains (first_sites, module))
        g_hash_table_insert (first_sites, (gpointer) module, GUINT_TO_POINTER (i));
      keys[i] = GPOINTER_TO_UINT (g_hash_table_lookup (first_sites, module));
    }
  return list_by_key (summary, event, key_listed, keys, compare_by_self);
}
