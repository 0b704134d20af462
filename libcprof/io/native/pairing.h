/* Pairs the begins and ends of sections that do not nest. */
#pragma once

#include "events/sink.h"

typedef struct CprofPairing CprofPairing;

typedef struct
{
  int64_t time_ns;
  uint64_t id;
  uint32_t site;
  uint32_t thread;
  CprofEdgeKind kind;
  gboolean is_async;
  const int64_t *process_latest_ns; /* where it ends if no end comes; must outlive the pairing */
} CprofSpanEdge;

CprofPairing *cprof_pairing_new (CprofCatalog *catalog, CprofSink *sink);
void cprof_pairing_free (CprofPairing *self);

/* Each thread's edges come in their order, but threads may run ahead of each other. */
void cprof_pairing_add (CprofPairing *self, const CprofSpanEdge *edge);
/* Says that every edge before @time_ns has come. Returns whether that gave the sink anything. */
gboolean cprof_pairing_advance (CprofPairing *self, int64_t time_ns);
/* Pushes what is still open as unfinished. */
void cprof_pairing_finish (CprofPairing *self);
