/* Demangles names and tidies paths. */
#include "symbols/names.h"

#include "symbols/rust-names.h"

#include <ctype.h>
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
  return symbol != NULL && symbol[0] == '_' && (symbol[1] == 'Z' || cprof_name_is_rust (symbol));
}

bool
cprof_name_is_clone_suffix (const char *text)
{
  /* Go's "main.part" is a function, so most of these count only with their number. */
  static const struct
  {
    const char *text;
    bool needs_number;
  } suffixes[] = {
    { ".cold" },
    { ".localalias" },
    { ".eh" },
    { ".cfi" },
    { ".argelim" },
    { ".argprom" },
    { ".default" },
    { ".omp_outlined" },
    { ".omp_outlined_debug__" },
    { ".constprop", true },
    { ".isra", true },
    { ".llvm", true },
    { ".lto_priv", true },
    { ".part", true },
    { ".__part", true },
    { ".__uniq", true },
    { "._omp_fn", true },
    { ".simdclone", true },
    { ".specialized", true },
    { ".memprof", true },
  };

  for (size_t i = 0; text[0] == '.' && i < sizeof suffixes / sizeof *suffixes; i++)
    {
      size_t length = strlen (suffixes[i].text);

      if (strncmp (text, suffixes[i].text, length) != 0)
        continue;
      if (suffixes[i].needs_number ? text[length] == '.' && isdigit ((uint8_t) text[length + 1])
                                   : text[length] == '.' || text[length] == '\0')
        return true;
    }
  return false;
}

/* Whatever follows a whole mangled name and a dot marks a clone. A dot may also be inside one of
 * its identifiers, and cutting there leaves nothing that demangles. */
static char *
demangle (char *symbol)
{
  for (char *end = symbol; *end != '\0';)
    {
      char *text, cut;

      end = strchrnul (end + 1, '.');
      cut = *end;
      *end = '\0';
      text = __cxa_demangle (symbol, NULL, NULL, NULL);
      *end = cut;
      if (text != NULL)
        return text;
    }
  return NULL;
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
         && !cprof_name_is_clone_suffix (symbol + length))
    length++;
  if (symbol[length] == '\0' && !cprof_name_is_mangled (symbol))
    return symbol;

  /* A Rust identifier may hold what looks like a suffix, as in "$LT$a..cold..B$GT$". */
  plain = cprof_name_is_mangled (symbol) ? strndup (symbol, strcspn (symbol, "@")) : NULL;
  demangled = plain != NULL && plain[1] == 'Z' ? demangle (plain) : NULL;
  free (plain);
  name = cprof_name_cache_keep (cache, symbol, demangled ?: strndup (symbol, length));
  return name != NULL ? name : symbol;
}

char *
cprof_name_demangle_type (const char *mangled)
{
  return __cxa_demangle (mangled, NULL, NULL, NULL);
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
