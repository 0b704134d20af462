/* Turns clicks, drags, scrolling, pinches and keys into moves of the timeline. */
#include "timeline/timeline-private.h"

#include "waits/causes.h"
#include "waits/wait-overlay.h"

#include <glib/gi18n.h>
#include <math.h>

#define DRAG_THRESHOLD_PX 4
#define EDGE_GRIP_PX 5
#define WHEEL_STEP_PX 60
#define WHEEL_ZOOM 1.3
/* What one key press pans by, as a share of the width. */
#define PAN_SHARE 0.1

static CprofDocument *
get_document (CprofTimeline *self)
{
  return self->scene->document;
}

static void
select_hit (CprofTimeline *self, const CprofHit *hit)
{
  CprofBar bar;

  if (hit->kind == CPROF_HIT_BAR)
    {
      cprof_track_get_drawn_bar (hit->band->track, hit->run.row, hit->run.index,
                                 cprof_viewport_bucket_ns (&self->scene->viewport), &bar);
      cprof_document_select_bar (get_document (self), &bar);
    }
  else if (hit->kind == CPROF_HIT_POINT)
    cprof_document_select_point (get_document (self), hit->point);
  else
    cprof_document_select_site (get_document (self), CPROF_NONE, CPROF_NONE);
}

static void
open_menu (CprofTimeline *self, double x_px, double y_px)
{
  g_autofree char *path_action =
      g_strdup_printf ("page.critical-path(uint32 %d)", CPROF_SHOW_PATH_OF_BAR);
  g_autoptr (GMenu) extra = g_menu_new ();
  g_autoptr (GMenu) time = g_menu_new ();
  g_autoptr (GMenu) threads = g_menu_new ();
  const CprofBand *band = cprof_scene_hit (self->scene, x_px, y_px).band;

  self->menu_thread = band != NULL ? band->thread : CPROF_NONE;
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "timeline.pin",
                                 self->menu_thread != CPROF_NONE);
  g_menu_append (time, _ ("_Zoom to Selection"), "page.zoom-selection");
  g_menu_append (time, _ ("Use as Time _Range"), "page.range-from-selection");
  g_menu_append (time, _ ("Critical Pat_h"), path_action);
  g_menu_append (threads, _ ("_Pin or Unpin Thread"), "timeline.pin");
  g_menu_append (threads, _ ("_Fold All Threads"), "page.fold-all");
  g_menu_append (threads, _ ("_Unfold Everything"), "page.unfold-all");
  g_menu_append_section (extra, NULL, G_MENU_MODEL (time));
  g_menu_append_section (extra, NULL, G_MENU_MODEL (threads));
  cprof_chart_open_menu (self, G_MENU_MODEL (extra), x_px, y_px);
}

/* If an edge of the range is at @x_px, gives the other edge's time. */
static gboolean
grips_range (CprofTimeline *self, double x_px, int64_t *other_ns)
{
  int64_t edges_ns[2];

  if (!cprof_document_get_range (get_document (self), &edges_ns[0], &edges_ns[1]))
    return FALSE;
  for (int i = 0; i < 2; i++)
    if (fabs (cprof_scene_x (self->scene, edges_ns[i]) - x_px) <= EDGE_GRIP_PX)
      {
        *other_ns = edges_ns[1 - i];
        return TRUE;
      }
  return FALSE;
}

void
cprof_timeline_point (CprofChart *chart, double x_px, double y_px)
{
  static const char *const cursors[CPROF_HIT_POINT + 1] = {
    [CPROF_HIT_OVERVIEW] = "grab",          [CPROF_HIT_RULER] = "text",
    [CPROF_HIT_GUTTER_EDGE] = "col-resize", [CPROF_HIT_MORE] = "pointer",
    [CPROF_HIT_PROCESS] = "pointer",        [CPROF_HIT_FOLD] = "pointer",
    [CPROF_HIT_THREAD] = "pointer",
  };
  CprofTimeline *self = CPROF_TIMELINE (chart);
  CprofHitKind kind;
  int64_t other_ns;

  if (self->drag != CPROF_DRAG_NONE)
    return;
  kind = cprof_scene_hit (self->scene, x_px, y_px).kind;
  gtk_widget_set_cursor_from_name (
      GTK_WIDGET (self),
      kind == CPROF_HIT_RULER && grips_range (self, x_px, &other_ns) ? "ew-resize" : cursors[kind]);
}

static void
on_pressed (CprofTimeline *self, int n_press, double x_px, double y_px, GtkGestureSingle *gesture)
{
  CprofHit hit = cprof_scene_hit (self->scene, x_px, y_px);

  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (gtk_gesture_single_get_current_button (gesture) != GDK_BUTTON_SECONDARY)
    return;
  select_hit (self, &hit);
  open_menu (self, x_px, y_px);
}

