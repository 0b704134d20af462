/* Runs the tests that drive the window. */
#include "window-tests.h"

#include <glib/gstdio.h>

unsigned
cprof_shown_line (void)
{
  return cprof_source_pane_get_line (cprof_tab_get_source_pane (cprof_ui_tab ()));
}

gboolean
cprof_file_has (const char *path, const char *part)
{
  g_autofree char *text = NULL;
  gsize length;

  return g_file_get_contents (path, &text, &length, NULL)
         && memmem (text, length, part, strlen (part)) != NULL;
}

const char *
cprof_write_spy (const char *name)
{
  const char *path = cprof_test_write (
      name, "#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$0.new\" && mv \"$0.new\" \"$0.arguments\"\n", -1);

  g_assert_no_errno (g_chmod (path, 0755));
  return path;
}

int
main (int argc, char **argv)
{
  cprof_ui_init (&argc, &argv);
  cprof_add_open_tests ();
  cprof_add_chart_tests ();
  cprof_add_explore_tests ();
  cprof_add_source_tests ();
  cprof_add_heap_tests ();
  cprof_add_record_tests ();
  cprof_add_save_tests ();
  cprof_add_compare_tests ();
  cprof_add_desktop_tests ();
  cprof_add_process_tests ();
  cprof_ui_add_leak_tests ();
  return cprof_ui_run ();
}
