/* The one policy for turning the bytes of an input file into UTF-8. */
#pragma once

#include <glib.h>

#define CPROF_UTF8_BOM "\xef\xbb\xbf"

typedef struct
{
  const char *name; /* for g_iconv_open() */
  size_t unit_bytes;
} CprofCharset;

/* Returns the form of UTF-16 or UTF-32 that a file starting with @bytes is in, or NULL. */
const CprofCharset *cprof_charset_sniff (const char *bytes, size_t length);

/* Returns @bytes as valid UTF-8; g_free() it. With no @charset, they are UTF-8 or else
 * Windows-1252. */
char *cprof_charset_decode (const CprofCharset *charset, const char *bytes, size_t length);
