/* The functions of cprof-trace.h that load, export and walk a trace. */
#include "events/filter-options.h"
#include "io/export/measure.h"
#include "load/convert.h"
#include "load/load.h"

/* The public options in the library's own terms. It points into itself, so it never moves. */
typedef struct
{
  const CprofTraceOptions *given;
  CprofExportOptions options;
  CprofFilterOptions *threads;
  CprofPalette *palette;
  CprofFilter filter;
  CprofProgress progress;
} Request;

static void
clear_request (Request *request)
{
  g_clear_pointer (&request->threads, cprof_filter_options_free);
  g_clear_pointer (&request->palette, cprof_palette_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, clear_request)

static gboolean
report_progress (double fraction, gpointer data, GError **error)
{
  const CprofTraceOptions *given = data;

  if (given->progress (fraction, given->progress_data))
    return TRUE;
  g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED, "cancelled");
  return FALSE;
}

/* Returns what is wrong with @given, or NULL. */
static const char *
find_nonsense (const CprofTraceOptions *given)
{
  if (given->from_ns < 0 || given->to_ns < 0 || given->stretch_ns < 0)
    return "a time is negative";
  if (given->to_ns != 0 && given->to_ns <= given->from_ns)
    return "to_ns is not after from_ns";
  if ((guint) given->source > CPROF_TRACE_SOURCE_SAMPLES)
    return "source is not a CprofTraceSource";
  /* Unknown bits are refused, so that a later release can give them a meaning. */
  if (given->flags >= 2 * CPROF_TRACE_DROP_COMMON_FRAMES)
    return "flags has a bit that is not a CprofTraceFlags";
  if (given->source == CPROF_TRACE_SOURCE_SECTIONS && given->event != NULL)
    return "event picks samples, but source is sections";
  if (given->table != NULL && !g_strv_contains (cprof_export_table_names (), given->table))
    return "table is not sections, functions, memory or series";
  return NULL;
}

static gboolean
init_filter (Request *request, GError **error)
{
  const CprofTraceOptions *given = request->given;
  const CprofFilter *of_threads;

  request->threads = cprof_filter_options_new (NULL, NULL, given->threads, error);
  if (request->threads == NULL)
    return FALSE;
  of_threads = cprof_filter_options_filter (request->threads);
  request->filter = of_threads != NULL ? *of_threads : CPROF_FILTER_ALL;
  request->filter.from_ns = given->from_ns;
  if (given->to_ns != 0)
    request->filter.to_ns = given->to_ns;
  if (of_threads != NULL || given->from_ns != 0 || given->to_ns != 0)
    request->options.filter = &request->filter;
  return TRUE;
}

static gboolean
init_request (Request *request, const CprofTraceOptions *given, gboolean has_colors, GError **error)
{
  static const CprofTraceOptions defaults = { 0 };
  const char *nonsense;

  request->given = given = given != NULL ? given : &defaults;
  nonsense = find_nonsense (given);
  if (nonsense != NULL)
    {
      g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT, "options: %s", nonsense);
      return FALSE;
    }
  if (has_colors)
    request->palette = cprof_export_palette_load (given->color_file, given->color_by, error);
  if (has_colors && request->palette == NULL)
    return FALSE;

  request->progress = (CprofProgress){ report_progress, (gpointer) given };
  request->options = (CprofExportOptions){
    .title = given->title,
    .source = given->source,
    .event = given->event,
    .palette = request->palette,
    .progress = given->progress != NULL ? &request->progress : NULL,
    .by_line = (given->flags & CPROF_TRACE_BY_LINE) != 0,
    .bottom_up = (given->flags & CPROF_TRACE_BOTTOM_UP) != 0,
    .compress = (given->flags & CPROF_TRACE_COMPRESS) != 0,
    .no_sample_spans = (given->flags & CPROF_TRACE_NO_SAMPLE_SPANS) != 0,
    .drop_common_frames = (given->flags & CPROF_TRACE_DROP_COMMON_FRAMES) != 0,
    .stretch_ns = given->stretch_ns,
    .table = given->table,
  };
  return init_filter (request, error);
}

CprofTrace *
cprof_trace_load (const char *path, const CprofTraceOptions *options, GError **error)
{
  g_auto (Request) request = { 0 };
  CprofLoadOptions load = { 0 };

  g_return_val_if_fail (path != NULL, NULL);
  if (!init_request (&request, options, FALSE, error))
    return NULL;
  load.filter = request.options.filter;
  load.progress = request.options.progress;
  return cprof_load (path, &load, error);
}

const char *
cprof_trace_title (const CprofTrace *trace)
{
  return cprof_catalog_info (cprof_trace_catalog (trace))->title;
}

char **
cprof_trace_dup_warnings (const CprofTrace *trace)
{
  return cprof_catalog_dup_warnings (cprof_trace_catalog (trace));
}

