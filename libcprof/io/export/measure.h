/* Which of a trace's measurements an export uses: its sections, or the samples of an event. */
#pragma once

#include "analysis/call-tree.h"
#include "io/export/export.h"

/* Whether @options ask for @source, which is an event or CPROF_SOURCE_SECTIONS. */
gboolean cprof_measure_is_wanted (CprofCatalog *catalog, const CprofExportOptions *options,
                                  uint32_t source);

/* "sections", or the event's name. */
const char *cprof_measure_name (CprofCatalog *catalog, uint32_t source);
const char *cprof_measure_unit (CprofCatalog *catalog, uint32_t source);

/* Returns the wanted sources that have weight in @summary, as uint32_t: events on the CPU, then
 * sections, the heap and waits. */
GArray *cprof_measure_list (const CprofSummary *summary, const CprofExportOptions *options);

/* Picks the first of those, for a format with room for one. If it had a choice, it says so in
 * @warnings, which may be NULL. */
gboolean cprof_measure_pick (const CprofSummary *summary, const CprofExportOptions *options,
                             uint32_t *source, GPtrArray *warnings, GError **error);

/* Sets @error to say that the trace lacks what @options ask for. Returns FALSE. */
gboolean cprof_measure_fail (CprofCatalog *catalog, const CprofExportOptions *options,
                             GError **error);

CprofCallTree *cprof_measure_call_tree (const CprofSummary *summary,
                                        const CprofExportOptions *options, uint32_t source,
                                        GError **error);

/* A source's stacks, unmerged: every path of sections, or every stack of the catalog. */
typedef struct
{
  uint32_t parent; /* a lower index, or CPROF_NONE */
  const CprofSite *site;
  double self;
} CprofMeasureStack;

uint32_t cprof_measure_n_stacks (const CprofSummary *summary, uint32_t source);
CprofMeasureStack cprof_measure_stack (const CprofSummary *summary, uint32_t source,
                                       uint32_t index);
