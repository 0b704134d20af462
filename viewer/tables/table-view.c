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

  if (table != NULL)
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

static gboolean
is_match (gpointer self, const CprofTable *table, guint row)
{
  CprofMatch *match = cprof_document_get_match (CPROF_TABLE_VIEW (self)->document);
  uint32_t site = (uint32_t) cprof_table_name (table, row).whole;

  return match != NULL && site != CPROF_NONE && cprof_match_has (match, site);
}

static void
on_row_selected (gpointer self, const CprofTable *table, guint row)
{
  cprof_document_select (CPROF_TABLE_VIEW (self)->document, cprof_table_selection (table, row));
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
add_chooser (CprofTableView *self)
{
  GtkWidget *bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);

  self->chooser = cprof_source_chooser_new (self->document, FALSE);
  g_signal_connect_object (self->chooser, "notify::selected", G_CALLBACK (refresh), self,
                           G_CONNECT_SWAPPED);
  gtk_widget_add_css_class (bar, "view-controls");
  gtk_box_append (GTK_BOX (bar), self->chooser);
  gtk_box_append (
      GTK_BOX (bar),
      cprof_label_new (_ ("Select a function to see its callers and callees"), "dim-label"));
  gtk_box_prepend (GTK_BOX (self), bar);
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
cprof_table_view_new (CprofDocument *document, const CprofTableTab *tab)
{
  static const CprofTableListHooks hooks = { is_match, on_row_selected, on_row_activated,
                                             on_table_changed, open_menu };
  CprofTableView *self = g_object_new (CPROF_TYPE_TABLE_VIEW, NULL);

  self->document = g_object_ref (document);
  self->tab = tab;
  cprof_table_list_set_owner (self->list, _ (tab->klass->title), &hooks, self);
  cprof_table_list_set_class (self->list, tab->klass, tab->sort_key);
  if (tab->klass->is_per_event)
    add_chooser (self);
  cprof_document_watch (document, "summary-changed", G_CALLBACK (on_summary_changed), self);
  cprof_document_watch (document, "selection-changed", G_CALLBACK (on_selection_changed), self);
  cprof_document_watch (document, "search-changed", G_CALLBACK (cprof_table_list_refill),
                        self->list);
  return GTK_WIDGET (self);
}

CprofTableList *
cprof_table_view_get_list (CprofTableView *self)
{
  return self->list;
}