static void
on_released (CprofTimeline *self, int n_press, double x_px, double y_px, GtkGestureSingle *gesture)
{
  CprofHit hit = cprof_scene_hit (self->scene, x_px, y_px);

  if (self->has_dragged || gtk_gesture_single_get_current_button (gesture) != GDK_BUTTON_PRIMARY
      || hit.kind == CPROF_HIT_OVERVIEW || hit.kind == CPROF_HIT_GUTTER_EDGE)
    return;
  self->has_measure = FALSE;
  if (n_press == 1 && cprof_wait_overlay_click (self->scene, x_px, y_px))
    return;
  if (hit.kind == CPROF_HIT_RULER)
    cprof_document_clear_range (get_document (self));
  else if (hit.kind == CPROF_HIT_THREAD)
    cprof_document_toggle_thread (get_document (self), hit.band->thread);
  else if (hit.kind == CPROF_HIT_FOLD || hit.kind == CPROF_HIT_PROCESS
           || hit.kind == CPROF_HIT_MORE)
    {
      cprof_bands_set_folded (self->scene->bands, hit.band,
                              hit.kind != CPROF_HIT_MORE && !hit.band->is_folded);
      cprof_scene_pan (self->scene, 0, 0);
      cprof_timeline_moved (self);
    }
  else
    {
      select_hit (self, &hit);
      if (n_press == 2 && hit.kind != CPROF_HIT_NOTHING)
        cprof_timeline_zoom_to_selection (self);
    }
}

/* Pans by what @dx_px of the overview stands for. */
static void
pan_overview (CprofScene *scene, double dx_px)
{
  cprof_scene_pan (scene, dx_px * scene->whole.ns_per_px / scene->viewport.ns_per_px, 0);
}

/* The time at a point, or that of a bar's edge near it. */
static int64_t
snap_time (CprofScene *scene, double x_px, double y_px)
{
  CprofHit hit = cprof_scene_hit (scene, x_px, y_px);
  const int64_t edges_ns[] = { hit.run.start_ns, hit.run.end_ns };

  for (size_t i = 0; hit.kind == CPROF_HIT_BAR && i < G_N_ELEMENTS (edges_ns); i++)
    if (fabs (cprof_scene_x (scene, edges_ns[i]) - x_px) <= EDGE_GRIP_PX)
      return edges_ns[i];
  return cprof_scene_time (scene, x_px);
}

static void
on_drag_begin (CprofTimeline *self, double x_px, double y_px, GtkEventController *gesture)
{
  CprofScene *scene = self->scene;
  CprofHitKind kind = cprof_scene_hit (scene, x_px, y_px).kind;
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));

  self->has_dragged = FALSE;
  self->drag_dx_px = self->drag_dy_px = 0;
  if (button == GDK_BUTTON_SECONDARY)
    self->drag = CPROF_DRAG_NONE;
  else if (kind == CPROF_HIT_GUTTER_EDGE)
    self->drag = CPROF_DRAG_GUTTER;
  else if (gtk_event_controller_get_current_event_state (gesture) & GDK_CONTROL_MASK)
    {
      self->drag = CPROF_DRAG_MEASURE;
      self->has_measure = FALSE;
      self->measure_ns[0] = snap_time (scene, x_px, y_px);
    }
  else if (kind == CPROF_HIT_OVERVIEW)
    {
      double left_px = cprof_viewport_x (&scene->whole, cprof_scene_time (scene, scene->gutter_px));
      double right_px = cprof_viewport_x (&scene->whole, cprof_scene_time (scene, scene->width_px));

      self->drag = CPROF_DRAG_OVERVIEW;
      x_px -= scene->gutter_px;
      if (x_px < left_px - 2 || x_px > right_px + 2)
        pan_overview (scene, x_px - (left_px + right_px) / 2);
      cprof_timeline_moved (self);
    }
  else if (kind == CPROF_HIT_RULER
           || (gtk_event_controller_get_current_event_state (gesture) & GDK_SHIFT_MASK))
    {
      self->drag = CPROF_DRAG_RANGE;
      if (!grips_range (self, x_px, &self->drag_from_ns))
        self->drag_from_ns = cprof_scene_time (scene, x_px);
      /* A live view would slide away under the range. */
      if (cprof_document_get_state (scene->document) == CPROF_DOCUMENT_FOLLOWING)
        cprof_scene_set_anchor (scene, CPROF_ANCHOR_NONE);
    }
  else
    self->drag = CPROF_DRAG_PAN;
}

