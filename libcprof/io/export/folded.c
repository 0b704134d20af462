/* Writes folded stacks: frames from the root down joined by ";", then the self weight. */
#include "io/export/long-texts.h"
#include "io/export/measure.h"
#include "io/export/writer.h"
#include "util/text.h"

#include "events/site-cache.h"

/* The stacks that differ in what the format shows: names. */
typedef struct
{
  CprofCatalog *names;   /* its sites are bare names, and its stacks the lines to write */
  GHashTable *site_of;   /* a name in the trace, to its site here plus one */
  double *weights;       /* by stack */
  uint32_t *first_child; /* by stack, with the roots at the end; siblings go by name */
  uint32_t *next_sibling;
  const char **shown; /* by site: its name as it is written */
} Lines;

/* The format has no escapes, so what would split, trim or hide a name is replaced. */
static char *
dup_frame_text (const char *name)
{
  g_autofree char *text = g_strdelimit (g_strstrip (cprof_text_printable (name)), ";", ':');

  if (*text == '\0')
    return g_strdup ("[unnamed]");
  if (*text == '#' || g_str_has_prefix (text, "//") || g_str_has_prefix (text, "\ufeff"))
    return g_strconcat ("\\", text, NULL);
  return g_steal_pointer (&text);
}

static uint32_t
intern_name (Lines *lines, const char *name)
{
  uint32_t known = GPOINTER_TO_UINT (g_hash_table_lookup (lines->site_of, name));

  if (known == 0)
    {
      g_autofree char *text = dup_frame_text (name);

      known = cprof_catalog_intern_site (lines->names, &(CprofSite){ .name = text }) + 1;
      g_hash_table_insert (lines->site_of, (gpointer) name, GUINT_TO_POINTER (known));
    }
  return known - 1;
}

static void
merge_stacks (Lines *lines, const CprofSummary *summary, uint32_t source, GPtrArray *warnings)
{
  g_autofree uint32_t *cuts = cprof_measure_cut (summary, source, warnings);
  uint32_t n_stacks = cprof_measure_n_stacks (summary, source);
  g_autofree uint32_t *line_of = g_new (uint32_t, n_stacks);

  lines->weights = g_new0 (double, n_stacks);
  for (uint32_t i = 0; i < n_stacks; i++)
    {
      CprofMeasureStack stack = cprof_measure_cut_stack (summary, source, cuts, i);

      line_of[i] = cprof_catalog_intern_stack (
          lines->names, stack.parent == CPROF_NONE ? CPROF_NONE : line_of[stack.parent],
          intern_name (lines, cprof_site_export_name (summary->catalog, stack.site)));
      lines->weights[line_of[i]] += stack.self;
    }
}

static const char *
last_name (CprofCatalog *names, uint32_t stack)
{
  return cprof_catalog_site (names, cprof_catalog_stack (names, stack)->site)->name;
}

static int
compare_last_names (gconstpointer a, gconstpointer b, gpointer names)
{
  const char *first = last_name (names, *(const uint32_t *) a);
  const char *second = last_name (names, *(const uint32_t *) b);

  return first == second ? 0 : strcmp (first, second);
}

static void
link_siblings (Lines *lines)
{
  uint32_t n_stacks = cprof_catalog_n_stacks (lines->names);
  g_autoptr (GArray) order = g_array_sized_new (FALSE, FALSE, sizeof (uint32_t), n_stacks);

  lines->next_sibling = g_new (uint32_t, n_stacks);
  lines->first_child = g_new (uint32_t, n_stacks + 1);
  memset (lines->first_child, 0xff, (n_stacks + 1) * sizeof (uint32_t));
  for (uint32_t i = 0; i < n_stacks; i++)
    g_array_append_val (order, i);
  g_array_sort_with_data (order, compare_last_names, lines->names);

  for (uint32_t i = n_stacks; i-- > 0;)
    {
      uint32_t stack = g_array_index (order, uint32_t, i);
      uint32_t parent = MIN (cprof_catalog_stack (lines->names, stack)->parent, n_stacks);

      lines->next_sibling[stack] = lines->first_child[parent];
      lines->first_child[parent] = stack;
    }
}

