/* Back and forward, through the zooms and the selections of a page. */
#include "page/page-private.h"

#include "common/parts.h"

#define MAX_STOPS 200
/* Moves that follow each other sooner, as the steps of a drag or of the wheel do, are one stop. */
#define GESTURE_US 600000
#define MOUSE_BACK 8
#define MOUSE_FORWARD 9

typedef struct
{
  const char *view; /* interned */
  CprofSelection selection;
  CprofCatalog *catalog; /* a reference: that whose stacks a selected bar of samples shows */
  CprofViewport viewport;
  CprofAnchor anchor;
  double scroll_px;
  CprofCallTree *tree; /* a reference, while the flame graph is in sight; else NULL */
  uint32_t zoom;
} Stop;

struct CprofHistory
{
  CprofPage *page;
  GArray *stops;
  guint current;
  int64_t moved_us; /* when the current stop was last moved, or 0 if a move did not make it */
  guint idle;
};

static void
clear_stop (gpointer data)
{
  Stop *stop = data;

  g_clear_pointer (&stop->catalog, cprof_catalog_unref);
  g_clear_pointer (&stop->tree, cprof_call_tree_unref);
}

static Stop
take_stop (CprofPage *page)
{
  CprofScene *scene = cprof_timeline_get_scene (page->timeline);
  CprofFlameGraph *graph = cprof_flame_view_get_graph (page->flame_view);
  CprofCallTree *tree =
      cprof_page_shows (page, "flame-graph") ? cprof_flame_graph_get_tree (graph) : NULL;

  return (Stop){ g_intern_string (gtk_stack_get_visible_child_name (page->views)),
                 *cprof_document_get_selection (page->document),
                 cprof_catalog_ref (cprof_document_get_catalog (page->document)),
                 scene->viewport,
                 scene->anchor,
                 scene->scroll_px,
                 tree != NULL ? cprof_call_tree_ref (tree) : NULL,
                 cprof_flame_graph_get_zoom (graph) };
}

static gboolean
is_same_selection (const CprofSelection *a, const CprofSelection *b)
{
  return a->kind == b->kind && a->site == b->site && a->bar.track_id == b->bar.track_id
         && a->bar.row == b->bar.row && a->bar.index == b->bar.index
         && a->point.time_ns == b->point.time_ns;
}

/* A window that is resized and a trace that grows move the view too, but not by the user's wish. */
static gboolean
is_same_zoom (const Stop *a, const Stop *b)
{
  const CprofViewport *x = &a->viewport, *y = &b->viewport;

  if (a->anchor != b->anchor || (a->tree != NULL && a->tree == b->tree && a->zoom != b->zoom))
    return FALSE;
  return a->anchor == CPROF_ANCHOR_WHOLE || x->width_px != y->width_px
         || (x->ns_per_px == y->ns_per_px
             && (a->anchor == CPROF_ANCHOR_NEWEST || x->origin_ns == y->origin_ns));
}

static void
update_actions (CprofHistory *self)
{
  cprof_page_enable (self->page, "back", self->current > 0);
  cprof_page_enable (self->page, "forward", self->current + 1 < self->stops->len);
}

/* Runs when idle, so that a selection and the zoom that reveals it are one stop. */
static gboolean
record (gpointer data)
{
  CprofHistory *self = data;
  int64_t now_us = g_get_monotonic_time ();
  Stop stop;

  self->idle = 0;
  if (cprof_document_get_trace (self->page->document) == NULL)
    return G_SOURCE_REMOVE;
  stop = take_stop (self->page);
  if (self->stops->len > 0)
    {
      Stop *current = &g_array_index (self->stops, Stop, self->current);
      gboolean has_selected = !is_same_selection (&current->selection, &stop.selection);
      gboolean has_moved = !is_same_zoom (current, &stop);
      gboolean goes_on = self->moved_us != 0 && now_us - self->moved_us < GESTURE_US;

      if (has_selected || has_moved)
        self->moved_us = has_selected ? 0 : now_us;
      if (!has_selected && (!has_moved || goes_on))
        {
          clear_stop (current);
          *current = stop;
          return G_SOURCE_REMOVE;
        }
      g_array_set_size (self->stops, self->current + 1);
    }
  if (self->stops->len == MAX_STOPS)
    g_array_remove_index (self->stops, 0);
  self->current = self->stops->len;
  g_array_append_val (self->stops, stop);
  update_actions (self);
  return G_SOURCE_REMOVE;
}

