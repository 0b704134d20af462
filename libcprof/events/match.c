/* Turns a user's pattern into the set of sites that it matches. */
#include "events/match.h"

struct CprofMatch
{
  uint32_t n_sites;
  uint32_t n_matches;
  guint8 matches[];
};

GRegex *
cprof_pattern_compile (const char *pattern)
{
  g_autofree char *valid = g_utf8_make_valid (pattern != NULL ? pattern : "", -1);
  g_autofree char *literal = g_regex_escape_string (valid, -1);
  g_autoptr (GString) expression = g_string_new (literal);
  g_auto (GStrv) choices = g_strsplit (valid, "|", -1);

  if (*valid == '\0')
    return NULL;
  for (char **choice = choices; *choice != NULL; choice++)
    {
      g_auto (GStrv) parts = g_strsplit (g_strstrip (*choice), "*", -1);

      /* Each part takes its first place for good, so a long name cannot make it backtrack. */
      for (char **part = parts; *part != NULL; part++)
        {
          g_autofree char *escaped = g_regex_escape_string (*part, -1);

          g_string_append_printf (expression, "%s(?>.*?%s)", part == parts ? "|^" : "", escaped);
        }
    }
  return g_regex_new (expression->str, G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_OPTIMIZE, 0,
                      NULL);
}

CprofMatch *
cprof_match_new (CprofCatalog *catalog, const char *pattern)
{
  g_autoptr (GRegex) regex = cprof_pattern_compile (pattern);
  uint32_t n_sites = regex != NULL ? cprof_catalog_n_sites (catalog) : 0;
  CprofMatch *match = g_atomic_rc_box_alloc0 (sizeof *match + n_sites);

  match->n_sites = n_sites;
  for (uint32_t i = 0; i < n_sites; i++)
    {
      const CprofSite *site = cprof_catalog_site (catalog, i);

      match->matches[i] = site->function < i ? match->matches[site->function]
                                             : g_regex_match (regex, site->name, 0, NULL);
      match->n_matches += match->matches[i];
    }
  return match;
}

CprofMatch *
cprof_match_ref (CprofMatch *match)
{
  return g_atomic_rc_box_acquire (match);
}

void
cprof_match_unref (CprofMatch *match)
{
  g_atomic_rc_box_release (match);
}

gboolean
cprof_match_has (const CprofMatch *match, uint32_t site)
{
  return site < match->n_sites && match->matches[site];
}

uint32_t
cprof_match_n_sites (const CprofMatch *match)
{
  return match->n_matches;
}
