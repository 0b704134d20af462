/* Ranks sites by how well a typed name fits them, and suggests names where none or several do. */
#include "events/resolve.h"

#include "cprof-trace.h"
#include "events/site-cache.h"
#include "symbols/names.h"
#include "symbols/short-name.h"

#include <stdlib.h>

#define MAX_LISTED 5
#define MAX_TEMPLATE_DEPTH 3

typedef enum
{
  FITS_NOT,
  FITS_END,
  FITS_WHOLE,
} Fit;

typedef enum
{
  USE_UNKNOWN,
  USE_OTHER,
  USE_SECTION,
  USE_FITTING_SECTION,
} Use;

typedef struct
{
  CprofResolveKind kind;
  const char *name;
  const GArray *uses; /* or NULL */
  Fit fit;
} Query;

typedef struct
{
  const char *name;
  size_t distance;
} Suggestion;

static gboolean
is_of_kind (const CprofSite *site, CprofResolveKind kind)
{
  return ((site->flags & CPROF_SITE_FRAME) != 0) == (kind == CPROF_RESOLVE_FUNCTION);
}

static Fit
fit_text (const char *text, const char *name)
{
  if (!g_str_has_suffix (text, name))
    return FITS_NOT;
  if (strlen (text) == strlen (name))
    return FITS_WHOLE;
  return strchr (":./", text[strlen (text) - strlen (name) - 1]) != NULL ? FITS_END : FITS_NOT;
}

/* The spellings that tell colliding names apart in a list can be typed back too. */
static Fit
fit_abridged (const char *full, const char *name)
{
  Fit best = FITS_NOT;

  for (unsigned depth = 0; depth <= MAX_TEMPLATE_DEPTH; depth++)
    {
      char *text = cprof_name_abridge (full, depth, strchr (name, '(') != NULL);
      Fit fit = text != NULL ? fit_text (text, name) : FITS_NOT;

      best = MAX (best, fit);
      free (text);
    }
  return best;
}

static char *
dup_without_arguments (const char *short_name)
{
  GString *bare = g_string_new (short_name);

  g_string_replace (bare, "<" CPROF_ELLIPSIS ">", "", 0);
  return g_string_free (bare, FALSE);
}

/* "a [folded with b and 2 more]" answers to "a" and to "b". */
static Fit
fit_folded (const char *text, const char *name)
{
  const char *mark = strstr (text, CPROF_FOLDED_MARK);
  g_autofree char *first = NULL;
  g_autofree char *second = NULL;
  Fit fit, other;

  if (mark == NULL || strstr (name, CPROF_FOLDED_MARK) != NULL)
    return fit_text (text, name);
  first = g_strndup (text, mark - text);
  text = mark + strlen (CPROF_FOLDED_MARK);
  second = g_strndup (text, (strstr (text, " and ") ?: strrchr (text, ']') ?: text) - text);
  fit = fit_text (first, name);
  other = fit_text (second, name);
  return MAX (fit, other);
}

static Fit
fit_site (CprofCatalog *catalog, CprofResolveKind kind, const char *name, uint32_t number)
{
  const CprofSite *site = cprof_catalog_site (catalog, number);
  g_autofree char *bare = NULL;
  Fit fit, other;

  if (!is_of_kind (site, kind))
    return FITS_NOT;
  /* Tables show a section as "subsystem/name". */
  if (site->subsystem != NULL && g_str_has_prefix (name, site->subsystem)
      && name[strlen (site->subsystem)] == '/'
      && g_str_equal (name + strlen (site->subsystem) + 1, site->name))
    return FITS_WHOLE;
  if (g_strcmp0 (site->bare_name, name) == 0)
    return FITS_WHOLE;
  if (!cprof_site_is_function (site) || g_str_equal (site->name, name))
    return fit_text (site->name, name);
  bare = dup_without_arguments (cprof_site_short_name (catalog, number));
  fit = fit_folded (bare, name);
  if (strpbrk (name, "<(") == NULL)
    return fit;
  other = fit_text (cprof_site_short_name (catalog, number), name)
              ?: fit_abridged (site->name, name) ?: fit_text (site->name, name);
  return MAX (fit, other);
}

gboolean
cprof_resolve_may_fit (CprofCatalog *catalog, CprofResolveKind kind, const char *name,
                       uint32_t site)
{
  return fit_site (catalog, kind, name, site) != FITS_NOT;
}

static gboolean
is_candidate (CprofCatalog *catalog, const Query *query, uint32_t site)
{
  return is_of_kind (cprof_catalog_site (catalog, site), query->kind)
         && (query->uses == NULL || site >= query->uses->len
             || g_array_index (query->uses, guint8, site) != USE_OTHER);
}

static gboolean
test_site (CprofCatalog *catalog, uint32_t site, gconstpointer data)
{
  const Query *query = data;

  return is_candidate (catalog, query, site)
         && fit_site (catalog, query->kind, query->name, site) == query->fit;
}

