/* Tells encodings apart, and leaves the converting to GLib. */
#include "util/charset.h"

#include <string.h>

const CprofCharset *
cprof_charset_sniff (const char *bytes, size_t length)
{
  static const CprofCharset charsets[] = {
    { "UTF-32LE", 4 }, { "UTF-32BE", 4 }, { "UTF-16LE", 2 }, { "UTF-16BE", 2 }
  };

  for (size_t i = 0; i < G_N_ELEMENTS (charsets); i++)
    {
      size_t size = charsets[i].unit_bytes, n_units = MIN (length / size, 64), n_ascii = 0;

      /* It starts with a byte-order mark, or else is mostly ASCII. */
      for (size_t k = 0; k < n_units; k++)
        {
          guint32 unit = 0;

          for (size_t b = 0; b < size; b++)
            unit = unit << 8 | (guchar) bytes[k * size + (i % 2 == 1 ? b : size - 1 - b)];
          if (k == 0 && unit == 0xfeff)
            return &charsets[i];
          n_ascii += unit < 0x80 && (g_ascii_isprint (unit) || g_ascii_isspace (unit));
        }
      if (n_units >= 2 && n_ascii * 4 >= n_units * 3)
        return &charsets[i];
    }
  return NULL;
}

char *
cprof_charset_decode (const CprofCharset *charset, const char *bytes, size_t length)
{
  char *text = NULL;

  if (charset != NULL || (!g_utf8_validate_len (bytes, length, NULL) && !memchr (bytes, 0, length)))
    text = g_convert (bytes, length, "UTF-8", charset != NULL ? charset->name : "WINDOWS-1252",
                      NULL, NULL, NULL);
  return text != NULL ? text : g_utf8_make_valid (bytes, length);
}
