/* Writes the statistics tables as CSV, by RFC 4180.
 *
 * A file has one header. To hold every table, it has the columns of them all, and a first one that
 * names each row's table. */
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
write_cell (CprofOutput *output, CprofCell cell, CprofCellKind kind)
{
  g_autofree char *number = kind != CPROF_CELL_TEXT ? cprof_cell_dup_number (cell, kind) : NULL;

  if (number != NULL)
    cprof_output_puts (output, number);
  else if (kind == CPROF_CELL_TEXT && cell.text != NULL)
    write_text (output, cell.text);
}

/* Returns the index of @table's column @key, or -1. */
static int
find_column (const CprofTable *table, const char *key)
{
  for (int i = 0; table->columns[i].key != NULL; i++)
    if (g_str_equal (table->columns[i].key, key))
      return i;
  return -1;
}

static gboolean
write_rows (CprofExportJob *job, const GPtrArray *keys, const CprofTable *table, const GArray *rows,
            GError **error)
{
  g_autofree int *columns = g_new (int, keys->len);

  for (guint k = 0; k < keys->len; k++)
    columns[k] = find_column (table, keys->pdata[k]);
  for (guint i = 0; i < rows->len; i++)
    {
      const CprofRow *row = &g_array_index (rows, CprofRow, i);

      for (guint k = 0; k < keys->len; k++)
        {
          if (columns[k] >= 0)
            write_cell (job->output, row->cells[columns[k]], table->columns[columns[k]].kind);
          else if (k == 0)
            cprof_output_puts (job->output, table->name);
          cprof_output_puts (job->output, k + 1 < keys->len ? "," : "\r\n");
        }
      if (i % 4096 == 0 && !cprof_export_goes_on (job, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
write_title (CprofExportJob *job, const GPtrArray *keys, GError **error)
{
  static const CprofTableColumn columns[] = { { "name", NULL, CPROF_CELL_TEXT }, { NULL } };
  static const CprofTable table = { "title", NULL, columns };
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (CprofRow));
  g_autofree char *title = cprof_export_dup_title (job);
  CprofRow row = { .cells = { { .text = title } } };

  g_array_append_val (rows, row);
  return write_rows (job, keys, &table, rows, error);
}

static gboolean
is_chosen (const CprofExportJob *job, const CprofTable *table)
{
  return job->options->table == NULL || g_str_equal (job->options->table, table->name);
}

static GPtrArray *
write_header (CprofExportJob *job)
{
  GPtrArray *keys = g_ptr_array_new ();

  if (job->options->table == NULL)
    g_ptr_array_add (keys, "table");
  for (const CprofTable *table = cprof_tables; table->name != NULL; table++)
    for (const CprofTableColumn *column = table->columns; column->key != NULL; column++)
      if (is_chosen (job, table)
          && !g_ptr_array_find_with_equal_func (keys, column->key, g_str_equal, NULL))
        g_ptr_array_add (keys, (gpointer) column->key);

  for (guint k = 0; k < keys->len; k++)
    cprof_output_printf (job->output, "%s%s", (char *) keys->pdata[k],
                         k + 1 < keys->len ? "," : "\r\n");
  return keys;
}

static gboolean
write_summary (CprofExportJob *job, const CprofSummary *summary, GError **error)
{
  g_autoptr (GPtrArray) keys = write_header (job);
  gboolean has_rows = FALSE;

  for (const CprofTable *table = cprof_tables; table->name != NULL; table++)
    if (is_chosen (job, table))
      {
        g_autoptr (GArray) rows = table->new_rows (job, summary);

        has_rows |= rows->len > 0;
        if (!write_rows (job, keys, table, rows, error))
          return FALSE;
      }

  if (!has_rows && (job->options->table == NULL || job->options->event != NULL))
    return cprof_measure_fail (job->catalog, job->options, error);
  if (!has_rows)
    cprof_export_warn (job, "the %s table has no rows", job->options->table);
  return job->options->table != NULL || write_title (job, keys, error);
}

const CprofWriterClass cprof_csv_writer = { .write_summary = write_summary };
