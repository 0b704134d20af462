/* Turns a user's pattern into regular expressions, and those into the set of sites that match. */
#include "events/match.h"

#include "events/site-cache.h"

#define REGEX_FLAGS (G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_OPTIMIZE)

struct CprofPattern
{
  char *text;
  GRegex *names; /* both NULL for an empty pattern */
  GRegex *paths;
};

struct CprofMatch
{
  CprofPattern *pattern; /* or NULL */
  uint32_t n_sites;
  uint32_t n_matches;
  guint8 matches[];
};

/* Each part takes its first place for good, so a long name cannot make it backtrack. */
static void
append_anywhere (GString *expression, char **parts)
{
  for (char **part = parts; *part != NULL; part++)
    {
      g_autofree char *escaped = g_regex_escape_string (*part, -1);

      g_string_append_printf (expression, "%s(?>.*?%s)", part == parts ? "|^" : "", escaped);
    }
}

static void
append_base_name (GString *expression, char **parts)
{
  for (char **part = parts; *part != NULL; part++)
    {
      g_autofree char *escaped = g_regex_escape_string (*part, -1);

      if (part == parts)
        g_string_append_printf (expression, "|^(?>.*/|)%s", escaped);
      else
        g_string_append_printf (expression, part[1] != NULL ? "(?>.*?%s)" : ".*%s", escaped);
      if (part[1] == NULL)
        g_string_append (expression, "(?:\\.so[.0-9]*)?$");
    }
}

static GRegex *
compile (const char *pattern, gboolean is_for_paths)
{
  g_autofree char *valid = g_utf8_make_valid (pattern != NULL ? pattern : "", -1);
  g_autofree char *literal = g_regex_escape_string (valid, -1);
  g_autoptr (GString) expression = g_string_new (is_for_paths ? "(?!)" : literal);
  g_auto (GStrv) choices = g_strsplit (valid, "|", -1);

  if (*valid == '\0')
    return NULL;
  for (char **choice = choices; *choice != NULL; choice++)
    {
      g_auto (GStrv) parts = g_strsplit (g_strstrip (*choice), "*", -1);

      if (is_for_paths && strchr (*choice, '/') == NULL)
        append_base_name (expression, parts);
      else
        append_anywhere (expression, parts);
    }
  return g_regex_new (expression->str, REGEX_FLAGS, 0, NULL);
}

GRegex *
cprof_pattern_compile (const char *pattern)
{
  return compile (pattern, FALSE);
}

CprofPattern *
cprof_pattern_new (const char *text)
{
  CprofPattern *self = g_atomic_rc_box_new (CprofPattern);

  *self = (CprofPattern){ g_strdup (text), compile (text, FALSE), compile (text, TRUE) };
  return self;
}

CprofPattern *
cprof_pattern_ref (CprofPattern *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_pattern (gpointer data)
{
  CprofPattern *self = data;

  g_free (self->text);
  g_clear_pointer (&self->names, g_regex_unref);
  g_clear_pointer (&self->paths, g_regex_unref);
}

void
cprof_pattern_unref (CprofPattern *self)
{
  g_atomic_rc_box_release_full (self, clear_pattern);
}

static gboolean
matches (const GRegex *regex, const char *text)
{
  return regex != NULL && text != NULL && g_regex_match (regex, text, 0, NULL);
}

CprofPatternResult
cprof_pattern_test (const CprofPattern *self, CprofCatalog *catalog, uint32_t site)
{
  const CprofSite *frame = cprof_catalog_site (catalog, site);

  if (self->names == NULL)
    return CPROF_PATTERN_MISSES;
  if (g_str_equal (self->text, frame->name)
      || matches (self->names, cprof_site_short_name (catalog, site))
      || (frame->bare_name != NULL
          && (matches (self->names, frame->bare_name)
              || matches (self->names, cprof_site_label (catalog, site)))))
    return CPROF_PATTERN_MATCHES_NAME;
  if (!(frame->flags & CPROF_SITE_FRAME))
    return CPROF_PATTERN_MISSES;
  if (matches (self->paths, frame->file))
    return CPROF_PATTERN_MATCHES_FILE;
  return matches (self->paths, frame->module) ? CPROF_PATTERN_MATCHES_MODULE : CPROF_PATTERN_MISSES;
}

CprofMatch *
cprof_match_new_by_test (CprofCatalog *catalog, CprofSiteTest test, gconstpointer data)
{
  uint32_t n_sites = cprof_catalog_n_sites (catalog);
  CprofMatch *match = g_atomic_rc_box_alloc0 (sizeof *match + n_sites);

  match->n_sites = n_sites;
  for (uint32_t i = 0; i < n_sites; i++)
    {
      uint32_t function = cprof_catalog_site (catalog, i)->function;

      match->matches[i] = function < i ? match->matches[function] : test (catalog, i, data) != 0;
      match->n_matches += match->matches[i];
    }
  return match;
}

static gboolean
test_pattern (CprofCatalog *catalog, uint32_t site, gconstpointer pattern)
{
  return cprof_pattern_test (pattern, catalog, site) != CPROF_PATTERN_MISSES;
}

CprofMatch *
cprof_match_new (CprofCatalog *catalog, const char *pattern)
{
  CprofPattern *compiled = cprof_pattern_new (pattern);
  CprofMatch *match = cprof_match_new_by_test (catalog, test_pattern, compiled);

  match->pattern = compiled;
  return match;
}

CprofMatch *
cprof_match_ref (CprofMatch *match)
{
  return g_atomic_rc_box_acquire (match);
}

static void
clear_match (gpointer data)
{
  g_clear_pointer (&((CprofMatch *) data)->pattern, cprof_pattern_unref);
}

void
cprof_match_unref (CprofMatch *match)
{
  g_atomic_rc_box_release_full (match, clear_match);
}

gboolean
cprof_match_has (const CprofMatch *match, uint32_t site)
{
  return site < match->n_sites && match->matches[site];
}

gboolean
cprof_match_has_text (const CprofMatch *match, const char *text)
{
  return match->pattern != NULL && matches (match->pattern->names, text);
}

uint32_t
cprof_match_n_sites (const CprofMatch *match)
{
  return match->n_matches;
}
