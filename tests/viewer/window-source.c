/* From a click to the line of code, and on to the editor. */
#include "window-tests.h"

#include <glib/gstdio.h>
#include <utime.h>

static const char *
shown_path (void)
{
  return cprof_source_pane_get_path (cprof_tab_get_source_pane (cprof_ui_tab ()));
}

static void
test_click_reaches_line (void)
{
  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_ui_click ("bar:render");
  cprof_ui_wait (cprof_shown_line () == 150);
  g_assert_cmpstr (shown_path (), ==, cprof_test_scratch ("app.c"));
  g_assert_true (cprof_ui_sees ("app.c:150"));

  cprof_ui_click ("bar:compress");
  cprof_ui_wait (cprof_shown_line () == 60);

  /* Of a function, the hottest line. */
  cprof_ui_click ("bar:hot");
  cprof_ui_wait (cprof_shown_line () == 121 && cprof_ui_sees ("CPU samples: 75.0%"));
  g_assert_false (cprof_ui_sees ("changed after the recording"));
}

static void
wait_for_arguments (const char *expected)
{
  const char *path = cprof_test_scratch ("editor.arguments");
  g_autofree char *arguments = NULL;

  cprof_ui_wait (g_file_get_contents (path, &arguments, NULL, NULL));
  g_assert_cmpstr (arguments, ==, expected);
  g_assert_no_errno (g_remove (path));
}

static void
test_editor_arguments (void)
{
  const char *source = cprof_sample_source ("$(touch ran); 'a'.c");
  g_autofree char *command = g_strconcat (cprof_write_spy ("editor"), " --line %l %f", NULL);
  g_autofree char *at_150 = g_strdup_printf ("--line\n150\n%s\n", source);
  g_autofree char *at_60 = g_strdup_printf ("--line\n60\n%s\n", source);

  cprof_ui_open (cprof_sample_trace_write ("run.cprof", &(CprofSampleTrace){ .source = source }));
  cprof_ui_key ("ctrl+comma");
  cprof_ui_click ("widget:editor-command");
  cprof_ui_type (command);
  cprof_ui_key ("Escape");

  cprof_ui_right_click ("bar:render");
  cprof_ui_click ("text:Open in Editor");
  wait_for_arguments (at_150);

  cprof_ui_click ("bar:compress");
  cprof_ui_key ("ctrl+j");
  wait_for_arguments (at_60);
  g_assert_false (g_file_test ("ran", G_FILE_TEST_EXISTS));

  /* In the text, the line under the pointer. */
  cprof_ui_click ("bar:render");
  cprof_ui_wait (cprof_shown_line () == 150);
  cprof_ui_right_click ("widget:source");
  cprof_ui_click ("text:Open in Editor");
  cprof_ui_wait (cprof_file_has (cprof_test_scratch ("editor.arguments"), "--line\n1"));
}

static void
test_missing_editor (void)
{
  g_settings_set_string (cprof_ui_settings (), "editor-command", "no-such-editor %f");
  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_ui_click ("bar:render");
  cprof_ui_click ("widget:open-in-editor");
  cprof_ui_wait (cprof_ui_sees ("Could Not Start the Editor") && cprof_ui_sees ("no-such-editor"));
}

static void
test_locate_remembers (void)
{
  const char *app = cprof_sample_source ("checkout/src/app.c");
  const char *other = cprof_sample_source ("checkout/lib/other.c");

  cprof_ui_open (
      cprof_sample_trace_write ("a.cprof", &(CprofSampleTrace){ .source = "/ci/job/src/app.c" }));
  cprof_ui_click ("bar:render");
  cprof_ui_wait (cprof_ui_sees ("“app.c” Was Not Found") && cprof_ui_sees ("/ci/job/src/app.c"));
  cprof_ui_click ("text:Locate File…");
  cprof_ui_choose_file (app);
  cprof_ui_wait (cprof_shown_line () == 150);
  g_assert_cmpstr (shown_path (), ==, app);

  cprof_ui_open (
      cprof_sample_trace_write ("b.cprof", &(CprofSampleTrace){ .source = "/ci/job/lib/other.c" }));
  cprof_ui_click ("bar:hot");
  cprof_ui_wait (cprof_shown_line () == 121 && cprof_ui_sees ("CPU samples: 75.0%"));
  g_assert_cmpstr (shown_path (), ==, other);
}

static void
test_changed_file (void)
{
  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  g_assert_no_errno (g_utime (cprof_test_scratch ("app.c"), NULL));
  cprof_ui_click ("bar:render");
  cprof_ui_wait (cprof_ui_sees ("changed after the recording"));

  cprof_test_write ("app.c", "int shorter;\n", -1);
  cprof_ui_click ("bar:compress");
  cprof_ui_wait (cprof_ui_sees ("no such line") && cprof_ui_sees ("int shorter;"));
  g_assert_cmpuint (cprof_shown_line (), ==, 0);
}

static void
test_no_room_while_empty (void)
{
  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_ui_click ("bar:render");
  cprof_ui_wait (cprof_shown_line () == 150);
  cprof_ui_key ("Escape");
  cprof_ui_wait (cprof_ui_find ("widget:source") == NULL);
  cprof_ui_click ("bar:compress");
  cprof_ui_wait (cprof_shown_line () == 60);

  /* Once the user has closed it, it stays closed. */
  cprof_ui_key ("ctrl+F9");
  cprof_ui_click ("bar:render");
  cprof_ui_settle ();
  g_assert_null (cprof_ui_find ("widget:source"));
}

