/* A loaded trace as a chain of stack transforms leaves it. */
#pragma once

#include "events/transforms.h"
#include "store/trace.h"

/* Returns a trace with new samples and other events that have stacks, so that its timeline, its
 * summaries and its exports all show the chain. It shares everything else with @trace, the numbers
 * of sites and tracks included; a track with no sample left is gone.
 *
 * Any thread may call it, while the reader goes on. The result's catalog is @view, which is from
 * cprof_transforms_new_view() and in no other thread's hands to add to, or a new view for NULL.
 * Fails where a name does not resolve. */
CprofTrace *cprof_trace_transform (CprofTrace *trace, const CprofTransforms *transforms,
                                   CprofCatalog *view, const CprofProgress *progress,
                                   GError **error);
