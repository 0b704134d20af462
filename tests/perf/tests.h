/* What the tests of the perf layer share. */
#pragma once

#include "perf/event.h"
#include "support/support.h"

void cprof_test_add_commands (void);
void cprof_test_add_counter (void);
void cprof_test_add_events (void);
void cprof_test_add_sampler (void);

/* Skips the test and returns FALSE where the kernel refuses perf. */
gboolean cprof_test_needs_perf (void);
/* Maps @n_pages that have never been touched, so that a first write to each is one page fault. */
char *cprof_test_map_pages (size_t n_pages);
/* Writes to the pages from @first up to @end. */
void cprof_test_touch (char *pages, size_t first, size_t end);
