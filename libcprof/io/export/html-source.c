/* Writes excerpts of stored source files as tables. A line is written once at most, so the page
 * grows no faster than the trace. */
#include "io/export/html-source.h"

#include "analysis/source/text.h"
#include "analysis/tables/tables.h"
#include "io/export/measure.h"
#include "io/export/tables.h"
#include "util/escape.h"

#include <math.h>

#define N_LINES_AROUND 6
#define MAX_EVENTS 6
/* A line with this share of an event stands out. */
#define HOT_SHARE 0.05

/* A line that a site names. */
typedef struct
{
  uint32_t line;
  double shares[MAX_EVENTS];
} Mark;

typedef struct
{
  const CprofStoredSource *source;
  GArray *marks; /* in any order, and several for one line */
  double top_share;
} Excerpt;

typedef struct
{
  CprofCatalog *catalog;
  GHashTable *by_source;
  GHashTable *by_spelling; /* NULL for a file that is not stored */
  GPtrArray *excerpts;
  uint32_t events[MAX_EVENTS];
  guint n_events;
} Excerpts;

static char *
dup_id (const CprofStoredSource *source, uint32_t line)
{
  return g_strdup_printf ("source-%x-%u", g_str_hash (source->file), line);
}

char *
cprof_html_source_id (CprofCatalog *catalog, const char *file, uint32_t line)
{
  const CprofStoredSource *source =
      cprof_stored_sources_find (cprof_catalog_sources (catalog), file);

  return source != NULL && line != 0 ? dup_id (source, line) : NULL;
}

static void
free_excerpt (gpointer data)
{
  g_array_unref (((Excerpt *) data)->marks);
  g_free (data);
}

static Excerpt *
find_excerpt (Excerpts *self, const char *file)
{
  const CprofStoredSource *source;
  gpointer excerpt;

  if (g_hash_table_lookup_extended (self->by_spelling, file, NULL, &excerpt))
    return excerpt;
  source = cprof_stored_sources_find (cprof_catalog_sources (self->catalog), file);
  excerpt = g_hash_table_lookup (self->by_source, source);
  if (source != NULL && excerpt == NULL)
    {
      excerpt = g_memdup2 (&(Excerpt){ source, g_array_new (FALSE, FALSE, sizeof (Mark)) },
                           sizeof (Excerpt));
      g_hash_table_insert (self->by_source, (gpointer) source, excerpt);
      g_ptr_array_add (self->excerpts, excerpt);
    }
  g_hash_table_insert (self->by_spelling, (gpointer) file, excerpt);
  return excerpt;
}

static void
add_mark (Excerpts *self, const char *file, Mark mark)
{
  Excerpt *excerpt = mark.line != 0 ? find_excerpt (self, file) : NULL;

  if (excerpt == NULL)
    return;
  g_array_append_val (excerpt->marks, mark);
  excerpt->top_share = MAX (excerpt->top_share, mark.shares[0]);
}

/* Shares are of the same whole as in the table of @places. */
static void
add_event (Excerpts *self, const CprofTable *places)
{
  uint32_t event = places->scope.event;
  g_autoptr (GArray) lines = cprof_summary_lines (places->scope.summary, event, NULL);

  for (guint i = 0; i < lines->len; i++)
    {
      const CprofFunctionStats *stats = &g_array_index (lines, CprofFunctionStats, i);
      const CprofSite *site = cprof_catalog_site (self->catalog, stats->site);
      Mark mark = { site->line };

      mark.shares[self->n_events] = stats->total / places->whole;
      add_mark (self, site->file, mark);
    }
  self->events[self->n_events++] = event;
}

static int
compare_marks (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const Mark *) a)->line, ((const Mark *) b)->line);
}

static int
compare_excerpts (gconstpointer a, gconstpointer b)
{
  const Excerpt *x = *(const Excerpt *const *) a, *y = *(const Excerpt *const *) b;

  return CPROF_COMPARE (y->top_share, x->top_share) ?: strcmp (x->source->file, y->source->file);
}

