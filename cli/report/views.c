/* Reads the options of the views, gathers what they need, and writes them. */
#include "report/views.h"

#include "base/duration.h"
#include "cli.h"
#include "events/resolve.h"
#include "load/reader.h"
#include "util/text.h"

#define DEFAULT_MIN_PERCENT 1.0

static const char *const groupings[] = { "process", "thread", "module", NULL };

void
cprof_report_views_clear (CprofReportViews *views)
{
  g_free (views->callers);
  g_free (views->callees);
  g_free (views->min_percent);
  g_free (views->by);
  g_free (views->section);
  g_free (views->stall_time);
  g_clear_pointer (&views->called, cprof_match_unref);
  g_clear_pointer (&views->calling, cprof_match_unref);
  g_clear_pointer (&views->instances, cprof_instances_unref);
  g_clear_pointer (&views->stalls, g_array_unref);
}

void
cprof_report_views_add_options (CprofReportViews *views, GOptionContext *context)
{
  const GOptionEntry entries[] = {
    { "tree", 0, 0, G_OPTION_ARG_NONE, &views->wants_tree, "Show the call tree" },
    { "callers", 0, 0, G_OPTION_ARG_STRING, &views->callers, "Show who calls FUNCTION",
      "FUNCTION" },
    { "callees", 0, 0, G_OPTION_ARG_STRING, &views->callees, "Show what FUNCTION calls",
      "FUNCTION" },
    { "min-percent", 0, 0, G_OPTION_ARG_STRING, &views->min_percent,
      "Fold the branches that are under N% of a tree (default 1)", "N" },
    { "by", 0, 0, G_OPTION_ARG_STRING, &views->by, "Split the time by process, thread or module",
      "WHAT" },
    { "instances", 0, 0, G_OPTION_ARG_STRING, &views->section,
      "List the slowest calls of SECTION, and totals by annotation", "SECTION" },
    { "stalls", 0, 0, G_OPTION_ARG_STRING, &views->stall_time,
      "List where a thread ran for TIME or more without blocking", "TIME" },
    { NULL },
  };

  g_option_context_add_main_entries (context, entries, NULL);
}

static gboolean
wants_outline (const CprofReportViews *views)
{
  return views->wants_tree || views->callers != NULL || views->callees != NULL;
}

gboolean
cprof_report_views_check (CprofReportViews *views)
{
  char *end = NULL;
  double percent =
      views->min_percent != NULL ? g_ascii_strtod (views->min_percent, &end) : DEFAULT_MIN_PERCENT;

  views->min_share = percent / 100;
  if (end != NULL
      && (end == views->min_percent || *end != '\0' || !(percent >= 0 && percent <= 100)))
    cprof_cli_usage ("--min-percent: \"%s\" is not a number from 0 to 100", views->min_percent);
  else if (end != NULL && !wants_outline (views))
    cprof_cli_usage ("--min-percent needs --tree, --callers or --callees");
  else if (views->by != NULL && !g_strv_contains (groupings, views->by))
    cprof_cli_usage ("--by: \"%s\" is not process, thread or module", views->by);
  else if (views->stall_time != NULL
           && (!cprof_text_parse_duration (views->stall_time, &views->min_stall_ns)
               || views->min_stall_ns == 0))
    cprof_cli_usage ("--stalls: \"%s\" is not a time above 0, such as 5ms", views->stall_time);
  else if (g_strcmp0 (views->callers, "") == 0 || g_strcmp0 (views->callees, "") == 0
           || g_strcmp0 (views->section, "") == 0)
    cprof_cli_usage ("--callers, --callees and --instances each need a name");
  else
    return TRUE;
  return FALSE;
}

gboolean
cprof_report_views_are_wanted (const CprofReportViews *views)
{
  return wants_outline (views) || views->by != NULL || views->section != NULL
         || views->stall_time != NULL;
}

