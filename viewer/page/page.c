/* Lays out the page, and chooses which views a trace has something for. */
#include "page/page-private.h"

#include "common/parts.h"

#include <glib/gi18n.h>

#define DETAILS_WIDTH_PX 300
/* The share of the height that stays with the views when the source opens. */
#define VIEWS_SHARE 0.64

G_DEFINE_FINAL_TYPE (CprofPage, cprof_page, GTK_TYPE_WIDGET)

gboolean
cprof_page_shows (CprofPage *self, const char *view)
{
  return g_strcmp0 (gtk_stack_get_visible_child_name (self->views), view) == 0;
}

static void
offer_view (CprofPage *self, const char *name, gboolean has_data)
{
  GtkWidget *view = gtk_stack_get_child_by_name (self->views, name);

  gtk_widget_set_visible (view, has_data);
  gtk_stack_page_set_visible (gtk_stack_get_page (self->views, view), has_data);
}

static void
on_data_changed (CprofPage *self)
{
  CprofSummary *summary = cprof_document_get_whole_summary (self->document);
  gboolean has_samples = cprof_summary_main_event (summary) != CPROF_NONE;

  /* A filter may leave a view with nothing for now. It stays, and says so. */
  for (const CprofViewClass *view = cprof_views; view->name != NULL; view++)
    if (summary != NULL && view->has_data (summary))
      offer_view (self, view->name, TRUE);
  /* Folded stacks have no times. */
  if (has_samples && cprof_timeline_get_scene (self->timeline)->bands->bands->len == 0)
    {
      if (cprof_page_shows (self, "timeline"))
        cprof_page_show_view (self, "flame-graph");
      offer_view (self, "timeline", FALSE);
    }
}

static void
update_legend (CprofPage *self)
{
  gboolean is_flame = cprof_page_shows (self, "flame-graph");

  gtk_widget_set_visible (self->legend_bar, is_flame || cprof_page_shows (self, "timeline"));
  if (is_flame)
    cprof_legend_show_source (self->legend, cprof_flame_view_get_source (self->flame_view));
  else
    cprof_legend_show_timeline (self->legend);
}

static void
on_reveal (CprofPage *self)
{
  CprofSelectionKind kind = cprof_document_get_selection (self->document)->kind;

  if (kind == CPROF_SELECTION_BAR || kind == CPROF_SELECTION_POINT)
    gtk_stack_set_visible_child_name (self->views, "timeline");
}

static gboolean
open_source (gpointer data)
{
  CprofPage *self = data;

  self->source_timeout = 0;
  gtk_widget_show (self->source_slot);
  return G_SOURCE_REMOVE;
}

/* The source pane takes room only while there is something to show in it. */
static void
on_selection_changed (CprofPage *self)
{
  uint32_t site = cprof_document_get_selection (self->document)->site;
  int delay_ms;

  g_clear_handle_id (&self->source_timeout, g_source_remove);
  if (site == CPROF_NONE && gtk_widget_get_visible (self->source_slot))
    {
      gtk_widget_hide (self->source_slot);
      self->is_source_refused = FALSE;
    }
  if (self->is_source_refused || site == CPROF_NONE || gtk_widget_get_visible (self->source_slot)
      || cprof_catalog_site (cprof_document_get_catalog (self->document), site)->file == NULL)
    return;
  /* Opening at once would move the chart between the halves of a double click. */
  g_object_get (gtk_widget_get_settings (GTK_WIDGET (self)), "gtk-double-click-time", &delay_ms,
                NULL);
  self->source_timeout = g_timeout_add (delay_ms * 3 / 4, open_source, self);
}

static void
on_source_shown (CprofPage *self)
{
  GtkPaned *paned = GTK_PANED (self->source_paned);
  int height_px = gtk_widget_get_height (self->source_paned);
  gboolean is_placed;

  self->is_source_refused = FALSE;
  g_object_get (paned, "position-set", &is_placed, NULL);
  if (!is_placed && height_px > 0)
    gtk_paned_set_position (paned, height_px * VIEWS_SHARE);
}

static void
on_source_hidden (CprofPage *self)
{
  self->is_source_refused = TRUE;
}

/* The keys of the charts work as soon as a trace is open. */
static void
on_map (CprofPage *self)
{
  if (cprof_page_shows (self, "timeline") && gtk_widget_get_focus_child (GTK_WIDGET (self)) == NULL)
    gtk_widget_grab_focus (GTK_WIDGET (self->timeline));
}

static void
update_scrollbar (GtkWidget *scrollbar, GtkAdjustment *adjustment)
{
  gboolean scrolls =
      gtk_adjustment_get_upper (adjustment) > gtk_adjustment_get_page_size (adjustment);

  gtk_widget_set_opacity (scrollbar, scrolls);
}

