/* Writes a comparison for people. */
#include "diff/diff.h"

#define MAX_PARAGRAPH_WIDTH 96

static void
write_paragraph (const CprofTextPage *page, const char *text)
{
  g_auto (GStrv) words = g_strsplit (text, " ", -1);
  g_autoptr (GString) line = g_string_new (NULL);
  glong width = MIN (page->width ?: G_MAXINT, MAX_PARAGRAPH_WIDTH);

  for (char **word = words; *word != NULL; word++)
    {
      g_string_append_printf (line, "%s%s", line->len > 0 ? " " : "", *word);
      if (word[1] != NULL && g_utf8_strlen (line->str, -1) + g_utf8_strlen (word[1], -1) < width)
        continue;
      cprof_text_page_line (page, "%s", line->str);
      g_string_truncate (line, 0);
    }
}

void
cprof_diff_write_text (CprofDiff *diff, gboolean by_function, const CprofTextPage *page)
{
  g_autoptr (CprofTable) whole = cprof_diff_new_whole_table (diff);
  CprofTextPage unlimited = *page;
  const char *said = NULL;

  unlimited.limit = G_MAXUINT;
  if (diff->whole->len > 0)
    {
      cprof_text_page_title (page, whole->klass->title);
      cprof_table_write_text (whole, &unlimited);
      cprof_output_putc (page->output, '\n');
    }
  for (guint i = 0; i < diff->tables->len; i++)
    {
      const CprofDiffTable *changes = &g_array_index (diff->tables, CprofDiffTable, i);
      g_autoptr (CprofTable) table = cprof_diff_new_table (diff, i, by_function);
      g_autofree char *title = g_strjoin (", by ", table->klass->title, changes->event, NULL);

      cprof_text_page_title (page, title);
      cprof_table_write_text (table, page);
      if (g_strcmp0 (said, changes->method) != 0)
        write_paragraph (page, changes->method);
      said = changes->method;
      cprof_output_putc (page->output, '\n');
    }
  write_paragraph (page, diff->method);
}
