/* Saves numbered copies of a trace while it is recorded: for --save-slow, and on SIGUSR1. It works
 * on a thread of its own, since the collector cannot wait for a copy. */
#pragma once

#include "record/record.h"

/* Returns NULL, with errno set, if the trace cannot be read. */
CprofSaver *cprof_saver_new (CprofRecordJob *job, CprofWriter *writer);
/* Call it after each turn of @session. @self may be NULL in both. */
void cprof_saver_serve (CprofSaver *self, CprofSession *session);
/* Call it once the session has finished. Saves what is still due, and frees @self. */
void cprof_saver_finish (CprofSaver *self);
