/* Export, Save As, Save View as PNG and Open in Perfetto. */
#include "app/delivery.h"
#include "app/export-choices.h"
#include "window-tests.h"

#include <locale.h>

static void
save_as (const char *name)
{
  g_autofree char *toast = g_strdup_printf ("Saved “%s”", name);

  cprof_ui_choose_file (cprof_test_scratch (name));
  cprof_ui_wait (cprof_ui_sees (toast));
}

static void
test_menu_has_every_format (void)
{
  g_autofree char *folded = NULL;

  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_ui_click ("text:Export");
  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    cprof_ui_wait (cprof_ui_sees (cprof_export_choices_label (format)));

  cprof_ui_click ("text:Folded Stacks…");
  save_as ("<out>.folded");
  g_assert_true (g_file_get_contents ("<out>.folded", &folded, NULL, NULL));
  g_assert_cmpstr (folded, ==, "main;hot 20000000\n");

  /* The chooser's list starts with what the flame graph shows. */
  gtk_widget_activate_action (GTK_WIDGET (cprof_ui_window ()), "win.export", "s", "folded");
  cprof_ui_click ("text:CPU samples");
  cprof_ui_click ("text:Sections");
  save_as ("sections.folded");
  g_assert_true (cprof_file_has ("sections.folded", "load;parse 6000000\n"));
}

static void
test_export_heeds_range (void)
{
  g_autoptr (JsonObject) report = NULL;

  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_document_set_range (cprof_ui_document (), 12000000, 17000000);
  gtk_widget_activate_action (GTK_WIDGET (cprof_ui_window ()), "win.export", "s", "chrome");
  save_as ("part.json");
  report = cprof_test_report ("part.json");
  g_assert_null (cprof_test_find (report, "sections", "name", "parse"));
  g_assert_cmpint (json_object_get_int_member (
                       cprof_test_find (report, "sections", "name", "render"), "total_ns"),
                   ==, 5000000);
}

static void
note_finished (gboolean *has_finished)
{
  *has_finished = TRUE;
}

static GBytes *
export_as (const CprofExportFormat *format)
{
  const char *path = cprof_test_scratch ("exported");
  g_autoptr (CprofDelivery) delivery =
      cprof_delivery_export (cprof_ui_document (), FALSE, format, NULL, path);
  g_autoptr (GFile) file = g_file_new_for_path (path);
  gboolean has_finished = FALSE;

  g_signal_connect_swapped (delivery, "finished", G_CALLBACK (note_finished), &has_finished);
  cprof_ui_wait (has_finished);
  g_assert_no_error (cprof_delivery_get_error (delivery));
  return g_file_load_bytes (file, NULL, NULL, NULL);
}

static void
test_decimal_comma (void)
{
  g_autoptr (GPtrArray) expected = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);

  if (!cprof_sample_locale ())
    return;
  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    g_ptr_array_add (expected, export_as (format));

  g_setenv ("LOCPATH", cprof_test_scratch ("."), TRUE);
  g_assert_nonnull (setlocale (LC_NUMERIC, "de_DE"));
  g_unsetenv ("LOCPATH");
  g_assert_cmpfloat (strtod ("1.5", NULL), ==, 1);
  for (guint i = 0; i < expected->len; i++)
    {
      g_autoptr (GBytes) written = export_as (&cprof_export_formats[i]);

      if (!g_bytes_equal (written, expected->pdata[i]))
        g_test_fail_printf ("%s differs", cprof_export_formats[i].name);
    }
  gtk_widget_activate_action (GTK_WIDGET (cprof_ui_window ()), "win.export", "s", "chrome");
  save_as ("run.json");
  g_assert_true (cprof_file_has ("run.json", "1.5"));
  setlocale (LC_NUMERIC, "C");
}

static void
test_save_as (void)
{
  static const char events[] = "[{\"ph\":\"X\",\"name\":\"step\",\"ts\":1,\"dur\":2.5,\"tid\":1}]";
  g_autoptr (JsonObject) report = NULL;

  cprof_ui_open (cprof_test_write ("events.json", events, -1));
  cprof_ui_key ("ctrl+shift+s");
  save_as ("copy.cprof");
  g_assert_true (cprof_file_has ("copy.cprof", "\211CPROF"));
  report = cprof_test_report ("copy.cprof");
  g_assert_cmpint (
      json_object_get_int_member (cprof_test_find (report, "sections", "name", "step"), "total_ns"),
      ==, 2500);
}

