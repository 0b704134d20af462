/* Lays a table out by the width that its text has on a terminal, or writes it as Markdown. */
#include "analysis/tables/render.h"

#include "analysis/tables/cells.h"
#include "events/site-cache.h"
#include "symbols/short-name.h"
#include "util/text.h"

#include <stdlib.h>

#define GAP 2
/* Where no width is set, a longer name pushes only its own row out of line. */
#define MAX_ALIGNED_WIDTH 48
/* Minor columns are left out before a text is cut to less than the first. */
#define FAIR_TEXT_WIDTH 24
#define MIN_TEXT_WIDTH 8
/* Later rows stream by unmeasured. */
#define MAX_MEASURED_ROWS 1000
/* A name that would need more bytes to differ from another stays short. */
#define MAX_DISTINCT_LENGTH 100
#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define HEADINGS G_MAXUINT

typedef struct
{
  const CprofTableColumn *column;
  int width;
  GPtrArray *labels; /* of the first rows, told apart; it and each of them may be NULL */
} Slot;

static int
width_at (const char *text)
{
  gunichar c;

  if ((guchar) *text < 0x80)
    return 1;
  c = g_utf8_get_char (text);
  return g_unichar_iszerowidth (c) ? 0 : g_unichar_iswide (c) ? 2 : 1;
}

static int
width_of (const char *text)
{
  int width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    width += width_at (text);
  return width;
}

/* Cuts out the middle, since both ends tell names and paths apart. @text is wider than @width. */
static char *
cut_to_width (const char *text, int width)
{
  const char *head_end = text, *tail = text + strlen (text);
  int room = width - 1;

  for (; room - width_at (head_end) >= (width - 1) / 2; head_end = g_utf8_next_char (head_end))
    room -= width_at (head_end);
  for (; room >= width_at (g_utf8_prev_char (tail)); tail = g_utf8_prev_char (tail))
    room -= width_at (g_utf8_prev_char (tail));
  return g_strdup_printf ("%.*s…%s", (int) (head_end - text), text, tail);
}

static void
write_line (const CprofTextPage *page, const char *style, const char *text)
{
  if (style != NULL && page->has_styles)
    cprof_output_printf (page->output, "%s%s\033[0m", style, text);
  else
    cprof_output_puts (page->output, text);
  cprof_output_putc (page->output, '\n');
}

/* Breaks @text between words. Later lines keep the first one's indent. */
static void
write_wrapped (const CprofTextPage *page, char *text)
{
  int indent = (int) strspn (text, " "), used = indent;
  char *start = text + indent, *space = NULL;

  for (char *at = start; page->width > 0 && *at != '\0'; at = g_utf8_next_char (at))
    {
      space = *at == ' ' ? at : space;
      used += width_at (at);
      if (used <= page->width || space == NULL)
        continue;
      cprof_output_printf (page->output, "%*s%.*s\n", indent, "", (int) (space - start), start);
      start = space + 1;
      at = g_steal_pointer (&space);
      used = indent;
    }
  cprof_output_printf (page->output, "%*s%s\n", indent, "", start);
}

void
cprof_text_page_line (const CprofTextPage *page, const char *format, ...)
{
  g_autofree char *text = NULL;
  g_autofree char *safe = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  safe = cprof_text_printable (text);
  write_wrapped (page, safe);
}

void
cprof_text_page_title (const CprofTextPage *page, const char *title)
{
  g_autofree char *safe = cprof_text_printable (title);
  g_autofree char *cut =
      page->width > 0 && width_of (safe) > page->width ? cut_to_width (safe, page->width) : NULL;

  write_line (page, BOLD, cut ?: safe);
}

/* Returns labels for those of the first @n_rows whose short names would read alike. In a tree, its
 * callers tell a name apart. */
static GPtrArray *
tell_apart (const CprofTable *table, const CprofTableColumn *column, guint n_rows)
{
  g_autofree const char **names = g_new (const char *, n_rows + 1);
  GPtrArray *labels = g_ptr_array_new_with_free_func (free);

  g_ptr_array_set_size (labels, (gint) n_rows);
  for (guint row = 0; row < n_rows; row++)
    {
      CprofCell cell = cprof_table_cell (table, row, column);
      gboolean is_shortened = cell.label != NULL && cell.label != cell.text && cell.guide == NULL;

      names[row] = is_shortened && !(column->flags & CPROF_COLUMN_COMMAND) ? cell.text : "";
    }
  if (!cprof_names_tell_apart (names, n_rows, (char **) labels->pdata))
    g_error ("out of memory");
  for (guint row = 0; row < n_rows; row++)
    if (*names[row] == '\0' || strlen (labels->pdata[row]) > MAX_DISTINCT_LENGTH)
      g_clear_pointer (&labels->pdata[row], free);
  return labels;
}

