/* The symbolizer: a thread that writes the symbols of frames into the trace as recording goes.
 * Reading debug information can take seconds, for which the rings could not wait. */
#pragma once

#include "record/writer.h"
#include "sampling/image.h"

typedef struct CprofSymbolizer CprofSymbolizer;

/* Starts the thread, with every signal blocked and its own way into @writer's trace. It asks
 * debuginfod only if @may_download. Returns 0 or a negative errno. */
int cprof_symbolizer_start (CprofWriter *writer, bool may_download, CprofSymbolizer **symbolizer);
pid_t cprof_symbolizer_tid (const CprofSymbolizer *symbolizer);

/* Each of these three asks for the name of @frame. */
void cprof_symbolizer_add_image (CprofSymbolizer *symbolizer, uint32_t frame, CprofImage *image,
                                 uint64_t address);
void cprof_symbolizer_add_kernel (CprofSymbolizer *symbolizer, uint32_t frame, uint64_t address);
void cprof_symbolizer_add_jit (CprofSymbolizer *symbolizer, uint32_t frame, pid_t pid,
                               uint64_t address);
/* Hands the requests so far to the thread. While no CPU is spare, those for images are held back
 * for a few seconds. */
void cprof_symbolizer_flush (CprofSymbolizer *symbolizer);
/* The same, but holds none back. */
void cprof_symbolizer_hurry (CprofSymbolizer *symbolizer);

/* Waits for all names and frees @symbolizer, telling @on_progress, unless it is NULL, of downloads.
 * After a second, a readable @cancel_fd (which may be -1) skips the downloads. If naming still goes
 * on, returns false and leaves the thread to end by itself. */
bool cprof_symbolizer_finish (CprofSymbolizer *symbolizer, int cancel_fd,
                              void (*on_progress) (const char *text));
