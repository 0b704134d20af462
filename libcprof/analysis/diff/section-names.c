/* Chooses the name by which each CPROF_FUNCTION section is matched between runs.
 *
 * That is its qualified function, if the other side has it too. What is left is matched without its
 * parameters, and then without its template arguments, since a signature may change and compilers
 * spell types differently. A run that has only the bare name, as one recorded by an older library,
 * cannot tell the functions apart, so then no run does. */
#include "analysis/diff/grid.h"

#include "events/signature.h"
#include "symbols/short-name.h"

#include <stdlib.h>

#define BOTH_SIDES 3u
#define ALL_TEMPLATE_ARGUMENTS 16

typedef struct
{
  const char *bare_name;
  guint sides; /* a bit for each that has it */
} Function;

/* A function's section in one run. */
typedef struct
{
  const CprofSite *site;
  guint side; /* 0 is before */
  const char *name;
} Use;

static const CprofSite *
site_of (const CprofSummary *summary, guint section)
{
  return cprof_catalog_site (summary->catalog,
                             g_array_index (summary->sections, CprofSectionStats, section).site);
}

static void
add_uses (GArray *uses, const GPtrArray *runs, guint side)
{
  for (guint run = 0; run < runs->len; run++)
    for (guint i = 0; i < ((CprofSummary *) runs->pdata[run])->sections->len; i++)
      {
        const CprofSite *site = site_of (runs->pdata[run], i);

        if (site->bare_name != NULL)
          g_array_append_vals (uses, &(Use){ site, side, site->name }, 1);
      }
}

static int
compare_lambdas (gconstpointer a, gconstpointer b)
{
  const Use *x = *(const Use *const *) a, *y = *(const Use *const *) b;

  return strcmp (x->name, y->name) ?: CPROF_COMPARE (x->site->line, y->site->line);
}

/* Gives each of @lambdas, which share a name and come by line, the name that its counterpart has
 * after the change. If the sides have different counts of them, there is no telling which is which.
 */
static void
pair_lambdas (Use **lambdas, guint n_lambdas)
{
  g_autofree guint *ranks = g_new (guint, n_lambdas);
  g_autofree const char **names = g_new0 (const char *, n_lambdas + 1); /* by rank */
  guint counts[2] = { 0 }, lines[2] = { 0 };

  for (guint i = 0; i < n_lambdas; i++)
    {
      guint side = lambdas[i]->side;

      counts[side] += counts[side] == 0 || lambdas[i]->site->line != lines[side];
      lines[side] = lambdas[i]->site->line;
      ranks[i] = counts[side];
      if (side == 1)
        names[ranks[i]] = lambdas[i]->site->name;
    }
  for (guint i = 0; i < n_lambdas && counts[0] == counts[1]; i++)
    lambdas[i]->name = names[ranks[i]];
}

/* Lines move between builds, so lambdas go by their order in the function. */
static void
rename_lambdas (GArray *uses, GStringChunk *strings)
{
  g_autoptr (GPtrArray) lambdas = g_ptr_array_new ();
  Use **sorted;

  for (guint i = 0; i < uses->len; i++)
    {
      Use *use = &g_array_index (uses, Use, i);
      const char *mark = strstr (use->name, CPROF_LAMBDA_LINE_MARK);
      g_autofree char *name = NULL;

      if (mark == NULL)
        continue;
      name = g_strdup_printf ("%.*s%s", (int) (mark - use->name), use->name, strchrnul (mark, '}'));
      use->name = g_string_chunk_insert_const (strings, name);
      g_ptr_array_add (lambdas, use);
    }
  g_ptr_array_sort (lambdas, compare_lambdas);
  sorted = (Use **) lambdas->pdata;
  for (guint first = 0, end = 0; first < lambdas->len; first = end)
    {
      while (end < lambdas->len && sorted[end]->name == sorted[first]->name)
        end++;
      pair_lambdas (sorted + first, end - first);
    }
}

static void
add_function (GHashTable *functions, const Use *use)
{
  Function *function = g_hash_table_lookup (functions, use->name);

  if (function == NULL)
    g_hash_table_insert (functions, (gpointer) use->name, function = g_new0 (Function, 1));
  function->bare_name = use->site->bare_name;
  function->sides |= 1u << use->side;
}

