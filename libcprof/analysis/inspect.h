/* Questions about single bars of a loaded trace: what is inside one, and where another is. */
#pragma once

#include "events/match.h"
#include "store/trace.h"

/* The sections of one site directly inside a bar. */
typedef struct
{
  uint32_t site;
  uint64_t n_calls;
  int64_t total_ns;
} CprofChild;

typedef struct
{
  int64_t self_ns;
  int64_t wait_ns;      /* off the CPU, or CPROF_UNKNOWN */
  int64_t preempted_ns; /* the part of that in which the thread was ready to run */
  int64_t overhead_ns;  /* what recording it and the sections inside it added, or CPROF_UNKNOWN */
  GArray *children;     /* of CprofChild, longest first; for a frame, its outermost sections */
} CprofBarDetails;

/* Costs a step for each direct child and wait. */
CprofBarDetails *cprof_bar_details_new (const CprofTrace *trace, const CprofBar *bar);
void cprof_bar_details_free (CprofBarDetails *details);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofBarDetails, cprof_bar_details_free)

/* The finders fill @bar and return TRUE. With nothing found they return FALSE and leave @error
 * unset. They may scan the whole trace, so call them off the main thread. */

/* Finds the section of @site that began on @thread at @start_ns, as statistics name their slowest.
 */
gboolean cprof_find_section (const CprofTrace *trace, uint32_t site, uint32_t thread,
                             int64_t start_ns, CprofBar *bar);
/* Finds a finished section of @site whose length is within 1% of @length_ns, else the nearest: with
 * the median, a typical instance. */
gboolean cprof_find_by_length (const CprofTrace *trace, uint32_t site, int64_t length_ns,
                               CprofBar *bar, const CprofProgress *progress, GError **error);
/* Finds the frame of median length in a frames track. */
gboolean cprof_find_typical_frame (const CprofTrack *frames, CprofBar *bar);
/* Finds the matching section, mark or merged samples that starts next after @after (before it, if
 * @backwards), among what @filter keeps. With a NULL @after it finds the first (or last).
 * A bar matches by its name or by its annotation. */
gboolean cprof_find_match (const CprofTrace *trace, const CprofFilter *filter,
                           const CprofMatch *match, const CprofBar *after, gboolean backwards,
                           CprofBar *bar, const CprofProgress *progress, GError **error);
/* The number of bars whose annotation matches, among what @filter keeps. */
uint64_t cprof_count_annotations (const CprofTrace *trace, const CprofFilter *filter,
                                  const CprofMatch *match, const CprofProgress *progress,
                                  GError **error);
