/* Lays out the rows of `cprof annotate`, and folds the long stretches that have no weight. */
#include "annotate/print.h"

#include "util/text.h"

#include <inttypes.h>
#include <math.h>

#define SHARE_WIDTH 6
#define FOLD_MARK "⋮"
/* Rows with this share of the function stand out on a terminal. */
#define HOT_SHARE 0.05
#define INSTRUCTION_WIDTH 40

static void
append_share (GString *row, double weight, double whole)
{
  long tenths = lround (1000 * weight / whole);

  if (weight <= 0)
    g_string_append_printf (row, "%*s ", SHARE_WIDTH, "");
  else if (tenths == 0)
    g_string_append_printf (row, "%*s ", SHARE_WIDTH, "<0.1%");
  else
    g_string_append_printf (row, "%3ld.%ld%% ", tenths / 10, tenths % 10);
}

G_GNUC_PRINTF (4, 5)
static void
print_row (const CprofAnnotatePrinter *self, double total, double own, const char *format, ...)
{
  g_autoptr (GString) row = g_string_new (NULL);
  int width = self->page->width;
  va_list args;

  append_share (row, total, self->listing->whole);
  append_share (row, own, self->listing->whole);
  va_start (args, format);
  g_string_append_vprintf (row, format, args);
  va_end (args);
  if (width > 1 && g_utf8_strlen (row->str, -1) > width)
    g_string_append (
        g_string_truncate (row, g_utf8_offset_to_pointer (row->str, width - 1) - row->str), "…");

  if (total >= HOT_SHARE * self->listing->total)
    cprof_text_page_title (self->page, g_strchomp (row->str));
  else
    cprof_text_page_line (self->page, "%s", g_strchomp (row->str));
}

static void
print_headings (const CprofAnnotatePrinter *self, const char *rest)
{
  cprof_text_page_line (self->page, "%*s %*s %s", SHARE_WIDTH, "Total", SHARE_WIDTH, "Self", rest);
}

static void
print_line (const CprofAnnotatePrinter *self, uint32_t line)
{
  const CprofListedLine *listed = cprof_listing_find_line (self->listing, line);

  print_row (self, listed != NULL ? listed->total : 0, listed != NULL ? listed->self : 0,
             "%6" PRIu32 "  %s", line, cprof_source_lines_get (self->source, line) ?: "");
}

/* Whether @text is a brace that stands no deeper than @head, the function's first line. */
static gboolean
closes_function (const char *text, const char *head)
{
  size_t indent = strspn (text, " ");

  return head != NULL && text[indent] == '}' && indent <= strspn (head, " ");
}

/* Prints the lines after @done and before @next, leaving out those far from both. */
static void
print_between (const CprofAnnotatePrinter *self, uint32_t done, uint32_t next)
{
  uint32_t end = MIN (next, self->source->lines->len + 1);

  for (uint32_t line = done + 1; line < end; line++)
    if (line - done <= self->context || next - line <= self->context || next - done == 2)
      print_line (self, line);
    else if (line - done - 1 == self->context)
      print_row (self, 0, 0, "%5s" FOLD_MARK, "");
}

void
cprof_annotate_print_lines (const CprofAnnotatePrinter *self)
{
  const CprofListing *listing = self->listing;
  uint32_t first = cprof_catalog_site (listing->catalog, listing->function)->function_line;
  const char *head = cprof_source_lines_get (self->source, first), *text;
  const CprofListedLine *lineless = cprof_listing_find_line (listing, 0);
  uint32_t done = 0;

  if (lineless != NULL && listing->lines->len == 1)
    return;
  print_headings (self, "  Line");
  for (guint i = lineless != NULL; i < listing->lines->len; i++)
    {
      uint32_t line = g_array_index (listing->lines, CprofListedLine, i).line;

      if (done == 0 && head != NULL && first < line)
        print_line (self, done = first);
      if (done != 0)
        print_between (self, done, line);
      print_line (self, done = line);
    }

  for (guint n = 0; n < self->context && done != first; n++)
    {
      text = cprof_source_lines_get (self->source, done);
      if (text == NULL || closes_function (text, head) || done == self->source->lines->len)
        break;
      print_line (self, ++done);
    }
  if (lineless != NULL)
    print_row (self, lineless->total, lineless->self, "%6s  (code that has no line)", "");
}

/* Returns a flag for each instruction: whether one within @context of it has weight. */
static guint8 *
mark_shown (const GArray *instructions, guint context)
{
  guint8 *is_shown = g_new0 (guint8, instructions->len);

  for (guint i = 0; i < instructions->len; i++)
    if (g_array_index (instructions, CprofInstruction, i).total > 0)
      {
        guint before = MIN (i, context), after = MIN (instructions->len - 1 - i, context);

        memset (is_shown + i - before, TRUE, before + 1 + after);
      }
  return is_shown;
}

static void
print_block (const CprofAnnotatePrinter *self, const CprofCodeBlock *block)
{
  g_autofree guint8 *is_shown = mark_shown (block->instructions, self->context);
  uint32_t line = 0;

  for (guint i = 0; i < block->instructions->len; i++)
    {
      const CprofInstruction *one = &g_array_index (block->instructions, CprofInstruction, i);
      const char *text = cprof_source_lines_get (self->source, one->line) ?: "";

      if ((i == 0 || is_shown[i - 1]) && (!is_shown[i] || one->follows_gap))
        print_row (self, 0, 0, "%8s" FOLD_MARK, "");
      if (!is_shown[i])
        {
          line = 0;
          continue;
        }
      if (one->line != line && one->line != 0)
        print_row (self, 0, 0, "%" PRIu32 ": %s", one->line, text + strspn (text, " "));
      line = one->line;
      print_row (self, one->total, one->self, "%9" PRIx64 "  %-*s%s%s", one->address,
                 INSTRUCTION_WIDTH, one->text, one->inlined != NULL ? "  in " : "",
                 one->inlined ?: "");
    }
}

void
cprof_annotate_print_assembly (const CprofAnnotatePrinter *self, const CprofAssembly *assembly)
{
  print_headings (self, "  Address");
  for (guint i = 0; i < assembly->blocks->len; i++)
    {
      const CprofCodeBlock *block = &g_array_index (assembly->blocks, CprofCodeBlock, i);

      if (i > 0)
        cprof_output_putc (self->page->output, '\n');
      if (block->host != NULL)
        print_row (self, 0, 0, "Inlined into %s:", block->host);
      print_block (self, block);
    }
  if (assembly->n_left_out > 0)
    cprof_text_page_line (self->page, "Lighter copies left out: %u. --limit 0 shows all.",
                          assembly->n_left_out);
  if (assembly->in_other_builds > 0)
    print_row (self, assembly->in_other_builds, 0, "(in other builds of the module)");
  if (self->listing->unaddressed > 0)
    print_row (self, self->listing->unaddressed, 0, "(in stacks that have no addresses)");
}
