/* Recognises Rust's names, and hands them to libiberty. */
#include "symbols/rust-names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HASH_PREFIX "::h"
#define HASH_DIGITS 16

char *rust_demangle (const char *mangled, int options) __attribute__ ((weak));

static bool
is_v0 (const char *name)
{
  return name[0] == '_' && name[1] == 'R' && name[2] != '\0' && strchr ("CIMNXY", name[2]) != NULL;
}

bool
cprof_name_is_rust (const char *name)
{
  size_t length = strlen (name), n_tail = strlen (HASH_PREFIX) + HASH_DIGITS;

  return is_v0 (name)
         || (length > n_tail
             && strncmp (name + length - n_tail, HASH_PREFIX, strlen (HASH_PREFIX)) == 0
             && strspn (name + length - HASH_DIGITS, "0123456789abcdef") == HASH_DIGITS);
}

/* A legacy symbol is a valid C++ one, with no colon inside a part. */
static char *
restore_legacy_symbol (const char *name)
{
  char *symbol = NULL;
  size_t size;
  FILE *out = open_memstream (&symbol, &size);

  if (out == NULL)
    return NULL;
  fputs ("_ZN", out);
  for (; *name != '\0'; name += strspn (name, ":"))
    {
      int length = (int) strcspn (name, ":");

      fprintf (out, "%d%.*s", length, length, name);
      name += length;
    }
  fputc ('E', out);
  fclose (out);
  return symbol;
}

char *
cprof_rust_demangle (const char *name)
{
  char *symbol, *text;

  if (rust_demangle == NULL || !cprof_name_is_rust (name))
    return NULL;
  symbol = is_v0 (name) ? strdup (name) : restore_legacy_symbol (name);
  text = symbol != NULL ? rust_demangle (symbol, 0) : NULL;
  free (symbol);
  return text;
}
