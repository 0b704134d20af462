/* The store: the sink that keeps every event in lanes, and hands out traces as snapshots of them.
 */
#pragma once

#include "store/trace.h"

typedef struct CprofStore CprofStore;

CprofStore *cprof_store_new (CprofCatalog *catalog);
CprofSink *cprof_store_input (CprofStore *store);
/* Returns what has come so far, with open sections as unfinished; more may follow. Call it on the
 * thread that pushes. It costs a step for each lane, and for each new point and span. */
CprofTrace *cprof_store_snapshot (CprofStore *store);
/* About how much memory the events take. */
uint64_t cprof_store_size_bytes (const CprofStore *store);
/* Its traces stay valid. */
void cprof_store_unref (CprofStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofStore, cprof_store_unref)
