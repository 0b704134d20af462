/* Numbers as people read and type them, and users' text made safe to print. The locale changes
 * none of it. Free every result with g_free(). */
#pragma once

#include <glib.h>
#include <stdint.h>

/* "950 ns", "1.25 µs", "16.7 ms", "2.50 s". */
char *cprof_text_duration (double ns);
/* "512 B", "1.50 MiB"; a negative size keeps its sign. */
char *cprof_text_bytes (double bytes);
/* "1,234,567". */
char *cprof_text_count (uint64_t count);
/* A weight in an event's @unit: a duration for nanoseconds, else as cprof_text_number(). */
char *cprof_text_weight (double weight, const char *unit);
/* A finite @value for a file: whole numbers exactly, others to 15 digits, never an exponent. */
char *cprof_text_number (double value);
/* @text on one line as valid UTF-8, with control characters as \n, \t, \x1b or \u202e. */
char *cprof_text_printable (const char *text);
/* @words, up to a NULL, as a shell takes them. */
char *cprof_text_command (const char *const *words);

/* Reads "10ms", "50 us", "1.5s", "2min" or a number of seconds such as "1e-5". Returns FALSE for
 * anything else, and for a negative time. */
gboolean cprof_text_parse_duration (const char *text, int64_t *ns);
