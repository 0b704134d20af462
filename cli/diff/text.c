/* Prints a comparison for people. */
#include "util/text.h"
#include "diff/diff.h"
#include "table.h"

#include <math.h>
#include <stdio.h>

#define WRAP_COLUMNS 96

static void
print_paragraph (const char *text)
{
  g_autofree char *safe = cprof_text_printable (text);
  g_auto (GStrv) words = g_strsplit (safe, " ", -1);
  glong column = 0;

  for (char **word = words; *word != NULL; word++)
    {
      glong width = g_utf8_strlen (*word, -1);
      gboolean wraps = column > 0 && column + 1 + width > WRAP_COLUMNS;

      printf ("%s%s", wraps ? "\n" : column > 0 ? " " : "", *word);
      column = wraps || column == 0 ? width : column + 1 + width;
    }
  putchar ('\n');
}

static void
add_pair (CprofTable *out, const CprofDiffRow *row, CprofDiffMetric metric, const char *unit)
{
  const double values[] = { row->before[metric], row->after[metric] };

  for (int side = 0; side < 2; side++)
    if (row->presence == (side == 0 ? CPROF_DIFF_NEW : CPROF_DIFF_VANISHED))
      cprof_table_add_cell (out, "-");
    else
      cprof_table_take (out, cprof_text_weight (round (values[side] * 1000) / 1000, unit));
}

static void
add_change (CprofTable *out, const CprofDiffRow *row, CprofDiffMetric metric)
{
  cprof_table_take (out, cprof_diff_format_change (
                             row->presence == CPROF_DIFF_IN_BOTH ? row->change[metric] : NAN));
}

static void
add_row (CprofTable *out, const CprofDiffTable *table, const CprofDiffRow *row)
{
  g_autofree char *noise = cprof_diff_format_change (row->noise);

  if (table->event == NULL)
    {
      add_pair (out, row, CPROF_DIFF_TOTAL, table->unit);
      add_change (out, row, CPROF_DIFF_TOTAL);
      add_change (out, row, CPROF_DIFF_SELF);
      add_change (out, row, CPROF_DIFF_CALLS);
      add_change (out, row, CPROF_DIFF_P50);
      add_change (out, row, CPROF_DIFF_P99);
    }
  else
    {
      add_pair (out, row, CPROF_DIFF_SELF, table->unit);
      add_change (out, row, CPROF_DIFF_SELF);
      add_pair (out, row, CPROF_DIFF_TOTAL, table->unit);
      add_change (out, row, CPROF_DIFF_TOTAL);
    }
  if (isnan (row->noise) || row->presence != CPROF_DIFF_IN_BOTH)
    cprof_table_add_cell (out, NULL);
  else
    cprof_table_take (out, row->noise >= 10 ? g_strdup (">1000%")
                                            : g_strconcat ("±", noise + (noise[0] == '+'), NULL));
  cprof_table_add_cell (out, cprof_diff_row_label (row));
  cprof_table_take (out, cprof_diff_row_dup_name (row));
}

static void
print_table (const CprofDiffTable *table, guint limit)
{
  static const char *const section_headings[] = {
    "Before", "After", "Total", "Self", "Calls", "Median", "99%", "Noise", "<Verdict", "<Section"
  };
  static const char *const function_headings[] = { "Self before",  "after",    "change",
                                                   "Total before", "after",    "change",
                                                   "Noise",        "<Verdict", "<Function" };
  g_autoptr (CprofTable) out =
      table->event == NULL ? cprof_table_new (section_headings, G_N_ELEMENTS (section_headings))
                           : cprof_table_new (function_headings, G_N_ELEMENTS (function_headings));
  g_autofree char *title = table->event == NULL
                               ? g_strdup ("Sections")
                               : g_strdup_printf ("Functions, by %s", table->event);
  g_autofree char *safe_title = cprof_text_printable (title);
  guint n_shown = MIN (table->rows->len, limit);

  for (guint i = 0; i < n_shown; i++)
    add_row (out, table, &g_array_index (table->rows, CprofDiffRow, i));
  cprof_table_print_title (safe_title);
  cprof_table_print (out);
  if (n_shown < table->rows->len)
    printf ("… and %u more; --limit 0 shows all\n", table->rows->len - n_shown);
  print_paragraph (table->method);
  putchar ('\n');
}

void
cprof_diff_print_text (const CprofDiff *diff, guint limit)
{
  for (guint i = 0; i < diff->tables->len; i++)
    print_table (&g_array_index (diff->tables, CprofDiffTable, i), limit);
  print_paragraph (diff->method);
}
