/* Starts the X server and the application, and gives each test a fresh window. */
#include "harness.h"

#include "common/install.h"
#include "common/job.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#define DEFAULT_PATIENCE_S 60
#define POLL_MS 5

static struct
{
  int64_t patience_us;
  char *home;
  const char *missing_program;
  CprofApplication *application;
  CprofWindow *window;
} ui;

static void
die_with_parent (gpointer data)
{
  prctl (PR_SET_PDEATHSIG, SIGTERM);
}

static void
start_server (void)
{
  static const char *const argv[] = { "Xvfb",         "-displayfd", "1",   "-screen",  "0",
                                      "1440x1000x24", "-nolisten",  "tcp", "-noreset", NULL };
  g_autoptr (GString) display = g_string_new (":");
  g_autoptr (GError) error = NULL;
  char digit;
  int fd;

  g_spawn_async_with_pipes (NULL, (char **) argv, NULL,
                            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD
                                | G_SPAWN_STDERR_TO_DEV_NULL,
                            die_with_parent, NULL, NULL, NULL, &fd, NULL, &error);
  g_assert_no_error (error);
  while (read (fd, &digit, 1) == 1 && digit != '\n')
    g_string_append_c (display, digit);
  close (fd);
  if (display->len == 1)
    g_error ("Xvfb did not start");
  g_setenv ("DISPLAY", display->str, TRUE);
}

/* GLib's isolated folders would hide the system's icons and schemas, which GTK needs. */
static void
make_private_session (void)
{
  static const char *const variables[][2] = {
    { "GDK_BACKEND", "x11" },
    { "GSK_RENDERER", "cairo" },
    { "GTK_A11Y", "test" },
    { "GTK_IM_MODULE", "simple" },
    { "GIO_USE_VFS", "local" },
    { "GIO_USE_VOLUME_MONITOR", "unix" },
    { "GSETTINGS_BACKEND", "memory" },
    { "DBUS_SESSION_BUS_ADDRESS", "disabled:" },
    { "ADW_DISABLE_PORTAL", "1" },
    { "DEBUGINFOD_URLS", "" },
    { "LC_ALL", "C.UTF-8" },
    { "G_DEBUG", "fatal-warnings" },
    /* For the programs that tests start, which cannot tell their leaks from GTK's. */
    { "ASAN_OPTIONS", "detect_leaks=0" },
  };
  static const char *const unwanted[] = { "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME",
                                          "XDG_STATE_HOME",  "GDK_SCALE",     "LANGUAGE" };

  ui.home = g_dir_make_tmp ("cprof-viewer-XXXXXX", NULL);
  g_assert_nonnull (ui.home);
  g_setenv ("HOME", ui.home, TRUE);
  for (size_t i = 0; i < G_N_ELEMENTS (variables); i++)
    g_setenv (variables[i][0], variables[i][1], TRUE);
  for (size_t i = 0; i < G_N_ELEMENTS (unwanted); i++)
    g_unsetenv (unwanted[i]);
  /* The switch has another name from GTK 4.16 on, and each version complains of the other's. */
  if (gtk_check_version (4, 16, 0) == NULL)
    g_setenv ("GDK_DISABLE", "gl,vulkan", TRUE);
  else
    g_setenv ("GDK_DEBUG", "gl-disable", TRUE);
  if (g_getenv ("CPROF_UI_LANGUAGE") != NULL)
    g_setenv ("LANGUAGE", g_getenv ("CPROF_UI_LANGUAGE"), TRUE);
}

void
cprof_ui_init (int *argc, char ***argv)
{
  static const char *const needed[] = { "Xvfb", "xdotool" };
  const char *patience = g_getenv ("CPROF_UI_PATIENCE");
  g_autoptr (GSettings) settings = NULL;
  g_autoptr (GError) error = NULL;

  ui.patience_us = (patience != NULL ? g_ascii_strtoll (patience, NULL, 10) : DEFAULT_PATIENCE_S)
                   * G_USEC_PER_SEC;
  make_private_session ();
  g_test_init (argc, argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (needed); i++)
    {
      g_autofree char *path = g_find_program_in_path (needed[i]);

      if (path == NULL)
        {
          ui.missing_program = needed[i];
          return;
        }
    }

  start_server ();
  cprof_install_bind_locale ();
  settings = cprof_install_new_settings (&error);
  g_assert_no_error (error);
  ui.application = cprof_application_new (settings);
  g_application_register (G_APPLICATION (ui.application), NULL, &error);
  g_assert_no_error (error);
  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, "gtk-cursor-blink",
                FALSE, "gtk-recent-files-enabled", FALSE, NULL);
  cprof_ui_watch_leaks ();
}

static void
remove_tree (const char *path)
{
  g_autoptr (GDir) folder =
      g_file_test (path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open (path, 0, NULL);

  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      g_autofree char *child = g_build_filename (path, name, NULL);

      remove_tree (child);
    }
  g_remove (path);
}