static void
test_gutter_follows_event (void)
{
  g_autofree char *samples =
      g_strdup_printf ("app 1 1.0: 3 cycles:\n\t10 f (/a/app)\n  %1$s:10\n\napp 1 2.0: 1 "
                       "cycles:\n\t20 g (/a/app)\n  %1$s:20\n\n"
                       "app 1 3.0: 1 faults:\n\t10 f (/a/app)\n  %1$s:10\n\napp 1 4.0: 9 "
                       "faults:\n\t20 g (/a/app)\n  %1$s:20\n\n",
                       cprof_sample_source ("app.c"));

  cprof_ui_open (cprof_test_write ("perf.txt", samples, -1));
  cprof_ui_click ("text:Functions");
  cprof_ui_click ("text:f");
  cprof_ui_wait (cprof_ui_sees (": 75.0%"));
  gtk_drop_down_set_selected (GTK_DROP_DOWN (cprof_ui_find ("widget:source-chooser")), 1);
  cprof_ui_wait (cprof_ui_sees ("faults: 10.0%"));
}

static void
test_assembly (void)
{
  g_autoptr (CprofTestRun) run = NULL;
  GtkTextBuffer *buffer;
  GtkTextIter start, end;

  if (!cprof_test_needs ("cc") || !cprof_test_needs ("objdump"))
    return;
  cprof_test_write ("spin.c",
                    "#include <time.h>\nvolatile unsigned sum;\nint main (void) {\n"
                    "  while (clock () < CLOCKS_PER_SEC / 10)\n"
                    "    for (int i = 0; i < 1000000; i++) sum += 0x4711;\n"
                    "  return sum == 0x1234;\n}\n",
                    -1);
  cprof_test_shell ("cc -g -O1 -o spin spin.c");
  run = cprof_test_cprof ("record", "-o", "spin.cprof", "--", "./spin");
  g_assert_cmpint (run->status, ==, 0);
  cprof_ui_open ("spin.cprof");
  /* Transformed stacks have no addresses, and the instructions must show all the same. */
  cprof_ui_key ("ctrl+u");
  cprof_ui_click ("text:Functions");
  cprof_ui_click ("text:spin.c:5");
  cprof_ui_wait (cprof_shown_line () == 5);
  cprof_ui_click ("text:Assembly");
  cprof_ui_wait (cprof_ui_find ("widget:assembly") != NULL && cprof_ui_sees ("0x4711"));

  buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (cprof_ui_find ("widget:assembly")));
  gtk_text_buffer_get_start_iter (buffer, &start);
  g_assert_true (gtk_text_iter_forward_search (&start, "0x1234", 0, &start, &end, NULL));
  gtk_text_buffer_place_cursor (buffer, &start);
  cprof_ui_wait (cprof_shown_line () == 6);
}

static void
test_stored_source (void)
{
  const char *sent = cprof_test_scratch ("sent.cprof");

  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_ui_key ("ctrl+shift+s");
  cprof_ui_click ("text:Add source files");
  cprof_ui_choose_file (sent);
  cprof_ui_wait (cprof_ui_sees ("1 source file was added") && cprof_ui_sees ("/app.c"));
  cprof_ui_key ("Return");
  cprof_ui_wait (!cprof_ui_sees ("1 source file was added"));

  cprof_ui_key ("ctrl+shift+s");
  cprof_ui_choose_file (cprof_test_scratch ("plain.cprof"));
  cprof_ui_wait (cprof_ui_sees ("Saved “plain.cprof”"));

  g_assert_no_errno (g_remove (cprof_test_scratch ("app.c")));
  cprof_ui_open (sent);
  cprof_ui_click ("bar:hot");
  cprof_ui_wait (cprof_shown_line () == 121 && cprof_ui_sees ("CPU samples: 75.0%"));
  g_assert_true (cprof_ui_sees ("app.c:121 (stored in the trace)"));
  cprof_ui_key ("ctrl+j");
  cprof_ui_wait (cprof_ui_sees ("There is no source file to open"));

  cprof_ui_open (cprof_test_scratch ("plain.cprof"));
  cprof_ui_click ("bar:hot");
  cprof_ui_wait (cprof_ui_sees ("Was Not Found"));
}

void
cprof_add_source_tests (void)
{
  cprof_ui_add ("/source/a-click-reaches-the-line", test_click_reaches_line);
  cprof_ui_add ("/source/the-editor-gets-file-and-line", test_editor_arguments);
  cprof_ui_add ("/source/a-missing-editor-is-named", test_missing_editor);
  cprof_ui_add ("/source/locating-one-file-finds-its-tree", test_locate_remembers);
  cprof_ui_add ("/source/takes-no-room-while-empty", test_no_room_while_empty);
  cprof_ui_add ("/source/the-gutter-follows-the-chosen-event", test_gutter_follows_event);
  cprof_ui_add ("/source/instructions-lead-to-their-lines", test_assembly);
  cprof_ui_add ("/source/save-as-stores-it-only-if-asked", test_stored_source);
  cprof_ui_add ("/source/a-changed-file-is-flagged", test_changed_file);
}
