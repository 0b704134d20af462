/* Asks where to export or save the selected trace, and shows how that goes. */
#include "app/application.h"
#include "app/delivery.h"
#include "app/export-choices.h"
#include "app/source-report.h"
#include "app/window-private.h"
#include "common/dialogs.h"
#include "util/same-file.h"

#include <glib/gi18n.h>

/* What the window knows about one running export or save. */
typedef struct
{
  CprofWindow *window; /* NULL once it has closed */
  guint32 id;
  AdwToast *toast; /* NULL until it has taken a while */
  gboolean is_dismissed;
  gboolean has_called_browser;
} Watch;

static Watch *
get_watch (CprofDelivery *delivery)
{
  return g_object_get_data (G_OBJECT (delivery), "cprof-watch");
}

static void
on_dismissed (Watch *watch)
{
  watch->is_dismissed = TRUE;
}

static void
show_progress (Watch *watch, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);

  if (watch->toast == NULL)
    {
      watch->toast = adw_toast_new (markup);
      adw_toast_set_timeout (watch->toast, 0);
      adw_toast_set_button_label (watch->toast, _ ("_Cancel"));
      adw_toast_set_action_target_value (watch->toast, g_variant_new_uint32 (watch->id));
      adw_toast_set_action_name (watch->toast, "win.cancel-delivery");
      g_signal_connect_swapped (watch->toast, "dismissed", G_CALLBACK (on_dismissed), watch);
      cprof_show_toast (GTK_WIDGET (watch->window), g_object_ref (watch->toast));
    }
  adw_toast_set_title (watch->toast, markup);
}

static void
on_browser_called (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (CprofDelivery) delivery = data;
  CprofWindow *window = get_watch (delivery)->window;
  g_autofree char *body = NULL;

  if (g_app_info_launch_default_for_uri_finish (result, NULL) || window == NULL)
    return;
  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (window)),
                          cprof_delivery_get_url (delivery));
  body = g_strdup_printf (_ ("Open this address yourself. It is on the clipboard.\n\n%s"),
                          cprof_delivery_get_url (delivery));
  cprof_message (GTK_WIDGET (window), _ ("Could Not Start a Browser"), body);
}

static void
on_changed (CprofDelivery *delivery, Watch *watch)
{
  const char *url = cprof_delivery_get_url (delivery);
  g_autofree char *text = NULL;

  if (watch->window == NULL)
    return;
  text = url != NULL ? g_strdup (_ ("Waiting for the browser…"))
                     : g_strdup_printf (_ ("Writing… %.0f%%"),
                                        cprof_delivery_get_progress (delivery) * 100);
  show_progress (watch, text);
  if (url != NULL && !watch->has_called_browser)
    {
      watch->has_called_browser = TRUE;
      g_print ("%s\n", url);
      g_app_info_launch_default_for_uri_async (url, NULL, NULL, on_browser_called,
                                               g_object_ref (delivery));
    }
}

static void
tell_saved (GtkWidget *widget, const char *path)
{
  g_autofree char *name = g_filename_display_basename (path);

  cprof_toast (widget, _ ("Saved “%s”"), name);
}

static void
tell_outcome (GtkWidget *window, CprofDelivery *delivery)
{
  const GError *error = cprof_delivery_get_error (delivery);
  const char *const *warnings = cprof_delivery_get_warnings (delivery);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (error != NULL)
    cprof_message (window, _ ("Could Not Write the File"), error->message);
  else if (warnings != NULL && warnings[0] != NULL)
    {
      g_autofree char *body = g_strjoinv ("\n\n", (char **) warnings);

      cprof_message (window, _ ("Exported With Omissions"), body);
    }
  else if (cprof_delivery_get_packer (delivery) != NULL)
    cprof_source_report_show (window, cprof_delivery_get_path (delivery),
                              cprof_delivery_get_packer (delivery));
  else if (cprof_delivery_get_path (delivery) != NULL)
    tell_saved (window, cprof_delivery_get_path (delivery));
  else
    cprof_toast (window, "%s", _ ("The trace is in the browser"));
}