static void
on_change (CprofPage *page)
{
  CprofHistory *self = page->history;

  if (self != NULL && self->idle == 0)
    self->idle = g_idle_add_full (G_PRIORITY_HIGH_IDLE, record, self, NULL);
}

static void
restore (CprofPage *page, const Stop *stop)
{
  CprofScene *scene = cprof_timeline_get_scene (page->timeline);
  CprofFlameGraph *graph = cprof_flame_view_get_graph (page->flame_view);
  const CprofSelection *selection = &stop->selection;
  double width_px = scene->viewport.width_px;

  if (selection->kind == CPROF_SELECTION_BAR && selection->event != CPROF_NONE
      && stop->catalog != cprof_document_get_catalog (page->document))
    cprof_document_select_site (page->document, selection->site, selection->event);
  else
    cprof_document_select (page->document, *selection);
  cprof_page_show_view (page, stop->view);

  scene->viewport = stop->viewport;
  scene->viewport.ns_per_px *= stop->viewport.width_px / width_px;
  scene->viewport.width_px = width_px;
  scene->scroll_px = stop->scroll_px;
  cprof_scene_set_anchor (scene, stop->anchor);
  cprof_timeline_moved (page->timeline);
  if (stop->tree != NULL && stop->tree == cprof_flame_graph_get_tree (graph))
    cprof_flame_graph_zoom_to (graph, stop->zoom);
}

static void
go (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofHistory *self = CPROF_PAGE (data)->history;
  Stop *stop;

  self->current += g_str_equal (g_action_get_name (G_ACTION (action)), "back") ? -1 : 1;
  self->moved_us = 0;
  stop = &g_array_index (self->stops, Stop, self->current);
  restore (self->page, stop);
  /* What could not be restored exactly must not pass for a new stop. */
  clear_stop (stop);
  *stop = take_stop (self->page);
  update_actions (self);
}

static gboolean
on_event (GtkEventController *controller, GdkEvent *event, GtkWidget *page)
{
  GdkEventType type = gdk_event_get_event_type (event);
  guint button = type == GDK_BUTTON_PRESS || type == GDK_BUTTON_RELEASE
                     ? gdk_button_event_get_button (event)
                     : 0;

  if (button != MOUSE_BACK && button != MOUSE_FORWARD)
    return FALSE;
  if (type == GDK_BUTTON_RELEASE)
    gtk_widget_activate_action (page, button == MOUSE_BACK ? "page.back" : "page.forward", NULL);
  return TRUE;
}

void
cprof_page_add_history (CprofPage *page)
{
  static const GActionEntry actions[] = { { "back", go }, { "forward", go } };
  CprofHistory *self = page->history = g_new0 (CprofHistory, 1);
  GtkEventController *mouse = gtk_event_controller_legacy_new ();

  self->page = page;
  self->stops = g_array_new (FALSE, FALSE, sizeof (Stop));
  g_array_set_clear_func (self->stops, clear_stop);
  g_action_map_add_action_entries (G_ACTION_MAP (page->actions), actions, G_N_ELEMENTS (actions),
                                   page);
  gtk_event_controller_set_propagation_phase (mouse, GTK_PHASE_CAPTURE);
  g_signal_connect (mouse, "event", G_CALLBACK (on_event), page);
  gtk_widget_add_controller (GTK_WIDGET (page), mouse);
  cprof_document_watch (page->document, "selection-changed trace-changed", G_CALLBACK (on_change),
                        page);
  g_signal_connect_swapped (page->timeline, "moved", G_CALLBACK (on_change), page);
  g_signal_connect_swapped (page->views, "notify::visible-child", G_CALLBACK (on_change), page);
  g_signal_connect_swapped (cprof_flame_view_get_graph (page->flame_view), "zoom-changed",
                            G_CALLBACK (on_change), page);
  update_actions (self);
  on_change (page);
}

void
cprof_history_free (CprofHistory *self)
{
  g_clear_handle_id (&self->idle, g_source_remove);
  g_array_unref (self->stops);
  g_free (self);
}
