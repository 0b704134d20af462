/* A sink that has another take long stretches of edges on a second thread, while the reader goes
 * on. The other sink sees the same events in the same order, and one call at a time. */
#pragma once

#include "trace/sink.h"

typedef struct CprofRelay CprofRelay;

/* Of the catalog, @next's function for edges may use only what is for any thread. */
CprofRelay *cprof_relay_new (CprofSink *next);
CprofSink *cprof_relay_input (CprofRelay *self);
/* Returns once the other sink has had everything. */
void cprof_relay_drain (CprofRelay *self);
/* What has not been drained may be lost. */
void cprof_relay_free (CprofRelay *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofRelay, cprof_relay_free)
