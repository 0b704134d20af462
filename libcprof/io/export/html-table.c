/* Writes a table as HTML, with the plain numbers that its script sorts by. */
#include "io/export/html-table.h"

#include "util/escape.h"
#include "util/text.h"

#include <math.h>

#define MAX_ROWS 1000

static char *
dup_in_unit (double value, const char *unit)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (g_strcmp0 (unit, CPROF_UNIT_NS) == 0)
    return cprof_text_duration (value);
  if (g_strcmp0 (unit, "bytes") == 0)
    return cprof_text_bytes (value);
  if (value == floor (value) && fabs (value) < 1e15)
    return cprof_text_number (value);
  return g_strdup (g_ascii_formatd (digits, sizeof digits, "%.6g", value));
}

static char *
dup_for_people (CprofCell cell, CprofCellKind kind, const char *unit)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  switch (kind)
    {
    case CPROF_CELL_NS:
      return cprof_text_duration ((double) cell.whole);
    case CPROF_CELL_BYTES:
      return cprof_text_bytes ((double) cell.whole);
    case CPROF_CELL_IN_UNIT:
      return dup_in_unit (cell.real, unit);
    case CPROF_CELL_PERCENT:
      return g_strconcat (g_ascii_formatd (digits, sizeof digits, "%.1f", cell.real), "%", NULL);
    default:
      return cprof_cell_dup_number (cell, kind);
    }
}

static void
write_cell (const CprofTableColumn *column, CprofCell cell, const char *unit, CprofOutput *output)
{
  gboolean is_text = column->kind == CPROF_CELL_TEXT;
  g_autofree char *number = is_text ? NULL : cprof_cell_dup_number (cell, column->kind);
  g_autofree char *shown = NULL;

  if (is_text ? cell.text == NULL : number == NULL)
    cprof_output_puts (output, "<td></td>");
  else if (!is_text)
    {
      shown = dup_for_people (cell, column->kind, unit);
      cprof_write_template (output, "<td data-value=\"%s\">%s</td>", number, shown);
    }
  else if (g_str_equal (column->key, "file") || g_str_equal (column->key, "module"))
    {
      shown = g_path_get_basename (cell.text);
      cprof_write_template (output, "<td title=\"%s\">%s</td>", cell.text, shown);
    }
  else
    cprof_write_template (output, "<td>%s</td>", cell.text);
}

/* Whether any row has something to say in column @index. */
static gboolean
is_shown (const CprofTableColumn *column, int index, const GArray *rows)
{
  for (guint i = 0; i < rows->len && column->heading != NULL; i++)
    {
      CprofCell cell = g_array_index (rows, CprofRow, i).cells[index];

      if (column->kind == CPROF_CELL_TEXT ? cell.text != NULL
          : column->kind == CPROF_CELL_IN_UNIT || column->kind == CPROF_CELL_PERCENT
              ? isfinite (cell.real)
              : cell.whole != (column->kind == CPROF_CELL_COUNT ? 0 : CPROF_UNKNOWN))
        return TRUE;
    }
  return FALSE;
}

void
cprof_write_html_table (const CprofTable *table, const GArray *rows, CprofOutput *output)
{
  gboolean shown[CPROF_TABLE_MAX_COLUMNS] = { 0 };

  cprof_write_template (output, "<section id=\"%s\">\n<h2>%s", table->name, table->heading);
  if (rows->len > MAX_ROWS)
    cprof_output_printf (output, " <small>the first %d of %u</small>", MAX_ROWS, rows->len);
  cprof_output_puts (output, "</h2>\n<div class=\"table\"><table>\n<thead><tr>");
  for (int k = 0; table->columns[k].key != NULL; k++)
    {
      shown[k] = is_shown (&table->columns[k], k, rows);
      if (shown[k])
        cprof_write_template (output, "<th class=\"%s\"><button>%s</button></th>",
                              table->columns[k].kind == CPROF_CELL_TEXT ? "text" : "number",
                              table->columns[k].heading);
    }
  cprof_output_puts (output, "</tr></thead>\n<tbody>\n");

  for (guint i = 0; i < MIN (rows->len, MAX_ROWS); i++)
    {
      const CprofRow *row = &g_array_index (rows, CprofRow, i);

      cprof_output_puts (output, "<tr>");
      for (int k = 0; table->columns[k].key != NULL; k++)
        if (shown[k])
          write_cell (&table->columns[k], row->cells[k], row->unit, output);
      cprof_output_puts (output, "</tr>\n");
    }
  cprof_output_puts (output, "</tbody>\n</table></div>\n</section>\n");
}