/* The fewest edits that turn @name into some part of @text. */
static size_t
count_edits (const char *name, const char *text)
{
  size_t length = strlen (name), best = length;
  g_autofree size_t *costs = g_new (size_t, length + 1);

  for (size_t i = 0; i <= length; i++)
    costs[i] = i;
  for (; *text != '\0'; text++)
    {
      size_t diagonal = 0;

      for (size_t i = 1; i <= length; i++)
        {
          size_t replaced = diagonal + (g_ascii_tolower (name[i - 1]) != g_ascii_tolower (*text));

          diagonal = costs[i];
          costs[i] = MIN (replaced, MIN (costs[i], costs[i - 1]) + 1);
        }
      best = MIN (best, costs[length]);
    }
  return best;
}

static int
compare_suggestions (gconstpointer a, gconstpointer b)
{
  const Suggestion *x = a, *y = b;

  return CPROF_COMPARE (x->distance, y->distance)
             ?: CPROF_COMPARE (strlen (x->name), strlen (y->name)) ?: strcmp (x->name, y->name);
}

/* Returns the distinct short names of @match, or of all sites of the kind, the nearest first. */
static GArray *
list_names (CprofCatalog *catalog, const Query *query, const CprofMatch *match)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  GArray *names = g_array_new (FALSE, FALSE, sizeof (Suggestion));

  for (uint32_t i = 0, n_sites = cprof_catalog_n_sites (catalog); i < n_sites; i++)
    if (match != NULL ? cprof_match_has (match, i) : is_candidate (catalog, query, i))
      {
        Suggestion suggestion = { cprof_site_short_name (catalog, i) };

        if (!g_hash_table_add (seen, (gpointer) suggestion.name))
          continue;
        suggestion.distance = count_edits (query->name, suggestion.name);
        g_array_append_val (names, suggestion);
      }
  g_array_sort (names, compare_suggestions);
  return names;
}

static void
explain (const Query *query, const GArray *names, gboolean is_ambiguous, GError **error)
{
  const char *noun = query->kind == CPROF_RESOLVE_FUNCTION ? "function" : "section";
  g_autoptr (GString) text = g_string_new (NULL);

  if (is_ambiguous)
    g_string_printf (text, "\"%s\" is the end of %u %ss' names; give more of it:", query->name,
                     names->len, noun);
  else if (names->len > 0)
    g_string_printf (text, "there is no %s \"%s\"; the nearest:", noun, query->name);
  else
    g_string_printf (text, "there is no %s \"%s\", nor any other", noun, query->name);
  for (guint i = 0; i < MIN (names->len, MAX_LISTED); i++)
    g_string_append_printf (text, "%s \"%s\"", i > 0 ? "," : "",
                            g_array_index (names, Suggestion, i).name);
  g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT, text->str);
}

static CprofMatch *
resolve (CprofCatalog *catalog, CprofResolveKind kind, const char *name, const GArray *uses,
         GError **error)
{
  Query query = { kind, name, uses, FITS_WHOLE };
  g_autoptr (CprofMatch) wholes = cprof_match_new_by_test (catalog, test_site, &query);
  g_autoptr (CprofMatch) ends = NULL;
  g_autoptr (GArray) names = NULL;
  gboolean has_ends;

  if (cprof_match_n_sites (wholes) > 0)
    return g_steal_pointer (&wholes);
  query.fit = FITS_END;
  ends = cprof_match_new_by_test (catalog, test_site, &query);
  has_ends = cprof_match_n_sites (ends) > 0;
  names = list_names (catalog, &query, has_ends ? ends : NULL);
  if (has_ends && names->len == 1)
    return g_steal_pointer (&ends);
  explain (&query, names, has_ends, error);
  return NULL;
}

CprofMatch *
cprof_resolve (CprofCatalog *catalog, CprofResolveKind kind, const char *name, GError **error)
{
  return resolve (catalog, kind, name, NULL, error);
}

CprofSectionQuery
cprof_section_query_new (CprofCatalog *catalog, const char *name)
{
  return (CprofSectionQuery){ catalog, name, g_array_new (FALSE, TRUE, sizeof (guint8)) };
}

static guint8 *
find_use (CprofSectionQuery *self, uint32_t site)
{
  if (site >= self->uses->len)
    g_array_set_size (self->uses, site + 1);
  return &g_array_index (self->uses, guint8, site);
}

gboolean
cprof_section_query_add_section (CprofSectionQuery *self, uint32_t site)
{
  guint8 *use = find_use (self, site);

  if (*use < USE_SECTION)
    *use = cprof_resolve_may_fit (self->catalog, CPROF_RESOLVE_SECTION, self->name, site)
               ? USE_FITTING_SECTION
               : USE_SECTION;
  return *use == USE_FITTING_SECTION;
}

gboolean
cprof_section_query_add_other (CprofSectionQuery *self, const CprofEvent *event)
{
  if (!(CPROF_KIND (event->kind) & CPROF_SECTION_QUERY_KINDS))
    return FALSE;
  if (event->site != CPROF_NONE && *find_use (self, event->site) == USE_UNKNOWN)
    *find_use (self, event->site) = USE_OTHER;
  return TRUE;
}

CprofMatch *
cprof_section_query_resolve (const CprofSectionQuery *self, GError **error)
{
  return resolve (self->catalog, CPROF_RESOLVE_SECTION, self->name, self->uses, error);
}

void
cprof_section_query_clear (CprofSectionQuery *self)
{
  g_clear_pointer (&self->uses, g_array_unref);
}
