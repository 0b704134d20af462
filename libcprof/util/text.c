/* Formats and parses numbers for people, and escapes text for terminals. */
#include "util/text.h"

#include "base/duration.h"
#include "util/numbers.h"

#include <math.h>
#include <string.h>

char *
cprof_text_duration (double ns)
{
  return g_strdup (cprof_format_duration (ns).text);
}

char *
cprof_text_bytes (double bytes)
{
  static const CprofUnit units[] = { { "B", 1 },        { "KiB", 0x1p10 }, { "MiB", 0x1p20 },
                                     { "GiB", 0x1p30 }, { "TiB", 0x1p40 }, { NULL } };

  return g_strdup (cprof_format_amount (bytes, units).text);
}

char *
cprof_text_count (uint64_t count)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%" G_GUINT64_FORMAT, count);
  for (gssize i = (gssize) text->len - 3; i > 0; i -= 3)
    g_string_insert_c (text, i, ',');
  return g_string_free (text, FALSE);
}

char *
cprof_text_weight (double weight, const char *unit)
{
  if (g_str_equal (unit, CPROF_UNIT_BYTES))
    return cprof_text_bytes (weight);
  return g_str_equal (unit, CPROF_UNIT_NS) ? cprof_text_duration (weight)
                                           : cprof_text_number (weight);
}

char *
cprof_text_number (double value)
{
  char digits[400];
  char format[16];
  char *end;
  int n_decimals = 0;

  if (value != floor (value) && isfinite (value))
    n_decimals = CLAMP (14 - (int) floor (log10 (fabs (value))), 1, 340);
  g_snprintf (format, sizeof format, "%%.%df", n_decimals);
  g_ascii_formatd (digits, sizeof digits, format, value);

  end = digits + strlen (digits);
  while (n_decimals > 0 && end[-1] == '0')
    end--;
  if (end[-1] == '.')
    end--;
  return g_strndup (digits, end - digits);
}

/* Characters that break a line or reorder the text around them. */
static gboolean
moves_text (gunichar c)
{
  return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *
cprof_text_printable (const char *text)
{
  g_autofree char *valid = NULL;
  size_t n_plain = 0;
  GString *out;

  while (text[n_plain] >= ' ' && text[n_plain] <= '~')
    n_plain++;
  if (text[n_plain] == '\0')
    return g_strndup (text, n_plain);

  out = g_string_new_len (text, (gssize) n_plain);
  valid = g_utf8_make_valid (text + n_plain, -1);
  for (const char *p = valid; *p != '\0'; p = g_utf8_next_char (p))
    {
      gunichar c = g_utf8_get_char (p);

      if (c == '\n')
        g_string_append (out, "\\n");
      else if (c == '\t')
        g_string_append (out, "\\t");
      else if (c < 0x20 || (c >= 0x7f && c < 0xa0))
        g_string_append_printf (out, "\\x%02x", c);
      else if (moves_text (c))
        g_string_append_printf (out, "\\u%04x", c);
      else
        g_string_append_unichar (out, c);
    }
  return g_string_free (out, FALSE);
}

gboolean
cprof_text_parse_duration (const char *text, int64_t *ns)
{
  static const CprofUnit units[] = {
    { "", 1e9 },   { "ns", 1 },  { "us", 1e3 },   { "µs", 1e3 },   { "μs", 1e3 },
    { "ms", 1e6 }, { "s", 1e9 }, { "min", 60e9 }, { "h", 3600e9 },
  };
  g_autofree char *copy = g_strstrip (g_strdup (text));
  char *rest;
  double value = g_ascii_strtod (copy, &rest);

  if (rest == copy || !(value >= 0) || strpbrk (copy, "xX") != NULL)
    return FALSE;
  g_strchug (rest);
  for (size_t i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_ascii_strcasecmp (rest, units[i].name) == 0 && value * units[i].size < 0x1p63)
      {
        *ns = llround (value * units[i].size);
        return TRUE;
      }
  return FALSE;
}

char *
cprof_text_command (const char *const *words)
{
  static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
  GString *line = g_string_new (NULL);

  for (const char *const *word = words; *word != NULL; word++)
    {
      gboolean is_plain = **word != '\0' && (*word)[strspn (*word, plain)] == '\0';
      g_autofree char *quoted = is_plain ? g_strdup (*word) : g_shell_quote (*word);

      g_string_append_printf (line, "%s%s", word > words ? " " : "", quoted);
    }
  return g_string_free (line, FALSE);
}
