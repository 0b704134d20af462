/* `cprof diff`: what changed between the runs before and the runs after. */
#include "diff/diff.h"

#include "cli.h"
#include "commands.h"
#include "input.h"
#include "io/export/diff-svg.h"
#include "load/reader.h"
#include "util/same-file.h"

#include <math.h>
#include <stdio.h>

#define EXIT_SLOWER 3
#define DEFAULT_LIMIT 20
#define SEPARATOR "--against"

typedef struct
{
  CprofInput input;
  gboolean as_json;
  gboolean as_markdown;
  gboolean by_function;
  gboolean same_work;
  gboolean evens_out;
  char *limit_text;
  char *fail_above;
  char **sections;
  char *svg;
  char *source;

  guint64 limit;
  CprofGate gate;
  GPtrArray *paths;
  guint n_before;
} Arguments;

static void
clear_arguments (Arguments *args)
{
  cprof_input_clear (&args->input);
  cprof_gate_clear (&args->gate);
  g_free (args->limit_text);
  g_free (args->fail_above);
  g_free (args->svg);
  g_free (args->source);
  g_strfreev (args->sections);
  g_ptr_array_unref (args->paths);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Arguments, clear_arguments)

/* The sign is required: "0.1" could mean 10% or a tenth of one. */
static gboolean
parse_percent (const char *text, double *ratio)
{
  char *rest;

  *ratio = g_ascii_strtod (text, &rest) / 100;
  return rest != text && g_str_equal (rest + (*rest == ' '), "%") && isfinite (*ratio)
         && *ratio >= 0;
}

/* GLib gathers the files with no regard for the options between them, so the separator goes
 * through parsing as a file with no name. */
static void
hide_separator (int argc, char **argv)
{
  for (int i = 1; i < argc && !g_str_equal (argv[i], "--"); i++)
    if (g_str_equal (argv[i], SEPARATOR))
      argv[i] = (char *) "";
}

static int
take_paths (Arguments *args, int argc, char **argv)
{
  guint n_separators = 0;
  guint n_pipes = 0;

  args->n_before = 1;
  for (int i = 1; i < argc; i++)
    if (argv[i][0] == '\0')
      {
        n_separators++;
        args->n_before = args->paths->len;
      }
    else
      {
        n_pipes += g_str_equal (argv[i], "-");
        g_ptr_array_add (args->paths, argv[i]);
      }

  if (n_separators > 1)
    return cprof_cli_usage ("give " SEPARATOR " once, and no empty file name");
  if (n_separators == 0 && args->paths->len > 2)
    return cprof_cli_usage ("put " SEPARATOR " between the runs before and the runs after");
  if (args->n_before == 0 || args->paths->len <= args->n_before)
    return cprof_cli_usage ("name a trace from before and one from after");
  if (n_pipes > 1)
    return cprof_cli_usage ("only one trace can come from standard input");
  return 0;
}

