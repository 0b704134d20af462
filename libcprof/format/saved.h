/* The properties in which a copy of a running recording says why it was saved. */
#pragma once

#define CPROF_KEY_SAVED_REASON "saved.reason" /* as a phrase, such as "frame took 63.0 ms" */
/* These three only if a section caused it. */
#define CPROF_KEY_SAVED_SECTION "saved.section"
#define CPROF_KEY_SAVED_TID "saved.tid"
#define CPROF_KEY_SAVED_RANGE "saved.range" /* two times in nanoseconds, and a space between */
