/* The ways to open a trace, and what the window says while it loads and follows one. */
#include "window-state.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/stat.h>

static gboolean
shows (const char *title, unsigned n_tabs)
{
  return cprof_window_n_tabs (cprof_ui_window ()) == n_tabs
         && g_str_equal (gtk_window_get_title (GTK_WINDOW (cprof_ui_window ())), title)
         && cprof_ui_is_loaded ();
}

static void
test_chooser_and_recent (void)
{
  const char *path = cprof_sample_trace_write ("a_<b>&.cprof", NULL);

  cprof_ui_key ("ctrl+o");
  cprof_ui_choose_file (path);
  cprof_ui_wait (shows ("a_<b>&.cprof", 1));
  g_assert_true (cprof_ui_sees ("./app --fast"));

  cprof_ui_key ("ctrl+w");
  cprof_ui_wait (cprof_ui_sees ("Recent Traces"));
  cprof_ui_click ("text:a_<b>&.cprof");
  cprof_ui_wait (shows ("a_<b>&.cprof", 1));
}

static void
test_drop (void)
{
  const char *first = cprof_sample_trace_write ("first one.cprof", NULL);
  const char *second = cprof_test_write ("second.folded", "main;work 3\n", -1);
  const char *third = cprof_sample_trace_write ("third.cprof", NULL);

  cprof_ui_drop ((const char *[]){ second, first, NULL }, "text:See Where the Time Goes");
  cprof_ui_wait (shows ("first one.cprof", 2));

  cprof_ui_click ("bar:parse");
  cprof_ui_wait (cprof_shown_line () == 120);
  cprof_ui_drop ((const char *[]){ third, NULL }, "widget:source");
  cprof_ui_wait (shows ("third.cprof", 3));
  g_assert_false (cprof_ui_sees ("Drop to Open"));
}

static void
test_drop_as_move (void)
{
  const char *path = cprof_sample_trace_write ("run.cprof", NULL);

  cprof_ui_drop ((const char *[]){ "--move", path, NULL }, "text:See Where the Time Goes");
  cprof_ui_wait (shows ("run.cprof", 1));
}

static void
test_bad_files (void)
{
  cprof_ui_open (cprof_sample_trace_write ("good.cprof", NULL));
  cprof_ui_open (cprof_sample_trace_write ("other.cprof", NULL));
  cprof_ui_key ("ctrl+Prior");
  cprof_ui_wait (shows ("good.cprof", 2));
  cprof_window_open (cprof_ui_window (), cprof_test_write ("empty.cprof", "", 0), NULL);
  cprof_ui_wait (cprof_ui_sees ("Could Not Open the Trace") && cprof_ui_sees ("empty.cprof: "));

  cprof_window_open (cprof_ui_window (), cprof_test_write ("<b>.png", "\211PNG\r\n\32\n", -1),
                     NULL);
  cprof_window_open (cprof_ui_window (), "absent\xff.cprof", NULL);
  cprof_ui_wait (cprof_ui_sees ("Could Not Open 3 Files") && cprof_ui_sees ("<b>.png: "));
  cprof_ui_key ("Return");
  cprof_ui_wait (!cprof_ui_sees ("Could Not Open") && shows ("good.cprof", 2));
}

static void
test_same_file_twice (void)
{
  const char *path = cprof_sample_trace_write ("run.cprof", NULL);

  cprof_ui_open (path);
  cprof_ui_open (cprof_sample_trace_write ("other.cprof", NULL));
  cprof_ui_open (path);
  g_assert_true (shows ("run.cprof", 2));

  cprof_sample_trace_write ("run.cprof", &(CprofSampleTrace){ .is_earlier = TRUE });
  cprof_ui_open (path);
  g_assert_true (shows ("run.cprof", 3));
}

static void
test_gaps (void)
{
  const char *path = cprof_sample_trace_write (
      "cut.cprof", &(CprofSampleTrace){ .warning = "7 samples were <lost>. Lower the rate." });
  struct stat status;

  g_assert_no_errno (stat (path, &status));
  g_assert_no_errno (truncate (path, status.st_size - 1));
  cprof_ui_open (path);
  cprof_ui_wait (cprof_ui_sees ("If it is a copy") || cprof_ui_sees ("<lost>"));
  cprof_ui_click ("widget:show-gaps");
  cprof_ui_wait (cprof_ui_sees ("Gaps in This Trace") && cprof_ui_sees ("copy it again"));
}