static int
parse_arguments (Arguments *args, int argc, char **argv)
{
  gboolean is_joined = FALSE;
  const GOptionEntry entries[] = {
    { "against", 0, 0, G_OPTION_ARG_NONE, &is_joined,
      "End the runs before, and start those after" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &args->as_json, "Print everything as JSON" },
    { "markdown", 0, 0, G_OPTION_ARG_NONE, &args->as_markdown,
      "Print a summary for a pull request" },
    { "functions", 0, 0, G_OPTION_ARG_NONE, &args->by_function,
      "List every function, not the places in your own code" },
    { "limit", 'n', 0, G_OPTION_ARG_STRING, &args->limit_text,
      "Show at most N rows of each table (default 20; 0 shows all)", "N" },
    { "same-work", 0, 0, G_OPTION_ARG_NONE, &args->same_work,
      "Every run did the same work: a longer run is a slower one" },
    { "even-out", 0, 0, G_OPTION_ARG_NONE, &args->evens_out,
      "The runs did different amounts of work: even out their lengths" },
    { "fail-above", 0, 0, G_OPTION_ARG_STRING, &args->fail_above,
      "Exit with status 3 if something is more than this much slower", "N%" },
    { "section", 0, 0, G_OPTION_ARG_STRING_ARRAY, &args->sections,
      "Let only this section or function fail the comparison; may be repeated", "NAME" },
    { "svg", 0, 0, G_OPTION_ARG_FILENAME, &args->svg, "Also draw a differential flame graph",
      "OUT" },
    { "source", 0, 0, G_OPTION_ARG_STRING, &args->source,
      "Draw sections, samples, or the samples of an event", "SOURCE" },
    { NULL },
  };
  g_autoptr (GOptionContext) context =
      g_option_context_new ("BEFORE AFTER | BEFORE… " SEPARATOR " AFTER…");

  g_option_context_set_summary (
      context, "Show how the whole run, its sections and its places changed. Several runs a side\n"
               "tell a change from noise.");
  cprof_input_add_options_with_stacks (&args->input, context);
  g_option_context_add_main_entries (context, entries, NULL);
  hide_separator (argc, argv);
  if (!cprof_cli_parse (context, &argc, &argv))
    return CPROF_EXIT_USAGE;

  if (is_joined)
    return cprof_cli_usage (SEPARATOR " takes no value; put a space before the next file");
  if (args->same_work && args->evens_out)
    return cprof_cli_usage ("give --same-work or --even-out, not both");
  if (args->as_json + args->as_markdown + (g_strcmp0 (args->svg, "-") == 0) > 1)
    return cprof_cli_usage (
        "only one of --json, --markdown and --svg can write to standard output");
  if (args->as_json && args->limit_text != NULL)
    return cprof_cli_usage ("--limit shapes the text, and does not go with --json");
  if (args->limit_text != NULL
      && !g_ascii_string_to_unsigned (args->limit_text, 10, 0, G_MAXUINT, &args->limit, NULL))
    return cprof_cli_usage ("--limit: \"%s\" is not a number of rows", args->limit_text);
  if (args->fail_above != NULL && !parse_percent (args->fail_above, &args->gate.limit))
    return cprof_cli_usage ("--fail-above: \"%s\" is not a percentage such as 10%%",
                            args->fail_above);
  if (args->sections != NULL && args->fail_above == NULL)
    return cprof_cli_usage ("--section goes with --fail-above");
  if (args->source != NULL && args->svg == NULL)
    return cprof_cli_usage ("--source goes with --svg");
  args->gate.names = (const char *const *) args->sections;
  return take_paths (args, argc, argv);
}

/* A run that is given twice would pass for proof that runs do not vary. */
static gboolean
check_distinct (const Arguments *args, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < args->paths->len; i++)
    {
      if (args->svg != NULL && cprof_is_same_file (args->svg, args->paths->pdata[i]))
        {
          g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                       "--svg: %s is one of the traces", args->svg);
          return FALSE;
        }
      if (i == args->n_before)
        g_hash_table_remove_all (seen);
      if (!g_hash_table_add (seen, g_canonicalize_filename (args->paths->pdata[i], NULL)))
        {
          g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                       "%s is given twice on one side; each file must be a run of its own",
                       (char *) args->paths->pdata[i]);
          return FALSE;
        }
    }
  return TRUE;
}

static CprofDiff *
compare (const Arguments *args, GError **error)
{
  g_autoptr (GPtrArray) runs =
      g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_summary_unref);
  CprofDiffOptions options = {
    .lengths = args->same_work   ? CPROF_DIFF_AS_MEASURED
               : args->evens_out ? CPROF_DIFF_EVENED_OUT
                                 : CPROF_DIFF_BY_ENDING,
    .focus = args->gate.names,
    .filter = cprof_input_filter (&args->input),
  };
  gboolean needs_paths = args->svg != NULL || (args->fail_above != NULL && args->sections == NULL);
  CprofSummary **summaries;

  if (!check_distinct (args, error))
    return NULL;
  for (guint i = 0; i < args->paths->len; i++)
    {
      CprofSummary *summary = cprof_input_summarize (&args->input, args->paths->pdata[i],
                                                     needs_paths ? CPROF_SUMMARY_PATHS : 0, error);

      if (summary == NULL)
        return NULL;
      g_ptr_array_add (runs, summary);
    }
  cprof_diff_print_warnings (runs, (char **) args->paths->pdata);

  if (args->fail_above != NULL)
    options.min_change = MAX (args->gate.limit, 1e-9);
  summaries = (CprofSummary **) runs->pdata;
  return cprof_diff_new (summaries, args->n_before, summaries + args->n_before,
                         runs->len - args->n_before, &options, error);
}

