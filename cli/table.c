/* Lays out columns by the width that their text has on a terminal. */
#include "table.h"

#include "util/text.h"

#include <stdio.h>
#include <unistd.h>

#define GAP 2
/* One very long name pushes only its own row out of line. */
#define MAX_COLUMN_WIDTH 48
#define BOLD "\033[1m"
#define FAINT "\033[2m"

struct CprofTable
{
  const char *const *headings;
  size_t n_columns;
  GPtrArray *cells;
};

CprofTable *
cprof_table_new (const char *const *headings, size_t n_columns)
{
  CprofTable *self = g_new (CprofTable, 1);

  *self = (CprofTable){ headings, n_columns, g_ptr_array_new_with_free_func (g_free) };
  for (size_t i = 0; i < n_columns; i++)
    cprof_table_add_cell (self, headings[i] + (headings[i][0] == '<'));
  return self;
}

void
cprof_table_free (CprofTable *self)
{
  g_ptr_array_unref (self->cells);
  g_free (self);
}

void
cprof_table_add_cell (CprofTable *self, const char *text)
{
  g_ptr_array_add (self->cells, cprof_text_printable (text != NULL ? text : ""));
}

void
cprof_table_take (CprofTable *self, char *text)
{
  cprof_table_add_cell (self, text);
  g_free (text);
}

static int
width_of (const char *text)
{
  int width = 0;

  for (; *text != '\0' && width <= MAX_COLUMN_WIDTH; text = g_utf8_next_char (text))
    {
      gunichar c = g_utf8_get_char (text);

      width += g_unichar_iszerowidth (c) ? 0 : g_unichar_iswide (c) ? 2 : 1;
    }
  return width;
}

static void
print_line (const char *style, const char *text)
{
  gboolean has_style = style != NULL && isatty (STDOUT_FILENO) && g_getenv ("NO_COLOR") == NULL
                       && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;

  printf ("%s%s%s\n", has_style ? style : "", text, has_style ? "\033[0m" : "");
}

void
cprof_table_print_title (const char *title)
{
  g_autofree char *safe = cprof_text_printable (title);

  print_line (BOLD, safe);
}

/* Returns -1 for a column with nothing in it. */
static int
measure_column (CprofTable *self, size_t column)
{
  gboolean is_empty = TRUE;
  int widest = 0;

  for (size_t i = column; i < self->cells->len; i += self->n_columns)
    {
      const char *text = self->cells->pdata[i];
      int width = width_of (text);

      is_empty &= i == column || text[0] == '\0';
      if (width <= MAX_COLUMN_WIDTH)
        widest = MAX (widest, width);
    }
  return is_empty ? -1 : widest;
}

void
cprof_table_print (CprofTable *self)
{
  g_autofree int *widths = g_new (int, self->n_columns);
  g_autoptr (GString) line = g_string_new (NULL);

  for (size_t column = 0; column < self->n_columns; column++)
    widths[column] = measure_column (self, column);

  for (size_t row = 0; row * self->n_columns < self->cells->len; row++)
    {
      g_string_truncate (line, 0);
      for (size_t column = 0; column < self->n_columns; column++)
        {
          const char *text = self->cells->pdata[row * self->n_columns + column];
          int padding = MAX (widths[column] - width_of (text), 0);
          gboolean is_left = self->headings[column][0] == '<';

          if (widths[column] >= 0)
            g_string_append_printf (line, "%*s%s%*s", GAP + (is_left ? 0 : padding), "", text,
                                    is_left ? padding : 0, "");
        }
      print_line (row == 0 ? FAINT : NULL, g_strchomp (line->str));
    }
}
