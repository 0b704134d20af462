/* Suits short names to where they are shown: beside each other, and in a column. */
#include "symbols/short-name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct
{
  const char *name;
  char **text;
} Entry;

static int
compare_entries (const void *a, const void *b)
{
  const Entry *x = a, *y = b;

  return strcmp (*x->text, *y->text) ?: strcmp (x->name, y->name);
}

/* Moves the entries that read like one with another name to the front, and returns how many. */
static size_t
keep_collisions (Entry *entries, size_t n_entries)
{
  size_t n_kept = 0;

  qsort (entries, n_entries, sizeof *entries, compare_entries);
  for (size_t first = 0, end = 0; first < n_entries; first = end)
    {
      while (end < n_entries && strcmp (*entries[end].text, *entries[first].text) == 0)
        end++;
      if (strcmp (entries[first].name, entries[end - 1].name) != 0)
        {
          memmove (entries + n_kept, entries + first, (end - first) * sizeof *entries);
          n_kept += end - first;
        }
    }
  return n_kept;
}

bool
cprof_names_tell_apart (const char *const *names, size_t n_names, char **short_names)
{
  static const struct
  {
    unsigned template_depth;
    bool with_parameters;
  } details[] = {
    { 0, false }, { 1, false }, { 0, true }, { 2, false }, { 1, true }, { 3, true },
  };
  const size_t n_details = sizeof details / sizeof *details;
  Entry *entries = calloc (n_names + 1, sizeof *entries);
  size_t n_entries = n_names;
  bool ok = true;

  if (entries == NULL)
    return false;
  for (size_t i = 0; i < n_names; i++)
    {
      entries[i] = (Entry){ names[i], &short_names[i] };
      short_names[i] = NULL;
    }

  /* Past the last level of detail comes the full name. */
  for (size_t level = 0; ok && level <= n_details; level++)
    {
      for (Entry *entry = entries; ok && entry < entries + n_entries; entry++)
        {
          free (*entry->text);
          *entry->text = level < n_details
                             ? cprof_name_abridge (entry->name, details[level].template_depth,
                                                   details[level].with_parameters)
                             : strdup (entry->name);
          ok = *entry->text != NULL;
        }
      if (ok)
        n_entries = keep_collisions (entries, n_entries);
    }

  for (size_t i = 0; !ok && i < n_names; i++)
    free (short_names[i]);
  free (entries);
  return ok;
}

static bool
starts_character (char byte)
{
  return (byte & 0xc0) != 0x80;
}

static size_t
count_characters (const char *text)
{
  size_t n = 0;

  for (; *text != '\0'; text++)
    n += starts_character (*text);
  return n;
}

/* Returns the separator that ends the scope at @text, or NULL if the function's own name is there.
 * A lambda is known only by the function around it, so the two count as one name. */
static const char *
find_separator (const char *text)
{
  int depth = 0;

  if (strncmp (text, "operator", 8) == 0 && strchr (" (<>", text[8]) != NULL)
    return NULL;
  for (; *text != '\0'; text++)
    if (strchr ("<([{", *text) != NULL)
      depth++;
    else if (strchr (">)]}", *text) != NULL)
      depth--;
    else if (depth == 0 && text[0] == ':' && text[1] == ':')
      return text[2] == '{' || text[2] == '$' ? NULL : text;
    else if (depth == 0 && (*text == '.' || *text == '/'))
      return text;
    /* What follows a JIT's label is the path of its file. */
    else if (depth == 0 && (*text == ':' || (*text == ' ' && strchr (text, '/') != NULL)))
      return NULL;
  return NULL;
}

/* Returns @before, then @text, cut with an ellipsis so that the two take at most @width. */
static char *
cut_end (const char *before, const char *text, size_t width)
{
  size_t n_left = width - count_characters (before), length = 0;
  bool is_cut = count_characters (text) > n_left;
  char *result;

  for (n_left -= is_cut; text[length] != '\0'; length++)
    if (starts_character (text[length]) && n_left-- == 0)
      break;
  if (asprintf (&result, "%s%.*s%s", before, (int) length, text, is_cut ? CPROF_ELLIPSIS : "") < 0)
    return NULL;
  return result;
}

char *
cprof_name_fit (const char *name, size_t width)
{
  const char *rest, *separator;
  char *text, *result;

  if (width == 0 || count_characters (name) <= width)
    return strdup (width > 0 ? name : "");
  text = cprof_name_shorten (name);
  if (text == NULL || count_characters (text) <= width)
    return text;

  for (rest = text; count_characters (rest) >= width && (separator = find_separator (rest));)
    rest = separator + (*separator == ':' ? 2 : 1);
  /* The mark of the dropped scopes gives way to the name itself. */
  result =
      cut_end (rest > text && count_characters (rest) < width ? CPROF_ELLIPSIS : "", rest, width);
  free (text);
  return result;
}