/* Adds the names that one of @runs has, but not as the bare name of a function. */
static void
add_plain_names (GHashTable *plain, const GPtrArray *runs)
{
  for (guint run = 0; run < runs->len; run++)
    {
      const CprofSummary *summary = runs->pdata[run];
      g_autoptr (GHashTable) bare = g_hash_table_new (NULL, NULL);

      for (guint i = 0; i < summary->sections->len; i++)
        if (site_of (summary, i)->bare_name != NULL)
          g_hash_table_add (bare, (gpointer) site_of (summary, i)->bare_name);
      for (guint i = 0; i < summary->sections->len; i++)
        {
          const CprofSite *site = site_of (summary, i);

          if (site->bare_name == NULL && site->subsystem == NULL
              && !g_hash_table_contains (bare, site->name))
            g_hash_table_add (plain, (gpointer) site->name);
        }
    }
}

static const char *
abridge (GStringChunk *strings, const char *name, unsigned template_depth)
{
  char *made = cprof_name_abridge (name, template_depth, false);
  const char *kept = g_string_chunk_insert_const (strings, made ?: name);

  free (made);
  return kept;
}

/* Moves to @names those of @functions that both sides have, once they are abridged. */
static void
match_abridged (GHashTable *functions, unsigned template_depth, GHashTable *names,
                GStringChunk *strings)
{
  g_autoptr (GHashTable) sides = g_hash_table_new (NULL, NULL);
  gpointer name, function;
  GHashTableIter iter;

  for (g_hash_table_iter_init (&iter, functions); g_hash_table_iter_next (&iter, &name, &function);)
    {
      gpointer key = (gpointer) abridge (strings, name, template_depth);
      guint so_far = GPOINTER_TO_UINT (g_hash_table_lookup (sides, key));

      g_hash_table_insert (sides, key, GUINT_TO_POINTER (so_far | ((Function *) function)->sides));
    }
  for (g_hash_table_iter_init (&iter, functions); g_hash_table_iter_next (&iter, &name, NULL);)
    {
      gpointer key = (gpointer) abridge (strings, name, template_depth);

      if (GPOINTER_TO_UINT (g_hash_table_lookup (sides, key)) != BOTH_SIDES)
        continue;
      g_hash_table_insert (names, name, key);
      g_hash_table_iter_remove (&iter);
    }
}

GHashTable *
cprof_diff_match_section_names (const CprofDiff *diff, GStringChunk *strings)
{
  g_autoptr (GHashTable) functions = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  g_autoptr (GHashTable) plain = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GArray) uses = g_array_new (FALSE, FALSE, sizeof (Use));
  /* By the address of a site's name: in another run, the same text may be another lambda. */
  GHashTable *by_site = g_hash_table_new (NULL, NULL);
  gpointer name, data;
  GHashTableIter iter;

  add_uses (uses, diff->before, 0);
  add_uses (uses, diff->after, 1);
  if (uses->len == 0)
    return by_site;
  rename_lambdas (uses, strings);
  for (guint i = 0; i < uses->len; i++)
    add_function (functions, &g_array_index (uses, Use, i));

  add_plain_names (plain, diff->before);
  add_plain_names (plain, diff->after);
  for (g_hash_table_iter_init (&iter, functions); g_hash_table_iter_next (&iter, &name, &data);)
    {
      const Function *function = data;

      if (g_hash_table_contains (plain, function->bare_name))
        g_hash_table_insert (names, name, (gpointer) function->bare_name);
      else if (function->sides != BOTH_SIDES)
        continue;
      g_hash_table_iter_remove (&iter);
    }
  match_abridged (functions, ALL_TEMPLATE_ARGUMENTS, names, strings);
  match_abridged (functions, 0, names, strings);
  for (guint i = 0; i < uses->len; i++)
    {
      const Use *use = &g_array_index (uses, Use, i);

      g_hash_table_insert (by_site, (gpointer) use->site->name,
                           g_hash_table_lookup (names, use->name) ?: (gpointer) use->name);
    }
  return by_site;
}

const char *
cprof_diff_section_name (GHashTable *names, const CprofSite *site)
{
  const char *name = site->bare_name != NULL ? g_hash_table_lookup (names, site->name) : NULL;

  return name ?: site->name;
}
