/* Turns samples into the edges of nested spans, so that they read as a flame chart.
 *
 * Each thread's samples of each event make a lane. Neighbours share a span for each function that
 * their stacks have in common from the root; its site is the first sample's. Samples without times
 * are laid end to end. */
#pragma once

#include "io/export/timeline.h"

typedef struct
{
  /* Returns the writer's own state for a lane, which the writer frees; or NULL to leave it out. */
  gpointer (*new_lane) (gpointer data, uint32_t thread, uint32_t event);
  void (*edges) (gpointer data, gpointer lane, const CprofEdge *edges, size_t n_edges);
} CprofSpanTarget;

typedef struct CprofSampleSpans CprofSampleSpans;

/* A NULL @target only places samples in time. With @reshapes, the job's drop_common_frames and
 * stretch_ns apply; either holds the samples in memory until the end. */
CprofSampleSpans *cprof_sample_spans_new (CprofExportJob *job, CprofTimelineTally *tally,
                                          gboolean reshapes, const CprofSpanTarget *target,
                                          gpointer data);
/* Returns the sample's time, made up if it has none. */
int64_t cprof_sample_spans_add (CprofSampleSpans *self, const CprofEvent *sample);
/* Ends every span. */
gboolean cprof_sample_spans_finish (CprofSampleSpans *self, GError **error);
void cprof_sample_spans_free (CprofSampleSpans *self);
