/* Prints JSON as it goes. */
#include "json.h"

#include "events/catalog.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define MAX_EXACT_DOUBLE 9007199254740992.0

void
cprof_json_put_escaped (const char *text)
{
  putchar ('"');
  for (; *text != '\0'; text = g_utf8_next_char (text))
    {
      gunichar c = g_utf8_get_char (text);

      if (c == '"' || c == '\\')
        printf ("\\%c", c);
      else if (c >= ' ' && c <= '~')
        putchar_unlocked (c);
      else if (c < 0x10000 && !g_unichar_isprint (c))
        printf ("\\u%04x", c);
      else
        fwrite (text, 1, g_utf8_next_char (text) - text, stdout);
    }
  putchar ('"');
}

static void
put_key (CprofJsonOut *self, const char *key)
{
  if (self->depth == 0)
    fputs (self->is_first ? "\n  \"" : ",\n  \"", stdout);
  else
    fputs (self->is_first ? "\"" : ", \"", stdout);
  fputs (key, stdout);
  fputs ("\": ", stdout);
  self->is_first = FALSE;
}

void
cprof_json_put_literal (CprofJsonOut *self, const char *key, const char *literal)
{
  put_key (self, key);
  fputs (literal, stdout);
}

void
cprof_json_put_text (CprofJsonOut *self, const char *key, const char *text)
{
  cprof_json_put_literal (self, key, text == NULL ? "null" : "");
  if (text != NULL)
    cprof_json_put_escaped (text);
}

void
cprof_json_put_count (CprofJsonOut *self, const char *key, uint64_t value)
{
  put_key (self, key);
  printf ("%" PRIu64, value);
}

void
cprof_json_put_integer (CprofJsonOut *self, const char *key, int64_t value)
{
  cprof_json_put_literal (self, key, value == CPROF_UNKNOWN ? "null" : "");
  if (value != CPROF_UNKNOWN)
    printf ("%" PRId64, value);
}

void
cprof_json_put_real (CprofJsonOut *self, const char *key, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite (value))
    cprof_json_put_literal (self, key, "null");
  else if (fabs (value) <= MAX_EXACT_DOUBLE && value == trunc (value))
    cprof_json_put_integer (self, key, (int64_t) value);
  else if (g_ascii_strtod (g_ascii_formatd (text, sizeof text, "%.15g", value), NULL) == value)
    cprof_json_put_literal (self, key, text);
  else
    cprof_json_put_literal (self, key, g_ascii_dtostr (text, sizeof text, value));
}

void
cprof_json_open_array (CprofJsonOut *self, const char *key)
{
  cprof_json_put_literal (self, key, "[");
  self->depth++;
  self->is_first = TRUE;
}

void
cprof_json_start_element (CprofJsonOut *self)
{
  printf ("%s\n%*s", self->is_first ? "" : ",", 2 + 2 * self->depth, "");
  self->is_first = FALSE;
}

void
cprof_json_open_row (CprofJsonOut *self)
{
  cprof_json_start_element (self);
  putchar ('{');
  self->is_first = TRUE;
}

void
cprof_json_open_object (CprofJsonOut *self, const char *key)
{
  cprof_json_put_literal (self, key, "{");
  self->is_first = TRUE;
}

void
cprof_json_close_row (CprofJsonOut *self)
{
  putchar ('}');
  self->is_first = FALSE;
}

void
cprof_json_close_array (CprofJsonOut *self)
{
  if (!self->is_first)
    printf ("\n%*s", 2 * self->depth, "");
  putchar (']');
  self->depth--;
  self->is_first = FALSE;
}