char **
cprof_trace_dup_events (const CprofTrace *trace)
{
  CprofCatalog *catalog = cprof_trace_catalog (trace);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (uint32_t event = 0; event < cprof_catalog_n_events (catalog); event++)
    g_strv_builder_add (names, cprof_catalog_event (catalog, event)->name);
  return g_strv_builder_end (names);
}

static const CprofExportFormat *
init_export (Request *request, const char *name, const char *output,
             const CprofTraceOptions *options, GError **error)
{
  const CprofExportFormat *format =
      name != NULL ? cprof_export_format_find (name) : cprof_export_format_for_path (output);

  if (format == NULL)
    g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                 "\"%s\" names no export format", name != NULL ? name : output);
  else if (init_request (request, options, format->traits & CPROF_EXPORT_HAS_GRAPH, error))
    return format;
  return NULL;
}

gboolean
cprof_trace_export (const CprofTrace *trace, const char *format, const char *output,
                    const CprofTraceOptions *options, char ***warnings, GError **error)
{
  g_auto (Request) request = { 0 };
  const CprofExportFormat *found;

  g_return_val_if_fail (trace != NULL && output != NULL, FALSE);
  found = init_export (&request, format, output, options, error);
  return found != NULL
         && cprof_export (&(CprofExportInput){ trace }, found, &request.options, output, warnings,
                          error);
}

gboolean
cprof_trace_convert (const char *input, const char *format, const char *output,
                     const CprofTraceOptions *options, char ***warnings, GError **error)
{
  g_auto (Request) request = { 0 };
  const CprofExportFormat *found;

  g_return_val_if_fail (input != NULL && output != NULL, FALSE);
  found = init_export (&request, format, output, options, error);
  return found != NULL
         && cprof_export_file (input, found, &request.options, output, warnings, error);
}

static guint
status_of (const CprofSite *site)
{
  static const guint pairs[][2] = {
    { CPROF_SITE_INLINED, CPROF_TRACE_NODE_INLINED },
    { CPROF_SITE_ALLOCATOR, CPROF_TRACE_NODE_ALLOCATOR },
    { CPROF_SITE_LOCK, CPROF_TRACE_NODE_LOCK },
    { CPROF_SITE_KERNEL, CPROF_TRACE_NODE_KERNEL },
    { CPROF_SITE_TRUNCATED, CPROF_TRACE_NODE_TRUNCATED },
  };
  guint status = 0;

  for (size_t i = 0; i < G_N_ELEMENTS (pairs); i++)
    if (site->flags & pairs[i][0])
      status |= pairs[i][1];
  return status;
}

static CprofTraceNode
describe_node (const Request *request, const CprofCallTree *tree, uint32_t index)
{
  const CprofNode *node = &tree->nodes[index];
  const CprofSite *site =
      node->site != CPROF_NONE ? cprof_catalog_site (tree->catalog, node->site) : NULL;
  CprofTraceNode result = {
    .depth = node->depth,
    .start = node->offset / tree->nodes[0].total,
    .end = (node->offset + node->total) / tree->nodes[0].total,
    .total = node->total,
    .self = node->self,
    .unit = tree->unit,
    .name = cprof_call_tree_name (tree, index),
    .color = cprof_palette_color (request->palette, site, request->given->flags & CPROF_TRACE_DARK),
  };

  result.label_color = cprof_color_for_label (result.color);
  if (site != NULL)
    {
      result.name = site->bare_name ?: result.name;
      result.function = cprof_site_is_function (site) ? site->name : NULL;
      result.subsystem = site->subsystem;
      result.module = site->module;
      result.file = site->file;
      result.line = site->line;
      result.status = status_of (site);
    }
  return result;
}

gboolean
cprof_trace_walk (const CprofTrace *trace, const CprofTraceOptions *options,
                  CprofTraceWalkFunc func, gpointer data, GError **error)
{
  g_auto (Request) request = { 0 };
  g_autoptr (CprofSummary) summary = NULL;
  g_autoptr (CprofCallTree) tree = NULL;
  uint32_t source;

  g_return_val_if_fail (trace != NULL && func != NULL, FALSE);
  if (!init_request (&request, options, TRUE, error))
    return FALSE;
  summary = cprof_summarize (trace, request.options.filter, CPROF_SUMMARY_PATHS,
                             request.options.progress, error);
  if (summary == NULL || !cprof_measure_pick (summary, &request.options, &source, NULL, error))
    return FALSE;
  tree = cprof_measure_call_tree (summary, &request.options, source, error);
  if (tree == NULL)
    return FALSE;

  for (uint32_t i = 0; i < tree->n_nodes;)
    {
      CprofTraceNode node = describe_node (&request, tree, i);
      CprofTraceWalkStep step = func (&node, data);

      if (step == CPROF_TRACE_WALK_STOP)
        break;
      i = step == CPROF_TRACE_WALK_SKIP_CHILDREN ? tree->nodes[i].end : i + 1;
    }
  return TRUE;
}
