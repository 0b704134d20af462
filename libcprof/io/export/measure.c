/* Picks the measurements for an export, and shows sections and samples as one kind of stack. */
#include "io/export/measure.h"

#include "util/text.h"

gboolean
cprof_measure_is_wanted (CprofCatalog *catalog, const CprofExportOptions *options, uint32_t source)
{
  if (source == CPROF_SOURCE_SECTIONS)
    return options->source == CPROF_TRACE_SOURCE_SECTIONS
           || (options->source == CPROF_TRACE_SOURCE_AUTO && options->event == NULL);
  return options->source != CPROF_TRACE_SOURCE_SECTIONS
         && (options->event == NULL
             || g_str_equal (options->event, cprof_measure_name (catalog, source)));
}

const char *
cprof_measure_name (CprofCatalog *catalog, uint32_t source)
{
  return source == CPROF_SOURCE_SECTIONS ? "sections" : cprof_catalog_event (catalog, source)->name;
}

const char *
cprof_measure_unit (CprofCatalog *catalog, uint32_t source)
{
  return source == CPROF_SOURCE_SECTIONS ? CPROF_UNIT_NS
                                         : cprof_catalog_event (catalog, source)->unit;
}

static gboolean
has_weight (const CprofSummary *summary, uint32_t source)
{
  if (source != CPROF_SOURCE_SECTIONS)
    return g_array_index (summary->events, CprofEventStats, source).weight > 0;
  for (guint i = 0; i < summary->paths->len; i++)
    if (g_array_index (summary->paths, CprofPath, i).self_ns > 0)
      return TRUE;
  return FALSE;
}

static void
offer (GArray *sources, const CprofSummary *summary, const CprofExportOptions *options,
       uint32_t source)
{
  if (cprof_measure_is_wanted (summary->catalog, options, source) && has_weight (summary, source))
    g_array_append_val (sources, source);
}

static gboolean
is_waiting (CprofCatalog *catalog, uint32_t source)
{
  return source != CPROF_SOURCE_SECTIONS
         && cprof_catalog_event_is (catalog, source, CPROF_SAMPLED_WAITS);
}

static void
offer_events (GArray *sources, const CprofSummary *summary, const CprofExportOptions *options,
              uint32_t flags)
{
  for (uint32_t event = 0; event < summary->events->len; event++)
    if ((cprof_catalog_event (summary->catalog, event)->flags
         & (CPROF_SAMPLED_WAITS | CPROF_SAMPLED_HEAP))
        == flags)
      offer (sources, summary, options, event);
}

GArray *
cprof_measure_list (const CprofSummary *summary, const CprofExportOptions *options)
{
  GArray *sources = g_array_new (FALSE, FALSE, sizeof (uint32_t));

  offer_events (sources, summary, options, 0);
  offer (sources, summary, options, CPROF_SOURCE_SECTIONS);
  offer_events (sources, summary, options, CPROF_SAMPLED_HEAP);
  offer_events (sources, summary, options, CPROF_SAMPLED_WAITS);
  return sources;
}

static char *
dup_choice_note (CprofCatalog *catalog, const GArray *sources)
{
  GString *note = g_string_new (NULL);

  g_string_printf (note, "this format holds one kind of measurement, here %s; for another, use",
                   cprof_measure_name (catalog, g_array_index (sources, uint32_t, 0)));
  for (guint i = 1; i < sources->len; i++)
    {
      uint32_t other = g_array_index (sources, uint32_t, i);

      g_string_append_printf (note, "%s --%s %s", i > 1 ? " or" : "",
                              other == CPROF_SOURCE_SECTIONS ? "source" : "event",
                              cprof_measure_name (catalog, other));
    }
  return g_string_free (note, FALSE);
}

static gboolean
has_unfinished (const CprofSummary *summary)
{
  for (guint i = 0; i < summary->sections->len; i++)
    if (g_array_index (summary->sections, CprofSectionStats, i).n_unfinished > 0)
      return TRUE;
  return FALSE;
}

gboolean
cprof_measure_pick (const CprofSummary *summary, const CprofExportOptions *options,
                    uint32_t *source, GPtrArray *warnings, GError **error)
{
  g_autoptr (GArray) sources = cprof_measure_list (summary, options);

  if (sources->len == 0 && summary->sections->len > 0
      && cprof_measure_is_wanted (summary->catalog, options, CPROF_SOURCE_SECTIONS))
    {
      g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY,
                           "the sections are async or take no time, so they make no stacks; the "
                           "perfetto, chrome and csv formats show them");
      return FALSE;
    }
  if (sources->len == 0)
    return cprof_measure_fail (summary->catalog, options, error);

  *source = g_array_index (sources, uint32_t, 0);
  /* Most recordings have waits, and nobody expects those unasked. */
  if (warnings != NULL && sources->len > 1
      && !is_waiting (summary->catalog, g_array_index (sources, uint32_t, 1)))
    g_ptr_array_add (warnings, dup_choice_note (summary->catalog, sources));
  if (warnings != NULL && *source == CPROF_SOURCE_SECTIONS && has_unfinished (summary))
    g_ptr_array_add (warnings, g_strdup ("unfinished sections count for as long as they were seen, "
                                         "though the times of `cprof report` leave them out"));
  return TRUE;
}

