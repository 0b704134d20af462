/* Keeps a list, and its selected row, in step with the document. */
#include "tables/table-view.h"

#include "chart/shares.h"
#include "common/parts.h"

#include <glib/gi18n.h>

struct _CprofTableView
{
  CprofListView parent;

  const CprofTableTab *tab;
  gboolean is_selecting;
  GtkWidget *chooser; /* of the event, for a table of one */
};

G_DEFINE_FINAL_TYPE (CprofTableView, cprof_table_view, CPROF_TYPE_LIST_VIEW)

static void
mark_document_row (CprofTableView *self, gboolean scrolls)
{
  const CprofTable *table = cprof_table_list_get_table (self->parent.list);

  /* The row that the user picked stays, although others may stand for the same. */
  if (table != NULL && !self->is_selecting)
    cprof_table_list_mark (
        self->parent.list,
        cprof_table_row_of (table, cprof_document_get_selection (self->parent.document)), scrolls);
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
  cprof_document_select (self->parent.document, cprof_table_selection (table, row));
  self->is_selecting = FALSE;
}

static void
on_row_activated (gpointer self, const CprofTable *table, guint row)
{
  CprofDocument *document = CPROF_TABLE_VIEW (self)->parent.document;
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

  mark_document_row (self, FALSE);
  cprof_list_view_show_if_empty (self, _ (self->tab->empty_title));
}

static void
cprof_table_view_update (CprofListView *view, gboolean is_growing)
{
  CprofTableView *self = CPROF_TABLE_VIEW (view);
  CprofSummary *summary = cprof_document_get_summary (view->document);
  CprofTableScope scope = { 0 };

  if (summary != NULL)
    scope = cprof_table_scope (summary, NULL);
  scope.is_part |= !cprof_document_shows_all (view->document);
  if (self->chooser != NULL)
    scope.event = cprof_source_chooser_get (self->chooser);
  cprof_table_list_show (view->list, &scope, is_growing);
}

static void
show_tab (CprofTableView *self, const CprofTableTab *tab)
{
  self->tab = tab;
  cprof_table_list_set_class (self->parent.list, tab->klass, tab->sort_key);
  if (self->chooser != NULL)
    gtk_widget_set_visible (self->chooser, tab->klass->is_per_event);
  cprof_list_view_refresh (self);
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
  GtkWidget *bar = GTK_WIDGET (self->parent.controls);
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
      self->chooser = cprof_source_chooser_new (self->parent.document, FALSE);
      g_signal_connect_object (self->chooser, "notify::selected",
                               G_CALLBACK (cprof_list_view_refresh), self, G_CONNECT_SWAPPED);
      gtk_box_append (GTK_BOX (bar), self->chooser);
    }
  gtk_widget_set_visible (buttons, tabs[1].klass != NULL);
  gtk_widget_set_visible (bar, tabs[1].klass != NULL || has_events);
  gtk_box_append (GTK_BOX (bar), buttons);
}

static void
on_search_changed (CprofTableView *self)
{
  cprof_table_list_set_search (self->parent.list, cprof_document_get_search (self->parent.document),
                               cprof_document_get_match (self->parent.document));
}

static void
cprof_table_view_class_init (CprofTableViewClass *klass)
{
  klass->parent_class.update = cprof_table_view_update;
}

static void
cprof_table_view_init (CprofTableView *self)
{
  g_signal_connect_after (self, "map", G_CALLBACK (on_selection_changed), NULL);
}

GtkWidget *
cprof_table_view_new (CprofDocument *document, const CprofTableTab tabs[CPROF_MAX_TABLES_IN_VIEW])
{
  static const CprofTableListHooks hooks = { on_row_selected, on_row_activated, on_table_changed,
                                             cprof_list_view_open_menu };
  CprofTableView *self =
      cprof_list_view_new (CPROF_TYPE_TABLE_VIEW, document, _ (tabs[0].title), &hooks);

  add_controls (self, tabs);
  show_tab (self, &tabs[0]);
  cprof_document_watch (document, "selection-changed", G_CALLBACK (on_selection_changed), self);
  cprof_document_watch (document, "search-changed", G_CALLBACK (on_search_changed), self);
  return GTK_WIDGET (self);
}
