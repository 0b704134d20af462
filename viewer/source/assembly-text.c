/* Lays out the library's assembly for a text view. */
#include "source/assembly-text.h"

#include "common/wording.h"

#include <glib/gi18n.h>
#include <inttypes.h>

#define MAX_BLOCKS 8

static void
end_row (CprofAssemblyText *self, GString *text, uint32_t line)
{
  g_string_append_c (text, '\n');
  g_array_append_val (self->source_lines, line);
}

/* Takes @remark. */
static void
add_remark (CprofAssemblyText *self, GString *text, char *remark)
{
  g_autofree char *line = cprof_word_text (remark);

  g_string_append_printf (text, "// %s", line);
  end_row (self, text, 0);
  g_free (remark);
}

static void
add_block (CprofAssemblyText *self, GString *text, const CprofCodeBlock *block, double whole)
{
  for (guint i = 0; i < block->instructions->len; i++)
    {
      const CprofInstruction *one = &g_array_index (block->instructions, CprofInstruction, i);
      g_autofree char *code = cprof_word_text (one->text);

      if (one->follows_gap)
        add_remark (self, text, g_strdup ("…"));
      /* The precision of 0 leaves a line of 0 blank. */
      g_string_append_printf (text, "%4.0" PRIu32 " %6" PRIx64 "  %s", one->line, one->address,
                              code);
      if (one->inlined != NULL)
        {
          g_autofree char *name = cprof_word_text (one->inlined);

          g_string_append_printf (text, "  // %s", name);
        }
      end_row (self, text, one->line);
      if (one->total > 0)
        g_array_append_vals (
            self->shares,
            &(CprofLineShare){ self->source_lines->len, one->self / whole, one->total / whole }, 1);
    }
}

CprofAssemblyText *
cprof_assembly_text_new (const CprofSummary *summary, uint32_t event, uint32_t function,
                         double unsampled, const CprofProgress *progress, GError **error)
{
  g_autoptr (CprofListing) listing = cprof_listing_new (summary, event, function);
  g_autoptr (CprofAssembly) assembly = cprof_assembly_new (listing, MAX_BLOCKS, progress, error);
  CprofAssemblyText *self;
  GString *text;

  if (assembly == NULL)
    return NULL;
  self = g_new (CprofAssemblyText, 1);
  self->shares = g_array_new (FALSE, FALSE, sizeof (CprofLineShare));
  self->source_lines = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  text = g_string_new (NULL);
  for (guint i = 0; i < assembly->blocks->len; i++)
    {
      const CprofCodeBlock *block = &g_array_index (assembly->blocks, CprofCodeBlock, i);

      if (i > 0)
        end_row (self, text, 0);
      if (block->host != NULL)
        add_remark (self, text, g_strdup_printf (_ ("Inlined into %s"), block->host));
      add_block (self, text, block, listing->whole + unsampled);
    }
  if (listing->unaddressed + assembly->in_other_builds > 0 || assembly->n_left_out > 0)
    {
      double rest = listing->total;
      g_autofree char *share = NULL;

      for (guint i = 0; i < assembly->blocks->len; i++)
        rest -= g_array_index (assembly->blocks, CprofCodeBlock, i).total;
      share = cprof_word_share (MAX (rest, 0), listing->whole + unsampled);
      add_remark (self, text, g_strdup_printf (_ ("In copies that are not shown: %s"), share));
    }
  self->text = g_string_free (text, FALSE);
  return self;
}

void
cprof_assembly_text_free (CprofAssemblyText *self)
{
  g_free (self->text);
  g_array_unref (self->shares);
  g_array_unref (self->source_lines);
  g_free (self);
}

GArray *
cprof_assembly_text_find (const CprofAssemblyText *self, uint32_t line, unsigned *hottest)
{
  const uint32_t *lines = (const uint32_t *) self->source_lines->data;
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (unsigned));
  double most = 0;

  for (unsigned row = 1; line != 0 && row <= self->source_lines->len; row++)
    if (lines[row - 1] == line)
      g_array_append_val (rows, row);
  *hottest = rows->len > 0 ? g_array_index (rows, unsigned, 0) : 0;
  for (guint i = 0; i < self->shares->len; i++)
    {
      const CprofLineShare *share = &g_array_index (self->shares, CprofLineShare, i);

      if (share->total > most && (rows->len == 0 || lines[share->line - 1] == line))
        {
          most = share->total;
          *hottest = share->line;
        }
    }
  return rows;
}
