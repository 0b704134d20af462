/* The window: a start page, or a tab for each trace. */
#include "app/recent.h"
#include "app/start-page.h"
#include "app/window-private.h"
#include "common/dialogs.h"
#include "common/install.h"

#include <glib/gi18n.h>

#define MAX_FAILURES_SHOWN 5

G_DEFINE_FINAL_TYPE (CprofWindow, cprof_window, ADW_TYPE_APPLICATION_WINDOW)

CprofTab *
cprof_window_get_tab (CprofWindow *self)
{
  AdwTabPage *page = adw_tab_view_get_selected_page (self->tabs);

  return page != NULL ? CPROF_TAB (adw_tab_page_get_child (page)) : NULL;
}

unsigned
cprof_window_n_tabs (CprofWindow *self)
{
  return adw_tab_view_get_n_pages (self->tabs);
}

static void
update_heading (CprofWindow *self)
{
  CprofTab *tab = cprof_window_get_tab (self);
  const char *title = tab != NULL ? cprof_tab_get_title (tab) : _ ("cprof Viewer");
  g_autofree char *subtitle = tab != NULL ? cprof_tab_dup_subtitle (tab) : NULL;

  if (tab != NULL && cprof_document_get_trace (cprof_tab_get_document (tab)) != NULL)
    self->last_shown = adw_tab_view_get_selected_page (self->tabs);
  gtk_stack_set_visible_child_name (self->stack, tab != NULL ? "tabs" : "start");
  gtk_window_set_title (GTK_WINDOW (self), title);
  adw_window_title_set_title (self->title, title);
  adw_window_title_set_subtitle (self->title, subtitle != NULL ? subtitle : "");
  cprof_window_update_actions (self);
}

static void
on_tab_selected (CprofWindow *self)
{
  CprofTab *tab = cprof_window_get_tab (self);

  update_heading (self);
  if (tab != NULL)
    cprof_tab_focus (tab);
}

/* Files that are dropped together fail together, and share one message. */
static void
tell_failure (CprofWindow *self, const char *message)
{
  g_autofree char *valid = g_utf8_make_valid (message, -1);
  g_autofree char *body = NULL;
  g_autofree char *heading = NULL;

  if (self->failure_dialog == NULL || !gtk_widget_get_visible (GTK_WIDGET (self->failure_dialog)))
    {
      self->n_failures = 1;
      g_set_weak_pointer (&self->failure_dialog,
                          cprof_message (GTK_WIDGET (self), _ ("Could Not Open the Trace"), valid));
      return;
    }

  self->n_failures++;
  heading = g_strdup_printf (
      ngettext ("Could Not Open %u File", "Could Not Open %u Files", self->n_failures),
      self->n_failures);
  body = g_strconcat (adw_message_dialog_get_body (self->failure_dialog), "\n\n", valid, NULL);
  adw_message_dialog_set_heading (self->failure_dialog, heading);
  if (self->n_failures <= MAX_FAILURES_SHOWN)
    adw_message_dialog_set_body (self->failure_dialog, body);
}

static void
on_tab_changed (CprofWindow *self, CprofTab *tab)
{
  AdwTabPage *page = adw_tab_view_get_page (self->tabs, GTK_WIDGET (tab));
  CprofDocument *document = cprof_tab_get_document (tab);
  CprofDocumentState state = cprof_document_get_state (document);
  g_autoptr (GIcon) live_icon = g_themed_icon_new ("media-record-symbolic");

  adw_tab_page_set_loading (page, state == CPROF_DOCUMENT_LOADING);
  adw_tab_page_set_icon (page, state == CPROF_DOCUMENT_FOLLOWING ? live_icon : NULL);
  if (cprof_document_get_trace (document) == NULL && state > CPROF_DOCUMENT_READY)
    {
      if (state == CPROF_DOCUMENT_FAILED)
        tell_failure (self, cprof_document_get_error (document)->message);
      if (adw_tab_page_get_selected (page) && self->last_shown != NULL)
        adw_tab_view_set_selected_page (self->tabs, self->last_shown);
      adw_tab_view_close_page (self->tabs, page);
    }
  update_heading (self);
}

static void
on_tab_removed (CprofWindow *self, AdwTabPage *page)
{
  CprofTab *tab = CPROF_TAB (adw_tab_page_get_child (page));

  if (page == self->last_shown)
    self->last_shown = NULL;
  g_signal_handlers_disconnect_by_data (tab, self);
  cprof_document_cancel (cprof_tab_get_document (tab));
}

void
cprof_window_open (CprofWindow *self, const char *path, const CprofFilter *filter)
{
  g_autofree char *absolute =
      g_str_equal (path, "-") ? g_strdup (path) : g_canonicalize_filename (path, NULL);
  g_autofree char *shown = cprof_path_for_display (absolute);
  g_autofree char *tooltip = g_markup_escape_text (shown, -1);
  AdwTabPage *page;
  CprofTab *tab;

  for (unsigned i = 0; filter == NULL && i < cprof_window_n_tabs (self); i++)
    {
      page = adw_tab_view_get_nth_page (self->tabs, i);
      if (cprof_tab_shows (CPROF_TAB (adw_tab_page_get_child (page)), absolute))
        {
          adw_tab_view_set_selected_page (self->tabs, page);
          return;
        }
    }

  tab = cprof_tab_new (absolute, filter);
  page = adw_tab_view_append (self->tabs, GTK_WIDGET (tab));
  adw_tab_page_set_title (page, cprof_tab_get_title (tab));
  adw_tab_page_set_tooltip (page, tooltip);
  adw_tab_page_set_loading (page, TRUE);
  g_signal_connect_object (tab, "changed", G_CALLBACK (on_tab_changed), self, G_CONNECT_SWAPPED);
  adw_tab_view_set_selected_page (self->tabs, page);
}