static GtkWidget *
new_timeline_view (CprofPage *self)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  GtkAdjustment *adjustment;
  GtkWidget *scrollbar;

  self->timeline = CPROF_TIMELINE (cprof_timeline_new (self->document));
  adjustment = cprof_timeline_get_adjustment (self->timeline);
  scrollbar = gtk_scrollbar_new (GTK_ORIENTATION_VERTICAL, adjustment);
  g_signal_connect_object (adjustment, "changed", G_CALLBACK (update_scrollbar), scrollbar,
                           G_CONNECT_SWAPPED);
  gtk_widget_add_css_class (box, "view");
  gtk_widget_add_css_class (box, "timeline-view");
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->timeline));
  gtk_box_append (GTK_BOX (box), scrollbar);
  return box;
}

static GtkWidget *
new_views (CprofPage *self)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);

  self->views = g_object_new (GTK_TYPE_STACK, "vexpand", TRUE, "hhomogeneous", FALSE,
                              "vhomogeneous", FALSE, NULL);
  self->flame_view = CPROF_FLAME_VIEW (cprof_flame_view_new (self->document));
  gtk_stack_add_titled (self->views, new_timeline_view (self), "timeline", _ ("Timeline"));
  gtk_stack_add_titled (self->views, GTK_WIDGET (self->flame_view), "flame-graph",
                        _ ("Flame Graph"));
  for (const CprofViewClass *view = cprof_views; view->name != NULL; view++)
    {
      gtk_stack_add_titled (self->views,
                            view->create != NULL
                                ? view->create (self->document)
                                : cprof_table_view_new (self->document, view->tables),
                            view->name, _ (view->title));
      offer_view (self, view->name, FALSE);
    }
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->views));
  gtk_box_append (GTK_BOX (box), cprof_page_new_legend_bar (self));
  return box;
}

static GtkWidget *
new_body (CprofPage *self)
{
  self->source_slot = g_object_new (ADW_TYPE_BIN, "visible", FALSE, "height-request", 100, NULL);
  self->source_paned = g_object_new (
      GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "start-child", new_views (self),
      "end-child", self->source_slot, "shrink-start-child", FALSE, "shrink-end-child", FALSE, NULL);
  self->details = CPROF_DETAILS_PANE (cprof_details_pane_new (self->document));
  gtk_widget_set_size_request (GTK_WIDGET (self->details), DETAILS_WIDTH_PX, -1);
  return g_object_new (GTK_TYPE_PANED, "start-child", self->source_paned, "end-child",
                       self->details, "shrink-start-child", FALSE, "shrink-end-child", FALSE,
                       "resize-end-child", FALSE, "vexpand", TRUE, NULL);
}

static void
cprof_page_dispose (GObject *object)
{
  CprofPage *self = CPROF_PAGE (object);
  GtkWidget *child;

  g_clear_handle_id (&self->source_timeout, g_source_remove);
  g_clear_pointer (&self->history, cprof_history_free);
  if (self->document != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->document, self);
      g_signal_handlers_disconnect_by_data (self->views, self);
    }
  while ((child = gtk_widget_get_first_child (GTK_WIDGET (self))) != NULL)
    gtk_widget_unparent (child);
  if (self->actions != NULL)
    {
      g_auto (GStrv) names = g_action_group_list_actions (G_ACTION_GROUP (self->actions));

      /* The window may hold the group for longer, and its actions hold parts of the page. */
      for (char **name = names; *name != NULL; name++)
        g_action_map_remove_action (G_ACTION_MAP (self->actions), *name);
    }
  g_clear_object (&self->actions);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (cprof_page_parent_class)->dispose (object);
}

static gboolean
cprof_page_grab_focus (GtkWidget *widget)
{
  CprofPage *self = CPROF_PAGE (widget);

  if (cprof_page_shows (self, "timeline"))
    return gtk_widget_grab_focus (GTK_WIDGET (self->timeline));
  if (cprof_page_shows (self, "flame-graph"))
    return gtk_widget_grab_focus (GTK_WIDGET (cprof_flame_view_get_graph (self->flame_view)));
  return gtk_widget_grab_focus (gtk_stack_get_visible_child (self->views));
}