/* @row may be HEADINGS. A name is made @excess characters shorter, if it can be. */
static char *
format_cell (const CprofTable *table, guint row, const Slot *slot, int excess)
{
  const CprofTableColumn *column = slot->column;
  g_autofree char *fitted = NULL;
  g_autofree char *text = NULL;
  CprofCell cell;

  if (row == HEADINGS)
    return g_strdup (column->title);
  cell = cprof_table_cell (table, row, column);
  if (slot->labels != NULL && row < slot->labels->len && slot->labels->pdata[row] != NULL)
    cell.label = slot->labels->pdata[row];
  if (excess > 0 && cell.note != NULL)
    excess -= width_of (g_steal_pointer (&cell.note)) + (int) strlen (" ()");
  if (excess > 0 && cell.has_value && !(column->flags & CPROF_COLUMN_COMMAND)
      && (cell.label != NULL || column->get == cprof_get_function))
    {
      const char *name = cell.label ?: cell.text;

      fitted = cprof_name_fit (name, (size_t) MAX (width_of (name) - excess, MIN_TEXT_WIDTH));
      cell.label = fitted;
    }
  text = cprof_cell_format (&cell, column);
  if (text == NULL)
    return g_strdup (cprof_column_is_text (column) || (column->flags & CPROF_COLUMN_SPARSE) ? ""
                                                                                            : "-");
  if (column->type == CPROF_COLUMN_WORD)
    return g_ascii_strdown (text, -1);
  return cell.note != NULL ? g_strdup_printf ("%s (%s)", text, cell.note) : g_steal_pointer (&text);
}

static void
clear_slot (gpointer slot)
{
  g_clear_pointer (&((Slot *) slot)->labels, g_ptr_array_unref);
}

/* Returns a Slot for each of @columns that has something in the first @n_rows. */
static GArray *
measure (const CprofTable *table, const CprofTableColumn **columns, guint n_rows, int max_width)
{
  GArray *slots = g_array_new (FALSE, FALSE, sizeof (Slot));

  g_array_set_clear_func (slots, clear_slot);
  for (; *columns != NULL; columns++)
    {
      Slot slot = { *columns, width_of ((*columns)->title) };

      if (slot.column->type == CPROF_COLUMN_TABLE
          || !cprof_table_has_values (table, slot.column, n_rows))
        continue;
      if (slot.column->type == CPROF_COLUMN_NAME)
        slot.labels = tell_apart (table, slot.column, MIN (n_rows, MAX_MEASURED_ROWS));
      for (guint row = 0; row < MIN (n_rows, MAX_MEASURED_ROWS); row++)
        {
          g_autofree char *text = format_cell (table, row, &slot, 0);
          int width = width_of (text);

          slot.width =
              width <= (slot.column->flags & CPROF_COLUMN_WIDE ? 2 : 1) * (int64_t) max_width
                  ? MAX (slot.width, width)
                  : slot.width;
        }
      g_array_append_val (slots, slot);
    }
  return slots;
}

static int
capped_width (const Slot *slot, int text_width)
{
  if (slot->column->flags & CPROF_COLUMN_WIDE)
    text_width *= 2;
  return cprof_column_is_text (slot->column) ? MIN (slot->width, text_width) : slot->width;
}

static int
line_width (const GArray *slots, int text_width)
{
  int width = 0;

  for (guint i = 0; i < slots->len; i++)
    width += GAP + capped_width (&g_array_index (slots, Slot, i), text_width);
  return width;
}

static void
fit (GArray *slots, int width)
{
  int text_width = width;

  for (guint i = slots->len; i-- > 0 && line_width (slots, FAIR_TEXT_WIDTH) > width;)
    if (g_array_index (slots, Slot, i).column->flags & CPROF_COLUMN_MINOR)
      g_array_remove_index (slots, i);
  while (text_width > MIN_TEXT_WIDTH && line_width (slots, text_width) > width)
    text_width--;
  for (guint i = 0; i < slots->len; i++)
    g_array_index (slots, Slot, i).width =
        capped_width (&g_array_index (slots, Slot, i), MAX (text_width, MIN_TEXT_WIDTH));
}

static void
append_spaces (GString *line, int n_spaces)
{
  for (int i = 0; i < n_spaces; i++)
    g_string_append_c (line, ' ');
}

static char *
fit_cell (const CprofTable *table, guint row, const Slot *slot, int excess)
{
  g_autofree char *text = format_cell (table, row, slot, excess);

  return width_of (text) > slot->width ? cut_to_width (text, slot->width) : g_steal_pointer (&text);
}

