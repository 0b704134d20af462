/* Reads a source file, and says where it may not be the one that was compiled. */
#include "analysis/source/text.h"

#include "events/recorded-file.h"
#include "util/charset.h"

#include <sys/stat.h>

#define MAX_BYTES (32 << 20)
#define TAB_WIDTH 8

char *
cprof_source_line_expand (const char *line)
{
  GString *text = g_string_new (NULL);

  for (size_t column = 0; *line != '\0'; line = g_utf8_next_char (line))
    if (*line != '\t')
      {
        g_string_append_unichar (text, g_utf8_get_char (line));
        column++;
      }
    else
      do
        g_string_append_c (text, ' ');
      while (++column % TAB_WIDTH != 0);
  return g_strchomp (g_string_free (text, FALSE));
}

static void
split_lines (CprofSourceLines *self, char *text)
{
  while (text != NULL && *text != '\0')
    g_ptr_array_add (self->lines, cprof_source_line_expand (strsep (&text, "\n")));
}

/* Returns what went wrong, or NULL. */
static char *
read_lines (CprofSourceLines *self)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *bytes = NULL;
  g_autofree char *text = NULL;
  struct stat status;
  gsize length;

  if (stat (self->path, &status) == 0 && status.st_size > MAX_BYTES)
    return g_strdup_printf ("%s is too large to show.", self->path);
  if (!g_file_get_contents (self->path, &bytes, &length, &error))
    return g_strconcat (error->message, ".", NULL);
  text = cprof_charset_decode (cprof_charset_sniff (bytes, length), bytes, length);
  split_lines (self, text);
  return NULL;
}

static char *
read_stored (CprofSourceLines *self, const CprofStoredSource *stored)
{
  g_autofree char *text = NULL;

  if (stored->length > MAX_BYTES)
    return g_strdup_printf ("%s is too large to show.", stored->file);
  text = g_strdup (stored->text);
  split_lines (self, text);
  return g_strdup (stored->may_differ
                       ? "The text is the one stored in the trace. It may not be the "
                         "one that was compiled, so its lines may have moved."
                       : "The text is the one stored in the trace.");
}

CprofSourceLines *
cprof_source_lines_read (const CprofSourceLocator *locator, CprofCatalog *catalog, uint32_t site)
{
  const CprofSite *frame = cprof_catalog_site (catalog, site);
  const CprofStoredSource *stored =
      cprof_stored_sources_find (cprof_catalog_sources (catalog), frame->file);
  CprofSourceLines *self = g_new0 (CprofSourceLines, 1);

  self->lines = g_ptr_array_new_with_free_func (g_free);
  if (stored != NULL)
    {
      self->problem = read_stored (self, stored);
      return self;
    }
  if (frame->file != NULL)
    self->path = cprof_source_locator_find (locator, frame->file, NULL);

  if (frame->file == NULL)
    self->problem = g_strdup ("It has no source lines, which take debug information (-g).");
  else if (self->path == NULL)
    self->problem = g_strdup_printf ("The source file %s was not found.", frame->file);
  else
    self->problem = read_lines (self);

  if (self->problem == NULL && cprof_file_is_newer_than_run (catalog, self->path))
    self->problem = g_strdup_printf (
        "%s has changed since the recording, so its lines may have moved.", self->path);
  else if (self->problem == NULL && cprof_file_is_newer_than_module (self->path, frame->module))
    self->problem = g_strdup_printf ("%s is newer than %s, so its lines may have moved.",
                                     self->path, frame->module);
  return self;
}

void
cprof_source_lines_free (CprofSourceLines *self)
{
  g_free (self->path);
  g_ptr_array_unref (self->lines);
  g_free (self->problem);
  g_free (self);
}

const char *
cprof_source_lines_get (const CprofSourceLines *self, uint32_t line)
{
  return line >= 1 && line <= self->lines->len ? self->lines->pdata[line - 1] : NULL;
}
