/* What the views call things, in the user's language. Free every result with g_free(). Users' text
 * comes back on one line and of a length that fits a screen. */
#pragma once

#include "analysis/call-tree.h"
#include "document/document.h"

char *cprof_word_text (const char *text);
/* A function has its short name. */
char *cprof_word_site (CprofCatalog *catalog, uint32_t site);
/* Its full name, or NULL if that says no more. */
char *cprof_word_signature (CprofCatalog *catalog, uint32_t site);
char *cprof_word_node (const CprofCallTree *tree, uint32_t node);
/* With its subsystem, as "gc/sweep". */
char *cprof_word_full_name (CprofCatalog *catalog, uint32_t site);
/* "main.c:12", else the module's name, else NULL. */
char *cprof_word_location (const CprofSite *site);
char *cprof_word_process (CprofCatalog *catalog, uint32_t process);
char *cprof_word_thread (CprofCatalog *catalog, uint32_t thread);
/* "worker (4242)", since threads often share a name. */
char *cprof_word_thread_and_id (CprofCatalog *catalog, uint32_t thread);
/* An event, or CPROF_SOURCE_SECTIONS. */
char *cprof_word_source (CprofCatalog *catalog, uint32_t source);
/* The title of the sampled event called @name. */
char *cprof_word_event (const char *name);
char *cprof_word_track (const CprofTrack *track);
/* The name of a bar, which on some tracks is not its site's. */
char *cprof_word_bar (const CprofTrack *track, uint32_t site, uint64_t index);
/* What kind of size a snapshot is. Do not free it. */
const char *cprof_word_snapshot_kind (CprofEventKind kind);
/* "Inlined, allocator", or NULL for a site with no such flag. */
char *cprof_word_flags (const CprofSite *site);

/* "12.5%"; what is not quite nothing never reads as 0. */
char *cprof_word_share (double part, double whole);
/* "1.25 ms (12.5%)". */
char *cprof_word_weight_and_share (double part, double whole, const char *unit);
/* "1 234 567". */
char *cprof_word_count (uint64_t count);
/* A moment, with the decimals that tell it from one @step_ns away: "1.0025 s". */
char *cprof_word_time (int64_t time_ns, int64_t step_ns);
/* "1.20 s – 1.45 s". */
char *cprof_word_range (int64_t from_ns, int64_t to_ns);
/* "+1.50 MiB". */
char *cprof_word_growth (double bytes);
/* A value of a plot or a snapshot. */
char *cprof_word_value (CprofEventKind kind, double value);
double cprof_point_value (const CprofPoint *point);

/* Lines about a bar or a point, for a tooltip or a screen reader. The first is a heading. */
char *cprof_word_bar_tooltip (const CprofTrack *track, const CprofBar *bar);
char *cprof_word_point_tooltip (const CprofTrack *track, const CprofPoint *point);
char *cprof_word_node_tooltip (const CprofCallTree *tree, uint32_t node);