static void
cprof_page_class_init (CprofPageClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_page_dispose;
  GTK_WIDGET_CLASS (klass)->grab_focus = cprof_page_grab_focus;
  gtk_widget_class_set_layout_manager_type (GTK_WIDGET_CLASS (klass), GTK_TYPE_BOX_LAYOUT);
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void
cprof_page_init (CprofPage *self)
{
  gtk_orientable_set_orientation (
      GTK_ORIENTABLE (gtk_widget_get_layout_manager (GTK_WIDGET (self))), GTK_ORIENTATION_VERTICAL);
}

GtkWidget *
cprof_page_new (CprofDocument *document)
{
  CprofPage *self = g_object_new (CPROF_TYPE_PAGE, NULL);
  GtkWidget *widget = GTK_WIDGET (self);
  GtkWidget *body;

  self->document = g_object_ref (document);
  self->search_bar = CPROF_SEARCH_BAR (cprof_search_bar_new (document));
  body = new_body (self);
  gtk_widget_set_parent (cprof_page_new_toolbar (self), widget);
  gtk_widget_set_parent (GTK_WIDGET (self->search_bar), widget);
  gtk_widget_set_parent (cprof_page_new_chips (self), widget);
  gtk_widget_set_parent (body, widget);
  cprof_page_add_actions (self);
  cprof_page_add_chart_actions (self);
  cprof_page_add_chain_actions (self);
  cprof_page_add_history (self);

  g_signal_connect_after (self, "map", G_CALLBACK (on_map), NULL);
  g_signal_connect_swapped (self->views, "notify::visible-child", G_CALLBACK (update_legend), self);
  g_signal_connect_swapped (self->flame_view, "source-changed", G_CALLBACK (update_legend), self);
  g_signal_connect_swapped (self->source_slot, "show", G_CALLBACK (on_source_shown), self);
  g_signal_connect_swapped (self->source_slot, "hide", G_CALLBACK (on_source_hidden), self);
  cprof_document_watch (document, "summary-changed trace-changed", G_CALLBACK (on_data_changed),
                        self);
  cprof_document_watch (document, "selection-changed", G_CALLBACK (on_selection_changed), self);
  cprof_document_watch (document, "reveal", G_CALLBACK (on_reveal), self);
  cprof_document_watch (document, "summary-changed state-changed",
                        G_CALLBACK (cprof_page_show_cause), self);
  on_data_changed (self);
  cprof_page_show_cause (self);
  return widget;
}

CprofDocument *
cprof_page_get_document (CprofPage *self)
{
  return self->document;
}

GActionGroup *
cprof_page_get_actions (CprofPage *self)
{
  return G_ACTION_GROUP (self->actions);
}

void
cprof_page_set_source_pane (CprofPage *self, GtkWidget *pane)
{
  adw_bin_set_child (ADW_BIN (self->source_slot), pane);
}

void
cprof_page_set_view (CprofPage *self, const char *name, const char *title, GtkWidget *view)
{
  GtkWidget *old = gtk_stack_get_child_by_name (self->views, name);

  if (old != NULL && cprof_page_shows (self, name))
    cprof_page_show_view (self, "flame-graph");
  if (old != NULL)
    gtk_stack_remove (self->views, old);
  if (view != NULL)
    gtk_stack_add_titled (self->views, view, name, title);
}

void
cprof_page_show_view (CprofPage *self, const char *name)
{
  GtkWidget *view = gtk_stack_get_child_by_name (self->views, name);

  if (view == NULL || !gtk_widget_get_visible (view))
    return;
  gtk_stack_set_visible_child (self->views, view);
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    gtk_widget_grab_focus (GTK_WIDGET (self));
}

const CprofCallTreeOptions *
cprof_page_get_flame_options (CprofPage *self)
{
  return cprof_flame_view_get_options (self->flame_view);
}

static GdkTexture *
render_views (CprofPage *self)
{
  GtkWidget *box = gtk_widget_get_parent (GTK_WIDGET (self->views));
  GtkSnapshot *snapshot = gtk_snapshot_new ();
  int scale = gtk_widget_get_scale_factor (box);
  graphene_rect_t bounds = GRAPHENE_RECT_INIT (0, 0, gtk_widget_get_width (box) * scale,
                                               gtk_widget_get_height (box) * scale);
  g_autoptr (GskRenderNode) node = NULL;
  GdkRGBA background = { 1, 1, 1, 1 };

  gtk_style_context_lookup_color (gtk_widget_get_style_context (box), "window_bg_color",
                                  &background);
  gtk_snapshot_append_color (snapshot, &background, &bounds);
  gtk_snapshot_scale (snapshot, scale, scale);
  gtk_widget_snapshot_child (box, GTK_WIDGET (self->views), snapshot);
  gtk_widget_snapshot_child (box, self->legend_bar, snapshot);
  node = gtk_snapshot_free_to_node (snapshot);
  return gsk_renderer_render_texture (gtk_native_get_renderer (gtk_widget_get_native (box)), node,
                                      &bounds);
}

gboolean
cprof_page_save_png (CprofPage *self, const char *path, GError **error)
{
  g_autoptr (GdkTexture) texture = NULL;
  g_autoptr (GBytes) png = NULL;

  if (!gtk_widget_get_mapped (GTK_WIDGET (self))
      || gtk_widget_get_width (GTK_WIDGET (self->views)) <= 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                           _ ("The view is not on the screen"));
      return FALSE;
    }
  texture = render_views (self);
  png = gdk_texture_save_to_png_bytes (texture);
  return g_file_set_contents (path, g_bytes_get_data (png, NULL), g_bytes_get_size (png), error);
}