static const char *
typical_path (const Arguments *args, const CprofDiff *diff, const CprofDiffTable *table, int side)
{
  guint run = 0;

  g_ptr_array_find (side == 0 ? diff->before : diff->after, table->typical[side], &run);
  return cprof_path_label (args->paths->pdata[run + (side == 0 ? 0 : args->n_before)]);
}

static gboolean
is_source (const CprofDiffTable *table, const char *source)
{
  if (source == NULL || g_str_equal (source, table->event != NULL ? "samples" : "sections"))
    return TRUE;
  return g_strcmp0 (table->event, source) == 0;
}

static gboolean
draw (const Arguments *args, const CprofDiff *diff, GError **error)
{
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (CprofDiffTree) tree = NULL;
  g_autofree char *title = NULL;
  const CprofDiffTable *table = &g_array_index (diff->tables, CprofDiffTable, 0);
  guint index = 0;

  for (; index < diff->tables->len && !is_source (table, args->source); index++)
    table++;
  if (index == diff->tables->len)
    {
      g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                   "--source: before and after do not both have \"%s\"", args->source);
      return FALSE;
    }

  tree = cprof_diff_tree_new (diff, index, &(CprofCallTreeOptions){ .by_function = TRUE }, NULL,
                              error);
  title =
      g_strdup_printf ("%s: from %s to %s", table->event != NULL ? table->event : "Sections",
                       typical_path (args, diff, table, 0), typical_path (args, diff, table, 1));
  if (!cprof_export_diff_svg (tree, title, args->svg, warnings, error))
    return FALSE;
  for (guint i = 0; i < warnings->len; i++)
    cprof_cli_message ("%s", (char *) warnings->pdata[i]);
  return TRUE;
}

/* A slowdown of everything looks like a longer run, which must not pass a gate in silence. */
static void
warn_of_scaling (const CprofDiff *diff, double limit)
{
  const CprofDiffTable *first = &g_array_index (diff->tables, CprofDiffTable, 0);

  if (first->scale - 1 > limit)
    cprof_cli_message ("the runs after were taken to do %.2f times the work; if they did the same, "
                       "add --same-work",
                       first->scale);
}

int
cprof_cmd_diff (int argc, char **argv)
{
  g_auto (Arguments) args = { .limit = DEFAULT_LIMIT,
                              .gate.limit = -1,
                              .paths = g_ptr_array_new () };
  g_autoptr (CprofDiff) diff = NULL;
  g_autoptr (GError) error = NULL;
  CprofTextPage page;
  int status = parse_arguments (&args, argc, argv);

  if (status != 0)
    return status;
  diff = compare (&args, &error);
  if (diff == NULL || (args.fail_above != NULL && !cprof_gate_judge (&args.gate, diff, &error))
      || (args.svg != NULL && !draw (&args, diff, &error))
      || !cprof_cli_open_page (&page, args.limit, &error))
    return cprof_cli_fail (error);

  if (args.as_json)
    cprof_diff_write_json (diff, (char **) args.paths->pdata, &args.gate, page.output);
  else if (args.as_markdown)
    cprof_diff_write_markdown (diff, args.by_function, &args.gate, &page);
  else if (g_strcmp0 (args.svg, "-") != 0)
    cprof_diff_write_text (diff, args.by_function, &page);
  if (!cprof_cli_close_page (&page, &error))
    return cprof_cli_fail (error);

  for (guint i = 0; i < diff->warnings->len; i++)
    cprof_cli_message ("%s", (char *) diff->warnings->pdata[i]);
  if (args.fail_above == NULL)
    return 0;
  warn_of_scaling (diff, args.gate.limit);
  cprof_gate_print (&args.gate);
  return args.gate.failures->len > 0 ? EXIT_SLOWER : 0;
}
