/* The sink that applies a chain of transforms to every event that has a stack. */
#pragma once

#include "events/sink.h"
#include "events/transforms.h"

typedef struct CprofTransformSink CprofTransformSink;

/* @from and @to are as in stack-mapper.h. They and @transforms must outlive the sink.
 *
 * With a focus or a section in the chain, events with stacks are spooled until the end: a reader
 * may deliver a section after the samples inside it, and what a name means depends on all the
 * names. */
CprofTransformSink *cprof_transform_sink_new (const CprofTransforms *transforms, CprofCatalog *from,
                                              CprofCatalog *to, CprofSink *next);
CprofSink *cprof_transform_sink_input (CprofTransformSink *self);
/* Passes on what was held. Fails where a name does not resolve. */
gboolean cprof_transform_sink_finish (CprofTransformSink *self, GError **error);
/* Whether there were stacks, and the chain dropped them all. */
gboolean cprof_transform_sink_kept_nothing (const CprofTransformSink *self);
void cprof_transform_sink_free (CprofTransformSink *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofTransformSink, cprof_transform_sink_free)
