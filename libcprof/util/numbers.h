/* What stands for "none" and "unknown", the common units, and a comparison for sorting. */
#pragma once

#include <stdint.h>

/* No site, stack, thread or other entry. */
#define CPROF_NONE UINT32_MAX
/* An unknown time or id. */
#define CPROF_UNKNOWN INT64_MIN

/* Units of weights. */
#define CPROF_UNIT_NS "nanoseconds"
#define CPROF_UNIT_BYTES "bytes"
#define CPROF_UNIT_COUNT "count"

/* -1, 0 or 1. */
#define CPROF_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
