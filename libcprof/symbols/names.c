/* Demangles names and tidies paths. */
#include "symbols/names.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From the C++ ABI, whose header C cannot include. */
char *__cxa_demangle (const char *mangled, char *buffer, size_t *length, int *status);

const char *
cprof_name_cache_find (CprofNameCache *cache, const void *key)
{
  return cprof_map_find (cache, (uintptr_t) key)->pointer;
}

const char *
cprof_name_cache_keep (CprofNameCache *cache, const void *key, char *text)
{
  if (text != NULL && cprof_map_set_pointer (cache, (uintptr_t) key, text))
    return text;
  free (text);
  return NULL;
}

void
cprof_name_cache_clear (CprofNameCache *cache)
{
  cprof_map_clear (cache, free);
}

bool
cprof_name_is_mangled (const char *symbol)
{
  return symbol != NULL && symbol[0] == '_' && symbol[1] == 'Z';
}

/* Other dots stay: they are part of the name in Go and in Rust. */
static bool
is_clone_suffix (const char *text)
{
  static const char *const suffixes[] = {
    ".cold", ".constprop", ".isra", ".llvm", ".localalias", ".lto_priv", ".part", ".__uniq",
  };

  for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
    {
      size_t length = strlen (suffixes[i]);

      if (strncmp (text, suffixes[i], length) == 0 && (text[length] == '.' || text[length] == '\0'))
        return true;
    }
  return false;
}

const char *
cprof_name_readable (CprofNameCache *cache, const char *symbol)
{
  const char *name = cprof_name_cache_find (cache, symbol);
  size_t length = 1;
  char *plain;
  char *demangled;

  if (name != NULL || symbol[0] == '\0')
    return name != NULL ? name : symbol;

  while (symbol[length] != '\0' && symbol[length] != '@'
         && !(symbol[length] == '.' && is_clone_suffix (symbol + length)))
    length++;
  if (symbol[length] == '\0' && !cprof_name_is_mangled (symbol))
    return symbol;

  plain = strndup (symbol, length);
  demangled = cprof_name_is_mangled (plain) ? __cxa_demangle (plain, NULL, NULL, NULL) : NULL;
  if (demangled != NULL)
    free (plain);
  name = cprof_name_cache_keep (cache, symbol, demangled != NULL ? demangled : plain);
  return name != NULL ? name : symbol;
}

/* Removes ".", "" and "name/.." parts in place. */
static void
tidy_path (char *path)
{
  char *root = path + (path[0] == '/');
  char *floor = root; /* the end of the leading ".." parts of a relative path */
  char *out = root;

  for (const char *in = root; *in != '\0'; in += *in == '/')
    {
      size_t length = strcspn (in, "/");
      bool is_parent = length == 2 && in[0] == '.' && in[1] == '.';

      if (is_parent && (out > floor || root != path))
        {
          while (out > floor && *--out != '/')
            ;
        }
      else if (length > 1 || (length == 1 && in[0] != '.'))
        {
          if (out > root)
            *out++ = '/';
          memmove (out, in, length);
          out += length;
          if (is_parent)
            floor = out;
        }
      in += length;
    }
  *out = '\0';
}

char *
cprof_path_join (const char *folder, const char *file)
{
  /* Distributions record a relative build folder. libdw has then already put it before each file,
   * except before those that start with "../". */
  bool is_joined = file[0] != '/' && folder != NULL
                   && (folder[0] == '/' || strncmp (file, "../", 3) == 0)
                   && strncmp (folder, "../", 3) != 0;
  char *whole;
  char *tidy;
  char *real = NULL;

  if (asprintf (&whole, "%s%s%s", is_joined ? folder : "", is_joined ? "/" : "", file) < 0)
    return NULL;

  tidy = strdup (whole);
  if (tidy != NULL)
    tidy_path (tidy);
  /* After a symbolic link, such as a build folder on another disk, ".." leads somewhere else. */
  if (tidy != NULL && tidy[0] == '/' && strstr (whole, "/../") != NULL && access (tidy, F_OK) != 0)
    real = realpath (whole, NULL);
  free (whole);
  if (real == NULL)
    return tidy;
  free (tidy);
  return real;
}

const char *
cprof_path_base (const char *path)
{
  const char *slash = strrchr (path, '/');

  return slash != NULL ? slash + 1 : path;
}
