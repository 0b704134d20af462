/* A source file as the viewer shows it: its text, and the samples on each of its lines. */
#include "source/source-file.h"

#include "util/charset.h"

#include <glib/gi18n.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Takes @text. */
static void
set_text (CprofSourceFile *file, char *text)
{
  file->text = text;
  if (g_str_has_prefix (text, CPROF_UTF8_BOM))
    memmove (text, g_utf8_next_char (text), strlen (g_utf8_next_char (text)) + 1);
  /* A text view breaks the line at a paragraph separator, and a compiler does not. */
  for (char *c = text; (c = strstr (c, "\u2029")) != NULL;)
    memcpy (c, "\u2424", sizeof "\u2424" - 1);
}

static gboolean
check_size (CprofSourceFile *file, uint64_t n_bytes)
{
  if (n_bytes > CPROF_SOURCE_MAX_BYTES)
    file->problem = g_strdup (_ ("The file is too large to show."));
  return file->problem == NULL;
}

static void
read_from_disk (CprofSourceFile *file)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *bytes = NULL;
  struct stat status = { 0 };
  gsize length;

  if (stat (file->path, &status) == 0 && !check_size (file, status.st_size))
    return;
  file->modified_ns = status.st_mtim.tv_sec * INT64_C (1000000000) + status.st_mtim.tv_nsec;
  if (g_file_get_contents (file->path, &bytes, &length, &error))
    set_text (file, cprof_charset_decode (cprof_charset_sniff (bytes, length), bytes, length));
  else
    file->problem = g_strdup (error->message);
}

CprofSourceFile *
cprof_source_file_find (const CprofSourceLocator *locator, const char *recorded)
{
  CprofSourceFile *file = g_new0 (CprofSourceFile, 1);
  const CprofStoredSource *stored;

  file->tried = g_ptr_array_new_with_free_func (g_free);
  file->spellings = g_ptr_array_new ();
  file->disk_path = cprof_source_locator_find (locator, recorded, file->tried);
  stored = cprof_source_locator_find_stored (locator, recorded, file->spellings);
  if (stored != NULL)
    {
      file->path = g_strdup (stored->file);
      file->is_stored = TRUE;
      file->may_differ = stored->may_differ;
      if (check_size (file, stored->length))
        set_text (file, g_strdup (stored->text));
    }
  else if (file->disk_path != NULL)
    {
      file->path = g_strdup (file->disk_path);
      g_ptr_array_extend_and_steal (file->spellings,
                                    cprof_source_locator_spellings (locator, file->path));
      read_from_disk (file);
    }
  return file;
}

void
cprof_source_file_free (CprofSourceFile *file)
{
  g_free (file->path);
  g_free (file->disk_path);
  g_ptr_array_unref (file->tried);
  g_free (file->text);
  g_free (file->problem);
  g_ptr_array_unref (file->spellings);
  g_free (file);
}

gboolean
cprof_source_file_is_newer (const CprofSourceFile *file, CprofCatalog *catalog)
{
  int64_t recorded_ns = cprof_catalog_info (catalog)->origin_wall_ns;

  if (file->is_stored)
    return file->may_differ;
  return file->path != NULL && recorded_ns != CPROF_UNKNOWN && file->modified_ns > recorded_ns;
}

static int
compare_lines (const void *a, const void *b)
{
  const CprofLineShare *first = a;
  const CprofLineShare *second = b;

  return CPROF_COMPARE (first->line, second->line);
}

static CprofLineShare *
find_share (GArray *shares, uint32_t line)
{
  CprofLineShare key = { .line = line };

  return shares->len > 0 ? bsearch (&key, shares->data, shares->len, sizeof key, compare_lines)
                         : NULL;
}

const CprofLineShare *
cprof_line_shares_find (GArray *shares, uint32_t line)
{
  return find_share (shares, line);
}

GArray *
cprof_source_file_shares (const CprofSourceFile *file, const CprofSummary *summary, uint32_t event,
                          double unsampled)
{
  GArray *shares = g_array_new (FALSE, FALSE, sizeof (CprofLineShare));
  double weight = event < summary->events->len
                      ? g_array_index (summary->events, CprofEventStats, event).weight + unsampled
                      : 0;

  for (guint i = 0; weight > 0 && i < file->spellings->len; i++)
    {
      g_autoptr (GArray) lines = cprof_summary_lines (summary, event, file->spellings->pdata[i]);
      g_autoptr (GArray) added = g_array_new (FALSE, FALSE, sizeof (CprofLineShare));

      for (guint j = 0; j < lines->len; j++)
        {
          const CprofFunctionStats *stats = &g_array_index (lines, CprofFunctionStats, j);
          CprofLineShare share = {
            .line = cprof_catalog_site (summary->catalog, stats->site)->line,
            .self = stats->self / weight,
            .total = stats->total / weight,
            .whole_bytes =
                cprof_catalog_event_is (summary->catalog, event, CPROF_SAMPLED_BYTES) ? weight : 0,
          };
          CprofLineShare *known = find_share (shares, share.line);

          if (known != NULL)
            {
              known->self += share.self;
              known->total = MIN (known->total + share.total, 1);
            }
          else if (share.line != 0 && share.total > 0)
            g_array_append_val (added, share);
        }
      g_array_append_vals (shares, added->data, added->len);
      g_array_sort (shares, compare_lines);
    }
  return shares;
}
