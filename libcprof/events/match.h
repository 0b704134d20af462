/* The sites whose names match what a user typed. */
#pragma once

#include "events/catalog.h"

typedef struct CprofMatch CprofMatch;

/* @pattern is text to find anywhere in a name, in any letter case. `*` stands for any text, and `|`
 * separates choices; the whole pattern, taken literally, matches too. An empty one matches nothing.
 * Sites added to @catalog later do not match. A match never changes, so threads may share it. */
CprofMatch *cprof_match_new (CprofCatalog *catalog, const char *pattern);
CprofMatch *cprof_match_ref (CprofMatch *match);
void cprof_match_unref (CprofMatch *match);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofMatch, cprof_match_unref)

gboolean cprof_match_has (const CprofMatch *match, uint32_t site);
uint32_t cprof_match_n_sites (const CprofMatch *match);

/* Compiles a pattern of that kind. Returns NULL for an empty one. */
GRegex *cprof_pattern_compile (const char *pattern);
