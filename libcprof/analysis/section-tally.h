/* The part of the summarizer that adds up sections, their paths and the waits inside them. */
#pragma once

#include "analysis/summary.h"

typedef struct CprofSectionTally CprofSectionTally;

CprofSectionTally *cprof_section_tally_new (CprofCatalog *catalog, gboolean keeps_paths);
void cprof_section_tally_free (CprofSectionTally *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSectionTally, cprof_section_tally_free)

void cprof_section_tally_edges (CprofSectionTally *self, uint32_t thread, const CprofEdge *edges,
                                size_t n_edges);
void cprof_section_tally_span (CprofSectionTally *self, const CprofEvent *span);
void cprof_section_tally_wait (CprofSectionTally *self, const CprofEvent *wait);
/* Adds the nested sections of @other, of which none is open. */
void cprof_section_tally_merge (CprofSectionTally *self, const CprofSectionTally *other);
/* As if the digest's edges came next on @thread. */
void cprof_section_tally_add_digest (CprofSectionTally *self, uint32_t thread,
                                     const CprofDigest *digest);
/* The first makes a tally for the waits and edges of one segment. The second turns it into a
 * digest, after which the tally can only be freed. */
CprofSectionTally *cprof_section_tally_new_for_digest (CprofCatalog *catalog, uint32_t thread,
                                                       uint32_t n_path_slots);
CprofDigest *cprof_section_tally_take_digest (CprofSectionTally *self);
/* Sets the sections and the paths of @summary. */
void cprof_section_tally_fill (CprofSectionTally *self, CprofSummary *summary);

/* What recording added to @n_sections sections that have @n_inside others inside them. About half
 * of a section's own cost lies between its two clock reads. */
static inline double
cprof_overhead_ns (double section_cost_ns, double n_sections, double n_inside)
{
  return section_cost_ns * (n_inside + n_sections / 2);
}
