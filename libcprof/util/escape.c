/* Escapes text for XML and HTML. */
#include "util/escape.h"

#include "util/text.h"

static void
write_line (CprofOutput *output, const char *text)
{
  static const char *const entities[128] = {
    ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&#39;",
  };
  g_autofree char *printable = cprof_text_printable (text);

  for (const char *p = printable; *p != '\0'; p = g_utf8_next_char (p))
    {
      gunichar c = g_utf8_get_char (p);

      if (c < G_N_ELEMENTS (entities) && entities[c] != NULL)
        cprof_output_puts (output, entities[c]);
      else if (c == 0xfffe || c == 0xffff) /* XML has no way to hold these */
        cprof_output_puts (output, "\ufffd");
      else
        cprof_output_write (output, p, (size_t) (g_utf8_next_char (p) - p));
    }
}

void
cprof_write_markup (CprofOutput *output, const char *text, gboolean keeps_newlines)
{
  for (const char *end; keeps_newlines && (end = strchr (text, '\n')) != NULL; text = end + 1)
    {
      g_autofree char *line = g_strndup (text, (gsize) (end - text));

      write_line (output, line);
      cprof_output_putc (output, '\n');
    }
  write_line (output, text);
}

void
cprof_write_template (CprofOutput *output, const char *markup, ...)
{
  va_list args;

  va_start (args, markup);
  for (const char *hole; (hole = strstr (markup, "%s")) != NULL; markup = hole + 2)
    {
      cprof_output_write (output, markup, (size_t) (hole - markup));
      write_line (output, va_arg (args, const char *));
    }
  va_end (args);
  cprof_output_puts (output, markup);
}
