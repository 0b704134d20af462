/* JSON on standard output, one row of an array to a line. The caller prints the outer braces. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Start with is_first set. */
typedef struct
{
  int depth;         /* of the arrays that are open */
  gboolean is_first; /* nothing is in the innermost array or object yet */
} CprofJsonOut;

/* Prints UTF-8 @text as a string. */
void cprof_json_put_escaped (const char *text);

/* Each prints a member. NULL, CPROF_UNKNOWN and what is not finite are null. */
void cprof_json_put_literal (CprofJsonOut *self, const char *key, const char *literal);
void cprof_json_put_text (CprofJsonOut *self, const char *key, const char *text);
void cprof_json_put_count (CprofJsonOut *self, const char *key, uint64_t value);
void cprof_json_put_integer (CprofJsonOut *self, const char *key, int64_t value);
void cprof_json_put_real (CprofJsonOut *self, const char *key, double value);

void cprof_json_open_array (CprofJsonOut *self, const char *key);
void cprof_json_close_array (CprofJsonOut *self);
/* Comes before an element that is not a row. */
void cprof_json_start_element (CprofJsonOut *self);

/* An object as an element, and as a member; the third closes either. */
void cprof_json_open_row (CprofJsonOut *self);
void cprof_json_open_object (CprofJsonOut *self, const char *key);
void cprof_json_close_row (CprofJsonOut *self);
