/* `cprof annotate`: a function's source lines or instructions, with each one's share. */
#include "annotate/print.h"
#include "cli.h"
#include "commands.h"
#include "events/resolve.h"
#include "events/site-cache.h"
#include "input.h"
#include "io/export/measure.h"
#include "load/reader.h"
#include "symbols/short-name.h"
#include "util/text.h"

#include <stdlib.h>

#define DEFAULT_CONTEXT 10
#define DEFAULT_LIMIT 5

typedef struct
{
  CprofSummary *summary;
  CprofSourceLocator *locator;
  CprofTextPage page;
  uint32_t event;
  double unsampled; /* of that event */
  gboolean with_assembly;
  guint context;
  guint limit;
} Job;

static CprofSummary *
read_with_frames (const CprofInput *input, const char *path, GError **error)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);

  cprof_catalog_keep_frames (catalog);
  if (!cprof_input_read (input, path, catalog, cprof_summarizer_input (summarizer), error))
    return NULL;
  return cprof_summarizer_snapshot (summarizer);
}

static int
compare_totals (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofFunctionStats *) b)->total,
                        ((const CprofFunctionStats *) a)->total);
}

static GArray *
list_matching (const CprofSummary *summary, uint32_t event, const CprofMatch *match)
{
  const GArray *all = g_array_index (summary->events, CprofEventStats, event).functions;
  GArray *found = g_array_new (FALSE, FALSE, sizeof (CprofFunctionStats));

  for (guint i = 0; i < all->len; i++)
    if (cprof_match_has (match, g_array_index (all, CprofFunctionStats, i).site))
      g_array_append_vals (found, &g_array_index (all, CprofFunctionStats, i), 1);
  g_array_sort (found, compare_totals);
  return found;
}

/* Picks the first wanted event in which the function has weight, and returns what @name stands for
 * in it, heaviest first. */
static GArray *
find_functions (Job *job, const char *name, const CprofExportOptions *wanted, GError **error)
{
  CprofCatalog *catalog = job->summary->catalog;
  g_autoptr (GArray) events = cprof_measure_list (job->summary, wanted);
  g_autoptr (CprofMatch) match = NULL;

  if (events->len == 0)
    {
      cprof_measure_fail (catalog, wanted, error);
      return NULL;
    }
  match = cprof_resolve (catalog, CPROF_RESOLVE_FUNCTION, name, error);
  if (match == NULL)
    return NULL;
  for (guint i = 0; i < events->len; i++)
    {
      g_autoptr (GArray) found = NULL;

      job->event = g_array_index (events, uint32_t, i);
      found = list_matching (job->summary, job->event, match);
      if (found->len > 0)
        return g_steal_pointer (&found);
    }
  g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY,
               "\"%s\" is in none of the samples that the options keep", name);
  return NULL;
}

static void
print_heading (const Job *job, const CprofListing *listing, const char *name)
{
  const CprofSite *site = cprof_catalog_site (listing->catalog, listing->function);
  const CprofSampledEvent *event = cprof_catalog_event (listing->catalog, job->event);
  g_autofree char *total = cprof_text_weight (listing->total, event->unit);
  g_autofree char *whole = cprof_text_weight (listing->whole, event->unit);

  cprof_text_page_title (&job->page, name);
  if (site->file != NULL || site->module != NULL)
    cprof_text_page_line (&job->page, "%s%s%s", site->file ?: "",
                          site->file != NULL && site->module != NULL ? " in " : "",
                          site->module ?: "");
  cprof_text_page_line (&job->page, "%s: %s of %s (%.1f%%)", event->name, total, whole,
                        100 * listing->total / listing->whole);
}

/* Without instructions it prints the lines, and returns FALSE. */
static gboolean
print_function (const Job *job, uint32_t function, const char *name)
{
  g_autoptr (CprofListing) listing = cprof_listing_new (job->summary, job->event, function);
  g_autoptr (CprofSourceLines) source =
      cprof_source_lines_read (job->locator, listing->catalog, function);
  CprofAnnotatePrinter printer = { &job->page, listing, source, job->context };
  g_autoptr (CprofAssembly) assembly = NULL;
  g_autoptr (GError) error = NULL;

  listing->whole += job->unsampled;
  if (job->with_assembly)
    assembly = cprof_assembly_new (listing, job->limit, NULL, &error);
  print_heading (job, listing, name);
  if (source->problem != NULL)
    cprof_text_page_line (&job->page, "%s", source->problem);
  cprof_output_putc (job->page.output, '\n');
  if (assembly != NULL)
    cprof_annotate_print_assembly (&printer, assembly);
  else
    cprof_annotate_print_lines (&printer);

  if (error == NULL)
    return TRUE;
  cprof_output_flush (job->page.output);
  cprof_cli_message ("no instructions for %s: %s", name, error->message);
  return FALSE;
}

