/* The page's toolbar, and the bar with the legend. */
#include "page/page-private.h"

#include "common/parts.h"
#include "page/thread-menu.h"

#include <glib/gi18n.h>

static const char *const color_titles[CPROF_N_COLOR_MODES] = {
  N_ ("Colour by Name"),      N_ ("Colour by Module"),   N_ ("Colour by Folder"),
  N_ ("Colour by Subsystem"), N_ ("Colour by My Rules"),
};

static void
update_toolbar (CprofPage *self)
{
  gboolean is_live = cprof_document_get_state (self->document) == CPROF_DOCUMENT_FOLLOWING;
  gboolean is_busy = !is_live && cprof_document_is_summarizing (self->document);

  gtk_widget_set_visible (self->follow_button, is_live);
  g_object_set (self->spinner, "spinning", is_busy, "visible", is_busy, NULL);
}

static GtkWidget *
new_toggle (const char *icon, const char *title, const char *action)
{
  return cprof_icon_button (gtk_toggle_button_new (), icon, title, action);
}

static GtkWidget *
new_own_code_switch (void)
{
  return g_object_new (GTK_TYPE_CHECK_BUTTON, "label", _ ("Own Code Only"), "name", "own-code",
                       "action-name", "page.own-code", "focus-on-click", FALSE, "tooltip-text",
                       _ ("Charge the time in system libraries and headers to their callers"),
                       NULL);
}

static void
fill_view_menu (GtkMenuButton *button, gpointer data)
{
  CprofPage *self = data;
  g_autoptr (GMenu) menu = g_menu_new ();

  for (GtkWidget *view = gtk_widget_get_first_child (GTK_WIDGET (self->views)); view != NULL;
       view = gtk_widget_get_next_sibling (view))
    {
      GtkStackPage *page = gtk_stack_get_page (self->views, view);
      g_autofree char *action =
          g_strconcat ("page.show-view::", gtk_stack_page_get_name (page), NULL);

      if (gtk_widget_get_visible (view))
        g_menu_append (menu, gtk_stack_page_get_title (page), action);
    }
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

static void
update_view_menu (CprofPage *self)
{
  GtkWidget *view = gtk_stack_get_visible_child (self->views);

  if (view != NULL)
    gtk_menu_button_set_label (self->view_menu,
                               gtk_stack_page_get_title (gtk_stack_get_page (self->views, view)));
}

/* Tabs, or a menu where they do not all fit. */
static GtkWidget *
new_view_switcher (CprofPage *self)
{
  AdwSqueezer *squeezer =
      g_object_new (ADW_TYPE_SQUEEZER, "hexpand", TRUE, "homogeneous", TRUE, NULL);
  GtkWidget *tabs =
      g_object_new (GTK_TYPE_STACK_SWITCHER, "stack", self->views, "halign", GTK_ALIGN_START, NULL);

  gtk_widget_remove_css_class (tabs, "linked");
  g_object_set (gtk_widget_get_layout_manager (tabs), "homogeneous", FALSE, NULL);
  self->view_menu =
      g_object_new (GTK_TYPE_MENU_BUTTON, "halign", GTK_ALIGN_START, "name", "view-menu", NULL);
  gtk_menu_button_set_create_popup_func (self->view_menu, fill_view_menu, self, NULL);
  g_signal_connect_swapped (self->views, "notify::visible-child", G_CALLBACK (update_view_menu),
                            self);
  update_view_menu (self);
  adw_squeezer_add (squeezer, tabs);
  adw_squeezer_add (squeezer, GTK_WIDGET (self->view_menu));
  return GTK_WIDGET (squeezer);
}

GtkWidget *
cprof_page_new_toolbar (CprofPage *self)
{
  GtkWidget *bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  GtkWidget *search = new_toggle ("edit-find-symbolic", _ ("Search"), NULL);

  g_object_bind_property (cprof_search_bar_get_revealer (self->search_bar), "reveal-child", search,
                          "active", G_BINDING_BIDIRECTIONAL);
  self->spinner = gtk_spinner_new ();
  self->follow_button =
      g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", _ ("Follow"), "name", "follow", "tooltip-text",
                    _ ("Keep the newest events in sight"), "action-name", "page.follow", NULL);

  gtk_widget_add_css_class (bar, "toolbar");
  gtk_widget_add_css_class (bar, "page-toolbar");
  gtk_box_append (GTK_BOX (bar), new_view_switcher (self));
  gtk_box_append (GTK_BOX (bar), self->spinner);
  gtk_box_append (GTK_BOX (bar), self->follow_button);
  gtk_box_append (GTK_BOX (bar), new_own_code_switch ());
  gtk_box_append (GTK_BOX (bar), cprof_thread_menu_new (self->document));
  gtk_box_append (GTK_BOX (bar), search);
  gtk_box_append (GTK_BOX (bar), cprof_page_new_bookmark_button (self));
  gtk_box_append (GTK_BOX (bar),
                  new_toggle ("format-justify-left-symbolic", _ ("Source"), "page.show-source"));
  gtk_box_append (GTK_BOX (bar),
                  new_toggle ("sidebar-show-right-symbolic", _ ("Details"), "page.show-details"));
  cprof_document_watch (self->document, "state-changed filter-changed summary-changed",
                        G_CALLBACK (update_toolbar), self);
  update_toolbar (self);
  return bar;
}

