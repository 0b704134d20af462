/* What the profiler handle needs from the recorder: the time, and sections with names of its own.
 *
 * These are exported, so that a plugin's handle reaches the program's recorder, and so may never
 * change. Each returns CLOCK_MONOTONIC in nanoseconds, which is also the time that the trace has,
 * and works with no trace open.
 *
 * A site is a zeroed CprofCallSite_ with its name set. Keep one for each name: the name is copied
 * into each trace once. */
#pragma once

#include "cprof.h"

#pragma GCC visibility push(default)

int64_t cprof_now_ns_ (void);

/* Sections that end in any order, on the thread that began them. The begin sets @ticket, by which
 * the end knows whether it is in the same trace and process. A section that is given up, as by a
 * reset, ends with @is_finished 0. */
int64_t cprof_span_begin_ (CprofCallSite_ *site, uint64_t *ticket);
int64_t cprof_span_end_ (CprofCallSite_ *site, uint64_t ticket, int is_finished);

/* Sections that nest with those of the macros. An end closes the innermost one with that @owner,
 * which is any address, and leaves what is still open inside it unfinished. @caller is where the
 * program called the recorder. */
int64_t cprof_nested_begin_ (CprofCallSite_ *site, const void *owner, const void *caller);
int64_t cprof_nested_end_ (const void *owner, int is_finished);

#pragma GCC visibility pop