gboolean
cprof_measure_fail (CprofCatalog *catalog, const CprofExportOptions *options, GError **error)
{
  static const char *const lacks[] = {
    [CPROF_TRACE_SOURCE_AUTO] = "no sections and no samples",
    [CPROF_TRACE_SOURCE_SECTIONS] = "no sections",
    [CPROF_TRACE_SOURCE_SAMPLES] = "no samples",
  };
  g_autoptr (GString) text =
      g_string_new (cprof_filter_selects (options->filter) ? "that part of the" : "the");

  if (options->event == NULL)
    g_string_append_printf (text, " trace has %s", lacks[options->source]);
  else
    {
      g_string_append_printf (text, " trace has no samples of \"%s\"", options->event);
      for (uint32_t event = 0; event < cprof_catalog_n_events (catalog); event++)
        g_string_append_printf (text, "%s%s", event == 0 ? "; its events are " : ", ",
                                cprof_measure_name (catalog, event));
    }
  g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY, text->str);
  return FALSE;
}

CprofCallTree *
cprof_measure_call_tree (const CprofSummary *summary, const CprofExportOptions *options,
                         uint32_t source, GError **error)
{
  CprofCallTreeOptions shape = {
    .source = source,
    .bottom_up = options->bottom_up,
    .by_function = !options->by_line,
  };

  return cprof_call_tree_new (summary, &shape, options->progress, error);
}

static const GArray *
stack_weights (const CprofSummary *summary, uint32_t event)
{
  return g_array_index (summary->events, CprofEventStats, event).stack_weights;
}

uint32_t
cprof_measure_n_stacks (const CprofSummary *summary, uint32_t source)
{
  return source == CPROF_SOURCE_SECTIONS ? summary->paths->len
                                         : stack_weights (summary, source)->len;
}

CprofMeasureStack
cprof_measure_stack (const CprofSummary *summary, uint32_t source, uint32_t index)
{
  static const CprofSite other = { .name = "[other]" };
  const CprofStack *stack;

  if (source == CPROF_SOURCE_SECTIONS)
    {
      const CprofPath *path = &g_array_index (summary->paths, CprofPath, index);

      return (CprofMeasureStack){
        path->parent,
        path->site == CPROF_NONE ? &other : cprof_catalog_site (summary->catalog, path->site),
        (double) path->self_ns,
      };
    }
  stack = cprof_catalog_stack (summary->catalog, index);
  return (CprofMeasureStack){
    stack->parent,
    cprof_catalog_site (summary->catalog, stack->site),
    g_array_index (stack_weights (summary, source), double, index),
  };
}

/* Returns the name that the frames past the limit have most often. */
static const char *
find_repeated_name (const CprofSummary *summary, uint32_t source, const uint32_t *cuts)
{
  g_autoptr (GHashTable) counts = g_hash_table_new (NULL, NULL);
  const char *commonest = "";
  guint most = 0;

  for (uint32_t i = 0; i < cprof_measure_n_stacks (summary, source); i++)
    if (cuts[i] != CPROF_NONE)
      {
        const char *name = cprof_measure_stack (summary, source, i).site->name;
        guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, name)) + 1;

        g_hash_table_insert (counts, (gpointer) name, GUINT_TO_POINTER (count));
        if (count > most)
          {
            most = count;
            commonest = name;
          }
      }
  return commonest;
}

uint32_t *
cprof_measure_cut (const CprofSummary *summary, uint32_t source, GPtrArray *warnings)
{
  uint32_t n_stacks = cprof_measure_n_stacks (summary, source);
  g_autofree uint32_t *depths = g_new (uint32_t, n_stacks);
  g_autofree uint32_t *cuts = g_new (uint32_t, n_stacks);
  g_autofree char *name = NULL;
  uint64_t n_deep_frames = 0;
  uint64_t n_written = 0;
  uint32_t deepest = 0;

  for (uint32_t i = 0; i < n_stacks; i++)
    {
      CprofMeasureStack stack = cprof_measure_stack (summary, source, i);

      depths[i] = stack.parent == CPROF_NONE ? 1 : depths[stack.parent] + 1;
      cuts[i] = CPROF_NONE;
      if (depths[i] <= CPROF_EXPORT_MAX_DEPTH)
        continue;
      cuts[i] = depths[i] == CPROF_EXPORT_MAX_DEPTH + 1 ? i : cuts[stack.parent];
      n_deep_frames++;
      if (stack.self > 0)
        {
          n_written += depths[i] - CPROF_EXPORT_MAX_DEPTH;
          deepest = MAX (deepest, depths[i]);
        }
    }
  if (n_written <= CPROF_EXPORT_MAX_REPEATS * n_deep_frames)
    return NULL;

  name = cprof_text_printable (find_repeated_name (summary, source, cuts));
  g_ptr_array_add (warnings,
                   g_strdup_printf ("stacks are cut at a depth of %d, of %u, and \"[deeper]\" "
                                    "stands for the rest, which is mostly \"%s\"%s",
                                    CPROF_EXPORT_MAX_DEPTH, deepest, name,
                                    source == CPROF_SOURCE_SECTIONS
                                        ? "; check that each of its begins has an end"
                                        : ""));
  return g_steal_pointer (&cuts);
}

CprofMeasureStack
cprof_measure_cut_stack (const CprofSummary *summary, uint32_t source, const uint32_t *cuts,
                         uint32_t index)
{
  static const CprofSite deeper = { .name = "[deeper]" };
  CprofMeasureStack stack = cprof_measure_stack (summary, source, index);

  if (cuts != NULL && cuts[index] != CPROF_NONE)
    {
      stack.parent = cprof_measure_stack (summary, source, cuts[index]).parent;
      stack.site = &deeper;
    }
  return stack;
}
