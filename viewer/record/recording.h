/* One run of `cprof record`. Its signals:
 *   output (const char *text)   more of what it and the program wrote, as plain UTF-8
 *   changed                     a round ended, or a warning came
 *   finished                    once, last */
#pragma once

#include "record/record-setup.h"
#include "record/rounds.h"

#define CPROF_TYPE_RECORDING (cprof_recording_get_type ())
G_DECLARE_FINAL_TYPE (CprofRecording, cprof_recording, CPROF, RECORDING, GObject)

/* Records to a new file in cprof/recordings of the user's cache folder. */
CprofRecording *cprof_recording_new (const CprofRecordPlan *plan, GError **error);
/* Asks it to end cleanly. A calibration keeps its last good round. */
void cprof_recording_interrupt (CprofRecording *self);

gboolean cprof_recording_is_finished (CprofRecording *self);
gboolean cprof_recording_was_interrupted (CprofRecording *self);
const CprofRounds *cprof_recording_get_rounds (CprofRecording *self);
/* The warnings so far, one a line. */
const char *cprof_recording_get_warnings (CprofRecording *self);

/* Once it has finished, it has either a trace or a failure. The status is as a shell gives it. */
const char *cprof_recording_get_trace_path (CprofRecording *self);
const char *cprof_recording_get_failure (CprofRecording *self);
int cprof_recording_get_status (CprofRecording *self);
