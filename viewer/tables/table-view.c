/* Keeps a list, and its selected row, in step with the document. */
#include "tables/table-view.h"

#include "chart/chart.h"
#include "chart/shares.h"
#include "common/parts.h"

#include <glib/gi18n.h>

struct _CprofTableView
{
  GtkBox parent;

  CprofDocument *document;
  const CprofTableTab *tab;
  gboolean is_stale; /* it changed while out of sight */
  gboolean is_selecting;

  CprofTableList *list;
  GtkWidget *chooser; /* of the event, for a table of one */
  GtkWidget *empty;
  GtkWidget *menu;
};

G_DEFINE_FINAL_TYPE (CprofTableView, cprof_table_view, GTK_TYPE_BOX)

static void
mark_document_row (CprofTableView *self, gboolean scrolls)
{
  const CprofTable *table = cprof_table_list_get_table (self->list);

  /* The row that the user picked stays, although others may stand for the same. */
  if (table != NULL && !self->is_selecting)
    cprof_table_list_mark (
        self->list, cprof_table_row_of (table, cprof_document_get_selection (self->document)),
        scrolls);
}

static void
on_selection_changed (CprofTableView *self)
{
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    mark_document_row (self, TRUE);
}

static void
on_row_selected (gpointer owner, const CprofTable *table, guint row)
{
  CprofTableView *self = owner;

  self->is_selecting = TRUE;
  cprof_document_select (self->document, cprof_table_selection (table, row));
  self->is_selecting = FALSE;
}

static void
on_row_activated (gpointer self, const CprofTable *table, guint row)
{
  CprofDocument *document = CPROF_TABLE_VIEW (self)->document;
  CprofSelection selection = cprof_table_selection (table, row);

  cprof_document_select (document, selection);
  if (table->klass == &cprof_sections_table)
    cprof_document_select_slowest (document, selection.site);
  else
    cprof_document_reveal (document);
}

static void
on_table_changed (gpointer owner)
{
  CprofTableView *self = owner;
  const CprofTable *table = cprof_table_list_get_table (self->list);

  mark_document_row (self, FALSE);
  cprof_empty_page_update (self->empty, self->document, _ (self->tab->empty_title));
  gtk_widget_set_visible (self->empty, table == NULL || cprof_table_n_rows (table) == 0);
}

static void
open_menu (gpointer self, GtkWidget *widget, double x_px, double y_px)
{
  gtk_widget_translate_coordinates (widget, self, x_px, y_px, &x_px, &y_px);
  cprof_selection_menu_open (CPROF_TABLE_VIEW (self)->menu, x_px, y_px);
}

static void
show_summary (CprofTableView *self, gboolean is_growing)
{
  CprofSummary *summary;
  CprofTableScope scope = { 0 };

  self->is_stale = !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (self->is_stale)
    return;
  summary = cprof_document_get_summary (self->document);
  if (summary != NULL)
    scope = cprof_table_scope (summary, NULL);
  scope.is_part |= !cprof_document_shows_all (self->document);
  if (self->chooser != NULL)
    scope.event = cprof_source_chooser_get (self->chooser);
  cprof_table_list_show (self->list, &scope, is_growing);
}

static void
refresh (CprofTableView *self)
{
  show_summary (self, FALSE);
}

static void
on_summary_changed (CprofTableView *self)
{
  if (cprof_document_get_state (self->document) == CPROF_DOCUMENT_FOLLOWING)
    show_summary (self, TRUE);
  else if (!cprof_document_is_summarizing (self->document))
    refresh (self);
}

static void
on_map (CprofTableView *self)
{
  if (self->is_stale)
    refresh (self);
  on_selection_changed (self);
}

static void
show_tab (CprofTableView *self, const CprofTableTab *tab)
{
  self->tab = tab;
  cprof_table_list_set_class (self->list, tab->klass, tab->sort_key);
  if (self->chooser != NULL)
    gtk_widget_set_visible (self->chooser, tab->klass->is_per_event);
  refresh (self);
}

