/* Formats a handle's report as a table and as folded lines. */
#include "cprof-profiler.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N_NUMBERS 5

/* Returns the length of the printable UTF-8 character at @text, or 0 if there is none. */
static size_t
decode (const unsigned char *text, uint32_t *character)
{
  static const uint32_t least[] = { 0, 0x20, 0xa0, 0x800, 0x10000 };
  size_t length = text[0] < 0x80 ? 1 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;

  if (text[0] == 0x7f || (text[0] & 0xc0) == 0x80 || text[0] > 0xf4)
    return 0;
  *character = length == 1 ? text[0] : text[0] & 0x7f >> length;
  for (size_t i = 1; i < length; i++)
    {
      if ((text[i] & 0xc0) != 0x80)
        return 0;
      *character = *character << 6 | (text[i] & 0x3f);
    }
  if (*character < least[length] || *character > 0x10ffff || *character >> 11 == 0xd800 >> 11)
    return 0;
  return length;
}

/* The main blocks of combining and of wide characters. wcwidth() would need the host to have set a
 * locale. */
static size_t
count_columns (uint32_t character)
{
  static const uint32_t blocks[][3] = {
    { 0x300, 0x36f, 0 },   { 0x1100, 0x115f, 2 },   { 0x2e80, 0xa4cf, 2 },
    { 0xac00, 0xd7a3, 2 }, { 0xf900, 0xfaff, 2 },   { 0xfe00, 0xfe0f, 0 },
    { 0xff01, 0xff60, 2 }, { 0x1f300, 0x1faff, 2 }, { 0x20000, 0x3fffd, 2 },
  };

  for (size_t i = 0; i < sizeof blocks / sizeof *blocks && character >= blocks[i][0]; i++)
    if (character <= blocks[i][1])
      return blocks[i][2];
  return 1;
}

/* Writes @name on one line to @out, which may be NULL, and returns its width in columns. Unless
 * @separator is 0, it stands for "/", and ":" for the ";" that would split a frame. */
static size_t
write_name (FILE *out, const char *name, char separator)
{
  size_t n_columns = 0;

  if (name[0] == '\0')
    name = "(unnamed)";
  while (*name != '\0')
    {
      uint32_t character;
      size_t length = decode ((const unsigned char *) name, &character);

      if (out != NULL && length == 0)
        fprintf (out, "\\x%02x", (unsigned char) *name);
      else if (out != NULL && separator != 0 && (*name == '/' || *name == ';'))
        fputc (*name == '/' ? separator : ':', out);
      else if (out != NULL)
        fwrite (name, 1, length, out);
      n_columns += length != 0 ? count_columns (character) : strlen ("\\x00");
      name += length != 0 ? length : 1;
    }
  return n_columns;
}

/* Closes a stream from open_memstream() and returns its *@text, or NULL if it is not whole. */
static char *
finish (FILE *out, char **text)
{
  bool has_failed = ferror (out) != 0;

  if (fclose (out) == 0 && !has_failed)
    return *text;
  free (*text);
  return NULL;
}

typedef struct
{
  const char *name;
  char numbers[N_NUMBERS][24];
} Row;

/* Row 0 is the heading. */
static Row
make_row (const CprofReport *report, size_t index)
{
  Row row = { "Section", { "Calls", "Total(ns)", "Avg(ns)", "Min(ns)", "Max(ns)" } };

  if (index > 0)
    {
      const CprofStats *stats = &report->sections[index - 1];
      int64_t numbers[N_NUMBERS] = { stats->calls, stats->total_ns, stats->avg_ns, stats->min_ns,
                                     stats->max_ns };

      row.name = stats->name;
      for (int i = 0; i < N_NUMBERS; i++)
        snprintf (row.numbers[i], sizeof row.numbers[i], "%" PRId64, numbers[i]);
    }
  return row;
}

static void
widen (size_t *width, size_t needed)
{
  if (needed > *width)
    *width = needed;
}

char *
cprof_format_report (const CprofReport *report)
{
  size_t widths[N_NUMBERS] = { 0 };
  size_t name_width = 0;
  char *text = NULL;
  size_t size;
  FILE *out = report != NULL ? open_memstream (&text, &size) : NULL;

  if (out == NULL)
    return NULL;

  for (size_t index = 0; index <= report->n_sections; index++)
    {
      Row row = make_row (report, index);

      widen (&name_width, write_name (NULL, row.name, 0));
      for (int i = 0; i < N_NUMBERS; i++)
        widen (&widths[i], strlen (row.numbers[i]));
    }

  for (size_t index = 0; index <= report->n_sections; index++)
    {
      Row row = make_row (report, index);

      fprintf (out, "%*s", (int) (name_width - write_name (out, row.name, 0)), "");
      for (int i = 0; i < N_NUMBERS; i++)
        fprintf (out, "  %*s", (int) widths[i], row.numbers[i]);
      fputc ('\n', out);
    }
  return finish (out, &text);
}

/* A section's name, or the start of one. */
typedef struct
{
  const char *name;
  size_t length;
  size_t index; /* in the report */
} Path;

static int
compare_paths (const void *a, const void *b)
{
  const Path *first = a;
  const Path *second = b;
  int order = memcmp (first->name, second->name,
                      first->length < second->length ? first->length : second->length);

  return order != 0 ? order : (first->length > second->length) - (first->length < second->length);
}

/* Takes each section's total from the weight of its nearest ancestor in the report. */
static bool
subtract_children (const CprofReport *report, int64_t *weights_ns)
{
  Path *paths = calloc (report->n_sections + 1, sizeof *paths);

  if (paths == NULL)
    return false;
  for (size_t i = 0; i < report->n_sections; i++)
    paths[i] = (Path){ report->sections[i].name, strlen (report->sections[i].name), i };
  qsort (paths, report->n_sections, sizeof *paths, compare_paths);

  for (size_t i = 0; i < report->n_sections; i++)
    {
      const Path *ancestor = NULL;
      Path prefix = paths[i];
      const char *slash;

      while (ancestor == NULL && (slash = memrchr (prefix.name, '/', prefix.length)) != NULL)
        {
          prefix.length = slash - prefix.name;
          ancestor = bsearch (&prefix, paths, report->n_sections, sizeof *paths, compare_paths);
        }
      if (ancestor != NULL)
        weights_ns[ancestor->index] -= report->sections[paths[i].index].total_ns;
    }
  free (paths);
  return true;
}

char *
cprof_format_flamegraph_lines (const CprofReport *report, CprofFoldedMode mode)
{
  int64_t *weights_ns;
  FILE *out = NULL;
  char *text = NULL;
  size_t size;

  if (report == NULL || (mode != CPROF_FOLDED_SELF && mode != CPROF_FOLDED_TOTAL))
    return NULL;
  weights_ns = calloc (report->n_sections + 1, sizeof *weights_ns);
  if (weights_ns == NULL)
    return NULL;

  for (size_t i = 0; i < report->n_sections; i++)
    weights_ns[i] = report->sections[i].total_ns;
  if (mode == CPROF_FOLDED_TOTAL || subtract_children (report, weights_ns))
    out = open_memstream (&text, &size);

  for (size_t i = 0; out != NULL && i < report->n_sections; i++)
    {
      write_name (out, report->sections[i].name, mode == CPROF_FOLDED_SELF ? ';' : '/');
      /* The children of a parent that is still active may add up to more than it has. */
      fprintf (out, " %" PRId64 "\n", weights_ns[i] > 0 ? weights_ns[i] : 0);
    }
  free (weights_ns);
  return out != NULL ? finish (out, &text) : NULL;
}
