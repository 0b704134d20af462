/* The namer: a thread that writes the symbols of frames into the trace as recording goes. Reading
 * debug information can take seconds, for which the rings could not wait. */
#pragma once

#include "record/writer.h"
#include "sampling/image.h"

typedef struct CprofNamer CprofNamer;

/* Starts the thread, with every signal blocked and its own way into @writer's trace. Returns 0 or a
 * negative errno. */
int cprof_namer_start (CprofWriter *writer, CprofNamer **namer);
pid_t cprof_namer_tid (const CprofNamer *namer);

/* Each of these three asks for the name of @frame. */
void cprof_namer_add_image (CprofNamer *namer, uint32_t frame, CprofImage *image, uint64_t address);
void cprof_namer_add_kernel (CprofNamer *namer, uint32_t frame, uint64_t address);
void cprof_namer_add_jit (CprofNamer *namer, uint32_t frame, pid_t pid, uint64_t address);
/* Hands the requests so far to the thread. */
void cprof_namer_flush (CprofNamer *namer);

/* Waits for all names and frees @namer. If that takes over a second and @cancel_fd, unless it is
 * -1, is readable, returns false and leaves the thread to end by itself. */
bool cprof_namer_finish (CprofNamer *namer, int cancel_fd);
