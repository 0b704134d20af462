/* Finds the function or the section that a user means by a name. */
#pragma once

#include "events/match.h"

typedef enum
{
  CPROF_RESOLVE_FUNCTION,
  CPROF_RESOLVE_SECTION,
} CprofResolveKind;

/* @name is a full name, a short name, with or without its "<…>", or the end of one after a "::" or
 * a dot. A whole name outranks the end of another. Returns every site that it stands for, so a
 * short name covers overloads and instantiations. Where it fits nothing, or the ends of several
 * short names, fails with CPROF_TRACE_ERROR_ARGUMENT and a message that lists the nearest. */
CprofMatch *cprof_resolve (CprofCatalog *catalog, CprofResolveKind kind, const char *name,
                           GError **error);

/* Whether @site can be in the result, for those who must choose before the catalog is whole. */
gboolean cprof_resolve_may_fit (CprofCatalog *catalog, CprofResolveKind kind, const char *name,
                                uint32_t site);
