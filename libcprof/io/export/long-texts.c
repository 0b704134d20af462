/* Counts the bytes that long texts add to an export, and shortens them when those are too many. */
#include "io/export/long-texts.h"

#include "io/export/measure.h"

#define FREE_BYTES (8 << 20)
/* Beyond what is free, long texts may take one part in this many of a file. It is more than the six
 * bytes that escaping can make of one, or a text would pay for its own repeats. */
#define FILE_PARTS 8

typedef struct
{
  size_t n_excess;
  char *short_form; /* NULL while it is written whole */
} Entry;

struct CprofLongTexts
{
  GHashTable *entries; /* by the text's address */
  double n_distinct;
  double n_excess;
  gboolean has_warned;
};

static void
free_entry (gpointer entry)
{
  g_free (((Entry *) entry)->short_form);
  g_free (entry);
}

CprofLongTexts *
cprof_long_texts_new (void)
{
  CprofLongTexts *self = g_new0 (CprofLongTexts, 1);

  self->entries = g_hash_table_new_full (NULL, NULL, NULL, free_entry);
  return self;
}

void
cprof_long_texts_free (CprofLongTexts *self)
{
  g_hash_table_unref (self->entries);
  g_free (self);
}

char *
cprof_long_text_dup_start (const char *text)
{
  const char *end;

  if (!cprof_text_is_long (text))
    return g_strdup (text);
  end = g_utf8_find_prev_char (text, text + CPROF_EXPORT_MAX_TEXT_BYTES + 1) ?: text;
  return g_strdup_printf ("%.*s…", (int) (end - text), text);
}

static Entry *
find_entry (CprofLongTexts *self, const char *text)
{
  Entry *entry = g_hash_table_lookup (self->entries, text);

  if (entry == NULL)
    {
      entry = g_new0 (Entry, 1);
      entry->n_excess = strlen (text) - CPROF_EXPORT_MAX_TEXT_BYTES;
      self->n_distinct += (double) entry->n_excess;
      g_hash_table_insert (self->entries, (gpointer) text, entry);
    }
  return entry;
}

gboolean
cprof_long_text_is_too_much (double n_excess, double n_distinct, double n_written)
{
  return n_excess > FREE_BYTES + CPROF_EXPORT_MAX_REPEATS * n_distinct + n_written / FILE_PARTS;
}

const char *
cprof_long_text_shorten (CprofExportJob *job, const char *text)
{
  Entry *entry = find_entry (job->long_texts, text);

  if (entry->short_form == NULL)
    {
      g_autofree char *start = cprof_long_text_dup_start (text);
      g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);

      entry->short_form = g_strdup_printf ("%s%.16s", start, hash);
    }
  if (!job->long_texts->has_warned)
    cprof_export_warn (job,
                       "names or paths of over %d bytes repeat too often, so some are cut to %d "
                       "and end in a hash of the whole; the pprof format keeps them whole",
                       CPROF_EXPORT_MAX_EXACT_BYTES, CPROF_EXPORT_MAX_TEXT_BYTES);
  job->long_texts->has_warned = TRUE;
  return entry->short_form;
}

const char *
cprof_long_text_fit (CprofExportJob *job, const char *text)
{
  CprofLongTexts *self = job->long_texts;
  Entry *entry;

  if (!cprof_text_may_be_shortened (text))
    return text;
  entry = find_entry (self, text);
  if (entry->short_form != NULL
      || cprof_long_text_is_too_much (self->n_excess + (double) entry->n_excess, self->n_distinct,
                                      (double) cprof_output_offset (job->output)))
    return cprof_long_text_shorten (job, text);
  self->n_excess += (double) entry->n_excess;
  return text;
}
