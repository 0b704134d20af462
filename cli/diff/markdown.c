/* Writes a comparison as a summary for a pull request.
 *
 * Names stand only in code, where nothing is a link, a mention or a tag: in the code spans of
 * tables, or in indented blocks. */
#include "diff/diff.h"

static void
write_code_line (const CprofTextPage *page, const char *text)
{
  cprof_text_page_line (page, "    %s", text);
}

static void
write_gate (const CprofGate *gate, const CprofTextPage *page)
{
  guint n_shown = MIN (gate->failures->len, page->limit);

  if (gate->failures->len == 0)
    {
      cprof_output_printf (page->output,
                           "**Passed:** nothing is shown to be more than %g%% slower.\n\n",
                           gate->limit * 100);
      return;
    }
  cprof_output_printf (page->output, "**Failed:** above the limit of %g%%:\n\n", gate->limit * 100);
  for (guint i = 0; i < n_shown; i++)
    {
      g_autofree char *text = cprof_gate_describe (gate->failures->pdata[i]);

      write_code_line (page, text);
    }
  if (n_shown < gate->failures->len)
    cprof_text_page_line (page, "    … and %u more", gate->failures->len - n_shown);
  cprof_output_putc (page->output, '\n');
}

static gboolean
has_verdict (const CprofTable *table, guint row, gpointer data)
{
  return cprof_changes_table_marks (table, cprof_table_row (table, row));
}

/* Returns whether the table has a row to show. */
static gboolean
write_changes (CprofDiff *diff, guint index, gboolean by_function, const CprofTextPage *page)
{
  const char *event = g_array_index (diff->tables, CprofDiffTable, index).event;
  g_autoptr (CprofTable) table = cprof_diff_new_table (diff, index, by_function);

  cprof_table_keep (table, has_verdict, NULL);
  if (cprof_table_n_rows (table) == 0)
    return FALSE;
  cprof_output_printf (page->output, "#### %s%s", table->klass->title,
                       event != NULL ? ", by " : "");
  if (event != NULL)
    cprof_markdown_write_name (event, page->output);
  cprof_output_puts (page->output, "\n\n");
  cprof_table_write_markdown (table, page->limit, page->output);
  cprof_output_putc (page->output, '\n');
  return TRUE;
}

static void
write_method (const CprofDiff *diff, const CprofTextPage *page)
{
  const char *said = NULL;

  cprof_output_printf (page->output, "%s\n\n", diff->method);
  for (guint i = 0; i < diff->tables->len; i++)
    {
      const char *method = g_array_index (diff->tables, CprofDiffTable, i).method;

      if (g_strcmp0 (said, method) != 0)
        write_code_line (page, method);
      said = method;
    }
  for (guint i = 0; i < diff->warnings->len; i++)
    write_code_line (page, diff->warnings->pdata[i]);
}

void
cprof_diff_write_markdown (CprofDiff *diff, gboolean by_function, const CprofGate *gate,
                           const CprofTextPage *page)
{
  g_autoptr (CprofTable) whole = cprof_diff_new_whole_table (diff);
  gboolean has_changes = FALSE;

  cprof_output_puts (page->output, "### Performance, before and after\n\n");
  if (gate->failures != NULL)
    write_gate (gate, page);
  cprof_table_write_markdown (whole, G_MAXUINT, page->output);
  if (diff->whole->len > 0)
    cprof_output_putc (page->output, '\n');
  for (guint i = 0; i < diff->tables->len; i++)
    has_changes |= write_changes (diff, i, by_function, page);
  if (!has_changes)
    cprof_output_puts (page->output, "No section or place changed by more than the noise.\n\n");
  write_method (diff, page);
}
