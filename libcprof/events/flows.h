/* Pairs the two ends of flows: work that one thread hands to another under an id. */
#pragma once

#include "events/event.h"

typedef struct
{
  int64_t time_ns;
  uint64_t id;
  uint32_t thread;
  uint32_t site; /* or CPROF_NONE */
  gboolean is_in;
} CprofFlowEnd;

typedef struct
{
  CprofFlowEnd out;
  CprofFlowEnd in;
} CprofFlow;

/* Adds a FLOW_OUT or a FLOW_IN to *@ends, an array that is made at first need. */
void cprof_flow_ends_add (GArray **ends, const CprofEvent *event);
/* Returns a CprofFlow for each in that follows an out of its id, in the order of the ins. It takes
 * the latest such out, and for a flow with no name prefers one of its own process. @ends may be
 * NULL, and is reordered. */
GArray *cprof_flow_ends_pair (GArray *ends, CprofCatalog *catalog);

/* Exports hang each end on an empty slice of this category, which the importer then leaves out. */
#define CPROF_FLOW_CATEGORY "cprof.flow"

static inline const char *
cprof_flow_name (CprofCatalog *catalog, const CprofFlow *flow)
{
  return flow->out.site != CPROF_NONE ? cprof_catalog_site (catalog, flow->out.site)->name : "flow";
}
