/* `cprof report`: a trace's statistics, as text or JSON. */
#include "report/report.h"

#include "cli.h"
#include "commands.h"
#include "input.h"
#include "load/reader.h"

#include <json-glib/json-glib.h>
#include <stdio.h>

#define DEFAULT_LIMIT 20

static const char *const sort_names[] = {
  [CPROF_SORT_TOTAL] = "total",
  [CPROF_SORT_SELF] = "self",
  [CPROF_SORT_CALLS] = "calls",
  [CPROF_SORT_MAX] = "max",
};

static int
compare_threads (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofThread *x = cprof_catalog_thread (catalog, ((const CprofThreadStats *) a)->thread);
  const CprofThread *y = cprof_catalog_thread (catalog, ((const CprofThreadStats *) b)->thread);
  int order = CPROF_COMPARE (cprof_catalog_process (catalog, x->process)->pid,
                             cprof_catalog_process (catalog, y->process)->pid);

  return order ?: CPROF_COMPARE (x->process, y->process) ?: CPROF_COMPARE (x->tid, y->tid);
}

GArray *
cprof_report_threads (const CprofSummary *summary)
{
  GArray *threads = g_array_copy (summary->threads);

  g_array_sort_with_data (threads, compare_threads, summary->catalog);
  return threads;
}

GPtrArray *
cprof_report_rounds (CprofCatalog *catalog)
{
  GPtrArray *rounds = g_ptr_array_new_with_free_func ((GDestroyNotify) json_object_unref);

  for (uint32_t i = 0; i < cprof_catalog_n_properties (catalog); i++)
    {
      const CprofProperty *property = cprof_catalog_property (catalog, i);
      const char *inner = property->value + (property->value[0] == '{');
      g_autoptr (JsonNode) node = NULL;

      /* A round is flat, and json-glib would recurse as deep as a damaged one nests. */
      if (!g_str_equal (property->key, "calibration.round") || strpbrk (inner, "{[") != NULL)
        continue;
      node = json_from_string (property->value, NULL);
      if (node != NULL && JSON_NODE_HOLDS_OBJECT (node))
        g_ptr_array_add (rounds, json_node_dup_object (node));
    }
  return rounds;
}

static gboolean
parse_sort (const char *text, CprofSort *sort)
{
  for (size_t i = 0; i < G_N_ELEMENTS (sort_names); i++)
    if (g_strcmp0 (text, sort_names[i]) == 0)
      {
        *sort = i;
        return TRUE;
      }
  return FALSE;
}

int
cprof_cmd_report (int argc, char **argv)
{
  gboolean as_json = FALSE;
  g_autofree char *limit_text = NULL;
  g_autofree char *sort_text = NULL;
  const GOptionEntry entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print everything as JSON" },
    { "limit", 'n', 0, G_OPTION_ARG_STRING, &limit_text,
      "Show at most N rows of each table (default 20; 0 shows all)", "N" },
    { "sort", 's', 0, G_OPTION_ARG_STRING, &sort_text, "Sort by total, self, calls or max", "KEY" },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("FILE");
  g_auto (CprofInput) input = { 0 };
  g_autoptr (CprofSummary) summary = NULL;
  g_autoptr (GError) error = NULL;
  CprofReportOptions options = { 0 };
  guint64 limit = DEFAULT_LIMIT;

  g_option_context_set_summary (
      context, "Print a trace's sections, hottest functions and memory snapshots.");
  cprof_input_add_options (&input, context);
  g_option_context_add_main_entries (context, entries, NULL);
  if (!cprof_cli_parse (context, &argc, &argv))
    return CPROF_EXIT_USAGE;
  if (argc < 2)
    return cprof_cli_usage ("name a trace to report on");
  if (argc > 2)
    return cprof_cli_usage ("name one trace; `cprof merge` joins several");
  if (as_json && (limit_text != NULL || sort_text != NULL))
    return cprof_cli_usage ("--limit and --sort shape the text, and do not go with --json");
  if (limit_text != NULL
      && !g_ascii_string_to_unsigned (limit_text, 10, 0, G_MAXUINT, &limit, NULL))
    return cprof_cli_usage ("--limit: \"%s\" is not a number of rows", limit_text);
  if (!parse_sort (sort_text, &options.sort))
    return cprof_cli_usage ("--sort: \"%s\" is not total, self, calls or max", sort_text);

  summary = cprof_input_summarize (&input, argv[1], 0, &error);
  if (summary == NULL)
    return cprof_cli_fail (error);
  if (as_json)
    {
      cprof_report_print_json (summary);
      return 0;
    }

  options.name = cprof_path_label (argv[1]);
  options.filter = cprof_input_filter (&input);
  options.limit = limit != 0 ? limit : G_MAXUINT;
  cprof_report_print_text (summary, &options);
  /* Last, where they do not scroll away. */
  fflush (stdout);
  cprof_input_print_warnings (summary->catalog, argv[1]);
  return 0;
}