static void
on_drag_update (CprofTimeline *self, double dx_px, double dy_px, GtkGestureDrag *gesture)
{
  double x_px, y_px;

  if (self->drag == CPROF_DRAG_NONE
      || (!self->has_dragged && hypot (dx_px, dy_px) < DRAG_THRESHOLD_PX))
    return;
  self->has_dragged = TRUE;
  gtk_gesture_drag_get_start_point (gesture, &x_px, &y_px);
  if (self->drag == CPROF_DRAG_GUTTER)
    {
      cprof_scene_set_gutter (self->scene, x_px + dx_px);
      cprof_timeline_moved (self);
      return;
    }
  if (self->drag == CPROF_DRAG_MEASURE)
    {
      self->has_measure = TRUE;
      self->measure_ns[1] = snap_time (self->scene, x_px + dx_px, y_px + dy_px);
      self->measure_y_px = MAX (y_px + dy_px, self->scene->bands_y_px);
      gtk_widget_queue_draw (GTK_WIDGET (self));
      return;
    }
  if (self->drag == CPROF_DRAG_RANGE)
    {
      self->drag_to_ns = cprof_scene_time (self->scene, x_px + dx_px);
      gtk_widget_queue_draw (GTK_WIDGET (self));
      return;
    }
  if (self->drag == CPROF_DRAG_OVERVIEW)
    pan_overview (self->scene, dx_px - self->drag_dx_px);
  else
    cprof_scene_pan (self->scene, self->drag_dx_px - dx_px, self->drag_dy_px - dy_px);
  self->drag_dx_px = dx_px;
  self->drag_dy_px = dy_px;
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self), "grabbing");
  cprof_timeline_moved (self);
}

static void
on_drag_end (CprofTimeline *self)
{
  int64_t from_ns = MIN (self->drag_from_ns, self->drag_to_ns);
  int64_t to_ns = MAX (self->drag_from_ns, self->drag_to_ns);

  /* A range leaves out its end, and one dragged to the end of the trace means to hold it. */
  if (self->drag == CPROF_DRAG_RANGE && self->has_dragged && to_ns > from_ns)
    cprof_document_set_range (get_document (self), from_ns,
                              to_ns + (to_ns == cprof_trace_end_ns (self->scene->bands->trace)));
  self->drag = CPROF_DRAG_NONE;
  gtk_widget_set_cursor (GTK_WIDGET (self), NULL);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static gboolean
on_scroll (CprofTimeline *self, double dx, double dy, GtkEventControllerScroll *controller)
{
  GdkModifierType state =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (controller));
  double step_px = gtk_event_controller_scroll_get_unit (controller) == GDK_SCROLL_UNIT_WHEEL
                       ? WHEEL_STEP_PX
                       : 2;
  double x_px, y_px;

  cprof_chart_get_pointer (self, &x_px, &y_px);
  if (state & GDK_CONTROL_MASK)
    cprof_scene_zoom (self->scene, pow (WHEEL_ZOOM, -dy * step_px / WHEEL_STEP_PX), x_px);
  else if (state & GDK_SHIFT_MASK)
    cprof_scene_pan (self->scene, (dx + dy) * step_px, 0);
  else
    cprof_scene_pan (self->scene, dx * step_px, dy * step_px);
  cprof_timeline_moved (self);
  return TRUE;
}

static void
on_pinch_begin (CprofTimeline *self)
{
  self->pinch_scale = 1;
  self->drag = CPROF_DRAG_NONE;
  self->has_dragged = TRUE;
}

static void
on_pinch (CprofTimeline *self, double scale, GtkGesture *gesture)
{
  double x_px, y_px;

  if (!(scale > 0) || !gtk_gesture_get_bounding_box_center (gesture, &x_px, &y_px))
    return;
  cprof_scene_zoom (self->scene, scale / self->pinch_scale, x_px);
  self->pinch_scale = scale;
  cprof_timeline_moved (self);
}

static gboolean
get_selection_rect (CprofTimeline *self, CprofRect *rect)
{
  return cprof_scene_selection_rect (self->scene,
                                     cprof_document_get_selection (get_document (self)), rect);
}

static void
press_arrow (CprofTimeline *self, int dx, int dy, GdkModifierType state)
{
  CprofScene *scene = self->scene;
  CprofRect rect;

  if (get_selection_rect (self, &rect) && !(state & GDK_SHIFT_MASK))
    cprof_scene_step (scene, dx, dy);
  else
    cprof_scene_pan (scene, dx * PAN_SHARE * scene->viewport.width_px,
                     dy * 3 * scene->bands->row_px);
}

static void
press_enter (CprofTimeline *self)
{
  CprofRect rect;
  CprofBar bar;

  if (get_selection_rect (self, &rect))
    cprof_timeline_zoom_to_selection (self);
  else if (cprof_scene_find_widest (self->scene, NULL, &bar))
    cprof_document_select_bar (get_document (self), &bar);
}

