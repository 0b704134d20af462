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

/* Formats that spell out each stack from its root grow with the square of the depth. Where they
 * would, the frames past this many become one, "[deeper]", which takes their weight. */
#define CPROF_EXPORT_MAX_DEPTH 1000
/* Deep stacks are written whole while their frames past the limit are at most this many for each
 * frame of the tree: one very deep stack is no larger written out than it is in the trace. */
#define CPROF_EXPORT_MAX_REPEATS 16

/* Returns NULL if no stack of @source must be cut. Otherwise it adds to @warnings, and returns for
 * each stack the one whose innermost frame is "[deeper]" in it, or CPROF_NONE; g_free() it. */
uint32_t *cprof_measure_cut (const CprofSummary *summary, uint32_t source, GPtrArray *warnings);
/* As cprof_measure_stack(), after @cuts, which may be NULL. All the stacks that were cut at one
 * place come out equal. */
CprofMeasureStack cprof_measure_cut_stack (const CprofSummary *summary, uint32_t source,
                                           const uint32_t *cuts, uint32_t index);
