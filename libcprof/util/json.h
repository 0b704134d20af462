/* The one JSON writer. It streams, with each element of an array on a line of its own.
 *
 * A @key is a plain name of ours. It is NULL in an array and for the outermost value. */
#pragma once

#include "util/output.h"

#define CPROF_JSON_MAX_DEPTH 16

/* Set the first four, and zero the rest. */
typedef struct
{
  CprofOutput *output;
  gboolean is_compact; /* all on one line, with no spaces */
  gboolean hides_tags; /* no "<" is left in a text */
  gboolean keeps_rows; /* though compact, each element of an array has a line */

  GString *scratch;
  char closers[CPROF_JSON_MAX_DEPTH];
  int depth;
  int n_arrays;
  gboolean has_items; /* in the innermost array or object */
} CprofJson;

void cprof_json_open_object (CprofJson *self, const char *key);
void cprof_json_open_array (CprofJson *self, const char *key);
/* Closing the outermost value ends the line, and frees what the writer holds. */
void cprof_json_close (CprofJson *self);
/* Frees what the writer holds, where the outermost value may still be open. */
void cprof_json_clear (CprofJson *self);

/* NULL, INT64_MIN and what is not finite are written as null. */
void cprof_json_text (CprofJson *self, const char *key, const char *text);
void cprof_json_integer (CprofJson *self, const char *key, int64_t value);
void cprof_json_count (CprofJson *self, const char *key, uint64_t value);
void cprof_json_real (CprofJson *self, const char *key, double value);
void cprof_json_boolean (CprofJson *self, const char *key, gboolean value);
void cprof_json_null (CprofJson *self, const char *key);
void cprof_json_texts (CprofJson *self, const char *key, char *const *texts, guint n_texts);
/* Writes @value / 1000 exactly, with three decimals. */
void cprof_json_thousandths (CprofJson *self, const char *key, uint64_t value);
/* For a text that is written often: @quoted is from cprof_append_json(). */
void cprof_json_quoted (CprofJson *self, const char *key, const GString *quoted);

/* Appends @text as a quoted string that may also stand inside a script element or be shown on a
 * terminal. Bytes that are not UTF-8 become U+FFFD. */
void cprof_append_json (GString *out, const char *text);
