/* Finds the function or the section that a user means by a name. */
#pragma once

#include "events/event.h"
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

/* Resolves a section's name for a sink. The catalog does not tell sections from plots, marks and
 * the like, so this learns it from the events. */
typedef struct
{
  CprofCatalog *catalog;
  const char *name;
  GArray *uses; /* of guint8, by site */
} CprofSectionQuery;

/* The kinds that name something other than a section. */
#define CPROF_SECTION_QUERY_KINDS                                                                  \
  (CPROF_KIND (CPROF_EVENT_SNAPSHOT) | CPROF_KIND (CPROF_EVENT_SNAPSHOT_RESIDENT)                  \
   | CPROF_KIND (CPROF_EVENT_SNAPSHOT_HEAP) | CPROF_KIND (CPROF_EVENT_PLOT)                        \
   | CPROF_KIND (CPROF_EVENT_PLOT_BYTES) | CPROF_KIND (CPROF_EVENT_MARK)                           \
   | CPROF_KIND (CPROF_EVENT_FRAME) | CPROF_KIND (CPROF_EVENT_FLOW_OUT)                            \
   | CPROF_KIND (CPROF_EVENT_FLOW_IN))

CprofSectionQuery cprof_section_query_new (CprofCatalog *catalog, const char *name);
/* Notes that @site is a section's, and returns whether it can be in the result. */
gboolean cprof_section_query_add_section (CprofSectionQuery *self, uint32_t site);
/* Returns whether @event is of CPROF_SECTION_QUERY_KINDS, and if so notes its site. */
gboolean cprof_section_query_add_other (CprofSectionQuery *self, const CprofEvent *event);
/* As cprof_resolve(), without the sites that only other events have used. */
CprofMatch *cprof_section_query_resolve (const CprofSectionQuery *self, GError **error);
void cprof_section_query_clear (CprofSectionQuery *self);
