/* Reads numbers from text, exactly where they are times or ids. */
#pragma once

#include "io/import/text-input.h"

/* Every time lies within this of zero, so that the difference of any two fits. */
#define CPROF_IMPORT_MAX_NS (INT64_MAX / 2)

/* Reads a decimal such as "-12.5e3" and multiplies it by ten to the @shift, to the nearest whole
 * number. Returns FALSE for other text and beyond CPROF_IMPORT_MAX_NS. */
gboolean cprof_parse_scaled (CprofSlice text, int shift, int64_t *value);
/* Reads a whole number, decimal or with "0x". One above INT64_MAX keeps its 64 bits. */
gboolean cprof_parse_integer (CprofSlice text, int64_t *value);
/* Reads a decimal, NaN or an infinity. */
gboolean cprof_parse_double (CprofSlice text, double *value);
/* Reads a decimal from 0 to 2^64. */
gboolean cprof_parse_weight (CprofSlice text, double *weight);
/* Reads "#rrggbb". */
gboolean cprof_parse_color (CprofSlice text, uint32_t *rgb);
