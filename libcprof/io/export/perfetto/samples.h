/* Writes samples as the call stacks from which Perfetto draws flame graphs. */
#pragma once

#include "io/export/ids.h"
#include "io/export/perfetto/packets.h"
#include "io/export/writer.h"

typedef struct CprofPerfettoSamples CprofPerfettoSamples;

CprofPerfettoSamples *cprof_perfetto_samples_new (CprofPackets *packets, CprofIds *ids);
/* @time_ns stands in for the sample's own time, which may be unknown. */
void cprof_perfetto_samples_add (CprofPerfettoSamples *self, const CprofEvent *sample,
                                 int64_t time_ns);
/* Warns where Perfetto's flame graph would differ from cprof's. */
void cprof_perfetto_samples_finish (CprofPerfettoSamples *self, CprofExportJob *job);
void cprof_perfetto_samples_free (CprofPerfettoSamples *self);