void
cprof_window_open_file (CprofWindow *self, GFile *file)
{
  if (g_file_peek_path (file) != NULL)
    cprof_window_open (self, g_file_peek_path (file), NULL);
  else
    {
      g_autofree char *name = g_file_get_parse_name (file);
      g_autofree char *message =
          g_strdup_printf (_ ("“%s” is not on this computer. Save a copy, and open that."), name);

      tell_failure (self, message);
    }
}

static void
fill_recent_menu (CprofWindow *self)
{
  g_auto (GStrv) paths = cprof_recent_list (self->settings);

  g_menu_remove_all (self->recent_menu);
  for (char **path = paths; *path != NULL; path++)
    {
      g_autofree char *name = g_path_get_basename (*path);
      g_autofree char *shown = cprof_path_for_display (name);
      g_autoptr (GString) label = g_string_new (shown);
      g_autoptr (GMenuItem) item = NULL;

      g_string_replace (label, "_", "__", 0);
      item = g_menu_item_new (label->str, NULL);
      g_menu_item_set_action_and_target_value (item, "win.open-path",
                                               g_variant_new_bytestring (*path));
      g_menu_append_item (self->recent_menu, item);
    }
  if (paths[0] == NULL)
    g_menu_append (self->recent_menu, _ ("No Recent Traces"), "win.nothing");
}

static gboolean
cprof_window_close_request (GtkWindow *window)
{
  CprofWindow *self = CPROF_WINDOW (window);
  int width;
  int height;

  gtk_window_get_default_size (window, &width, &height);
  g_settings_set (self->settings, "window-size", "(ii)", width, height);
  g_settings_set_boolean (self->settings, "window-maximized", gtk_window_is_maximized (window));
  return GTK_WINDOW_CLASS (cprof_window_parent_class)->close_request (window);
}

static void
cprof_window_unrealize (GtkWidget *widget)
{
  CprofWindow *self = CPROF_WINDOW (widget);

  /* A destroyed window may be kept alive by a reference, but nothing may reach it any more. */
  g_signal_handlers_disconnect_by_data (self->tabs, self);
  for (unsigned i = 0; i < cprof_window_n_tabs (self); i++)
    on_tab_removed (self, adw_tab_view_get_nth_page (self->tabs, i));
  cprof_window_release_deliveries (self);
  g_clear_pointer (&self->record_dialog, gtk_window_destroy);
  GTK_WIDGET_CLASS (cprof_window_parent_class)->unrealize (widget);
}

static void
cprof_window_finalize (GObject *object)
{
  CprofWindow *self = CPROF_WINDOW (object);

  g_clear_weak_pointer (&self->failure_dialog);
  g_ptr_array_unref (self->deliveries);
  G_OBJECT_CLASS (cprof_window_parent_class)->finalize (object);
}

static void
cprof_window_class_init (CprofWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = cprof_window_finalize;
  widget_class->unrealize = cprof_window_unrealize;
  GTK_WINDOW_CLASS (klass)->close_request = cprof_window_close_request;

  g_type_ensure (CPROF_TYPE_START_PAGE);
  gtk_widget_class_set_template_from_resource (widget_class, CPROF_RESOURCE_PATH "/app/window.ui");
  gtk_widget_class_bind_template_child (widget_class, CprofWindow, title);
  gtk_widget_class_bind_template_child (widget_class, CprofWindow, stack);
  gtk_widget_class_bind_template_child (widget_class, CprofWindow, tabs);
  gtk_widget_class_bind_template_child (widget_class, CprofWindow, drop_hint);
  gtk_widget_class_bind_template_child (widget_class, CprofWindow, export_button);
  gtk_widget_class_bind_template_child (widget_class, CprofWindow, recent_menu);
  gtk_widget_class_bind_template_child (widget_class, CprofWindow, export_menu);
}

static void
cprof_window_init (CprofWindow *self)
{
  int width;
  int height;

  self->settings = cprof_application_get_settings (CPROF_APP);
  self->deliveries = g_ptr_array_new_with_free_func (g_object_unref);
  gtk_widget_init_template (GTK_WIDGET (self));

  g_settings_get (self->settings, "window-size", "(ii)", &width, &height);
  gtk_window_set_default_size (GTK_WINDOW (self), width, height);
  if (g_settings_get_boolean (self->settings, "window-maximized"))
    gtk_window_maximize (GTK_WINDOW (self));

  /* Those keys belong to the source text. */
  adw_tab_view_remove_shortcuts (self->tabs, ADW_TAB_VIEW_SHORTCUT_CONTROL_HOME
                                                 | ADW_TAB_VIEW_SHORTCUT_CONTROL_END
                                                 | ADW_TAB_VIEW_SHORTCUT_CONTROL_SHIFT_HOME
                                                 | ADW_TAB_VIEW_SHORTCUT_CONTROL_SHIFT_END);
  g_signal_connect_swapped (self->tabs, "notify::selected-page", G_CALLBACK (on_tab_selected),
                            self);
  g_signal_connect_swapped (self->tabs, "page-detached", G_CALLBACK (on_tab_removed), self);
  g_signal_connect_object (self->settings, "changed::recent-files", G_CALLBACK (fill_recent_menu),
                           self, G_CONNECT_SWAPPED);

  cprof_window_add_actions (self);
  cprof_window_accept_drops (self);
  cprof_window_fill_export_menu (self);
  fill_recent_menu (self);
  update_heading (self);
}

CprofWindow *
cprof_window_new (CprofApplication *application)
{
  return g_object_new (CPROF_TYPE_WINDOW, "application", application, NULL);
}