/* Lets go of one thing at a time. Returns FALSE if there was none. */
static gboolean
press_escape (CprofTimeline *self)
{
  CprofDocument *document = get_document (self);

  if (self->drag != CPROF_DRAG_NONE)
    self->drag = CPROF_DRAG_NONE;
  else if (self->has_measure)
    self->has_measure = FALSE;
  else if (cprof_document_get_selection (document)->kind != CPROF_SELECTION_NONE)
    cprof_document_select_site (document, CPROF_NONE, CPROF_NONE);
  else if (cprof_document_get_range (document, NULL, NULL))
    cprof_document_clear_range (document);
  else
    return FALSE;
  return TRUE;
}

static gboolean
press_key (CprofTimeline *self, guint key, GdkModifierType state)
{
  CprofScene *scene = self->scene;
  double page_px = scene->height_px - scene->bands_y_px - scene->bands->row_px;

  switch (key)
    {
    case GDK_KEY_w:
    case GDK_KEY_plus:
    case GDK_KEY_equal:
    case GDK_KEY_KP_Add:
      cprof_scene_zoom_in_place (scene, CPROF_ZOOM_STEP);
      break;
    case GDK_KEY_s:
    case GDK_KEY_minus:
    case GDK_KEY_KP_Subtract:
      cprof_scene_zoom_in_place (scene, 1 / CPROF_ZOOM_STEP);
      break;
    case GDK_KEY_a:
    case GDK_KEY_d:
      press_arrow (self, key == GDK_KEY_a ? -1 : 1, 0, GDK_SHIFT_MASK);
      break;
    case GDK_KEY_Left:
    case GDK_KEY_Right:
      press_arrow (self, key == GDK_KEY_Left ? -1 : 1, 0, state);
      break;
    case GDK_KEY_Up:
    case GDK_KEY_Down:
      press_arrow (self, 0, key == GDK_KEY_Up ? -1 : 1, state);
      break;
    case GDK_KEY_Page_Up:
    case GDK_KEY_Page_Down:
      cprof_scene_pan (scene, 0, key == GDK_KEY_Page_Up ? -page_px : page_px);
      break;
    case GDK_KEY_Home:
    case GDK_KEY_End:
      cprof_scene_set_anchor (scene,
                              key == GDK_KEY_Home ? CPROF_ANCHOR_WHOLE : CPROF_ANCHOR_NEWEST);
      break;
    case GDK_KEY_Return:
    case GDK_KEY_KP_Enter:
    case GDK_KEY_space:
      press_enter (self);
      break;
    case GDK_KEY_m:
      gtk_widget_activate_action (GTK_WIDGET (self), "page.range-from-selection", NULL);
      break;
    case GDK_KEY_Escape:
      return press_escape (self);
    default:
      return FALSE;
    }
  return TRUE;
}

static gboolean
on_key_pressed (CprofTimeline *self, guint keyval, guint keycode, GdkModifierType state)
{
  CprofRect rect = { self->scene->gutter_px, self->scene->bands_y_px };

  if (state & (GDK_CONTROL_MASK | GDK_ALT_MASK | GDK_SUPER_MASK))
    return FALSE;
  if (cprof_is_menu_key (keyval, state))
    {
      get_selection_rect (self, &rect);
      open_menu (self, rect.x + rect.width / 2, rect.y + rect.height - 1);
      return TRUE;
    }
  if (!press_key (self, gdk_keyval_to_lower (keyval), state))
    return FALSE;
  cprof_timeline_moved (self);
  return TRUE;
}

void
cprof_timeline_add_controllers (CprofTimeline *self)
{
  GtkGesture *click = gtk_gesture_click_new ();
  GtkGesture *drag = gtk_gesture_drag_new ();
  GtkGesture *pinch = gtk_gesture_zoom_new ();
  GtkEventController *scroll =
      gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);
  GtkEventController *keys = gtk_event_controller_key_new ();
  gpointer all[] = { click, drag, pinch, scroll, keys };

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), 0);
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (drag), 0);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_pressed), self);
  g_signal_connect_swapped (click, "released", G_CALLBACK (on_released), self);
  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  g_signal_connect_swapped (pinch, "begin", G_CALLBACK (on_pinch_begin), self);
  g_signal_connect_swapped (pinch, "scale-changed", G_CALLBACK (on_pinch), self);
  g_signal_connect_swapped (scroll, "scroll", G_CALLBACK (on_scroll), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  for (size_t i = 0; i < G_N_ELEMENTS (all); i++)
    gtk_widget_add_controller (GTK_WIDGET (self), all[i]);
}