static void
reset_application (void)
{
  g_autoptr (CprofPalette) palette = cprof_palette_new (CPROF_COLOR_BY_NAME, NULL, 0);
  g_autoptr (GSettingsSchema) schema = NULL;
  g_auto (GStrv) keys = NULL;

  g_object_get (cprof_ui_settings (), "settings-schema", &schema, NULL);
  keys = g_settings_schema_list_keys (schema);
  for (char **key = keys; *key != NULL; key++)
    g_settings_reset (cprof_ui_settings (), *key);
  cprof_application_set_palette (ui.application, palette);
  remove_tree (cprof_test_scratch ("."));
}

static void
run_test (gconstpointer test)
{
  if (ui.missing_program != NULL)
    {
      g_test_skip_printf ("%s is not installed", ui.missing_program);
      return;
    }
  reset_application ();
  g_assert_no_errno (g_chdir (cprof_test_scratch (".")));
  g_set_weak_pointer (&ui.window, cprof_window_new (ui.application));
  gtk_window_present (GTK_WINDOW (ui.window));
  cprof_ui_settle ();

  ((void (*) (void)) test) ();

  if (ui.window != NULL)
    gtk_window_destroy (GTK_WINDOW (ui.window));
  g_clear_weak_pointer (&ui.window);
  cprof_ui_settle ();
  cprof_ui_assert_no_leaks ();
}

void
cprof_ui_add (const char *path, void (*test) (void))
{
  g_test_add_data_func (path, (gconstpointer) test, run_test);
}

int
cprof_ui_run (void)
{
  int status = g_test_run ();

  remove_tree (ui.home);
  return status;
}

CprofWindow *
cprof_ui_window (void)
{
  return ui.window;
}

GSettings *
cprof_ui_settings (void)
{
  return cprof_application_get_settings (ui.application);
}

CprofTab *
cprof_ui_tab (void)
{
  return ui.window != NULL ? cprof_window_get_tab (ui.window) : NULL;
}

CprofDocument *
cprof_ui_document (void)
{
  return cprof_ui_tab () != NULL ? cprof_tab_get_document (cprof_ui_tab ()) : NULL;
}

CprofPage *
cprof_ui_page (void)
{
  return cprof_ui_tab () != NULL ? cprof_tab_get_page (cprof_ui_tab ()) : NULL;
}

static gboolean
wake_up (gpointer data)
{
  return G_SOURCE_CONTINUE;
}

void
cprof_ui_step (int64_t since_us, const char *awaited)
{
  guint alarm = g_timeout_add (POLL_MS, wake_up, NULL);

  cprof_ui_iterate (TRUE);
  g_source_remove (alarm);
  if (g_get_monotonic_time () - since_us > ui.patience_us)
    {
      cprof_ui_save_screen (cprof_test_built ("tests/viewer/failure.png"));
      g_error ("waited in vain for %s", awaited);
    }
}

static void
on_painted (GdkFrameClock *clock, gboolean *is_painted)
{
  *is_painted = TRUE;
}

static void
wait_for_frame (GtkWidget *window)
{
  g_autoptr (GdkFrameClock) clock = NULL;
  gboolean is_painted = FALSE;
  gulong handler;

  if (!gtk_widget_get_mapped (window))
    return;
  clock = g_object_ref (gtk_widget_get_frame_clock (window));
  handler = g_signal_connect (clock, "after-paint", G_CALLBACK (on_painted), &is_painted);
  gdk_frame_clock_request_phase (clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
  cprof_ui_wait (is_painted || !gtk_widget_get_mapped (window));
  g_clear_signal_handler (&handler, clock);
}

static gboolean
is_busy (void)
{
  if (cprof_ui_page () != NULL && cprof_page_is_opening_source (cprof_ui_page ()))
    return TRUE;
  /* A live trace is never without work. */
  return cprof_jobs_are_busy ()
         && (cprof_ui_document () == NULL
             || cprof_document_get_state (cprof_ui_document ()) >= CPROF_DOCUMENT_READY);
}

void
cprof_ui_settle (void)
{
  GListModel *windows = gtk_window_get_toplevels ();

  gdk_display_sync (gdk_display_get_default ());
  for (int i = 0; i < 100 && g_main_context_pending (NULL); i++)
    cprof_ui_iterate (FALSE);
  /* Input that GTK has held back for a frame may bring more work. */
  do
    {
      cprof_ui_wait (!is_busy ());
      for (guint i = 0; i < g_list_model_get_n_items (windows); i++)
        {
          g_autoptr (GtkWidget) window = g_list_model_get_item (windows, i);

          wait_for_frame (window);
        }
    }
  while (is_busy ());
}

gboolean
cprof_ui_is_loaded (void)
{
  return cprof_ui_document () != NULL
         && cprof_document_get_whole_summary (cprof_ui_document ()) != NULL
         && cprof_document_get_state (cprof_ui_document ()) != CPROF_DOCUMENT_LOADING;
}

void
cprof_ui_open (const char *path)
{
  cprof_window_open (ui.window, path, NULL);
  cprof_ui_wait (cprof_ui_is_loaded ());
  cprof_ui_settle ();
}
