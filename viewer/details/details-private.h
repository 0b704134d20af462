/* What the files that compose the details share. */
#pragma once

#include "common/wording.h"
#include "details/details.h"
#include "util/text.h"

#include <glib/gi18n.h>

/* The most rows in a list of children, callers or callees. */
#define CPROF_DETAILS_MAX_LISTED 12

/* Starts a group, which is dropped if it gets no rows. */
void cprof_details_add_group (CprofDetails *self, const char *title, const char *value_title,
                              const char *beside_title);
/* These add a row to the last group, and take every string that is not const. */
CprofDetailsRow *cprof_details_add_link (CprofDetails *self, char *label, char *value,
                                         CprofSelection link);
/* It leaves out a NULL @value, and returns NULL for one. */
CprofDetailsRow *cprof_details_add_fact (CprofDetails *self, const char *label, char *value);
/* It leaves out what is CPROF_UNKNOWN. */
void cprof_details_add_duration (CprofDetails *self, const char *label, int64_t length_ns);
void cprof_details_add_part (CprofDetails *self, const char *label, int64_t part_ns,
                             int64_t whole_ns);
void cprof_details_add_waits (CprofDetails *self, int64_t whole_ns, int64_t wait_ns,
                              int64_t preempted_ns);
/* The statistics of all the sections of one site, with their histogram. */
void cprof_details_add_statistics (CprofDetails *self, const CprofSectionStats *stats,
                                   const CprofFilter *filter);

/* The heaviest places of @event, with their shares of @whole. */
void cprof_details_add_places (CprofDetails *self, const CprofSummary *summary, uint32_t event,
                               double whole, guint max_rows);
/* The places sampled inside the selected section or frame, and the ways to their flame graph. */
void cprof_details_add_inside (CprofDetails *self, const CprofDetailsQuestion *question,
                               const CprofProgress *progress);
/* What the shares of @event in the question's summary are shares of. */
double cprof_details_whole (const CprofDetailsQuestion *question, uint32_t event);

void cprof_details_add_largest_leak (CprofDetails *self, const CprofDetailsQuestion *question);
void cprof_details_add_busiest_allocator (CprofDetails *self, const CprofDetailsQuestion *question);
/* What was allocated and kept between the snapshot @before, or NULL, and the selected one. */
void cprof_details_add_growers (CprofDetails *self, const CprofDetailsQuestion *question,
                                const CprofPoint *before, const CprofProgress *progress);

void cprof_details_describe_bar (CprofDetails *self, const CprofDetailsQuestion *question,
                                 const CprofProgress *progress);
void cprof_details_describe_function (CprofDetails *self, const CprofDetailsQuestion *question,
                                      uint32_t event, uint32_t site);
void cprof_details_describe_trace (CprofDetails *self, const CprofDetailsQuestion *question);