/* Whether long names would take too much of the file. */
static gboolean
must_shorten (const Lines *lines)
{
  typedef struct
  {
    double n_bytes;
    double n_excess;
  } Size;
  uint32_t n_sites = cprof_catalog_n_sites (lines->names);
  uint32_t n_stacks = cprof_catalog_n_stacks (lines->names);
  g_autofree Size *of_name = g_new0 (Size, n_sites);
  g_autofree Size *of_line = g_new0 (Size, n_stacks);
  Size total = { 0 };
  double n_distinct = 0;

  for (uint32_t i = 0; i < n_sites; i++)
    {
      const char *name = cprof_catalog_site (lines->names, i)->name;
      double length = (double) strlen (name);

      of_name[i] = (Size){ length + 1, 0 };
      if (cprof_text_may_be_shortened (name))
        of_name[i].n_excess = length - CPROF_EXPORT_MAX_TEXT_BYTES;
      n_distinct += of_name[i].n_excess;
    }
  for (uint32_t i = 0; i < n_stacks; i++)
    {
      const CprofStack *stack = cprof_catalog_stack (lines->names, i);
      Size callers = stack->parent != CPROF_NONE ? of_line[stack->parent] : (Size){ 0 };

      of_line[i] = (Size){ callers.n_bytes + of_name[stack->site].n_bytes,
                           callers.n_excess + of_name[stack->site].n_excess };
      if (lines->weights[i] > 0)
        total = (Size){ total.n_bytes + of_line[i].n_bytes, total.n_excess + of_line[i].n_excess };
    }
  return cprof_long_text_is_too_much (total.n_excess, n_distinct, total.n_bytes);
}

/* A name is shortened on every line or on none, or a flame graph would split its function. */
static void
choose_names (CprofExportJob *job, Lines *lines)
{
  gboolean shortens = must_shorten (lines);

  lines->shown = g_new (const char *, cprof_catalog_n_sites (lines->names));
  for (uint32_t i = 0; i < cprof_catalog_n_sites (lines->names); i++)
    {
      const char *name = cprof_catalog_site (lines->names, i)->name;

      lines->shown[i] = shortens && cprof_text_may_be_shortened (name)
                            ? cprof_long_text_shorten (job, name)
                            : name;
    }
}

static const char *
shown_name (const Lines *lines, uint32_t stack)
{
  return lines->shown[cprof_catalog_stack (lines->names, stack)->site];
}

/* Walks without recursion, since a stack may be deeper than ours. */
static gboolean
write_lines (CprofExportJob *job, const Lines *lines, GError **error)
{
  g_autoptr (GString) path = g_string_new (NULL); /* with a ";" after each name */
  uint32_t stack = lines->first_child[cprof_catalog_n_stacks (lines->names)];
  uint32_t n_written = 0;

  while (stack != CPROF_NONE)
    {
      uint32_t next = lines->first_child[stack];

      g_string_append_c (g_string_append (path, shown_name (lines, stack)), ';');
      if (lines->weights[stack] > 0)
        {
          g_autofree char *weight = cprof_text_number (lines->weights[stack]);

          cprof_output_write (job->output, path->str, path->len - 1);
          cprof_output_printf (job->output, " %s\n", weight);
          if (++n_written % 256 == 0 && !cprof_export_goes_on (job, error))
            return FALSE;
        }

      while (next == CPROF_NONE && stack != CPROF_NONE)
        {
          g_string_truncate (path, path->len - strlen (shown_name (lines, stack)) - 1);
          next = lines->next_sibling[stack];
          stack = cprof_catalog_stack (lines->names, stack)->parent;
        }
      stack = next;
    }
  return TRUE;
}

static gboolean
write_summary (CprofExportJob *job, const CprofSummary *summary, GError **error)
{
  g_autoptr (CprofCatalog) names = cprof_catalog_new ();
  g_autoptr (GHashTable) site_of = g_hash_table_new (NULL, NULL);
  Lines lines = { names, site_of };
  uint32_t source;
  gboolean ok;

  if (!cprof_measure_pick (summary, job->options, &source, job->warnings, error))
    return FALSE;
  merge_stacks (&lines, summary, source, job->warnings);
  link_siblings (&lines);
  choose_names (job, &lines);
  ok = write_lines (job, &lines, error);
  g_free (lines.weights);
  g_free (lines.first_child);
  g_free (lines.next_sibling);
  g_free (lines.shown);
  return ok;
}

const CprofWriterClass cprof_folded_writer = { .write_summary = write_summary };
