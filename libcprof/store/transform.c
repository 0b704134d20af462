/* Replays the events that have stacks through the chain, into a store of their own. */
#include "store/transform.h"

#include "events/transform-sink.h"
#include "store/store-private.h"

CprofTrace *
cprof_trace_transform (CprofTrace *trace, const CprofTransforms *transforms, CprofCatalog *view,
                       const CprofProgress *progress, GError **error)
{
  CprofCatalog *from = cprof_trace_catalog (trace);
  g_autoptr (CprofCatalog) to =
      view != NULL ? cprof_catalog_ref (view) : cprof_transforms_new_view (transforms, from);
  g_autoptr (CprofStore) store = cprof_store_new (to);
  g_autoptr (CprofTransformSink) chain = NULL;
  g_autoptr (CprofTrace) stacks = NULL;
  CprofSink nowhere = { 0 };
  CprofTee input;

  /* A tee whose other half is idle lets the store be given less than it would take. */
  cprof_tee_init (&input, cprof_store_input (store), &nowhere);
  input.sink = (CprofSink){ NULL, input.sink.event, CPROF_KIND (CPROF_EVENT_NOTE) };
  for (int kind = 0; kind < CPROF_N_TRACK_KINDS; kind++)
    if (kind != CPROF_TRACK_SAMPLES)
      input.sink.ignored |= cprof_track_classes[kind].kinds;

  chain = cprof_transform_sink_new (transforms, from, to, &input.sink);
  if (!cprof_trace_replay (trace, NULL, cprof_transform_sink_input (chain), progress, error)
      || !cprof_transform_sink_finish (chain, error))
    return NULL;
  stacks = cprof_store_snapshot (store);
  return cprof_trace_new_overlay (trace, stacks);
}
