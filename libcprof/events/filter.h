/* Limits events to a time range and to some threads. */
#pragma once

#include "events/sink.h"
#include "events/transforms.h"

typedef struct
{
  int64_t from_ns; /* the range holds from_ns and what is before to_ns */
  int64_t to_ns;
  /* Says whether to keep a thread. NULL keeps all. */
  gboolean (*keeps_thread) (CprofCatalog *catalog, uint32_t thread, gpointer data);
  gpointer data;
  /* For reading a file, or NULL. A loaded trace takes its chain by cprof_trace_transform(). */
  const CprofTransforms *transforms;
} CprofFilter;

/* Whether @filter, which may be NULL, has a time range or a choice of threads. */
static inline gboolean
cprof_filter_selects (const CprofFilter *filter)
{
  return filter != NULL
         && (filter->from_ns > 0 || filter->to_ns < INT64_MAX || filter->keeps_thread != NULL);
}

#define CPROF_FILTER_ALL ((CprofFilter){ .from_ns = 0, .to_ns = INT64_MAX })

/* Properties of a trace that holds only a part of its run. Threads' lives and the time without
 * samples are still those of the whole. */
#define CPROF_PROPERTY_RANGE "part.range"
#define CPROF_PROPERTY_THREADS "part.threads"

/* @filter may be NULL in these two. */
static inline gboolean
cprof_filter_has_range (const CprofFilter *filter)
{
  return filter != NULL && (filter->from_ns > 0 || filter->to_ns < INT64_MAX);
}

static inline gboolean
cprof_filter_chooses_threads (const CprofFilter *filter)
{
  return filter != NULL && filter->keeps_thread != NULL;
}

/* Whether it keeps only the samples inside a section or a function. */
static inline gboolean
cprof_filter_drops_samples (const CprofFilter *filter)
{
  return filter != NULL && filter->transforms != NULL
         && (cprof_transforms_have (filter->transforms, CPROF_TRANSFORM_IN_SECTION)
             || cprof_transforms_have (filter->transforms, CPROF_TRANSFORM_FOCUS));
}

typedef struct CprofFilterSink CprofFilterSink;

/* Passes what @filter keeps to @next. A section or event that crosses an edge of the range is cut
 * there, and such a section ends with CPROF_EDGE_END_CUT. Samples without times pass any range.
 * NULL keeps everything, at no cost. */
CprofFilterSink *cprof_filter_sink_new (CprofCatalog *catalog, const CprofFilter *filter,
                                        CprofSink *next);
CprofSink *cprof_filter_sink_input (CprofFilterSink *self);
void cprof_filter_sink_free (CprofFilterSink *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofFilterSink, cprof_filter_sink_free)