static void
on_finished (CprofDelivery *delivery, Watch *watch)
{
  CprofWindow *window = g_steal_pointer (&watch->window);
  const GError *error = cprof_delivery_get_error (delivery);

  if (window != NULL)
    {
      if (watch->toast != NULL && !watch->is_dismissed)
        adw_toast_dismiss (watch->toast);
      tell_outcome (GTK_WIDGET (window), delivery);
      g_ptr_array_remove (window->deliveries, delivery);
    }
  else if (error != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    g_printerr ("cprof-viewer: %s\n", error->message);
  if (watch->toast != NULL)
    g_signal_handlers_disconnect_by_data (watch->toast, watch);
  g_clear_object (&watch->toast);
  g_application_release (g_application_get_default ());
}

/* Takes @delivery. */
static void
watch_delivery (CprofWindow *self, CprofDelivery *delivery)
{
  static guint32 last_id;
  Watch *watch = g_new0 (Watch, 1);

  watch->window = self;
  watch->id = ++last_id;
  g_object_set_data_full (G_OBJECT (delivery), "cprof-watch", watch, g_free);
  g_signal_connect (delivery, "changed", G_CALLBACK (on_changed), watch);
  g_signal_connect (delivery, "finished", G_CALLBACK (on_finished), watch);
  g_ptr_array_add (self->deliveries, delivery);
  g_application_hold (g_application_get_default ());
}

void
cprof_window_cancel_delivery (CprofWindow *self, guint32 id)
{
  for (guint i = 0; i < self->deliveries->len; i++)
    if (get_watch (self->deliveries->pdata[i])->id == id)
      cprof_delivery_cancel (self->deliveries->pdata[i]);
}

void
cprof_window_release_deliveries (CprofWindow *self)
{
  for (guint i = 0; i < self->deliveries->len; i++)
    {
      CprofDelivery *delivery = self->deliveries->pdata[i];

      get_watch (delivery)->window = NULL;
      if (cprof_delivery_get_path (delivery) == NULL)
        cprof_delivery_cancel (delivery);
    }
  g_ptr_array_set_size (self->deliveries, 0);
}

static gboolean
is_open_file (GtkWidget *tab, const char *path)
{
  const char *open_path = cprof_document_get_path (cprof_tab_get_document (CPROF_TAB (tab)));

  return cprof_is_same_file (open_path, path) && g_file_test (path, G_FILE_TEST_IS_REGULAR);
}

/* What is written may be a part of the trace, or in a format that holds less. */
static gboolean
may_write (GtkWidget *tab, const char *path)
{
  if (!is_open_file (tab, path))
    return TRUE;
  cprof_message (tab, _ ("Could Not Write the File"),
                 _ ("That would replace the trace itself. Choose another name."));
  return FALSE;
}

static char *
suggest_name (CprofTab *tab, const char *extension)
{
  CprofDocument *document = cprof_tab_get_document (tab);
  const char *path = cprof_document_get_path (document);
  g_autofree char *stem =
      g_str_equal (path, "-") ? g_strdup ("trace") : g_filename_display_basename (path);
  char *dot = strrchr (stem, '.');
  const char *suffix = "";

  if (cprof_document_is_part (document))
    suffix = "-part";
  else if (g_strcmp0 (dot, extension) == 0 && !g_str_has_prefix (path, g_get_user_cache_dir ()))
    suffix = "-copy";
  if (dot != NULL && dot != stem)
    *dot = '\0';
  return g_strconcat (stem, suffix, extension, NULL);
}

static GtkFileChooser *
new_save_chooser (CprofWindow *self, const char *title, const char *accept_label,
                  const char *extension)
{
  CprofTab *tab = cprof_window_get_tab (self);
  const char *path = cprof_document_get_path (cprof_tab_get_document (tab));
  GtkFileChooser *chooser =
      cprof_chooser_new (GTK_WIDGET (tab), GTK_FILE_CHOOSER_ACTION_SAVE, title, accept_label);
  g_autofree char *pattern = g_strconcat ("*", extension, NULL);
  g_autoptr (GtkFileFilter) filter = gtk_file_filter_new ();
  g_autofree char *name = suggest_name (tab, extension);

  gtk_file_filter_set_name (filter, pattern);
  gtk_file_filter_add_pattern (filter, pattern);
  gtk_file_chooser_add_filter (chooser, filter);
  cprof_chooser_start_near (chooser, path);
  gtk_file_chooser_set_current_name (chooser, name);
  return chooser;
}

static CprofWindow *
window_of (GtkWidget *tab)
{
  return CPROF_WINDOW (gtk_widget_get_root (tab));
}

static void
export_to_chosen (GtkWidget *tab, const char *const *paths, GtkFileChooser *chooser)
{
  const CprofExportFormat *format = g_object_get_data (G_OBJECT (chooser), "cprof-format");
  CprofExportOptions options =
      cprof_export_choices_read (chooser, format, cprof_tab_get_page (CPROF_TAB (tab)));

  if (may_write (tab, paths[0]))
    watch_delivery (window_of (tab),
                    cprof_delivery_export (cprof_tab_get_document (CPROF_TAB (tab)),
                                           cprof_export_choices_is_filtered (chooser), format,
                                           &options, paths[0]));
}

void
cprof_window_export (CprofWindow *self, const char *format_name)
{
  const CprofExportFormat *format = cprof_export_format_find (format_name);
  CprofTab *tab = cprof_window_get_tab (self);
  GtkFileChooser *chooser;

  if (format == NULL)
    return;
  chooser = new_save_chooser (self, _ ("Export"), _ ("E_xport"), format->extension);
  g_object_set_data (G_OBJECT (chooser), "cprof-format", (gpointer) format);
  cprof_export_choices_add_scope (chooser, cprof_tab_get_document (tab), TRUE);
  cprof_export_choices_add (chooser, format, cprof_tab_get_page (tab));
  cprof_chooser_run (chooser, export_to_chosen);
}

/* A trace from elsewhere may name files beside itself, and in trees that the user has located. */
static CprofSourcePacker *
new_packer (CprofDocument *document)
{
  g_autoptr (GVariant) rules =
      g_settings_get_value (cprof_application_get_settings (CPROF_APP), "source-rules");
  g_autofree char *folder = g_path_get_dirname (cprof_document_get_path (document));
  CprofSourcePacker *packer = cprof_source_packer_new (rules);
  GVariantIter iter;
  const char *located;

  cprof_source_packer_allow_default (packer, folder);
  g_variant_iter_init (&iter, rules);
  while (g_variant_iter_next (&iter, "(&s&s)", NULL, &located))
    cprof_source_packer_allow_default (packer, located);
  return packer;
}

static void
save_to_chosen (GtkWidget *tab, const char *const *paths, GtkFileChooser *chooser)
{
  CprofDocument *document = cprof_tab_get_document (CPROF_TAB (tab));
  gboolean with_source = cprof_export_choices_has_source_files (chooser);

  if (may_write (tab, paths[0]))
    watch_delivery (window_of (tab),
                    cprof_delivery_save (document, cprof_export_choices_is_filtered (chooser),
                                         with_source ? new_packer (document) : NULL, paths[0]));
}

void
cprof_window_save_as (CprofWindow *self)
{
  GtkFileChooser *chooser = new_save_chooser (self, _ ("Save As"), _ ("_Save"), ".cprof");

  cprof_export_choices_add_scope (chooser, cprof_tab_get_document (cprof_window_get_tab (self)),
                                  FALSE);
  cprof_export_choices_add_source_files (chooser,
                                         cprof_tab_get_document (cprof_window_get_tab (self)));
  cprof_chooser_run (chooser, save_to_chosen);
}

static void
save_png_to_chosen (GtkWidget *tab, const char *const *paths, GtkFileChooser *chooser)
{
  g_autoptr (GError) error = NULL;

  if (!may_write (tab, paths[0]))
    return;
  if (cprof_page_save_png (cprof_tab_get_page (CPROF_TAB (tab)), paths[0], &error))
    tell_saved (tab, paths[0]);
  else
    cprof_message (tab, _ ("Could Not Write the File"), error->message);
}

void
cprof_window_save_png (CprofWindow *self)
{
  cprof_chooser_run (new_save_chooser (self, _ ("Save View as PNG"), _ ("_Save"), ".png"),
                     save_png_to_chosen);
}

void
cprof_window_open_in_perfetto (CprofWindow *self)
{
  watch_delivery (
      self, cprof_delivery_hand_off (cprof_tab_get_document (cprof_window_get_tab (self)), TRUE));
}

void
cprof_window_fill_export_menu (CprofWindow *self)
{
  g_autoptr (GMenu) section = g_menu_new ();

  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    {
      g_autofree char *action = g_strconcat ("win.export::", format->name, NULL);

      g_menu_append (section, cprof_export_choices_label (format), action);
    }
  g_menu_append_section (self->export_menu, NULL, G_MENU_MODEL (section));
}
