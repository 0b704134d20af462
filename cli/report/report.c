/* `cprof report`: a trace's statistics, as text or JSON. */
#include "report/report.h"

#include "cli.h"
#include "commands.h"
#include "input.h"
#include "load/reader.h"
#include "report/views.h"
#include "util/text.h"

#define DEFAULT_LIMIT 20

static const CprofReportPart parts[] = {
  { NULL, cprof_report_heading_text, cprof_report_heading_json },
  { &cprof_deadlocks_table, cprof_report_deadlocks_text },
  { NULL, cprof_report_path_text, cprof_report_path_json },
  { &cprof_locks_table, cprof_report_locks_text },
  { NULL, cprof_report_leading_processes_text },
  { &cprof_sections_table, cprof_report_sections_text },
  { &cprof_events_table, cprof_report_samples_text },
  { &cprof_waits_table, cprof_report_waits_text },
  { &cprof_idle_table },
  { NULL, cprof_report_heap_text, cprof_report_heap_json },
  { &cprof_snapshots_table, cprof_report_snapshots_text },
  { &cprof_frames_table },
  { &cprof_plots_table },
  { &cprof_marks_table },
  { &cprof_processes_table, cprof_report_processes_text },
  { &cprof_threads_table, cprof_report_threads_text },
  { NULL, cprof_report_calibration_text, cprof_report_calibration_json },
};

static const char *const sort_names[] = { "total", "self", "calls", "max", NULL };

void
cprof_report_write_title (CprofReportJob *job, const char *title)
{
  cprof_output_putc (job->page.output, '\n');
  cprof_text_page_title (&job->page, title);
}

void
cprof_report_write_table (CprofReportJob *job, const char *title, const CprofTable *table)
{
  if (cprof_table_n_rows (table) > 0)
    cprof_report_write_title (job, title);
  cprof_table_write_text (table, &job->page);
}

void
cprof_report_write_nothing (CprofReportJob *job, const char *title, const char *reason)
{
  cprof_report_write_title (job, title);
  cprof_text_page_line (&job->page, "  %s", reason);
}

void
cprof_report_append_count (GString *line, uint64_t count, const char *one, const char *many)
{
  g_autofree char *text = cprof_text_count (count);

  g_string_append_printf (line, "%s%s %s", line->len > 0 ? ", " : "", text,
                          count == 1 ? one : many);
}

static void
write_part (CprofReportJob *job, const CprofReportPart *part, gboolean as_json)
{
  void (*write) (CprofReportJob * job) = as_json ? part->write_json : part->write_text;
  g_autoptr (CprofTable) table =
      write == NULL && part->table != NULL ? cprof_table_new (part->table, &job->scope) : NULL;

  if (write != NULL)
    write (job);
  else if (table != NULL && as_json)
    cprof_table_write_json (table, part->table->key, &job->json);
  else if (table != NULL)
    cprof_report_write_table (job, part->table->title, table);
}

static void
write_report (CprofReportJob *job, const CprofReportViews *views, gboolean as_json)
{
  /* The heading is first. */
  size_t n_parts = cprof_report_views_are_wanted (views) && !as_json ? 1 : G_N_ELEMENTS (parts);

  job->json.output = job->page.output;
  if (as_json)
    cprof_json_open_object (&job->json, NULL);
  for (size_t i = 0; i < n_parts; i++)
    write_part (job, &parts[i], as_json);
  cprof_report_views_write (views, job, as_json);
  if (as_json)
    cprof_json_close (&job->json);
}

int
cprof_cmd_report (int argc, char **argv)
{
  gboolean as_json = FALSE;
  g_autofree char *limit_text = NULL;
  g_autofree char *sort_text = NULL;
  gboolean wants_path = FALSE;
  g_autofree char *path_section = NULL;
  const GOptionEntry entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print everything as JSON" },
    { "limit", 'n', 0, G_OPTION_ARG_STRING, &limit_text,
      "Show at most N rows of each table (default 20; 0 shows all)", "N" },
    { "sort", 's', 0, G_OPTION_ARG_STRING, &sort_text, "Sort by total, self, calls or max", "KEY" },
    { "critical-path", 0, 0, G_OPTION_ARG_NONE, &wants_path,
      "Show what the length of the run or the range depended on" },
    { "critical-path-of", 0, 0, G_OPTION_ARG_STRING, &path_section,
      "The same for the slowest call of SECTION", "SECTION" },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("FILE");
  g_auto (CprofInput) input = { 0 };
  g_auto (CprofReportViews) views = { 0 };
  g_autoptr (CprofSummary) summary = NULL;
  g_autoptr (CprofCriticalPath) path = NULL;
  g_autoptr (GError) error = NULL;
  CprofReportJob job = { 0 };
  guint64 limit = DEFAULT_LIMIT;

  g_option_context_set_summary (
      context, "Print a trace's sections, hottest functions and memory snapshots.");
  cprof_input_add_options_with_stacks (&input, context);
  g_option_context_add_main_entries (context, entries, NULL);
  cprof_report_views_add_options (&views, context);
  if (!cprof_cli_parse (context, &argc, &argv) || !cprof_report_views_check (&views))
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
  if (sort_text != NULL && !g_strv_contains (sort_names, sort_text))
    return cprof_cli_usage ("--sort: \"%s\" is not total, self, calls or max", sort_text);
  if ((wants_path || path_section != NULL) && cprof_report_views_are_wanted (&views))
    return cprof_cli_usage ("--critical-path does not go with --tree, --callers, --callees, --by, "
                            "--instances or --stalls");

  if (cprof_report_views_are_wanted (&views))
    summary =
        cprof_report_views_read (&views, &input, argv[1], as_json ? 0 : (guint) limit, &error);
  else if (wants_path || path_section != NULL)
    summary = cprof_report_read_with_path (&input, argv[1], path_section, &path, &error);
  else
    summary = cprof_input_summarize (&input, argv[1], 0, &error);
  if (summary == NULL || !cprof_cli_open_page (&job.page, limit, &error))
    return cprof_cli_fail (error);
  job.name = cprof_path_label (argv[1]);
  job.filter = cprof_input_filter (&input);
  job.sort = sort_text;
  job.has_limit = limit_text != NULL;
  job.path = path;
  job.scope = cprof_table_scope (summary, job.filter);
  job.catalog = summary->catalog;
  write_report (&job, &views, as_json);
  if (!cprof_cli_close_page (&job.page, &error))
    return cprof_cli_fail (error);
  /* Last, where they do not scroll away. */
  if (!as_json)
    cprof_input_print_warnings (summary->catalog, argv[1]);
  return 0;
}