static void
on_tab_toggled (CprofTableView *self, GtkToggleButton *button)
{
  if (gtk_toggle_button_get_active (button))
    show_tab (self, g_object_get_data (G_OBJECT (button), "tab"));
}

static void
add_controls (CprofTableView *self, const CprofTableTab *tabs)
{
  GtkWidget *bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *buttons = cprof_choice_new ();
  gboolean has_events = FALSE;

  for (size_t i = 0; i < CPROF_MAX_TABLES_IN_VIEW && tabs[i].klass != NULL; i++)
    {
      GtkWidget *button = cprof_choice_add (buttons, _ (tabs[i].title));

      g_object_set_data (G_OBJECT (button), "tab", (gpointer) &tabs[i]);
      g_signal_connect_swapped (button, "toggled", G_CALLBACK (on_tab_toggled), self);
      has_events |= tabs[i].klass->is_per_event;
    }
  if (has_events)
    {
      self->chooser = cprof_source_chooser_new (self->document, FALSE);
      g_signal_connect_object (self->chooser, "notify::selected", G_CALLBACK (refresh), self,
                               G_CONNECT_SWAPPED);
      gtk_box_append (GTK_BOX (bar), self->chooser);
    }
  gtk_widget_set_visible (buttons, tabs[1].klass != NULL);
  gtk_widget_set_visible (bar, tabs[1].klass != NULL || has_events);
  gtk_widget_add_css_class (bar, "view-controls");
  gtk_box_append (GTK_BOX (bar), buttons);
  gtk_box_prepend (GTK_BOX (self), bar);
}

static void
on_search_changed (CprofTableView *self)
{
  cprof_table_list_set_search (self->list, cprof_document_get_search (self->document),
                               cprof_document_get_match (self->document));
}

static void
cprof_table_view_finalize (GObject *object)
{
  g_object_unref (CPROF_TABLE_VIEW (object)->document);
  G_OBJECT_CLASS (cprof_table_view_parent_class)->finalize (object);
}

static gboolean
cprof_table_view_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (CPROF_TABLE_VIEW (widget)->list));
}

static void
cprof_table_view_class_init (CprofTableViewClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_table_view_finalize;
  GTK_WIDGET_CLASS (klass)->grab_focus = cprof_table_view_grab_focus;
}

static void
cprof_table_view_init (CprofTableView *self)
{
  GtkWidget *overlay;

  self->is_stale = TRUE;
  self->list = g_object_new (CPROF_TYPE_TABLE_LIST, NULL);
  self->empty = cprof_empty_page_new ();
  self->menu = cprof_selection_menu_new (NULL);
  overlay = g_object_new (GTK_TYPE_OVERLAY, "vexpand", TRUE, "child", self->list, NULL);
  gtk_overlay_add_overlay (GTK_OVERLAY (overlay), self->empty);
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_box_append (GTK_BOX (self), overlay);
  gtk_box_append (GTK_BOX (self), self->menu);
  g_signal_connect_after (self, "map", G_CALLBACK (on_map), NULL);
}

GtkWidget *
cprof_table_view_new (CprofDocument *document, const CprofTableTab tabs[CPROF_MAX_TABLES_IN_VIEW])
{
  static const CprofTableListHooks hooks = { on_row_selected, on_row_activated, on_table_changed,
                                             open_menu };
  CprofTableView *self = g_object_new (CPROF_TYPE_TABLE_VIEW, NULL);

  self->document = g_object_ref (document);
  cprof_table_list_set_owner (self->list, _ (tabs[0].title), &hooks, self);
  add_controls (self, tabs);
  show_tab (self, &tabs[0]);
  cprof_document_watch (document, "summary-changed", G_CALLBACK (on_summary_changed), self);
  cprof_document_watch (document, "selection-changed", G_CALLBACK (on_selection_changed), self);
  cprof_document_watch (document, "search-changed", G_CALLBACK (on_search_changed), self);
  return GTK_WIDGET (self);
}
