/* Writes JSON as it goes. */
#include "util/json.h"

#include <math.h>

#define MAX_EXACT_DOUBLE 0x1p53

void
cprof_append_json (GString *out, const char *text)
{
  g_autofree char *mended = g_utf8_validate (text, -1, NULL) ? NULL : g_utf8_make_valid (text, -1);

  g_string_append_c (out, '"');
  for (const char *p = mended ?: text; *p != '\0'; p = g_utf8_next_char (p))
    {
      gunichar c = (guchar) *p < 0x80 ? (gunichar) *p : g_utf8_get_char (p);
      gboolean ends_script = c == '<' && (p[1] == '/' || p[1] == '!');

      if (c == '"' || c == '\\' || c == '\n')
        g_string_append_c (g_string_append_c (out, '\\'), c == '\n' ? 'n' : *p);
      else if (c >= ' ' && c <= '~' && !ends_script)
        g_string_append_c (out, *p);
      else if (ends_script || (c < 0x10000 && !g_unichar_isprint (c)))
        g_string_append_printf (out, "\\u%04x", c);
      else
        g_string_append_unichar (out, c);
    }
  g_string_append_c (out, '"');
}

/* Whether each item of the innermost array or object has a line of its own. */
static gboolean
breaks_lines (const CprofJson *self)
{
  return !self->is_compact
         && (self->depth == 1 || (self->depth > 1 && self->closers[self->depth - 1] == ']'));
}

static void
break_line (CprofJson *self, int level)
{
  cprof_output_putc (self->output, '\n');
  for (int i = 0; i < 2 * level; i++)
    cprof_output_putc (self->output, ' ');
}

static void
put (CprofJson *self, const char *key, const char *literal)
{
  if (self->has_items)
    cprof_output_putc (self->output, ',');
  if (breaks_lines (self))
    break_line (self, self->n_arrays + 1);
  else if (self->has_items && !self->is_compact)
    cprof_output_putc (self->output, ' ');
  if (key != NULL)
    {
      cprof_output_putc (self->output, '"');
      cprof_output_puts (self->output, key);
      cprof_output_puts (self->output, self->is_compact ? "\":" : "\": ");
    }
  cprof_output_puts (self->output, literal);
  self->has_items = TRUE;
}

static void
open_value (CprofJson *self, const char *key, gboolean is_array)
{
  g_assert (self->depth < CPROF_JSON_MAX_DEPTH);
  put (self, key, is_array ? "[" : "{");
  if (self->depth == 0)
    self->scratch = g_string_new (NULL);
  self->closers[self->depth++] = is_array ? ']' : '}';
  self->n_arrays += is_array;
  self->has_items = FALSE;
}

void
cprof_json_open_object (CprofJson *self, const char *key)
{
  open_value (self, key, FALSE);
}

void
cprof_json_open_array (CprofJson *self, const char *key)
{
  open_value (self, key, TRUE);
}

void
cprof_json_close (CprofJson *self)
{
  char closer = self->closers[self->depth - 1];

  if (self->has_items && breaks_lines (self))
    break_line (self, self->n_arrays);
  cprof_output_putc (self->output, closer);
  self->n_arrays -= closer == ']';
  self->has_items = --self->depth > 0;
  if (self->depth > 0)
    return;
  cprof_output_putc (self->output, '\n');
  g_string_free (g_steal_pointer (&self->scratch), TRUE);
}

void
cprof_json_null (CprofJson *self, const char *key)
{
  put (self, key, "null");
}

void
cprof_json_boolean (CprofJson *self, const char *key, gboolean value)
{
  put (self, key, value ? "true" : "false");
}

void
cprof_json_text (CprofJson *self, const char *key, const char *text)
{
  if (text != NULL)
    cprof_append_json (g_string_truncate (self->scratch, 0), text);
  if (text != NULL && self->hides_tags)
    g_string_replace (self->scratch, "<", "\\u003c", 0);
  put (self, key, text != NULL ? self->scratch->str : "null");
}

void
cprof_json_texts (CprofJson *self, const char *key, char *const *texts, guint n_texts)
{
  cprof_json_open_array (self, key);
  for (guint i = 0; i < n_texts; i++)
    cprof_json_text (self, NULL, texts[i]);
  cprof_json_close (self);
}

/* printf() would take most of the time of a large table. */
static void
put_digits (CprofJson *self, const char *key, gboolean is_negative, uint64_t value)
{
  char digits[24] = "", *first = digits + sizeof digits - 1;

  do
    *--first = (char) ('0' + value % 10);
  while ((value /= 10) != 0);
  if (is_negative)
    *--first = '-';
  put (self, key, first);
}

void
cprof_json_count (CprofJson *self, const char *key, uint64_t value)
{
  put_digits (self, key, FALSE, value);
}

void
cprof_json_integer (CprofJson *self, const char *key, int64_t value)
{
  if (value == INT64_MIN)
    cprof_json_null (self, key);
  else
    put_digits (self, key, value < 0, (uint64_t) ABS (value));
}

void
cprof_json_real (CprofJson *self, const char *key, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite (value))
    cprof_json_null (self, key);
  else if (fabs (value) <= MAX_EXACT_DOUBLE && value == trunc (value))
    cprof_json_integer (self, key, (int64_t) value);
  else if (g_ascii_strtod (g_ascii_formatd (text, sizeof text, "%.15g", value), NULL) == value)
    put (self, key, text);
  else
    put (self, key, g_ascii_dtostr (text, sizeof text, value));
}
