/* Weighs a search in each source of a summary. */
#include "document/search.h"

#include "common/wording.h"

#include <glib/gi18n.h>

static gboolean
add_share (GString *text, const CprofSummary *summary, uint32_t source, const CprofMatch *match,
           const CprofProgress *progress)
{
  CprofCallTreeOptions options = { .source = source, .by_function = TRUE };
  g_autoptr (GError) error = NULL;
  g_autoptr (CprofCallTree) tree = cprof_call_tree_new (summary, &options, progress, &error);
  double matched = tree != NULL ? cprof_call_tree_matched (tree, match) : 0;

  if (tree != NULL && matched > 0)
    {
      g_autofree char *name = cprof_word_source (summary->catalog, source);
      g_autofree char *share =
          cprof_word_weight_and_share (matched, tree->nodes[0].total, tree->unit);

      g_string_append_printf (text, " · %s: %s", name, share);
    }
  return tree != NULL;
}

/* The lines of a function are sites of their own, and people count it once. */
static unsigned long
count_names (CprofCatalog *catalog, const CprofMatch *match)
{
  g_autoptr (GHashTable) names = g_hash_table_new (NULL, NULL);
  uint32_t n_sites = cprof_catalog_n_sites (catalog);

  for (uint32_t site = 0; site < n_sites; site++)
    if (cprof_match_has (match, site))
      g_hash_table_add (names, (gpointer) cprof_catalog_site (catalog, site)->name);
  return g_hash_table_size (names);
}

char *
cprof_search_describe (const CprofSummary *summary, const CprofMatch *match,
                       const CprofProgress *progress)
{
  unsigned long n_names = count_names (summary->catalog, match);
  gboolean goes_on;
  GString *text;

  if (n_names == 0)
    return g_strdup (_ ("No matches"));
  text = g_string_new (NULL);
  g_string_printf (text, ngettext ("%lu name", "%lu names", n_names), n_names);
  goes_on = add_share (text, summary, CPROF_SOURCE_SECTIONS, match, progress);
  for (uint32_t event = 0; goes_on && event < summary->events->len; event++)
    goes_on = add_share (text, summary, event, match, progress);
  return g_string_free (text, !goes_on);
}
