/* What every command that reads a trace shares: --from, --to and --thread, and the reading.
 *
 *   g_auto (CprofInput) input = { 0 };
 *
 *   cprof_input_add_options (&input, context);
 *   if (!cprof_cli_parse (context, &argc, &argv))
 *     return CPROF_EXIT_USAGE;
 *   summary = cprof_input_summarize (&input, argv[1], 0, &error);
 *   if (summary == NULL)
 *     return cprof_cli_fail (error);
 *   cprof_input_print_warnings (summary->catalog, argv[1]);
 */
#pragma once

#include "analysis/summary.h"
#include "events/filter-options.h"

typedef struct
{
  char *from;
  char *to;
  char **threads;
  CprofStackOptions stacks;
  CprofFilterOptions *selection;
} CprofInput;

void cprof_input_clear (CprofInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CprofInput, cprof_input_clear)

/* Adds the three options to @context; parsing it then refuses values that make no sense. Call it
 * before adding the command's own options with g_option_context_add_main_entries(). */
void cprof_input_add_options (CprofInput *input, GOptionContext *context);
/* The same for a command that shows stacks, which also takes the options that shape them. */
void cprof_input_add_options_with_stacks (CprofInput *input, GOptionContext *context);
/* What the options keep, or NULL for everything. */
const CprofFilter *cprof_input_filter (const CprofInput *input);

/* These read what the options keep of @path ("-" is standard input), under a meter (see meter.h).
 * Options that keep nothing are an error. */
gboolean cprof_input_read (const CprofInput *input, const char *path, CprofCatalog *catalog,
                           CprofSink *sink, GError **error);
CprofSummary *cprof_input_summarize (const CprofInput *input, const char *path,
                                     CprofSummaryFlags flags, GError **error);
CprofTrace *cprof_input_load (const CprofInput *input, const char *path, GError **error);

/* Prints each of @catalog's warnings about @path to standard error. */
void cprof_input_print_warnings (CprofCatalog *catalog, const char *path);
