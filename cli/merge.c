/* `cprof merge`: joins traces into one .cprof file. */
#include "load/merge.h"

#include "cli.h"
#include "commands.h"
#include "input.h"
#include "meter.h"

#include <unistd.h>

static gboolean
merge (const char *const *paths, const CprofFilter *filter, CprofSourcePacker *packer,
       const char *target, GPtrArray *messages, GError **error)
{
  g_autoptr (CprofCliMeter) meter = cprof_cli_meter_new ("Merging into", target);
  g_autoptr (CprofOutput) output = cprof_output_open (target, error);

  return output != NULL
         && cprof_merge (paths, filter, packer, output, messages, cprof_cli_meter_progress (meter),
                         error)
         && cprof_output_commit (output, error);
}

int
cprof_cmd_merge (int argc, char **argv)
{
  g_autofree char *target = NULL;
  gboolean with_source = FALSE;
  g_auto (GStrv) roots = NULL;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &target,
      "Write the joint trace to OUT; - is standard output", "OUT" },
    { "with-source", 0, 0, G_OPTION_ARG_NONE, &with_source,
      "Store the own source files that the traces point into" },
    { "source-root", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &roots,
      "Let a trace from elsewhere name files under DIR (.); may be repeated", "DIR" },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("-o OUT FILE…");
  g_autoptr (GPtrArray) messages = g_ptr_array_new_with_free_func (g_free);
  g_autofree const char **paths = NULL;
  g_auto (CprofInput) input = { 0 };
  g_autoptr (GError) error = NULL;
  g_autoptr (CprofSourcePacker) packer = NULL;
  int n_pipes = 0;

  g_option_context_set_summary (
      context, "Join traces into one .cprof file, or turn another format into one.");
  cprof_input_add_options (&input, context);
  g_option_context_add_main_entries (context, entries, NULL);
  if (!cprof_cli_parse (context, &argc, &argv))
    return CPROF_EXIT_USAGE;
  if (target == NULL || target[0] == '\0')
    return cprof_cli_usage ("name the file to write with -o");
  if (argc < 2)
    return cprof_cli_usage ("name the traces to merge");
  if (g_str_equal (target, "-") && isatty (STDOUT_FILENO))
    return cprof_cli_usage ("a trace is binary: send standard output to a file or a pipe");

  paths = g_new0 (const char *, argc);
  for (int i = 1; i < argc; i++)
    n_pipes += g_str_equal (paths[i - 1] = argv[i], "-");
  if (n_pipes > 1)
    return cprof_cli_usage ("standard input can be read only once");

  if (roots != NULL && !with_source)
    return cprof_cli_usage ("--source-root needs --with-source");
  if (with_source)
    packer = cprof_source_packer_new (NULL);
  if (with_source && roots == NULL)
    cprof_source_packer_allow_default (packer, ".");
  for (char **root = roots; root != NULL && *root != NULL; root++)
    if (!cprof_source_packer_allow (packer, *root))
      return cprof_cli_usage ("--source-root: %s is not a folder", *root);

  if (!merge (paths, cprof_input_filter (&input), packer, target, messages, &error))
    return cprof_cli_fail (error);
  if (with_source)
    cprof_source_packer_describe (packer, messages);
  for (guint i = 0; i < messages->len; i++)
    cprof_cli_message ("%s", (char *) messages->pdata[i]);
  return 0;
}
