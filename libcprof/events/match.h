/* Patterns that a user types, and the sets of sites that they match. */
#pragma once

#include "events/catalog.h"

/* In a pattern `*` stands for any text, `|` separates choices, and letter case does not count. It
 * matches anywhere in a site's short name, so never in the parameters; a whole full name matches
 * too. For a frame's file or module it must match all of the base name, where "libc" will do for
 * "libc.so.6", unless it has a slash: then it matches anywhere in the path. Threads may share it.
 */
typedef struct CprofPattern CprofPattern;

typedef enum
{
  CPROF_PATTERN_MISSES,
  CPROF_PATTERN_MATCHES_NAME,
  CPROF_PATTERN_MATCHES_FILE,
  CPROF_PATTERN_MATCHES_MODULE,
} CprofPatternResult;

/* An empty @text matches nothing. */
CprofPattern *cprof_pattern_new (const char *text);
CprofPattern *cprof_pattern_ref (CprofPattern *self);
void cprof_pattern_unref (CprofPattern *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofPattern, cprof_pattern_unref)
CprofPatternResult cprof_pattern_test (const CprofPattern *self, CprofCatalog *catalog,
                                       uint32_t site);

/* Compiles the part of a pattern that is for names. Returns NULL for an empty one. */
GRegex *cprof_pattern_compile (const char *pattern);

/* A set of sites. Those added to the catalog later are not in it. It never changes, so threads may
 * share it. */
typedef struct CprofMatch CprofMatch;

/* Is asked about the first site of each function, and about each section. */
typedef gboolean (*CprofSiteTest) (CprofCatalog *catalog, uint32_t site, gconstpointer data);

CprofMatch *cprof_match_new (CprofCatalog *catalog, const char *pattern);
CprofMatch *cprof_match_new_by_test (CprofCatalog *catalog, CprofSiteTest test, gconstpointer data);
CprofMatch *cprof_match_ref (CprofMatch *match);
void cprof_match_unref (CprofMatch *match);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofMatch, cprof_match_unref)

gboolean cprof_match_has (const CprofMatch *match, uint32_t site);
/* Whether the pattern that it was made from is in @text, such as an annotation, which may be NULL.
 */
gboolean cprof_match_has_text (const CprofMatch *match, const char *text);
uint32_t cprof_match_n_sites (const CprofMatch *match);
