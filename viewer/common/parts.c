/* Labels, buttons, empty pages, and the drop-down that chooses sections or an event. */
#include "common/parts.h"

#include "common/wording.h"

#include <glib/gi18n.h>
#include <string.h>

typedef struct
{
  CprofDocument *document;
  gboolean with_sections;
  GArray *sources; /* of uint32_t, as listed */
} Chooser;

GtkWidget *
cprof_label_new (const char *text, const char *css_class)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "ellipsize",
                                   PANGO_ELLIPSIZE_END, NULL);

  if (css_class != NULL)
    gtk_widget_add_css_class (label, css_class);
  return label;
}

void
cprof_widget_set_class (GtkWidget *widget, const char *css_class, gboolean has_it)
{
  if (has_it)
    gtk_widget_add_css_class (widget, css_class);
  else
    gtk_widget_remove_css_class (widget, css_class);
}

void
cprof_widget_set_title (GtkWidget *widget, const char *title)
{
  gtk_widget_set_tooltip_text (widget, title);
  gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, title,
                                  -1);
}

GtkWidget *
cprof_icon_button (GtkWidget *button, const char *icon, const char *title, const char *action)
{
  g_object_set (button, "icon-name", icon, NULL);
  cprof_widget_set_title (button, title);
  if (action != NULL)
    {
      gtk_actionable_set_action_name (GTK_ACTIONABLE (button), action);
      gtk_widget_set_name (button, action);
      gtk_widget_set_focus_on_click (button, FALSE);
    }
  return button;
}

GtkWidget *
cprof_choice_new (void)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);

  gtk_widget_add_css_class (box, "linked");
  return box;
}

GtkWidget *
cprof_choice_add (GtkWidget *choice, const char *label)
{
  GtkWidget *first = gtk_widget_get_first_child (choice);
  GtkWidget *button = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", label, "active", first == NULL,
                                    "group", first, NULL);

  gtk_box_append (GTK_BOX (choice), button);
  return button;
}

static void
set_up_item (GObject *factory, GtkListItem *item)
{
  GtkWidget *label = cprof_label_new ("", NULL);

  gtk_label_set_max_width_chars (GTK_LABEL (label), 40);
  gtk_list_item_set_child (item, label);
}

static void
bind_item (GObject *factory, GtkListItem *item)
{
  gtk_label_set_text (GTK_LABEL (gtk_list_item_get_child (item)),
                      gtk_string_object_get_string (gtk_list_item_get_item (item)));
}

GtkWidget *
cprof_drop_down_new (const char *title)
{
  g_autoptr (GtkListItemFactory) factory = gtk_signal_list_item_factory_new ();
  GtkWidget *drop_down = gtk_drop_down_new (G_LIST_MODEL (gtk_string_list_new (NULL)), NULL);

  g_signal_connect (factory, "setup", G_CALLBACK (set_up_item), NULL);
  g_signal_connect (factory, "bind", G_CALLBACK (bind_item), NULL);
  gtk_drop_down_set_factory (GTK_DROP_DOWN (drop_down), factory);
  cprof_widget_set_title (drop_down, title);
  return drop_down;
}

GMenuModel *
cprof_transform_menu_new (void)
{
  static const char *const items[][2] = {
    { N_ ("F_ocus on Function"), "page.focus" },
    { N_ ("_Hide Function"), "page.hide" },
    { N_ ("Hide Its _Module"), "page.hide-module" },
    { N_ ("Only Samples _Inside"), "page.in-section" },
    { N_ ("Fold _Recursion"), "page.fold-recursion" },
  };
  GMenu *menu = g_menu_new ();

  for (size_t i = 0; i < G_N_ELEMENTS (items); i++)
    {
      g_autoptr (GMenuItem) item = g_menu_item_new (_ (items[i][0]), items[i][1]);

      g_menu_item_set_attribute (item, "hidden-when", "s", "action-disabled");
      g_menu_append_item (menu, item);
    }
  return G_MENU_MODEL (menu);
}

GtkWidget *
cprof_empty_page_new (void)
{
  GtkWidget *page = adw_status_page_new ();

  gtk_widget_add_css_class (page, "compact");
  gtk_widget_add_css_class (page, "view");
  return page;
}

void
cprof_empty_page_update (GtkWidget *page, CprofDocument *document, const char *title)
{
  const char *description = NULL;

  if (cprof_document_get_summary (document) == NULL)
    title = _ ("Reading the Trace…");
  else if (*cprof_document_get_search (document) != '\0')
    description = _ ("Only what matches the search is listed.");
  else if (cprof_document_is_filtered (document))
    description = _ ("Try a wider time range, or more threads.");
  else if (cprof_document_get_transforms (document)->steps->len > 0)
    description = _ ("Try with fewer filters.");
  adw_status_page_set_title (ADW_STATUS_PAGE (page), title);
  adw_status_page_set_description (ADW_STATUS_PAGE (page), description);
}

/* The list inside the column view has this action, and no function for it before GTK 4.12. */
void
cprof_scroll_to_row (GtkColumnView *view, guint row)
{
  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (view)); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    gtk_widget_activate_action (child, "list.scroll-to-item", "u", row);
}

