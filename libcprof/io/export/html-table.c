/* Writes a table as HTML, with the plain numbers that its script sorts by. */
#include "io/export/tables.h"

#include "io/export/html-source.h"
#include "io/export/long-texts.h"
#include "util/escape.h"

#define MAX_ROWS 1000

static void
write_cell (CprofCatalog *catalog, CprofCell cell, const CprofTableColumn *column,
            CprofOutput *output)
{
  g_autofree char *whole = cprof_cell_format (&cell, column);
  g_autofree char *shown = cprof_long_text_dup_start (whole);
  g_autofree char *title = cprof_long_text_dup_start (cell.text);
  g_autofree char *number =
      cprof_column_is_text (column) ? NULL : cprof_cell_format_number (&cell, column);
  g_autofree char *id = column->type == CPROF_COLUMN_PATH
                            ? cprof_html_source_id (catalog, cell.text, (uint32_t) cell.whole)
                            : NULL;

  if (shown == NULL)
    cprof_output_puts (output, "<td></td>");
  else if (id != NULL)
    cprof_write_template (output, "<td title=\"%s\"><a href=\"#%s\">%s</a></td>", title, id, shown);
  else if (number != NULL)
    cprof_write_template (output, "<td data-value=\"%s\">%s</td>", number, shown);
  else if (column->type == CPROF_COLUMN_PATH
           || (cell.label != NULL && !g_str_equal (cell.label, cell.text)))
    cprof_write_template (output, "<td title=\"%s\">%s</td>", title, shown);
  else
    cprof_write_template (output, "<td>%s</td>", shown);
}

void
cprof_table_write_html (const CprofTable *table, CprofOutput *output)
{
  const CprofTableClass *klass = table->klass;
  g_autofree const CprofTableColumn **columns = cprof_table_class_list (klass, CPROF_IN_HTML);
  guint n_rows = cprof_table_n_rows (table);
  size_t n_columns = 0;

  if (klass->is_per_event)
    cprof_write_template (output, "<section class=\"%s\">\n<h2>%s (%s)", klass->key, klass->title,
                          cprof_catalog_event (table->catalog, table->scope.event)->name);
  else
    cprof_write_template (output, "<section id=\"%s\">\n<h2>%s", klass->key, klass->title);
  if (n_rows > MAX_ROWS)
    cprof_output_printf (output, " <small>the first %d of %u</small>", MAX_ROWS, n_rows);
  cprof_output_puts (output, "</h2>\n<div class=\"table\"><table>\n<thead><tr>");
  for (const CprofTableColumn **column = columns; *column != NULL; column++)
    if (cprof_table_has_values (table, *column, MAX_ROWS))
      {
        cprof_write_template (output, "<th class=\"%s\"><button>%s</button></th>",
                              cprof_column_is_text (*column) ? "text" : "number", (*column)->title);
        columns[n_columns++] = *column;
      }
  cprof_output_puts (output, "</tr></thead>\n<tbody>\n");

  for (guint row = 0; row < MIN (n_rows, MAX_ROWS); row++)
    {
      cprof_output_puts (output, "<tr>");
      for (size_t i = 0; i < n_columns; i++)
        write_cell (table->catalog, cprof_table_cell (table, row, columns[i]), columns[i], output);
      cprof_output_puts (output, "</tr>\n");
    }
  cprof_output_puts (output, "</tbody>\n</table></div>\n</section>\n");
}