static void
write_row (const CprofTable *table, guint row, const GArray *slots, int indent,
           const CprofTextPage *page)
{
  gboolean keeps_names = table->catalog != NULL && cprof_catalog_shows_full_names (table->catalog);
  g_autoptr (GString) line = g_string_sized_new (255);

  append_spaces (line, indent);
  for (guint i = 0; i < slots->len; i++)
    {
      const Slot *slot = &g_array_index (slots, Slot, i);
      gboolean is_text = cprof_column_is_text (slot->column);
      g_autofree char *text = format_cell (table, row, slot, 0);
      int padding = slot->width - width_of (text);
      g_autofree char *cut = NULL;

      if (is_text && padding < 0 && page->width > 0 && slot->width > 0 && !keeps_names)
        padding = slot->width - width_of (cut = fit_cell (table, row, slot, -padding));
      append_spaces (line, GAP + (is_text ? 0 : MAX (padding, 0)));
      append_spaces (g_string_append (line, cut ?: text), is_text ? padding : 0);
    }
  write_line (page, row == HEADINGS ? FAINT : NULL, g_strchomp (line->str));
}

/* NOLINTBEGIN(misc-no-recursion): tables nest only as deep as their classes do */
static void
write_table (const CprofTable *table, int indent, const CprofTextPage *page)
{
  g_autofree const CprofTableColumn **columns =
      cprof_table_class_list (table->klass, CPROF_IN_TEXT);
  guint n_rows = cprof_table_n_rows (table), n_shown = MIN (n_rows, page->limit);
  g_autoptr (GArray) slots =
      measure (table, columns, n_shown, page->width > 0 ? G_MAXINT : MAX_ALIGNED_WIDTH);
  g_autofree char *n_more = cprof_text_count (n_rows - n_shown);

  if (n_rows == 0)
    return;
  if (page->width > 0)
    fit (slots, page->width - indent);
  write_row (table, HEADINGS, slots, indent, page);
  for (guint row = 0; row < n_shown; row++)
    {
      write_row (table, row, slots, indent, page);
      for (const CprofTableColumn **column = columns; *column != NULL; column++)
        if ((*column)->type == CPROF_COLUMN_TABLE)
          {
            g_autoptr (CprofTable) nested = cprof_table_new_nested (table, row, *column);

            if (cprof_table_n_rows (nested) > 0)
              cprof_text_page_line (page, "%*s%s:", indent + 2 * GAP, "", (*column)->title);
            write_table (nested, indent + 2 * GAP, page);
          }
    }
  if (n_shown < n_rows)
    cprof_text_page_line (page, "%*s… and %s more; --limit 0 shows all", indent + GAP, "", n_more);
}
/* NOLINTEND(misc-no-recursion) */

void
cprof_table_write_text (const CprofTable *table, const CprofTextPage *page)
{
  write_table (table, 0, page);
}

/* Users' text goes in a code span, where nothing is a link, a mention or a tag. Its fence is longer
 * than any run of backticks in it. A bar would end the cell even there. */
static void
write_code_span (const char *text, CprofOutput *output)
{
  g_autoptr (GString) fence = g_string_new ("`");
  g_autoptr (GString) code = g_string_new (text);

  while (strstr (text, fence->str) != NULL)
    g_string_append_c (fence, '`');
  g_string_replace (code, "\\|", "\\ |", 0);
  g_string_replace (code, "|", "\\|", 0);
  cprof_output_printf (output, "%s %s %s", fence->str, code->str, fence->str);
}

void
cprof_markdown_write_name (const char *name, CprofOutput *output)
{
  g_autofree char *text = cprof_text_printable (name);

  write_code_span (text, output);
}

static void
write_markdown_row (const CprofTable *table, guint row, const GArray *slots, CprofOutput *output)
{
  for (guint i = 0; i < slots->len; i++)
    {
      const CprofTableColumn *column = g_array_index (slots, Slot, i).column;
      g_autofree char *text = format_cell (table, row, &g_array_index (slots, Slot, i), 0);

      cprof_output_puts (output, "| ");
      if (row != HEADINGS && *text != '\0' && cprof_column_is_text (column)
          && column->type != CPROF_COLUMN_WORD)
        write_code_span (text, output);
      else
        cprof_output_puts (output, text);
      cprof_output_putc (output, ' ');
    }
  cprof_output_puts (output, "|\n");
}

void
cprof_table_write_markdown (const CprofTable *table, guint limit, CprofOutput *output)
{
  g_autofree const CprofTableColumn **columns =
      cprof_table_class_list (table->klass, CPROF_IN_TEXT);
  guint n_rows = cprof_table_n_rows (table), n_shown = MIN (n_rows, limit);
  g_autoptr (GArray) slots = measure (table, columns, n_shown, 0);

  if (n_rows == 0)
    return;
  write_markdown_row (table, HEADINGS, slots, output);
  for (guint i = 0; i < slots->len; i++)
    cprof_output_puts (
        output, cprof_column_is_text (g_array_index (slots, Slot, i).column) ? "|---" : "|--:");
  cprof_output_puts (output, "|\n");
  for (guint row = 0; row < n_shown; row++)
    write_markdown_row (table, row, slots, output);
  if (n_shown < n_rows)
    cprof_output_printf (output, "\n… and %u more\n", n_rows - n_shown);
}