/* A section will do where no function has the name. */
static gboolean
resolve (CprofCatalog *catalog, const char *name, CprofMatch **match, GError **error)
{
  CprofResolveKind first =
      cprof_catalog_n_stacks (catalog) > 0 ? CPROF_RESOLVE_FUNCTION : CPROF_RESOLVE_SECTION;
  g_autoptr (GError) cause = NULL;

  if (name == NULL
      || (*match = cprof_resolve (catalog, first, name, &cause)
                       ?: cprof_resolve (catalog, CPROF_RESOLVE_SECTION, name, NULL))
             != NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

CprofSummary *
cprof_report_views_read (CprofReportViews *views, const CprofInput *input, const char *file,
                         guint limit, GError **error)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer =
      cprof_summarizer_new (catalog, wants_outline (views) ? CPROF_SUMMARY_PATHS : 0);
  g_autoptr (CprofInstanceFinder) instances = NULL;
  g_autoptr (CprofStallFinder) stalls = NULL;
  CprofSink *sink = cprof_summarizer_input (summarizer);
  CprofTee tees[2];

  if (views->section != NULL)
    {
      instances = cprof_instance_finder_new (catalog, views->section, limit ?: G_MAXUINT);
      sink = cprof_tee_init (&tees[0], sink, cprof_instance_finder_input (instances));
    }
  if (views->stall_time != NULL)
    {
      stalls = cprof_stall_finder_new (catalog, cprof_input_filter (input), views->min_stall_ns);
      sink = cprof_tee_init (&tees[1], sink, cprof_stall_finder_input (stalls));
    }
  if (!cprof_input_read (input, file, catalog, sink, error))
    return NULL;

  if (resolve (catalog, views->callers, &views->called, error)
      && resolve (catalog, views->callees, &views->calling, error)
      && (instances == NULL
          || (views->instances = cprof_instance_finder_finish (instances, error)) != NULL)
      && (stalls == NULL || (views->stalls = cprof_stall_finder_finish (stalls, error)) != NULL))
    return cprof_summarizer_snapshot (summarizer);
  g_prefix_error (error, "%s: ", cprof_path_label (file));
  return NULL;
}

static void
write_modules (CprofReportJob *job, gboolean as_json)
{
  g_autoptr (CprofTable) events = cprof_table_new (&cprof_event_modules_table, &job->scope);
  CprofTableScope scope = job->scope;

  if (as_json)
    cprof_table_write_json (events, events->klass->key, &job->json);
  else if (cprof_table_n_rows (events) == 0)
    cprof_report_write_nothing (job, cprof_modules_table.title, "The trace has no samples.");
  for (scope.event = 0; !as_json && scope.event < cprof_table_n_rows (events); scope.event++)
    {
      g_autoptr (CprofTable) table = cprof_table_new (&cprof_modules_table, &scope);
      g_autofree char *title = g_strdup_printf (
          "%s (%s)", table->klass->title, cprof_catalog_event (job->catalog, scope.event)->name);

      cprof_report_write_table (job, title, table);
    }
}

/* JSON has the processes and the threads anyway. */
static void
write_grouping (CprofReportJob *job, const char *by, gboolean as_json)
{
  g_autoptr (CprofTable) table = NULL;

  if (g_str_equal (by, "module"))
    write_modules (job, as_json);
  if (g_str_equal (by, "module") || as_json)
    return;
  table = cprof_table_new (
      g_str_equal (by, "thread") ? &cprof_threads_table : &cprof_processes_table, &job->scope);
  if (table->klass == &cprof_threads_table)
    cprof_table_sort (
        table, cprof_table_class_find (table->klass, table->whole > 0 ? "Share" : "CPU"), TRUE);
  cprof_report_write_table (job, table->klass->title, table);
}

static void
write_instances (const CprofReportViews *views, CprofReportJob *job, gboolean as_json)
{
  const CprofInstances *instances = views->instances;
  g_autoptr (CprofTable) slowest =
      cprof_table_new_with_rows (&cprof_instances_table, &job->scope, instances->slowest);
  g_autoptr (CprofTable) notes =
      cprof_table_new_with_rows (&cprof_note_totals_table, &job->scope, instances->by_note);
  g_autoptr (CprofTable) threads =
      cprof_table_new_with_rows (&cprof_thread_totals_table, &job->scope, instances->by_thread);
  g_autofree char *count = cprof_text_count (instances->n_instances);
  g_autofree char *title =
      g_strdup_printf ("Slowest instances of %s, of %s", views->section, count);

  if (as_json)
    {
      cprof_json_open_object (&job->json, "instances");
      cprof_table_write_json (slowest, slowest->klass->key, &job->json);
      cprof_table_write_json (notes, notes->klass->key, &job->json);
      cprof_table_write_json (threads, threads->klass->key, &job->json);
      cprof_json_close (&job->json);
      return;
    }
  if (instances->n_instances == 0)
    cprof_report_write_nothing (job, slowest->klass->title,
                                "No section of that name is in what the options keep.");
  cprof_report_write_table (job, title, slowest);
  cprof_report_write_table (job, "By annotation", notes);
  if (cprof_table_n_rows (threads) > 1)
    cprof_report_write_table (job, "By thread", threads);
}

static void
write_stalls (const CprofReportViews *views, CprofReportJob *job, gboolean as_json)
{
  g_autoptr (CprofTable) table =
      cprof_table_new_with_rows (&cprof_stalls_table, &job->scope, views->stalls);
  g_autofree char *count = cprof_text_count (views->stalls->len);
  g_autofree char *title = g_strdup_printf (
      "Stalls of %s or more: %s", cprof_format_duration ((double) views->min_stall_ns).text, count);

  if (as_json)
    {
      cprof_table_write_json (table, table->klass->key, &job->json);
      return;
    }
  cprof_report_write_title (job, title);
  if (!cprof_catalog_info (job->catalog)->has_waits)
    cprof_text_page_line (&job->page, "  Told from unbroken runs of two samples or more, since the "
                                      "trace has no waits. A preemption splits one.");
  cprof_table_write_text (table, &job->page);
}

void
cprof_report_views_write (const CprofReportViews *views, CprofReportJob *job, gboolean as_json)
{
  g_autofree char *callers = g_strconcat ("Callers of ", views->callers, NULL);
  g_autofree char *callees = g_strconcat ("Callees of ", views->callees, NULL);

  if (views->by != NULL)
    write_grouping (job, views->by, as_json);
  if (views->wants_tree)
    cprof_report_outlines (job, (CprofOutlineOptions){ .min_share = views->min_share }, "Call tree",
                           as_json ? "tree" : NULL);
  if (views->called != NULL)
    cprof_report_outlines (job, (CprofOutlineOptions){ 0, views->called, TRUE, views->min_share },
                           callers, as_json ? "callers" : NULL);
  if (views->calling != NULL)
    cprof_report_outlines (job, (CprofOutlineOptions){ 0, views->calling, FALSE, views->min_share },
                           callees, as_json ? "callees" : NULL);
  if (views->instances != NULL)
    write_instances (views, job, as_json);
  if (views->stalls != NULL)
    write_stalls (views, job, as_json);
}
