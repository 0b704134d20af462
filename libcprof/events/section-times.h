/* Collects when each thread was inside the section of one name. */
#pragma once

#include "events/event.h"

typedef struct CprofSectionTimes CprofSectionTimes;

/* @name is as in resolve.h. It and @catalog must outlive the result. */
CprofSectionTimes *cprof_section_times_new (CprofCatalog *catalog, const char *name);
void cprof_section_times_add_edges (CprofSectionTimes *self, uint32_t thread,
                                    const CprofEdge *edges, size_t n_edges);
/* Async sections are left out, since they take no thread's time. */
void cprof_section_times_add_event (CprofSectionTimes *self, const CprofEvent *event);
/* Call it once, after the last of those. Fails where the name does not resolve. */
gboolean cprof_section_times_finish (CprofSectionTimes *self, GError **error);
/* An instance holds its start, and what is before its end. */
gboolean cprof_section_times_contain (const CprofSectionTimes *self, uint32_t thread,
                                      int64_t time_ns);
void cprof_section_times_free (CprofSectionTimes *self);