static void
test_cancel (void)
{
  const char *path = cprof_test_scratch ("slow");
  int fd;

  g_assert_no_errno (mkfifo (path, 0600));
  fd = open (path, O_RDWR | O_CLOEXEC);
  cprof_window_open (cprof_ui_window (), path, NULL);
  cprof_ui_wait (cprof_ui_sees ("Loading…"));
  cprof_ui_click ("text:Cancel");
  cprof_ui_wait (cprof_window_n_tabs (cprof_ui_window ()) == 0);
  g_assert_false (cprof_ui_sees ("Could Not Open"));
  close (fd);
}

/* The game waits for a viewer, so it is live when opened however fast it would end. */
static GSubprocess *
follow_game (const char *n_frames)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autoptr (GDataInputStream) errors = NULL;
  g_autofree char *line = NULL;
  GSubprocess *game;

  g_subprocess_launcher_setenv (launcher, "CPROF_OUTPUT", "live.cprof", TRUE);
  g_subprocess_launcher_setenv (launcher, "CPROF_WAIT", "1", TRUE);
  game = g_subprocess_launcher_spawn (launcher, NULL, cprof_test_built ("examples/game"), n_frames,
                                      NULL);
  errors = g_data_input_stream_new (g_subprocess_get_stderr_pipe (game));
  g_filter_input_stream_set_close_base_stream (G_FILTER_INPUT_STREAM (errors), FALSE);
  line = g_data_input_stream_read_line (errors, NULL, NULL, NULL);
  cprof_assert_contains (line, "live.cprof");

  g_subprocess_send_signal (game, SIGSTOP);
  cprof_ui_open ("live.cprof");
  cprof_ui_wait (cprof_ui_sees ("Live: the program is still running."));
  g_subprocess_send_signal (game, SIGCONT);
  return game;
}

static gboolean
has_sections (void)
{
  return cprof_document_get_whole_summary (cprof_ui_document ())->sections->len > 0;
}

static void
test_live_ends (void)
{
  g_autoptr (GSubprocess) game = follow_game ("10");

  cprof_ui_wait (cprof_ui_sees ("The program has ended.") && has_sections ());
  g_assert_true (g_subprocess_wait_check (game, NULL, NULL));
}

static void
test_live_dies (void)
{
  g_autoptr (GSubprocess) game = follow_game ("2000");

  cprof_ui_wait (has_sections ());
  g_subprocess_force_exit (game);
  cprof_ui_wait (cprof_ui_sees ("The program died."));
  g_assert_true (has_sections ());
  cprof_ui_settle ();
  g_assert_false (cprof_ui_sees ("did not close the trace"));
}

/* The second frame is the slowest, but the first caused the copy. */
static void
test_saved_copy (void)
{
  const char *frames = cprof_test_write ("frames", "20\n100\n", -1);
  g_autoptr (CprofTestRun) run =
      cprof_test_cprof ("record", "--save-slow=frame=10ms", "--stdin", frames,
                        cprof_test_built ("tests/flight/program"), "frames");
  const CprofSelection *selection;
  double length_ms;

  g_assert_cmpint (run->status, ==, 0);
  cprof_ui_open (cprof_test_scratch ("trace-1.cprof"));
  selection = cprof_document_get_selection (cprof_ui_document ());
  cprof_ui_wait (selection->kind == CPROF_SELECTION_BAR);
  g_assert_cmpuint (selection->bar.index, ==, 0);
  length_ms = (double) (selection->bar.end_ns - selection->bar.start_ns) / CPROF_MS;
  cprof_ui_wait (span_ms () >= length_ms && span_ms () < 1.5 * length_ms);
}

void
cprof_add_open_tests (void)
{
  cprof_ui_add ("/open/by-chooser-then-from-recent", test_chooser_and_recent);
  cprof_ui_add ("/open/by-drop-even-on-the-source", test_drop);
  cprof_ui_add ("/open/by-a-drop-that-offers-only-a-move", test_drop_as_move);
  cprof_ui_add ("/open/bad-files-leave-open-traces-alone", test_bad_files);
  cprof_ui_add ("/open/again-only-if-the-file-changed", test_same_file_twice);
  cprof_ui_add ("/open/tells-of-gaps", test_gaps);
  cprof_ui_add ("/open/a-saved-copy-at-its-section", test_saved_copy);
  cprof_ui_add ("/open/can-be-cancelled", test_cancel);
  cprof_ui_add ("/live/says-that-the-program-ended", test_live_ends);
  cprof_ui_add ("/live/says-that-the-program-died", test_live_dies);
}
