/* Writes JSON as it goes. */
#include "util/json.h"

#include <math.h>

#define MAX_EXACT_DOUBLE 0x1p53
#define MAX_DIGITS 20
#define MAX_KEY_LENGTH 128
#define VALUE_ROOM 256
/* For a key, the deepest indent, punctuation and a short value. */
#define ITEM_ROOM (MAX_KEY_LENGTH + 2 * CPROF_JSON_MAX_DEPTH + 16 + VALUE_ROOM)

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
static inline gboolean
breaks_lines (const CprofJson *self)
{
  gboolean is_array = self->depth > 0 && self->closers[self->depth - 1] == ']';

  return self->is_compact ? is_array && self->keeps_rows : is_array || self->depth == 1;
}

static char *
break_line (const CprofJson *self, char *out, int level)
{
  *out++ = '\n';
  for (int i = 0; !self->is_compact && i < 2 * level; i++)
    *out++ = ' ';
  return out;
}

/* Writes what comes before a value. Returns where that goes, with VALUE_ROOM bytes free. */
G_ALWAYS_INLINE static inline char *
begin_item (CprofJson *self, const char *key)
{
  char *out = cprof_output_reserve (self->output, ITEM_ROOM);
  /* Read first, since each byte written might be one of them. */
  gboolean has_items = self->has_items, is_compact = self->is_compact, breaks = breaks_lines (self);

  if (has_items)
    *out++ = ',';
  if (breaks)
    out = break_line (self, out, self->n_arrays + 1);
  else if (has_items && !is_compact)
    *out++ = ' ';
  if (key != NULL)
    {
      *out++ = '"';
      for (const char *limit = out + MAX_KEY_LENGTH; *key != '\0' && out < limit;)
        *out++ = *key++;
      g_assert (*key == '\0');
      *out++ = '"';
      *out++ = ':';
      if (!is_compact)
        *out++ = ' ';
    }
  self->has_items = TRUE;
  return out;
}

static void
put (CprofJson *self, const char *key, const char *literal)
{
  cprof_output_advance (self->output, begin_item (self, key));
  cprof_output_puts (self->output, literal);
}

static void
open_value (CprofJson *self, const char *key, gboolean is_array)
{
  g_assert (self->depth < CPROF_JSON_MAX_DEPTH);
  cprof_output_advance (self->output, begin_item (self, key));
  cprof_output_putc (self->output, is_array ? '[' : '{');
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
    cprof_output_advance (
        self->output,
        break_line (self, cprof_output_reserve (self->output, ITEM_ROOM), self->n_arrays));
  cprof_output_putc (self->output, closer);
  self->n_arrays -= closer == ']';
  self->has_items = --self->depth > 0;
  if (self->depth > 0)
    return;
  cprof_output_putc (self->output, '\n');
  cprof_json_clear (self);
}

void
cprof_json_clear (CprofJson *self)
{
  if (self->scratch != NULL)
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
cprof_json_quoted (CprofJson *self, const char *key, const GString *quoted)
{
  char *out = begin_item (self, key);
  gboolean fits = quoted->len <= VALUE_ROOM;

  if (fits)
    out = (char *) memcpy (out, quoted->str, quoted->len) + quoted->len;
  cprof_output_advance (self->output, out);
  if (!fits)
    cprof_output_write (self->output, quoted->str, quoted->len);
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
static inline char *
spell_digits (char *out, uint64_t value)
{
  char *end = out + 1;

  for (uint64_t limit = 10; end < out + MAX_DIGITS && value >= limit; limit *= 10)
    end++;
  for (char *p = end; p > out; value /= 10)
    *--p = (char) ('0' + value % 10);
  return end;
}

void
cprof_json_count (CprofJson *self, const char *key, uint64_t value)
{
  cprof_output_advance (self->output, spell_digits (begin_item (self, key), value));
}

void
cprof_json_thousandths (CprofJson *self, const char *key, uint64_t value)
{
  char *out = spell_digits (begin_item (self, key), value / 1000);
  unsigned rest = (unsigned) (value % 1000);

  *out++ = '.';
  *out++ = (char) ('0' + rest / 100);
  *out++ = (char) ('0' + rest / 10 % 10);
  *out++ = (char) ('0' + rest % 10);
  cprof_output_advance (self->output, out);
}

void
cprof_json_integer (CprofJson *self, const char *key, int64_t value)
{
  char *out;

  if (value == INT64_MIN)
    {
      cprof_json_null (self, key);
      return;
    }
  out = begin_item (self, key);
  if (value < 0)
    *out++ = '-';
  cprof_output_advance (self->output, spell_digits (out, (uint64_t) ABS (value)));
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