static void
test_never_replaces_the_trace (void)
{
  static const char stacks[] = "# from last night\nmain;work 3\n";
  CprofFilter filter = { .from_ns = 0, .to_ns = 5000000 };
  const char *path = cprof_sample_trace_write ("run.cprof", NULL);
  g_autoptr (JsonObject) report = NULL;

  cprof_window_open (cprof_ui_window (), path, &filter);
  cprof_ui_wait (cprof_ui_sees ("In the part that was loaded"));
  cprof_ui_key ("ctrl+s");
  cprof_ui_click ("text:Save");
  cprof_ui_wait (cprof_ui_sees ("Saved “run-part.cprof”"));

  cprof_ui_key ("ctrl+s");
  cprof_ui_wait (cprof_ui_find ("text:Save") != NULL);
  gtk_file_chooser_set_current_name (
      GTK_FILE_CHOOSER (gtk_widget_get_root (cprof_ui_find ("text:Save"))), path);
  cprof_ui_click ("text:Save");
  cprof_ui_click ("text:Replace");
  cprof_ui_wait (cprof_ui_sees ("That would replace the trace itself"));
  cprof_ui_key ("Return");
  report = cprof_test_report (path);
  g_assert_nonnull (cprof_test_find (report, "sections", "name", "render"));

  cprof_ui_open (cprof_test_write ("stacks.folded", stacks, -1));
  gtk_widget_activate_action (GTK_WIDGET (cprof_ui_window ()), "win.export", "s", "folded");
  cprof_ui_click ("text:Export");
  cprof_ui_wait (cprof_ui_sees ("Saved “stacks-copy.folded”"));
  g_assert_true (cprof_file_has ("stacks.folded", stacks));
}

static void
test_failure_is_told (void)
{
  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_ui_key ("ctrl+e");
  cprof_ui_choose_file ("/proc/run.pftrace");
  cprof_ui_wait (cprof_ui_sees ("Could Not Write the File") && cprof_ui_sees ("/proc/run.pftrace"));
}

static void
test_png (void)
{
  g_autoptr (GdkTexture) picture = NULL;

  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_ui_key ("ctrl+shift+p");
  save_as ("view.png");
  picture = gdk_texture_new_from_filename ("view.png", NULL);
  g_assert_cmpint (gdk_texture_get_width (picture), >, 800);
}

/* Makes a spy the browser of the test's private home. */
static void
install_browser (void)
{
  g_autofree char *command = g_strconcat (cprof_write_spy ("browser"), " %u", NULL);
  g_autoptr (GAppInfo) browser =
      g_app_info_create_from_commandline (command, "Browser", G_APP_INFO_CREATE_NONE, NULL);

  g_assert_true (g_app_info_set_as_default_for_type (browser, "x-scheme-handler/http", NULL));
}

static void
ignore_print (const char *text)
{
}

static void
test_perfetto (void)
{
  g_autoptr (GSocketClient) client = g_socket_client_new ();
  g_autoptr (GOutputStream) page = g_memory_output_stream_new_resizable ();
  g_autoptr (GSocketConnection) connection = NULL;
  g_autofree char *url = NULL;
  g_autoptr (GUri) uri = NULL;
  GPrintFunc print;

  install_browser ();
  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  print = g_set_print_handler (ignore_print);
  cprof_ui_key ("ctrl+shift+e");
  cprof_ui_wait (g_file_get_contents ("browser.arguments", &url, NULL, NULL));
  g_set_print_handler (print);
  g_assert_true (g_str_has_prefix (g_strchomp (url), "http://127.0.0.1:"));
  g_assert_true (cprof_ui_sees ("Waiting for the browser"));

  uri = g_uri_parse (url, G_URI_FLAGS_NONE, NULL);
  g_socket_client_set_enable_proxy (client, FALSE);
  connection = g_socket_client_connect_to_uri (client, url, 0, NULL, NULL);
  g_output_stream_printf (g_io_stream_get_output_stream (G_IO_STREAM (connection)), NULL, NULL,
                          NULL, "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n\r\n",
                          g_uri_get_path (uri), g_uri_get_port (uri));
  g_output_stream_splice (page, g_io_stream_get_input_stream (G_IO_STREAM (connection)),
                          G_OUTPUT_STREAM_SPLICE_NONE, NULL, NULL);
  g_clear_object (&connection);
  g_output_stream_write (page, "", 1, NULL, NULL);
  cprof_assert_contains (g_memory_output_stream_get_data (G_MEMORY_OUTPUT_STREAM (page)),
                         "./app --fast");
  cprof_ui_wait (cprof_ui_sees ("The trace is in the browser"));
}

void
cprof_add_save_tests (void)
{
  cprof_ui_add ("/save/the-export-menu-has-every-format", test_menu_has_every_format);
  cprof_ui_add ("/save/an-export-heeds-the-range", test_export_heeds_range);
  cprof_ui_add ("/save/a-decimal-comma-changes-no-file", test_decimal_comma);
  cprof_ui_add ("/save/an-import-becomes-a-cprof-file", test_save_as);
  cprof_ui_add ("/save/the-open-trace-is-never-replaced", test_never_replaces_the_trace);
  cprof_ui_add ("/save/a-failure-is-told", test_failure_is_told);
  cprof_ui_add ("/save/the-view-as-png", test_png);
  cprof_ui_add ("/save/perfetto-gets-a-page-on-loopback", test_perfetto);
}
