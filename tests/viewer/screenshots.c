/* Takes the pictures of the manual, by the clicks that its guide describes. docs/images/update
 * runs it with a folder that holds the examples and their traces, and gets the pictures there. */
#include "harness.h"

static const char *folder;

static void
take (const char *name)
{
  g_autofree char *path = g_strdup_printf ("%s/%s.png", folder, name);

  cprof_ui_xdotool ("mousemove", "1430", "990");
  cprof_ui_save_window (path);
}

static void
take_with_source (const char *name)
{
  cprof_ui_wait (cprof_source_pane_get_line (cprof_tab_get_source_pane (cprof_ui_tab ())) > 0);
  take (name);
}

static void
reopen (void)
{
  if (cprof_ui_tab () != NULL)
    cprof_ui_key ("ctrl+w");
  cprof_ui_open ("game.cprof");
}

static void
find_the_faults (void)
{
  reopen ();
  cprof_ui_click ("text:Frame 334");
  take ("slow-frame");

  reopen ();
  cprof_ui_click ("text:update score");
  cprof_ui_click ("text:Slowest");
  cprof_ui_point ("bar:update score");
  cprof_ui_xdotool ("click", "--repeat", "5", "5");
  take_with_source ("viewer");

  reopen ();
  cprof_ui_click ("text:after forest");
  take ("memory");
}

static void
find_the_copy (void)
{
  cprof_ui_open ("log-stats.cprof");
  take ("first-screen");
  adw_style_manager_set_color_scheme (adw_style_manager_get_default (),
                                      ADW_COLOR_SCHEME_FORCE_DARK);
  cprof_ui_click ("text:logs::count");
  cprof_ui_click ("text:Flame Graph");
  take_with_source ("hot-line");
  adw_style_manager_set_color_scheme (adw_style_manager_get_default (), ADW_COLOR_SCHEME_DEFAULT);
}

static void
compare (void)
{
  reopen ();
  cprof_ui_key ("ctrl+d");
  cprof_ui_choose_file (cprof_test_scratch ("before.cprof"));
  cprof_ui_click ("text:logic/find path");
  take_with_source ("compare");
}

static void
calibrate (void)
{
  g_settings_set_string (cprof_ui_settings (), "record-command", "./game 200");
  g_settings_set_boolean (cprof_ui_settings (), "record-calibrate", TRUE);
  g_settings_set_double (cprof_ui_settings (), "record-max-step", 4);
  cprof_ui_key ("ctrl+n");
  cprof_ui_key ("ctrl+r");
  cprof_ui_wait (cprof_ui_sees ("Round 4 is running"));
  take ("record");
  cprof_ui_click ("text:Stop");
  cprof_ui_wait (cprof_window_n_tabs (cprof_ui_window ()) == 2);
}

static void
walk (void)
{
  static const char *const files[] = { "game", "game.cprof", "before.cprof", "log-stats.cprof" };

  g_object_set (gtk_settings_get_default (), "gtk-font-name", "Cantarell 11", NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *path = g_build_filename (folder, files[i], NULL);

      g_assert_no_errno (symlink (path, files[i]));
    }
  find_the_copy ();
  find_the_faults ();
  compare ();
  calibrate ();
}

int
main (int argc, char **argv)
{
  cprof_ui_init (&argc, &argv);
  g_assert_cmpint (argc, ==, 2);
  folder = argv[1];
  cprof_ui_add ("/manual/walk", walk);
  return cprof_ui_run ();
}
