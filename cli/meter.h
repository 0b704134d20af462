/* A meter: shows long work's progress on a terminal, and lets a signal stop it cleanly. */
#pragma once

#include "util/progress.h"

typedef struct CprofCliMeter CprofCliMeter;

/* Until it is freed, SIGINT, SIGTERM and SIGHUP make its progress function fail with
 * CPROF_TRACE_ERROR_CANCELLED, so that the command can tidy up; the process then dies of the signal
 * as it exits. @verb and @name make the label: "Reading", "trace.cprof". A NULL @verb shows
 * nothing. */
CprofCliMeter *cprof_cli_meter_new (const char *verb, const char *name);
const CprofProgress *cprof_cli_meter_progress (CprofCliMeter *self);
/* Wipes the meter from the terminal. */
void cprof_cli_meter_free (CprofCliMeter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofCliMeter, cprof_cli_meter_free)
