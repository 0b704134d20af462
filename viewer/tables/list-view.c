/* Lays out a view of a list, and says when to update it. */
#include "tables/list-view.h"

#include "chart/chart.h"
#include "common/parts.h"

G_DEFINE_ABSTRACT_TYPE (CprofListView, cprof_list_view, GTK_TYPE_BOX)

static void
update (CprofListView *self, gboolean is_growing)
{
  self->is_stale = !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (!self->is_stale)
    ((CprofListViewClass *) G_OBJECT_GET_CLASS (self))->update (self, is_growing);
}

void
cprof_list_view_refresh (gpointer view)
{
  update (view, FALSE);
}

static void
on_summary_changed (CprofListView *self)
{
  gboolean is_live = cprof_document_get_state (self->document) == CPROF_DOCUMENT_FOLLOWING;

  if (is_live || !cprof_document_is_summarizing (self->document))
    update (self, is_live);
}

static void
on_map (CprofListView *self)
{
  if (self->is_stale)
    update (self, FALSE);
}

void
cprof_list_view_show_if_empty (gpointer view, const char *title)
{
  CprofListView *self = view;
  const CprofTable *table = cprof_table_list_get_table (self->list);

  cprof_empty_page_update (self->empty, self->document, title);
  gtk_widget_set_visible (self->empty, table == NULL || cprof_table_n_rows (table) == 0);
}

void
cprof_list_view_open_menu (gpointer view, GtkWidget *widget, double x_px, double y_px)
{
  gtk_widget_translate_coordinates (widget, view, x_px, y_px, &x_px, &y_px);
  cprof_selection_menu_open (((CprofListView *) view)->menu, x_px, y_px);
}

static void
cprof_list_view_finalize (GObject *object)
{
  g_object_unref (((CprofListView *) object)->document);
  G_OBJECT_CLASS (cprof_list_view_parent_class)->finalize (object);
}

static gboolean
cprof_list_view_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (((CprofListView *) widget)->list));
}

static void
cprof_list_view_class_init (CprofListViewClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_list_view_finalize;
  GTK_WIDGET_CLASS (klass)->grab_focus = cprof_list_view_grab_focus;
}

static void
cprof_list_view_init (CprofListView *self)
{
  GtkWidget *overlay;

  self->is_stale = TRUE;
  self->controls = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6));
  self->list = g_object_new (CPROF_TYPE_TABLE_LIST, NULL);
  self->empty = cprof_empty_page_new ();
  self->menu = cprof_selection_menu_new (NULL);
  overlay = g_object_new (GTK_TYPE_OVERLAY, "vexpand", TRUE, "child", self->list, NULL);
  gtk_overlay_add_overlay (GTK_OVERLAY (overlay), self->empty);
  gtk_widget_add_css_class (GTK_WIDGET (self->controls), "view-controls");
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->controls));
  gtk_box_append (GTK_BOX (self), overlay);
  gtk_box_append (GTK_BOX (self), self->menu);
  g_signal_connect_after (self, "map", G_CALLBACK (on_map), NULL);
}

gpointer
cprof_list_view_new (GType type, CprofDocument *document, const char *name,
                     const CprofTableListHooks *hooks)
{
  CprofListView *self = g_object_new (type, NULL);

  self->document = g_object_ref (document);
  cprof_table_list_set_owner (self->list, name, hooks, self);
  cprof_document_watch (document, "summary-changed", G_CALLBACK (on_summary_changed), self);
  return self;
}
