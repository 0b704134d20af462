/* The symbolizer: a thread that writes the symbols of frames into the trace as recording goes.
 * Reading debug information can take seconds, for which the rings could not wait. */
#pragma once

#include "record/writer.h"
#include "sampling/image.h"

typedef struct CprofSymbolizer CprofSymbolizer;

/* Starts the thread, with every signal blocked and its own way into @writer's trace. Returns 0 or a
 * negative errno. */
int cprof_symbolizer_start (CprofWriter *writer, CprofSymbolizer **symbolizer);
pid_t cprof_symbolizer_tid (const CprofSymbolizer *symbolizer);

/* Each of these three asks for the name of @frame. */
void cprof_symbolizer_add_image (CprofSymbolizer *symbolizer, uint32_t frame, CprofImage *image,
                                 uint64_t address);
void cprof_symbolizer_add_kernel (CprofSymbolizer *symbolizer, uint32_t frame, uint64_t address);
void cprof_symbolizer_add_jit (CprofSymbolizer *symbolizer, uint32_t frame, pid_t pid,
                               uint64_t address);
/* Hands the requests so far to the thread. */
void cprof_symbolizer_flush (CprofSymbolizer *symbolizer);

/* Waits for all names and frees @symbolizer. If that takes over a second and @cancel_fd, unless it
 * is -1, is readable, returns false and leaves the thread to end by itself. */
bool cprof_symbolizer_finish (CprofSymbolizer *symbolizer, int cancel_fd);
