/* `cprof view`: opens traces in cprof-viewer, or in Perfetto's web UI. */
#include "cli.h"
#include "commands.h"
#include "input.h"
#include "io/export/handoff.h"
#include "load/reader.h"
#include "meter.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define VIEWER "cprof-viewer"

/* Prefers the viewer that was installed or built with this program. */
static char *
find_viewer (void)
{
  static const char *const places[] = { VIEWER, "../viewer/" VIEWER };
  g_autofree char *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = program != NULL ? g_path_get_dirname (program) : NULL;

  for (size_t i = 0; i < G_N_ELEMENTS (places) && folder != NULL; i++)
    {
      g_autofree char *path = g_canonicalize_filename (places[i], folder);

      if (g_file_test (path, G_FILE_TEST_IS_REGULAR) && access (path, X_OK) == 0)
        return g_steal_pointer (&path);
    }
  return g_find_program_in_path (VIEWER);
}

static void
add_option (GStrvBuilder *arguments, const char *option, const char *value)
{
  g_autofree char *word = value != NULL ? g_strconcat (option, "=", value, NULL) : NULL;

  if (word != NULL)
    g_strv_builder_add (arguments, word);
}

static void
add_options (GStrvBuilder *arguments, const char *option, char **values)
{
  for (; values != NULL && *values != NULL; values++)
    add_option (arguments, option, *values);
}

/* Returns only if it fails. */
static int
run_viewer (const CprofInput *input, char **files)
{
  g_autofree char *viewer = find_viewer ();
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) arguments = NULL;

  if (viewer == NULL)
    {
      cprof_cli_message (VIEWER " is not installed; `cprof view --perfetto` shows a trace in a "
                                "browser");
      return CPROF_EXIT_FAILURE;
    }

  g_strv_builder_add (builder, viewer);
  add_option (builder, "--from", input->from);
  add_option (builder, "--to", input->to);
  add_options (builder, "--thread", input->threads);
  add_option (builder, "--in", input->stacks.in_section);
  add_option (builder, "--focus", input->stacks.focus);
  add_options (builder, "--own", input->stacks.own);
  add_options (builder, "--hide", input->stacks.hide);
  if (input->stacks.own_code)
    g_strv_builder_add (builder, "--own-code");
  if (input->stacks.fold_recursion)
    g_strv_builder_add (builder, "--fold-recursion");
  if (input->stacks.full_names)
    g_strv_builder_add (builder, "--full-names");
  for (char **file = files; *file != NULL; file++)
    {
      gboolean is_like_option = (*file)[0] == '-' && (*file)[1] != '\0';
      g_autofree char *path = g_strconcat (is_like_option ? "./" : "", *file, NULL);

      g_strv_builder_add (builder, path);
    }
  arguments = g_strv_builder_end (builder);

  execv (viewer, arguments);
  cprof_cli_message ("cannot run %s: %s", viewer, g_strerror (errno));
  return CPROF_EXIT_FAILURE;
}

/* Starts @command, split as a shell would, with @url in place of "%s" or at the end. */
static gboolean
start_browser (const char *command, const char *url)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;
  g_auto (GStrv) arguments = NULL;
  guint n_replaced = 0;

  if (!g_shell_parse_argv (command, NULL, &words, NULL))
    return FALSE;
  for (char **word = words; *word != NULL; word++)
    {
      g_autoptr (GString) filled = g_string_new (*word);

      n_replaced += g_string_replace (filled, "%s", url, 0);
      g_strv_builder_add (builder, filled->str);
    }
  if (n_replaced == 0)
    g_strv_builder_add (builder, url);
  arguments = g_strv_builder_end (builder);
  return g_spawn_async (NULL, arguments, NULL,
                        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL
                            | G_SPAWN_STDERR_TO_DEV_NULL,
                        NULL, NULL, NULL, NULL);
}

static gboolean
is_set (const char *variable)
{
  return g_getenv (variable) != NULL && *g_getenv (variable) != '\0';
}

static gboolean
open_in_browser (const char *url)
{
  g_auto (GStrv) commands = g_strsplit (is_set ("BROWSER") ? g_getenv ("BROWSER") : "", ":", -1);

  for (char **command = commands; *command != NULL; command++)
    if (start_browser (*command, url))
      return TRUE;
  /* With no display, xdg-open starts a text browser, which would use the page up. */
  return (is_set ("DISPLAY") || is_set ("WAYLAND_DISPLAY"))
         && (start_browser ("xdg-open", url) || start_browser ("gio open", url));
}

static gboolean
show_in_perfetto (const char *path, CprofExportOptions options, gboolean opens_browser,
                  GError **error)
{
  CprofCliMeter *meter = cprof_cli_meter_new ("Exporting", cprof_path_label (path));
  g_autoptr (CprofHandoff) handoff = NULL;
  g_auto (GStrv) warnings = NULL;

  options.progress = cprof_cli_meter_progress (meter);
  handoff = cprof_handoff_new (&(CprofExportInput){ .path = path, .read = cprof_read_filtered },
                               &options, &warnings, error);
  cprof_cli_meter_free (meter);
  if (handoff == NULL)
    return FALSE;
  for (char **warning = warnings; *warning != NULL; warning++)
    cprof_cli_message ("%s: %s", cprof_path_label (path), *warning);

  puts (cprof_handoff_url (handoff));
  fflush (stdout);
  if (opens_browser && open_in_browser (cprof_handoff_url (handoff)))
    cprof_cli_message ("opening that address in the browser; Ctrl-C stops waiting for it");
  else
    cprof_cli_message ("open that address in a browser on this machine; Ctrl-C stops waiting");
  return cprof_handoff_serve (handoff, NULL, error);
}

int
cprof_cmd_view (int argc, char **argv)
{
  g_auto (CprofInput) input = { 0 };
  g_autoptr (GOptionContext) context = g_option_context_new ("FILE…");
  g_autoptr (GError) error = NULL;
  g_autofree char *title = NULL;
  CprofExportOptions options = { 0 };
  gboolean in_perfetto = FALSE;
  gboolean opens_browser = TRUE;
  const GOptionEntry entries[] = {
    { "perfetto", 0, 0, G_OPTION_ARG_NONE, &in_perfetto, "Show them in Perfetto's web UI" },
    { "no-browser", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &opens_browser,
      "With --perfetto, only print the address" },
    { "title", 0, 0, G_OPTION_ARG_FILENAME, &title, "With --perfetto, in place of the command line",
      "TEXT" },
    { "no-sample-spans", 0, 0, G_OPTION_ARG_NONE, &options.no_sample_spans,
      "With --perfetto, leave out the flame chart of samples" },
    { NULL },
  };

  g_option_context_set_summary (context, "Opens traces in cprof-viewer, or in Perfetto.");
  cprof_input_add_options_with_stacks (&input, context);
  g_option_context_add_main_entries (context, entries, NULL);
  if (!cprof_cli_parse (context, &argc, &argv))
    return CPROF_EXIT_USAGE;
  if (!in_perfetto && (!opens_browser || title != NULL || options.no_sample_spans))
    return cprof_cli_usage ("--no-browser, --title and --no-sample-spans need --perfetto");
  if (!in_perfetto)
    return run_viewer (&input, argv + 1);
  if (argc < 2)
    return cprof_cli_usage ("name a trace to show");

  options.title = title;
  options.filter = cprof_input_filter (&input);
  for (int i = 1; i < argc; i++)
    if (!show_in_perfetto (argv[i], options, opens_browser, &error))
      return cprof_cli_fail (error);
  return 0;
}