static void
write_row (const Excerpts *self, const Excerpt *excerpt, const Mark *row, const char *start,
           const char *end, CprofOutput *output)
{
  g_autofree char *id = dup_id (excerpt->source, row->line);
  g_autofree char *line = g_strndup (start, (gsize) (end - start));
  g_autofree char *text = cprof_source_line_expand (line);
  gboolean is_hot = FALSE;

  for (guint i = 0; i < self->n_events; i++)
    is_hot |= row->shares[i] >= HOT_SHARE;
  cprof_output_printf (output, "<tr id=\"%s\"%s>", id, is_hot ? " class=\"hot\"" : "");
  for (guint i = 0; i < self->n_events; i++)
    {
      long tenths = lround (1000 * MIN (row->shares[i], 1));

      if (tenths > 0)
        cprof_output_printf (output, "<td>%ld.%ld%%</td>", tenths / 10, tenths % 10);
      else
        cprof_output_printf (output, "<td>%s</td>", row->shares[i] > 0 ? "&lt;0.1%" : "");
    }
  cprof_output_printf (output, "<td>%u</td>", row->line);
  cprof_write_template (output, "<td>%s</td></tr>\n", text);
}

static void
write_rows (const Excerpts *self, const Excerpt *excerpt, CprofOutput *output)
{
  const Mark *next = (const Mark *) excerpt->marks->data, *last = next + excerpt->marks->len;
  const char *start = excerpt->source->text;
  uint32_t shown_until = 0, last_shown = 0;

  for (uint32_t line = 1; *start != '\0' && (next < last || line <= shown_until); line++)
    {
      const char *end = strchrnul (start, '\n');
      Mark row = { line };

      for (; next < last && next->line == line; next++, shown_until = line + N_LINES_AROUND)
        for (guint i = 0; i < self->n_events; i++)
          row.shares[i] += next->shares[i];
      if (line <= shown_until || next->line - line <= N_LINES_AROUND)
        {
          if (last_shown + 1 != line)
            cprof_output_printf (output, "<tr><td colspan=\"%u\">⋮</td><td></td></tr>\n",
                                 self->n_events + 1);
          write_row (self, excerpt, &row, start, end, output);
          last_shown = line;
        }
      start = *end != '\0' ? end + 1 : end;
    }
}

static void
write_excerpt (const Excerpts *self, Excerpt *excerpt, CprofOutput *output)
{
  cprof_write_template (output, "<h3>%s <small>%s</small></h3>\n", excerpt->source->file,
                        excerpt->source->may_differ ? "may differ from what was compiled" : "");
  cprof_output_puts (output, "<div class=\"table\"><table>\n<thead><tr>");
  for (guint i = 0; i < self->n_events; i++)
    cprof_write_template (output, "<th>%s</th>",
                          cprof_measure_name (self->catalog, self->events[i]));
  cprof_output_puts (output, "<th>Line</th><th></th></tr></thead>\n<tbody>\n");
  g_array_sort (excerpt->marks, compare_marks);
  write_rows (self, excerpt, output);
  cprof_output_puts (output, "</tbody>\n</table></div>\n");
}

void
cprof_html_write_source (const CprofExportJob *job, const CprofSummary *summary)
{
  CprofOutput *output = job->output;
  g_autoptr (GPtrArray) tables = NULL;
  g_autoptr (GHashTable) by_source = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) by_spelling = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) excerpts = g_ptr_array_new_with_free_func (free_excerpt);
  Excerpts self = { summary->catalog, by_source, by_spelling, excerpts };

  for (uint32_t i = 0; i < cprof_catalog_n_sites (self.catalog); i++)
    {
      const CprofSite *site = cprof_catalog_site (self.catalog, i);

      add_mark (&self, site->file, (Mark){ site->line });
      add_mark (&self, site->file, (Mark){ site->function_line });
    }
  if (excerpts->len == 0)
    return;
  tables = cprof_export_list_tables (job, summary, &cprof_places_table);
  for (guint i = 0; i < MIN (tables->len, MAX_EVENTS); i++)
    add_event (&self, tables->pdata[i]);

  g_ptr_array_sort (excerpts, compare_excerpts);
  cprof_output_puts (output, "<section id=\"source\">\n<h2>Source <small>as stored in the trace; a "
                             "line’s share includes what it calls</small></h2>\n");
  for (guint i = 0; i < excerpts->len; i++)
    write_excerpt (&self, excerpts->pdata[i], output);
  cprof_output_puts (output, "</section>\n");
}
