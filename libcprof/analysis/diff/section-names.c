/* Chooses the name by which each CPROF_FUNCTION section is matched between runs.
 *
 * That is its qualified function, if the other side has it too. What is left is matched without its
 * parameters, and then without its template arguments, since a signature may change and compilers
 * spell types differently. A run that has only the bare name, as one recorded by an older library,
 * cannot tell the functions apart, so then no run does. */
#include "analysis/diff/grid.h"

#include "symbols/short-name.h"

#include <stdlib.h>

#define BOTH_SIDES 3u
#define ALL_TEMPLATE_ARGUMENTS 16

typedef struct
{
  const char *bare_name;
  guint sides; /* a bit for each that has it */
} Function;

static const CprofSite *
site_of (const CprofSummary *summary, guint section)
{
  return cprof_catalog_site (summary->catalog,
                             g_array_index (summary->sections, CprofSectionStats, section).site);
}

static void
add_functions (GHashTable *functions, const GPtrArray *runs, guint side)
{
  for (guint run = 0; run < runs->len; run++)
    for (guint i = 0; i < ((CprofSummary *) runs->pdata[run])->sections->len; i++)
      {
        const CprofSite *site = site_of (runs->pdata[run], i);
        Function *function;

        if (site->bare_name == NULL)
          continue;
        function = g_hash_table_lookup (functions, site->name);
        if (function == NULL)
          g_hash_table_insert (functions, (gpointer) site->name, function = g_new0 (Function, 1));
        function->bare_name = site->bare_name;
        function->sides |= side;
      }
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
  GHashTable *names = g_hash_table_new (g_str_hash, g_str_equal);
  gpointer name, data;
  GHashTableIter iter;

  add_functions (functions, diff->before, 1);
  add_functions (functions, diff->after, 2);
  if (g_hash_table_size (functions) == 0)
    return names;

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
  return names;
}

const char *
cprof_diff_section_name (GHashTable *names, const CprofSite *site)
{
  const char *name = site->bare_name != NULL ? g_hash_table_lookup (names, site->name) : NULL;

  return name ?: site->name;
}
