/* The window's actions, and when each may be used. */
#include "app/preferences.h"
#include "app/window-private.h"
#include "common/dialogs.h"
#include "record/record-dialog.h"

#include <glib/gi18n.h>

static const char *
selected_path (CprofWindow *self)
{
  CprofTab *tab = cprof_window_get_tab (self);

  return tab != NULL ? cprof_document_get_path (cprof_tab_get_document (tab)) : NULL;
}

static void
open_chosen (GtkWidget *window, const char *const *paths, GtkFileChooser *chooser)
{
  for (; *paths != NULL; paths++)
    cprof_window_open (CPROF_WINDOW (window), *paths, NULL);
}

static void
on_open (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  GtkFileChooser *chooser =
      cprof_chooser_new (window, GTK_FILE_CHOOSER_ACTION_OPEN, _ ("Open a Trace"), _ ("_Open"));

  cprof_chooser_offer_traces (chooser);
  cprof_chooser_start_near (chooser, selected_path (window));
  cprof_chooser_run (chooser, open_chosen);
}

static void
on_open_path (GSimpleAction *action, GVariant *path, gpointer window)
{
  /* Copy the path: opening rebuilds the recent list, which owns the parameter. */
  g_autofree char *copy = g_variant_dup_bytestring (path, NULL);

  cprof_window_open (window, copy, NULL);
}

static void
on_close_tab (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  CprofWindow *self = window;
  AdwTabPage *page = adw_tab_view_get_selected_page (self->tabs);

  if (page != NULL)
    adw_tab_view_close_page (self->tabs, page);
  else
    gtk_window_close (window);
}

static void
on_recorded (CprofWindow *self, const char *path)
{
  cprof_window_open (self, path, NULL);
}

static CprofRecordDialog *
get_record_dialog (CprofWindow *self)
{
  if (self->record_dialog == NULL)
    {
      self->record_dialog = GTK_WINDOW (cprof_record_dialog_new (GTK_WINDOW (self)));
      g_signal_connect_swapped (self->record_dialog, "recorded", G_CALLBACK (on_recorded), self);
    }
  return CPROF_RECORD_DIALOG (self->record_dialog);
}

static void
on_record (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  cprof_record_dialog_ask (get_record_dialog (window));
}

static void
on_record_again (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  CprofTab *tab = cprof_window_get_tab (window);

  cprof_record_dialog_repeat (get_record_dialog (window),
                              tab != NULL ? cprof_tab_get_document (tab) : NULL);
}

static void
on_show_output (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  gtk_window_present (GTK_WINDOW (get_record_dialog (window)));
}

static void
compare_with_chosen (GtkWidget *tab, const char *const *paths, GtkFileChooser *chooser)
{
  cprof_tab_compare (CPROF_TAB (tab), paths);
}

static void
on_compare (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  GtkFileChooser *chooser =
      cprof_chooser_new (GTK_WIDGET (cprof_window_get_tab (window)), GTK_FILE_CHOOSER_ACTION_OPEN,
                         _ ("Compare With Earlier Runs"), _ ("Co_mpare"));
  const char *path = selected_path (window);
  g_autofree char *folder_name = g_path_get_dirname (path);
  g_autoptr (GFile) folder = g_file_new_for_path (folder_name);

  /* The earlier run of a recording lies beside it, even in the cache. */
  cprof_chooser_offer_traces (chooser);
  if (g_path_is_absolute (path) && g_file_test (path, G_FILE_TEST_IS_REGULAR))
    gtk_file_chooser_set_current_folder (chooser, folder, NULL);
  cprof_chooser_run (chooser, compare_with_chosen);
}

static void
on_export (GSimpleAction *action, GVariant *format, gpointer window)
{
  cprof_window_export (window, g_variant_get_string (format, NULL));
}

static void
on_save_as (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  cprof_window_save_as (window);
}

static void
on_save_png (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  cprof_window_save_png (window);
}

static void
on_open_in_perfetto (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  cprof_window_open_in_perfetto (window);
}

static void
on_open_in_editor (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  cprof_source_pane_open_in_editor (cprof_tab_get_source_pane (cprof_window_get_tab (window)));
}

static void
on_edit_color_rules (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  cprof_preferences_show (window, "colors");
}

static void
on_cancel_delivery (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  cprof_window_cancel_delivery (window, g_variant_get_uint32 (parameter));
}

static void
enable (CprofWindow *self, const char *name, gboolean is_enabled)
{
  g_simple_action_set_enabled (
      G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), name)), is_enabled);
}

void
cprof_window_update_actions (CprofWindow *self)
{
  CprofTab *tab = cprof_window_get_tab (self);
  CprofDocument *document = tab != NULL ? cprof_tab_get_document (tab) : NULL;
  gboolean has_trace = document != NULL && cprof_document_get_trace (document) != NULL;
  /* An export made while the file is loading would look complete, and not be. */
  gboolean is_loaded = has_trace && cprof_document_get_state (document) != CPROF_DOCUMENT_LOADING;

  enable (self, "open-in-editor", has_trace);
  enable (self, "save-png", has_trace);
  enable (self, "save-as", is_loaded);
  enable (self, "export", is_loaded);
  enable (self, "open-in-perfetto", is_loaded);
  enable (self, "compare", is_loaded && cprof_document_get_whole_summary (document) != NULL);
  gtk_widget_set_visible (self->export_button, tab != NULL);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "page",
                                  tab != NULL ? cprof_page_get_actions (cprof_tab_get_page (tab))
                                              : NULL);
}

void
cprof_window_add_actions (CprofWindow *self)
{
  static const GActionEntry actions[] = {
    { "open", on_open },
    { "open-path", on_open_path, "ay" },
    { "close-tab", on_close_tab },
    { "record", on_record },
    { "record-again", on_record_again },
    { "show-output", on_show_output },
    { "compare", on_compare },
    { "export", on_export, "s" },
    { "save-as", on_save_as },
    { "save-png", on_save_png },
    { "open-in-perfetto", on_open_in_perfetto },
    { "open-in-editor", on_open_in_editor },
    { "edit-color-rules", on_edit_color_rules },
    { "cancel-delivery", on_cancel_delivery, "u" },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), actions, G_N_ELEMENTS (actions), self);
}
