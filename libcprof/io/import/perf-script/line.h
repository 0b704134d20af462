/* The kinds of line that `perf script` prints, whichever fields it was asked for. */
#pragma once

#include "io/import/importer.h"

/* The event of `perf record --off-cpu`, whose periods are nanoseconds. */
#define CPROF_PERF_OFF_CPU "offcpu-time"

/* The line that starts a sample. What is absent is empty or CPROF_UNKNOWN. */
typedef struct
{
  CprofSlice comm;
  int64_t pid;
  int64_t tid;
  int64_t time_ns;
  int64_t period;
  CprofSlice event;
  CprofSlice rest; /* a tracepoint's text, or the frame of a sample that has no call chain */
} CprofPerfHeader;

typedef struct
{
  CprofSlice symbol; /* without its offset */
  CprofSlice module;
  int page_offset; /* of the symbol, which is the same wherever it is loaded; or -1 */
  gboolean is_inlined;
  gboolean is_kernel;
} CprofPerfFrame;

/* Splits @line. With @has_ids false, a number after the thread's name is part of the name. Returns
 * whether the line has a time or an event, without which almost any text would pass. */
gboolean cprof_perf_parse_header (CprofSlice line, gboolean has_ids, CprofPerfHeader *header);

/* Whether @text starts with an address, as a frame does. */
gboolean cprof_perf_is_frame (CprofSlice text);
/* Splits text that is a frame. */
void cprof_perf_parse_frame (CprofSlice text, CprofPerfFrame *frame);
/* Whether @line shows source text or an instruction, as -F +srccode and +brstackinsn print. */
gboolean cprof_perf_is_listing (CprofSlice line);
/* Returns @text without the fields that may follow the frames: registers, branches, an instruction,
 * a physical address, page sizes and the like. */
CprofSlice cprof_perf_drop_machine_state (CprofSlice text);
/* Returns the frame in the rest of a header, or an empty slice. */
CprofSlice cprof_perf_find_frame (CprofSlice rest);

/* Reads the "  file.c:12" that -F +srcline puts under a frame. @file is empty if perf had none. */
gboolean cprof_perf_parse_source (CprofSlice line, CprofSlice *file, uint32_t *number,
                                  gboolean *is_inlined);