/* In GTK 4.8 the header is a list row, which claims a double click in order to activate itself. The
 * view's own gesture for resizing columns is in the capture phase, and stays. */
void
cprof_column_view_free_titles (GtkColumnView *view)
{
  GtkWidget *header = gtk_widget_get_first_child (GTK_WIDGET (view));
  g_autoptr (GListModel) controllers = gtk_widget_observe_controllers (header);

  for (guint i = 0; i < g_list_model_get_n_items (controllers); i++)
    {
      g_autoptr (GtkEventController) controller = g_list_model_get_item (controllers, i);

      if (GTK_IS_GESTURE_CLICK (controller)
          && gtk_event_controller_get_propagation_phase (controller) == GTK_PHASE_BUBBLE)
        gtk_event_controller_set_propagation_phase (controller, GTK_PHASE_NONE);
    }
}

void
cprof_document_watch (CprofDocument *document, const char *signals, GCallback handler,
                      gpointer object)
{
  g_auto (GStrv) names = g_strsplit (signals, " ", -1);

  for (size_t i = 0; names[i] != NULL; i++)
    g_signal_connect_object (document, names[i], handler, object, G_CONNECT_SWAPPED);
}

static void
free_chooser (gpointer data)
{
  Chooser *chooser = data;

  g_object_unref (chooser->document);
  g_array_unref (chooser->sources);
  g_free (chooser);
}

static void
add_source (GtkDropDown *drop_down, Chooser *chooser, uint32_t source)
{
  g_autofree char *name = NULL;

  for (guint i = 0; i < chooser->sources->len; i++)
    if (g_array_index (chooser->sources, uint32_t, i) == source)
      return;
  name = cprof_word_source (cprof_document_get_catalog (chooser->document), source);
  g_array_append_val (chooser->sources, source);
  gtk_string_list_append (GTK_STRING_LIST (gtk_drop_down_get_model (drop_down)), name);
}

/* Sources are only ever added, so the user's choice stays. */
static void
update_chooser (GtkDropDown *drop_down)
{
  Chooser *chooser = g_object_get_data (G_OBJECT (drop_down), "chooser");
  CprofSummary *summary = cprof_document_get_whole_summary (chooser->document);
  uint32_t main_event = cprof_summary_main_event (summary);

  if (summary == NULL)
    return;
  if (main_event != CPROF_NONE
      && !cprof_catalog_event_is (summary->catalog, main_event, CPROF_SAMPLED_WAITS))
    add_source (drop_down, chooser, main_event);
  if (chooser->with_sections && summary->sections->len > 0)
    add_source (drop_down, chooser, CPROF_SOURCE_SECTIONS);
  for (uint32_t event = 0; event < summary->events->len; event++)
    if (g_array_index (summary->events, CprofEventStats, event).n_samples > 0)
      add_source (drop_down, chooser, event);
  gtk_widget_set_sensitive (GTK_WIDGET (drop_down), chooser->sources->len > 0);
}

static void
share_choice (GtkWidget *drop_down)
{
  Chooser *chooser = g_object_get_data (G_OBJECT (drop_down), "chooser");

  if (gtk_widget_get_mapped (drop_down))
    cprof_document_set_event (chooser->document, cprof_source_chooser_get (drop_down));
}

GtkWidget *
cprof_source_chooser_new (CprofDocument *document, gboolean with_sections)
{
  GtkWidget *drop_down = gtk_drop_down_new (G_LIST_MODEL (gtk_string_list_new (NULL)), NULL);
  Chooser *chooser = g_new (Chooser, 1);

  *chooser = (Chooser){ g_object_ref (document), with_sections,
                        g_array_new (FALSE, FALSE, sizeof (uint32_t)) };
  g_object_set_data_full (G_OBJECT (drop_down), "chooser", chooser, free_chooser);
  gtk_widget_set_name (drop_down, "source-chooser");
  cprof_widget_set_title (drop_down, _ ("Data to Show"));
  cprof_document_watch (document, "summary-changed", G_CALLBACK (update_chooser), drop_down);
  g_signal_connect (drop_down, "notify::selected", G_CALLBACK (share_choice), NULL);
  g_signal_connect_after (drop_down, "map", G_CALLBACK (share_choice), NULL);
  update_chooser (GTK_DROP_DOWN (drop_down));
  return drop_down;
}

uint32_t
cprof_source_chooser_get (GtkWidget *drop_down)
{
  Chooser *chooser = g_object_get_data (G_OBJECT (drop_down), "chooser");
  guint index = gtk_drop_down_get_selected (GTK_DROP_DOWN (drop_down));

  return index < chooser->sources->len ? g_array_index (chooser->sources, uint32_t, index)
                                       : CPROF_SOURCE_SECTIONS;
}

void
cprof_source_chooser_set (GtkWidget *drop_down, uint32_t source)
{
  Chooser *chooser = g_object_get_data (G_OBJECT (drop_down), "chooser");

  for (guint i = 0; i < chooser->sources->len; i++)
    if (g_array_index (chooser->sources, uint32_t, i) == source)
      gtk_drop_down_set_selected (GTK_DROP_DOWN (drop_down), i);
}
