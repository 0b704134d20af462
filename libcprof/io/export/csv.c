/* Writes the statistics tables as CSV, by RFC 4180.
 *
 * A file has one header. To hold every table, it has the columns of them all, and a first one that
 * names each row's table. */
#include "io/export/long-texts.h"
#include "io/export/measure.h"
#include "io/export/tables.h"
#include "util/text.h"

static void
write_text (CprofOutput *output, const char *text)
{
  g_autofree char *printable = cprof_text_printable (text);
  char first = printable[strspn (printable, " ")];

  cprof_output_putc (output, '"');
  /* A spreadsheet would run it as a formula, quoted or not. */
  if (first != '\0' && strchr ("=+-@", first) != NULL)
    cprof_output_putc (output, '\'');
  for (const char *p = printable; *p != '\0'; p++)
    {
      if (*p == '"')
        cprof_output_putc (output, '"');
      cprof_output_putc (output, *p);
    }
  cprof_output_putc (output, '"');
}

static void
write_cell (CprofExportJob *job, CprofCell cell, const CprofTableColumn *column)
{
  g_autofree char *number =
      cprof_column_is_text (column) ? NULL : cprof_cell_format_number (&cell, column);

  if (number != NULL)
    cprof_output_puts (job->output, number);
  else if (cell.has_value)
    write_text (job->output, cprof_long_text_fit (job, cell.text));
}

static void
end_field (CprofOutput *output, const GPtrArray *keys, guint index)
{
  cprof_output_puts (output, index + 1 < keys->len ? "," : "\r\n");
}

static gboolean
write_rows (CprofExportJob *job, const GPtrArray *keys, const CprofTable *table, GError **error)
{
  g_autofree const CprofTableColumn **own = cprof_table_class_list (table->klass, CPROF_IN_CSV);
  g_autofree const CprofTableColumn **columns = g_new0 (const CprofTableColumn *, keys->len);

  for (guint k = 0; k < keys->len; k++)
    for (const CprofTableColumn **column = own; *column != NULL; column++)
      if (g_str_equal ((*column)->key, keys->pdata[k]))
        columns[k] = *column;
  for (guint row = 0; row < cprof_table_n_rows (table); row++)
    {
      for (guint k = 0; k < keys->len; k++)
        {
          if (columns[k] != NULL)
            write_cell (job, cprof_table_cell (table, row, columns[k]), columns[k]);
          else if (k == 0)
            cprof_output_puts (job->output, table->klass->key);
          end_field (job->output, keys, k);
        }
      if (row % 4096 == 0 && !cprof_export_goes_on (job, error))
        return FALSE;
    }
  return TRUE;
}

/* The header of all tables starts with "table" and "name". */
static void
write_title (CprofExportJob *job, const GPtrArray *keys)
{
  g_autofree char *title = cprof_export_dup_title (job);

  cprof_output_puts (job->output, "title,");
  write_text (job->output, title);
  for (guint k = 1; k < keys->len; k++)
    end_field (job->output, keys, k);
}

static gboolean
is_chosen (const CprofExportJob *job, const CprofTableClass *klass)
{
  return job->options->table == NULL || g_str_equal (job->options->table, klass->key);
}

static void
add_key (GPtrArray *keys, const char *key)
{
  if (!g_ptr_array_find_with_equal_func (keys, key, g_str_equal, NULL))
    g_ptr_array_add (keys, g_strdup (key));
}

/* Newer columns come after all released ones, for programs that count fields. */
static GPtrArray *
write_header (CprofExportJob *job)
{
  GPtrArray *keys = g_ptr_array_new_with_free_func (g_free);

  if (job->options->table == NULL)
    add_key (keys, "table");
  for (const CprofTableClass *const *klass = cprof_export_tables; *klass != NULL; klass++)
    {
      g_auto (GStrv) released = g_strsplit ((*klass)->released_csv ?: "", ",", -1);

      for (char **key = released; is_chosen (job, *klass) && *key != NULL; key++)
        add_key (keys, *key);
    }
  for (const CprofTableClass *const *klass = cprof_export_tables; *klass != NULL; klass++)
    {
      g_autofree const CprofTableColumn **columns = cprof_table_class_list (*klass, CPROF_IN_CSV);

      for (const CprofTableColumn **column = columns; is_chosen (job, *klass) && *column != NULL;
           column++)
        add_key (keys, (*column)->key);
    }

  for (guint k = 0; k < keys->len; k++)
    {
      cprof_output_puts (job->output, keys->pdata[k]);
      end_field (job->output, keys, k);
    }
  return keys;
}

static gboolean
write_summary (CprofExportJob *job, const CprofSummary *summary, GError **error)
{
  g_autoptr (GPtrArray) keys = write_header (job);
  gboolean has_rows = FALSE;

  for (const CprofTableClass *const *klass = cprof_export_tables; *klass != NULL; klass++)
    if (is_chosen (job, *klass))
      {
        g_autoptr (GPtrArray) tables = cprof_export_list_tables (job, summary, *klass);

        has_rows |= tables->len > 0;
        for (guint i = 0; i < tables->len; i++)
          if (!write_rows (job, keys, tables->pdata[i], error))
            return FALSE;
      }

  if (!has_rows && (job->options->table == NULL || job->options->event != NULL))
    return cprof_measure_fail (job->catalog, job->options, error);
  if (!has_rows)
    cprof_export_warn (job, "the %s table has no rows", job->options->table);
  if (job->options->table == NULL)
    write_title (job, keys);
  return TRUE;
}

const CprofWriterClass cprof_csv_writer = { .write_summary = write_summary };
