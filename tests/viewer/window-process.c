/* The cprof-viewer program itself: its command line, its locale and its exit. */
#include "window-tests.h"

#define VIEWER cprof_test_built ("viewer/cprof-viewer")

static gboolean
has_window (const char *title)
{
  g_autoptr (CprofTestRun) run = cprof_test_run ("xdotool", "search", "--onlyvisible", "--name",
                                                 title, "windowfocus", "--sync");

  return run->status == 0;
}

static void
press (const char *keys)
{
  cprof_ui_xdotool ("key", keys);
}

static void
on_exit_of_viewer (GObject *viewer, GAsyncResult *result, gpointer errors)
{
  g_subprocess_communicate_utf8_finish (G_SUBPROCESS (viewer), result, NULL, errors, NULL);
}

static void
test_pipe_filter_and_locale (void)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autoptr (GSubprocess) viewer = NULL;
  g_autofree char *errors = NULL;

  if (!cprof_sample_locale ())
    return;
  g_subprocess_launcher_setenv (launcher, "LOCPATH", cprof_test_scratch ("."), TRUE);
  g_subprocess_launcher_setenv (launcher, "LC_ALL", "de_DE", TRUE);
  g_subprocess_launcher_set_stdin_file_path (launcher,
                                             cprof_sample_trace_write ("run.cprof", NULL));
  viewer = g_subprocess_launcher_spawn (launcher, NULL, VIEWER, "--to", "9.5ms", "--thread",
                                        "main*", "-", NULL);
  g_subprocess_communicate_utf8_async (viewer, NULL, NULL, on_exit_of_viewer, &errors);

  /* The key does nothing until the trace has loaded. */
  cprof_ui_wait (has_window ("^Standardeingabe$"));
  cprof_ui_wait (has_window ("^Exportieren$") || (press ("ctrl+e"), FALSE));
  cprof_ui_wait (g_file_test ("trace-part.pftrace", G_FILE_TEST_EXISTS)
                 || (press ("Return"), FALSE));
  cprof_ui_wait (has_window ("^Standardeingabe$"));
  press ("ctrl+q");
  cprof_ui_wait (errors != NULL);
  g_assert_cmpstr (errors, ==, "");
  g_assert_true (g_subprocess_get_successful (viewer));
  g_assert_true (cprof_file_has ("trace-part.pftrace", "parse"));
  g_assert_false (cprof_file_has ("trace-part.pftrace", "render"));
  g_assert_false (cprof_file_has ("trace-part.pftrace", "compress"));
}

static void
assert_refused (CprofTestRun *run, int status, const char *message)
{
  cprof_assert_contains (run->err, message);
  g_assert_cmpint (run->status, ==, status);
  cprof_test_run_free (run);
}

static void
test_wrong_usage (void)
{
  assert_refused (cprof_test_run (VIEWER, "--from", "soon", "run.cprof"), 2, "--from");
  assert_refused (cprof_test_run (VIEWER, "--to", "1s"), 2, "need a file");
  assert_refused (cprof_test_run (VIEWER, "--no-such-option"), 2, "--no-such-option");
  assert_refused (cprof_test_run ("DISPLAY=", VIEWER, "run.cprof"), 1, "cprof report");
}

void
cprof_add_process_tests (void)
{
  cprof_ui_add ("/program/reads-a-pipe-in-german-and-quits", test_pipe_filter_and_locale);
  cprof_ui_add ("/program/refuses-wrong-usage", test_wrong_usage);
}
