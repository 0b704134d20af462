/* Toasts, messages and file choosers, as every part of the window needs them. */
#include "common/dialogs.h"

#include "common/parts.h"

#include <glib/gi18n.h>

#define MIN_HEADING_PX 100

void
cprof_show_toast (GtkWidget *widget, AdwToast *toast)
{
  AdwApplicationWindow *window = ADW_APPLICATION_WINDOW (gtk_widget_get_root (widget));

  adw_toast_set_priority (toast, ADW_TOAST_PRIORITY_HIGH);
  adw_toast_overlay_add_toast (ADW_TOAST_OVERLAY (adw_application_window_get_content (window)),
                               toast);
}

void
cprof_toast (GtkWidget *widget, const char *format, ...)
{
  g_autofree char *text = NULL;
  g_autofree char *valid = NULL;
  g_autofree char *markup = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  valid = g_utf8_make_valid (text, -1);
  markup = g_markup_escape_text (valid, -1);
  cprof_show_toast (widget, adw_toast_new (markup));
}

/* libadwaita 1.7 has a large, one-line heading, and a small one for when that does not fit. It
 * measures both at the least width of either, and GTK warns unless that is the same for the two. */
static void
let_heading_shrink (GtkWidget *dialog)
{
  GType type = ADW_TYPE_MESSAGE_DIALOG;
  GObject *large = gtk_widget_get_template_child (dialog, type, "heading_label");
  GObject *small = gtk_widget_get_template_child (dialog, type, "heading_label_small");

  if (GTK_IS_LABEL (large) && GTK_IS_LABEL (small))
    {
      gtk_label_set_ellipsize (GTK_LABEL (large), PANGO_ELLIPSIZE_END);
      gtk_widget_set_size_request (GTK_WIDGET (large), MIN_HEADING_PX, -1);
      gtk_widget_set_size_request (GTK_WIDGET (small), MIN_HEADING_PX, -1);
    }
}

AdwMessageDialog *
cprof_message (GtkWidget *widget, const char *heading, const char *body)
{
  g_autofree char *valid = g_utf8_make_valid (body, -1);
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (
      adw_message_dialog_new (GTK_WINDOW (gtk_widget_get_root (widget)), heading, valid));

  let_heading_shrink (GTK_WIDGET (dialog));
  adw_message_dialog_add_response (dialog, "close", _ ("_Close"));
  adw_message_dialog_set_default_response (dialog, "close");
  gtk_window_set_destroy_with_parent (GTK_WINDOW (dialog), TRUE);
  gtk_window_present (GTK_WINDOW (dialog));
  return dialog;
}

typedef struct
{
  GtkWidget *owner;
  CprofChosenFunc chosen;
} Request;

static Request *
get_request (gpointer chooser)
{
  return g_object_get_data (chooser, "cprof-request");
}

GtkFileChooser *
cprof_chooser_new (GtkWidget *owner, GtkFileChooserAction action, const char *title,
                   const char *accept_label)
{
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new (
      title, GTK_WINDOW (gtk_widget_get_root (owner)), action, accept_label, NULL);
  Request *request = g_new0 (Request, 1);

  request->owner = g_object_ref (owner);
  g_object_set_data_full (G_OBJECT (chooser), "cprof-request", request, g_free);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (chooser), TRUE);
  return GTK_FILE_CHOOSER (chooser);
}

void
cprof_chooser_start_near (GtkFileChooser *chooser, const char *path)
{
  /* A recording lies in the cache, where nobody wants to keep a file. */
  gboolean is_useful = path != NULL && g_path_is_absolute (path)
                       && !g_str_has_prefix (path, g_get_user_cache_dir ());
  g_autofree char *name = is_useful ? g_path_get_dirname (path) : g_get_current_dir ();
  g_autoptr (GFile) folder = g_file_new_for_path (name);

  if (g_file_test (name, G_FILE_TEST_IS_DIR))
    gtk_file_chooser_set_current_folder (chooser, folder, NULL);
}

void
cprof_chooser_offer_traces (GtkFileChooser *chooser)
{
  static const char *const patterns[] = {
    "*.cprof", "*.cprof.old", "*.json", "*.folded",    "*.collapsed",     "*.perf",
    "*.txt",   "*.gz",        "*.data", "perf.data.*", "*.cpuprofile",    "*.pprof",
    "*.prof",  "*.pb",        "*.heap", "*.pftrace",   "*.perfetto-trace"
  };
  g_autoptr (GtkFileFilter) traces = gtk_file_filter_new ();
  g_autoptr (GtkFileFilter) all = gtk_file_filter_new ();

  gtk_file_filter_set_name (traces, _ ("Traces"));
  for (size_t i = 0; i < G_N_ELEMENTS (patterns); i++)
    gtk_file_filter_add_pattern (traces, patterns[i]);
  gtk_file_filter_set_name (all, _ ("All Files"));
  gtk_file_filter_add_pattern (all, "*");
  gtk_file_chooser_add_filter (chooser, traces);
  gtk_file_chooser_add_filter (chooser, all);
  gtk_file_chooser_set_select_multiple (chooser, TRUE);
}

static void
deliver (GtkFileChooser *chooser, const Request *request)
{
  g_autoptr (GListModel) files = gtk_file_chooser_get_files (chooser);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) paths = NULL;

  for (guint i = 0; i < g_list_model_get_n_items (files); i++)
    {
      g_autoptr (GFile) file = g_list_model_get_item (files, i);

      if (g_file_peek_path (file) != NULL)
        g_strv_builder_add (builder, g_file_peek_path (file));
    }
  paths = g_strv_builder_end (builder);
  if (paths[0] != NULL)
    request->chosen (request->owner, (const char *const *) paths, chooser);
  else
    cprof_message (request->owner, _ ("Not a Local File"),
                   _ ("Choose a place on this computer, or on a mounted share."));
}

static gboolean
release_chooser (gpointer chooser)
{
  gtk_native_dialog_destroy (chooser);
  g_object_unref (get_request (chooser)->owner);
  g_object_unref (chooser);
  return G_SOURCE_REMOVE;
}

static void
on_response (GtkFileChooser *chooser, int response, gpointer data)
{
  const Request *request = get_request (chooser);
  GtkRoot *root = gtk_widget_get_root (request->owner);

  if (response == GTK_RESPONSE_ACCEPT && root != NULL
      && gtk_widget_get_realized (GTK_WIDGET (root)))
    deliver (chooser, request);
  /* GTK's own dialog goes on using its widgets after it has answered. */
  g_idle_add (release_chooser, chooser);
}

void
cprof_chooser_run (GtkFileChooser *chooser, CprofChosenFunc chosen)
{
  get_request (chooser)->chosen = chosen;
  g_signal_connect (chooser, "response", G_CALLBACK (on_response), NULL);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
}

void
cprof_set_accessible_name (GtkWidget *widget, const char *name)
{
  gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
}

GtkWidget *
cprof_row_button_new (const char *icon_name, const char *name)
{
  GtkWidget *button = cprof_icon_button (gtk_button_new (), icon_name, name, NULL);

  gtk_widget_add_css_class (button, "flat");
  gtk_widget_set_valign (button, GTK_ALIGN_CENTER);
  return button;
}
