/* Writes samples as the call stacks from which Perfetto draws flame graphs. */
#pragma once

#include "io/export/ids.h"
#include "io/export/perfetto/packets.h"
#include "io/export/writer.h"

typedef struct CprofPerfettoSamples CprofPerfettoSamples;

/* The event whose flame graph Perfetto opens: the first on the CPU that @job wants, or CPROF_NONE.
 */
uint32_t cprof_perfetto_first_event (const CprofExportJob *job);

CprofPerfettoSamples *cprof_perfetto_samples_new (CprofExportJob *job, CprofPackets *packets,
                                                  CprofIds *ids);
/* @time_ns stands in for the sample's own time, which may be unknown. */
void cprof_perfetto_samples_add (CprofPerfettoSamples *self, const CprofEvent *sample,
                                 int64_t time_ns);
/* Warns where Perfetto's flame graph would differ from cprof's. */
void cprof_perfetto_samples_finish (CprofPerfettoSamples *self);
void cprof_perfetto_samples_free (CprofPerfettoSamples *self);