static void
update_color_button (CprofPage *self)
{
  CprofColorMode mode = cprof_palette_mode (cprof_document_get_palette (self->document));

  gtk_menu_button_set_label (GTK_MENU_BUTTON (self->color_button), _ (color_titles[mode]));
}

static GtkWidget *
new_color_button (void)
{
  g_autoptr (GMenu) menu = g_menu_new ();
  g_autoptr (GMenu) more = g_menu_new ();

  for (int mode = 0; mode < CPROF_N_COLOR_MODES; mode++)
    {
      g_autofree char *action = g_strconcat ("page.color-by::", cprof_color_mode_names[mode], NULL);

      g_menu_append (menu, _ (color_titles[mode]), action);
    }
  g_menu_append (more, _ ("_Edit Rules…"), "win.edit-color-rules");
  g_menu_append_section (menu, NULL, G_MENU_MODEL (more));
  return g_object_new (GTK_TYPE_MENU_BUTTON, "menu-model", menu, "direction", GTK_ARROW_UP,
                       "has-frame", FALSE, "name", "color-menu", NULL);
}

GtkWidget *
cprof_page_new_legend_bar (CprofPage *self)
{
  static const struct
  {
    const char *icon;
    const char *title;
    const char *action;
  } buttons[] = {
    { "zoom-out-symbolic", N_ ("Zoom Out"), "page.zoom-out" },
    { "zoom-in-symbolic", N_ ("Zoom In"), "page.zoom-in" },
    { "zoom-fit-best-symbolic", N_ ("Show Everything"), "page.zoom-fit" },
  };

  self->legend_bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 4);
  self->color_button = new_color_button ();
  self->legend = CPROF_LEGEND (cprof_legend_new (self->document));
  gtk_widget_add_css_class (self->legend_bar, "view");
  gtk_widget_add_css_class (self->legend_bar, "legend-bar");
  gtk_box_append (GTK_BOX (self->legend_bar), self->color_button);
  gtk_box_append (GTK_BOX (self->legend_bar), GTK_WIDGET (self->legend));
  for (size_t i = 0; i < G_N_ELEMENTS (buttons); i++)
    gtk_box_append (GTK_BOX (self->legend_bar),
                    cprof_icon_button (g_object_new (GTK_TYPE_BUTTON, "has-frame", FALSE, NULL),
                                       buttons[i].icon, _ (buttons[i].title), buttons[i].action));
  cprof_document_watch (self->document, "palette-changed", G_CALLBACK (update_color_button), self);
  update_color_button (self);
  return self->legend_bar;
}
