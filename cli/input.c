/* The options that select a part of a trace, and reading under a meter. */
#include "input.h"

#include "cli.h"
#include "load/load.h"
#include "load/reader.h"
#include "meter.h"

void
cprof_input_clear (CprofInput *input)
{
  g_clear_pointer (&input->from, g_free);
  g_clear_pointer (&input->to, g_free);
  g_clear_pointer (&input->threads, g_strfreev);
  cprof_stack_options_clear (&input->stacks);
  g_clear_pointer (&input->selection, cprof_filter_options_free);
}

static gboolean
parse_selection (GOptionContext *context, GOptionGroup *group, gpointer data, GError **error)
{
  CprofInput *input = data;

  input->selection = cprof_filter_options_new (input->from, input->to,
                                               (const char *const *) input->threads, error);
  if (input->selection != NULL
      && cprof_filter_options_set_stacks (input->selection, &input->stacks, error))
    return TRUE;
  cprof_filter_options_free (input->selection);

  /* GLib frees the values of a parse that fails. */
  *input = (CprofInput){ 0 };
  return FALSE;
}

void
cprof_input_add_options (CprofInput *input, GOptionContext *context)
{
  const GOptionEntry entries[] = {
    { "from", 0, 0, G_OPTION_ARG_STRING, &input->from,
      "Leave out what is before TIME, such as 250ms or 1.5s", "TIME" },
    { "to", 0, 0, G_OPTION_ARG_STRING, &input->to, "Leave out what is at or after TIME", "TIME" },
    { "thread", 0, 0, G_OPTION_ARG_STRING_ARRAY, &input->threads,
      "Keep only this thread: an id, or a name with * and ?; may be repeated", "THREAD" },
    { NULL },
  };
  GOptionGroup *group = g_option_group_new (NULL, NULL, NULL, input, NULL);

  g_option_group_add_entries (group, entries);
  g_option_group_set_parse_hooks (group, NULL, parse_selection);
  g_option_context_set_main_group (context, group);
}

void
cprof_input_add_options_with_stacks (CprofInput *input, GOptionContext *context)
{
  CprofStackOptions *stacks = &input->stacks;
  const GOptionEntry entries[] = {
    { "in", 0, 0, G_OPTION_ARG_STRING, &stacks->in_section,
      "Keep only the samples inside SECTION, on its thread", "SECTION" },
    { "focus", 0, 0, G_OPTION_ARG_STRING, &stacks->focus, "Keep only FUNCTION and what it calls",
      "FUNCTION" },
    { "own-code", 0, 0, G_OPTION_ARG_NONE, &stacks->own_code,
      "Drop library frames, charging them to their own caller" },
    { "own", 0, 0, G_OPTION_ARG_STRING_ARRAY, &stacks->own,
      "Count these names, files or modules as own code; may be repeated", "PATTERN" },
    { "hide", 0, 0, G_OPTION_ARG_STRING_ARRAY, &stacks->hide,
      "Drop these frames, charging them to their callers; may be repeated", "PATTERN" },
    { "fold-recursion", 0, 0, G_OPTION_ARG_NONE, &stacks->fold_recursion,
      "Show a recursive function once in a stack" },
    { "full-names", 0, 0, G_OPTION_ARG_NONE, &stacks->full_names,
      "Never shorten the names of functions" },
    { NULL },
  };

  cprof_input_add_options (input, context);
  g_option_context_add_main_entries (context, entries, NULL);
}

const CprofFilter *
cprof_input_filter (const CprofInput *input)
{
  return cprof_filter_options_filter (input->selection);
}

gboolean
cprof_input_read (const CprofInput *input, const char *path, CprofCatalog *catalog, CprofSink *sink,
                  GError **error)
{
  g_autoptr (CprofCliMeter) meter = cprof_cli_meter_new ("Reading", cprof_path_label (path));

  return cprof_read_filtered (path, cprof_input_filter (input), catalog, sink,
                              cprof_cli_meter_progress (meter), error);
}

CprofSummary *
cprof_input_summarize (const CprofInput *input, const char *path, CprofSummaryFlags flags,
                       GError **error)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, flags);

  if (!cprof_input_read (input, path, catalog, cprof_summarizer_input (summarizer), error))
    return NULL;
  return cprof_summarizer_snapshot (summarizer);
}

CprofTrace *
cprof_input_load (const CprofInput *input, const char *path, GError **error)
{
  g_autoptr (CprofCliMeter) meter = cprof_cli_meter_new ("Loading", cprof_path_label (path));
  CprofLoadOptions options = {
    .filter = cprof_input_filter (input),
    .progress = cprof_cli_meter_progress (meter),
  };

  return cprof_load (path, &options, error);
}

void
cprof_input_print_warnings (CprofCatalog *catalog, const char *path)
{
  g_auto (GStrv) warnings = cprof_catalog_dup_warnings (catalog);

  for (char **warning = warnings; *warning != NULL; warning++)
    cprof_cli_message ("%s: %s", cprof_path_label (path), *warning);
}
