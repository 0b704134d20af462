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

void
cprof_add_source_tests (void)
{
  cprof_ui_add ("/source/a-click-reaches-the-line", test_click_reaches_line);
  cprof_ui_add ("/source/the-editor-gets-file-and-line", test_editor_arguments);
  cprof_ui_add ("/source/a-missing-editor-is-named", test_missing_editor);
  cprof_ui_add ("/source/locating-one-file-finds-its-tree", test_locate_remembers);
  cprof_ui_add ("/source/a-changed-file-is-flagged", test_changed_file);
}
