/* Writes tables as text, Markdown and JSON. They all stream. CSV and HTML are in io/export. */
#pragma once

#include "analysis/tables/table.h"
#include "util/json.h"

/* Text for people, on a terminal or in a file. */
typedef struct
{
  CprofOutput *output;
  guint limit; /* of rows in each table */
  int width;   /* that lines must fit, or 0 */
  gboolean has_styles;
} CprofTextPage;

/* These write one line, with control characters made visible. To fit the width, a line is broken
 * between words, and a title, which stands out on a terminal, is cut. */
void cprof_text_page_line (const CprofTextPage *page, const char *format, ...) G_GNUC_PRINTF (2, 3);
void cprof_text_page_title (const CprofTextPage *page, const char *title);

/* Writes the headings and the first rows, and says how many more there are. A column with nothing
 * in it is left out. To fit the width, minor columns are left out too, and long texts are cut. */
void cprof_table_write_text (const CprofTable *table, const CprofTextPage *page);
/* The same columns, with no nested tables. */
void cprof_table_write_markdown (const CprofTable *table, guint limit, CprofOutput *output);
/* Writes a user's text as a code span, in which it stays text. */
void cprof_markdown_write_name (const char *name, CprofOutput *output);
/* Writes every row, as an array. */
void cprof_table_write_json (const CprofTable *table, const char *key, CprofJson *json);
