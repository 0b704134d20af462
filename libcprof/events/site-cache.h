/* What is worked out about a site when it is first asked for: its short name, and whether it is own
 * code. Any thread may ask, and a second look-up takes no lock. */
#pragma once

#include "events/catalog.h"

/* See symbols/short-name.h. Only functions are shortened. Their equal short names are one string,
 * which lives as long as @catalog. */
const char *cprof_site_short_name (CprofCatalog *catalog, uint32_t site);
/* The name to show to a person: the short one, unless full names were asked for. That of a
 * CPROF_FUNCTION section keeps its template arguments while they are short. */
const char *cprof_site_label (CprofCatalog *catalog, uint32_t site);
/* The name to give to another tool: a frame's in full, and a section's label. */
const char *cprof_site_export_name (CprofCatalog *catalog, const CprofSite *site);
gboolean cprof_catalog_shows_full_names (CprofCatalog *catalog);
/* Own code is the program and the libraries that are not the system's, less what comes from the
 * system's headers or was written by the compiler. Sections are always own code. */
gboolean cprof_site_is_own (CprofCatalog *catalog, uint32_t site);

/* Where a stack leaves the user's code. */
typedef struct
{
  uint32_t site; /* the innermost own frame, or the innermost frame if none is own */
  uint32_t call; /* the frame that it calls, or CPROF_NONE */
} CprofPlace;

/* Costs a step for each frame beneath the place. */
CprofPlace cprof_stack_place (CprofCatalog *catalog, uint32_t stack);

/* Makes the pattern @own (see match.h) say what is own code in @catalog, unless it is NULL. Call it
 * before the first look-up. */
void cprof_catalog_set_naming (CprofCatalog *catalog, const char *own, gboolean shows_full_names);

/* For the catalog. The cache of a view starts with the settings of its @parent. */
CprofSiteCache *cprof_site_cache_new (const CprofSiteCache *parent);
void cprof_site_cache_free (CprofSiteCache *self);