static gboolean
print_functions (const Job *job, const GArray *functions)
{
  CprofCatalog *catalog = job->summary->catalog;
  const CprofFunctionStats *stats = (const CprofFunctionStats *) functions->data;
  guint n_shown = MIN (functions->len, job->limit);
  g_autofree const char **names = g_new (const char *, n_shown);
  g_autofree char **short_names = g_new (char *, n_shown);
  gboolean is_short, ok = TRUE;

  for (guint i = 0; i < n_shown; i++)
    names[i] = cprof_catalog_site (catalog, stats[i].site)->name;
  is_short = !cprof_catalog_shows_full_names (catalog)
             && cprof_names_tell_apart (names, n_shown, short_names);
  for (guint i = 0; i < n_shown; i++)
    {
      if (i > 0)
        cprof_output_putc (job->page.output, '\n');
      ok &= print_function (job, stats[i].site, is_short ? short_names[i] : names[i]);
      if (is_short)
        free (short_names[i]);
    }
  if (n_shown < functions->len)
    cprof_text_page_line (&job->page,
                          "Lighter functions of that name left out: %u. --limit 0 shows all.",
                          functions->len - n_shown);
  return ok;
}

/* Returns rules for the locator, or NULL if one of @texts is not "FROM=TO". */
static GVariant *
parse_rules (char **texts)
{
  g_auto (GVariantBuilder) rules = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ss)"));

  for (; texts != NULL && *texts != NULL; texts++)
    {
      g_auto (GStrv) sides = g_strsplit (*texts, "=", 2);

      if (g_strv_length (sides) != 2)
        return NULL;
      g_variant_builder_add (&rules, "(ss)", sides[0], sides[1]);
    }
  return g_variant_ref_sink (g_variant_builder_end (&rules));
}

int
cprof_cmd_annotate (int argc, char **argv)
{
  Job job = { 0 };
  int n_around = DEFAULT_CONTEXT, limit = DEFAULT_LIMIT;
  g_autofree char *event = NULL;
  g_auto (GStrv) rule_texts = NULL;
  const GOptionEntry entries[] = {
    { "asm", 0, 0, G_OPTION_ARG_NONE, &job.with_assembly, "Show its instructions, by objdump" },
    { "event", 'e', 0, G_OPTION_ARG_STRING, &event, "Use the samples of EVENT", "EVENT" },
    { "context", 'C', 0, G_OPTION_ARG_INT, &n_around,
      "Show N rows around each that has samples (default 10)", "N" },
    { "limit", 'n', 0, G_OPTION_ARG_INT, &limit,
      "Show at most N functions, and N copies of each (default 5; 0 shows all)", "N" },
    { "source-map", 0, 0, G_OPTION_ARG_STRING_ARRAY, &rule_texts,
      "Look in the folder TO for sources that were in FROM; may be repeated", "FROM=TO" },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("FUNCTION FILE");
  CprofExportOptions wanted = { .source = CPROF_TRACE_SOURCE_SAMPLES };
  g_auto (CprofInput) input = { 0 };
  g_autoptr (CprofSummary) summary = NULL;
  g_autoptr (CprofSourceLocator) locator = NULL;
  g_autoptr (GArray) functions = NULL;
  g_autoptr (GVariant) rules = NULL;
  g_autoptr (GError) error = NULL;
  CprofTableScope scope;
  gboolean ok;

  g_option_context_set_summary (
      context, "Print a function's source lines or instructions, with each one's share.");
  cprof_input_add_options_with_stacks (&input, context);
  g_option_context_add_main_entries (context, entries, NULL);
  if (!cprof_cli_parse (context, &argc, &argv))
    return CPROF_EXIT_USAGE;
  if (argc != 3)
    return cprof_cli_usage ("name one function, and then one trace");
  if (n_around < 0 || limit < 0)
    return cprof_cli_usage ("--context and --limit cannot be negative");
  if ((rules = parse_rules (rule_texts)) == NULL)
    return cprof_cli_usage ("--source-map takes two folders, as FROM=TO");

  job.summary = summary = read_with_frames (&input, argv[2], &error);
  if (summary == NULL)
    return cprof_cli_fail (error);
  wanted.event = event;
  functions = find_functions (&job, argv[1], &wanted, &error);
  if (functions == NULL)
    g_prefix_error (&error, "%s: ", cprof_path_label (argv[2]));
  if (functions == NULL || !cprof_cli_open_page (&job.page, 0, &error))
    return cprof_cli_fail (error);

  locator = cprof_source_locator_new (summary->catalog, argv[2], rules);
  job.locator = locator;
  scope = cprof_table_scope (summary, cprof_input_filter (&input));
  job.unsampled = cprof_table_scope_unsampled (&scope, job.event);
  job.context = n_around;
  job.limit = limit > 0 ? (guint) limit : G_MAXUINT;
  ok = print_functions (&job, functions);
  if (!cprof_cli_close_page (&job.page, &error))
    return cprof_cli_fail (error);
  cprof_input_print_warnings (summary->catalog, argv[2]);
  return ok ? 0 : CPROF_EXIT_FAILURE;
}
