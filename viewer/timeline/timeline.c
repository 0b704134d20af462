/* The timeline widget: keeps its scene in step with the document, and draws what lies on top. */
#include "timeline/timeline-private.h"

#include "common/process-words.h"
#include "common/wording.h"
#include "document/bookmarks.h"
#include "util/text.h"
#include "waits/causes.h"
#include "waits/wait-overlay.h"

#include <glib/gi18n.h>

#define FLAG_PX 9

G_DEFINE_FINAL_TYPE (CprofTimeline, cprof_timeline, CPROF_TYPE_CHART)

void
cprof_timeline_moved (CprofTimeline *self)
{
  CprofScene *scene = self->scene;
  double page_px = MAX (scene->height_px - scene->bands_y_px, 0);

  gtk_adjustment_configure (self->adjustment, scene->scroll_px, 0,
                            MAX (scene->bands->height_px, page_px), scene->bands->row_px, page_px,
                            page_px);
  cprof_chart_repaint (self);
  g_signal_emit_by_name (self, "moved");
}

static void
on_scrolled (CprofTimeline *self)
{
  cprof_scene_pan (self->scene, 0,
                   gtk_adjustment_get_value (self->adjustment) - self->scene->scroll_px);
  cprof_chart_repaint (self);
}

static void
on_trace_changed (CprofTimeline *self)
{
  self->has_hovered = FALSE;
  cprof_scene_refresh (self->scene);
  cprof_timeline_moved (self);
}

static void
on_selection_changed (CprofTimeline *self)
{
  const CprofSelection *selection = cprof_document_get_selection (self->scene->document);
  const CprofTrace *trace = self->scene->bands->trace;
  const CprofTrack *track;
  g_autofree char *text = NULL;

  if (selection->kind == CPROF_SELECTION_BAR)
    text = cprof_word_bar_tooltip (cprof_trace_track_by_id (trace, selection->bar.track_id),
                                   &selection->bar);
  else if (selection->kind == CPROF_SELECTION_POINT
           && (track = cprof_point_track (trace, &selection->point)) != NULL)
    text = cprof_word_point_tooltip (track, &selection->point);
  cprof_chart_describe (self, text != NULL ? text : _ ("Press Enter to select a bar"));
  cprof_chart_repaint (self);
}

static void
on_reveal (CprofTimeline *self)
{
  cprof_scene_reveal (self->scene, TRUE);
  cprof_timeline_moved (self);
}

static void
cprof_timeline_resize (CprofChart *chart, int width_px, int height_px, double row_px)
{
  CprofTimeline *self = CPROF_TIMELINE (chart);
  CprofScene *scene = self->scene;
  CprofRect rect;
  gboolean selection_was_in_sight =
      cprof_scene_selection_rect (scene, cprof_document_get_selection (scene->document), &rect)
      && rect.y >= scene->bands_y_px && rect.y < scene->height_px;

  cprof_scene_resize (scene, width_px, height_px, row_px);
  /* The source pane opens over the lower rows. */
  if (selection_was_in_sight && rect.y + rect.height > height_px)
    cprof_scene_pan (scene, 0, rect.y + rect.height + row_px - height_px);
  cprof_timeline_moved (self);
}

static void
cprof_timeline_paint (CprofChart *chart, CprofCanvas *canvas)
{
  CprofTimeline *self = CPROF_TIMELINE (chart);

  cprof_paint_timeline (self->painter, canvas, self->scene);
}

static void
draw_range (CprofTimeline *self, GtkSnapshot *snapshot, int64_t from_ns, int64_t to_ns)
{
  CprofScene *scene = self->scene;
  const CprofTheme *theme = cprof_chart_get_canvas (self)->theme;
  double edges[] = { cprof_scene_x (scene, from_ns), cprof_scene_x (scene, to_ns) };
  double left = CLAMP (edges[0], scene->gutter_px, scene->width_px);
  double right = CLAMP (edges[1], scene->gutter_px, scene->width_px);
  double whole_left = MAX (cprof_viewport_x (&scene->whole, from_ns), 0);
  double whole_right = MIN (cprof_viewport_x (&scene->whole, to_ns), scene->width_px);
  CprofRect ruler = { left, scene->ruler_y_px, right - left,
                      scene->bands_y_px - scene->ruler_y_px };
  g_autofree char *length = cprof_text_duration (to_ns - from_ns);

  cprof_overlay_fill (snapshot,
                      (CprofRect){ scene->gutter_px + whole_left, 0,
                                   MAX (whole_right - whole_left, 1), scene->ruler_y_px },
                      theme->accent, 0.25);
  cprof_overlay_fill (
      snapshot,
      (CprofRect){ scene->gutter_px, scene->bands_y_px, left - scene->gutter_px, scene->height_px },
      theme->background, 0.6);
  cprof_overlay_fill (
      snapshot, (CprofRect){ right, scene->bands_y_px, scene->width_px - right, scene->height_px },
      theme->background, 0.6);
  cprof_overlay_fill (snapshot, ruler, theme->accent, 0.18);
  for (size_t i = 0; i < G_N_ELEMENTS (edges); i++)
    if (edges[i] >= scene->gutter_px && edges[i] <= scene->width_px)
      cprof_overlay_fill (snapshot, (CprofRect){ edges[i] - 1, ruler.y, 2, scene->height_px },
                          theme->accent, 1);
  if (right > left)
    cprof_overlay_tag (self, snapshot, ruler, length);
}

/* A flag on the ruler for each. Returns the note of the one at @pointer_px, or NULL. */
static const char *
draw_bookmarks (CprofTimeline *self, GtkSnapshot *snapshot, double pointer_px)
{
  CprofScene *scene = self->scene;
  const GArray *bookmarks = cprof_document_get_bookmarks (scene->document);
  uint32_t rgb = cprof_chart_get_canvas (self)->theme->accent;
  double height = scene->bands_y_px - scene->ruler_y_px;
  const char *note = NULL;

  for (guint i = 0; i < bookmarks->len; i++)
    {
      const CprofBookmark *bookmark = &g_array_index (bookmarks, CprofBookmark, i);
      double x = cprof_scene_x (scene, bookmark->start_ns);

      if (x < scene->gutter_px || x > scene->width_px)
        continue;
      cprof_overlay_fill (snapshot, (CprofRect){ x, scene->ruler_y_px, 2, height }, rgb, 1);
      cprof_overlay_fill (snapshot, (CprofRect){ x, scene->ruler_y_px, FLAG_PX, height / 4 }, rgb,
                          1);
      if (ABS (pointer_px - x) <= FLAG_PX && bookmark->note != NULL && *bookmark->note != '\0')
        note = bookmark->note;
    }
  return note;
}

static void
draw_measure (CprofTimeline *self, GtkSnapshot *snapshot)
{
  CprofScene *scene = self->scene;
  uint32_t rgb = cprof_chart_get_canvas (self)->theme->text;
  g_autofree char *length = cprof_text_duration (cprof_timeline_get_measure (self));
  double edges[2];
  CprofRect line;

  for (int i = 0; i < 2; i++)
    {
      double x = cprof_scene_x (scene, self->measure_ns[i]);

      edges[i] = CLAMP (x, scene->gutter_px, scene->width_px);
      if (x == edges[i])
        cprof_overlay_fill (snapshot, (CprofRect){ x, scene->ruler_y_px, 1, scene->height_px }, rgb,
                            0.8);
    }
  line = (CprofRect){ MIN (edges[0], edges[1]), self->measure_y_px, ABS (edges[1] - edges[0]), 2 };
  if (line.width <= 0)
    return;
  cprof_overlay_fill (snapshot, line, rgb, 0.8);
  line.y -= scene->bands->row_px * 0.7;
  cprof_overlay_tag (self, snapshot, line, length);
}

static const CprofBar *
get_hovered_bar (CprofTimeline *self, const CprofHit *hit)
{
  if (!self->has_hovered || self->hovered.track_id != hit->band->track->id
      || self->hovered_run.row != hit->run.row || self->hovered_run.index != hit->run.index
      || self->hovered_run.end_ns != hit->run.end_ns)
    {
      cprof_track_get_drawn_bar (hit->band->track, hit->run.row, hit->run.index,
                                 cprof_viewport_bucket_ns (&self->scene->viewport), &self->hovered);
      self->hovered_run = hit->run;
      self->has_hovered = TRUE;
    }
  return &self->hovered;
}

/* Returns the card's text, or NULL. */
static char *
draw_hover (CprofTimeline *self, GtkSnapshot *snapshot, const CprofHit *hit)
{
  const CprofTheme *theme = cprof_chart_get_canvas (self)->theme;
  CprofSelection hovered;
  CprofRect rect;

  if (hit->kind == CPROF_HIT_BAR)
    hovered = cprof_selection_of_bar (self->scene->bands->trace, get_hovered_bar (self, hit));
  else if (hit->kind == CPROF_HIT_POINT)
    hovered = cprof_selection_of_point (hit->point);
  else
    return NULL;
  if (cprof_scene_selection_rect (self->scene, &hovered, &rect))
    {
      rect.width = MAX (rect.width, 2);
      cprof_overlay_fill (snapshot, rect, theme->text, rect.width > 2 ? 0.16 : 0.6);
    }
  return hit->kind == CPROF_HIT_BAR ? cprof_wait_overlay_extend_card (
             self->scene, &hovered, cprof_word_bar_tooltip (hit->band->track, &hovered.bar))
                                    : cprof_word_point_tooltip (hit->band->track, hit->point);
}

/* Names may be cut in the gutter, and the strips above the bands do not explain themselves. */
static char *
dup_hint (CprofTimeline *self, const CprofHit *hit, double x_px)
{
  g_autofree char *name = NULL;
  const char *hint;

  if (hit->kind == CPROF_HIT_RULER)
    {
      name =
          cprof_word_time (cprof_scene_time (self->scene, x_px), self->scene->viewport.ns_per_px);
      hint = _ ("Drag to select a time range, or with Ctrl to measure one");
    }
  else if (hit->kind == CPROF_HIT_THREAD)
    {
      name = cprof_word_thread_and_id (cprof_document_get_catalog (self->scene->document),
                                       hit->band->thread);
      hint = _ ("All views show only the threads that are ticked");
    }
  else if (hit->kind == CPROF_HIT_PROCESS)
    return cprof_word_process_tooltip (cprof_document_get_catalog (self->scene->document),
                                       hit->band->process);
  else if (hit->kind == CPROF_HIT_FOLD && hit->band->is_folded && hit->band->track != NULL)
    {
      name = cprof_word_track (hit->band->track);
      hint = _ ("Click to unfold");
    }
  else
    return NULL;
  return g_strconcat (name, "\n", hint, NULL);
}

/* Whether the selection, which is at @rect, has scrolled under the pinned threads. */
static gboolean
is_behind_pins (CprofScene *scene, const CprofRect *rect)
{
  const CprofSelection *selection = cprof_document_get_selection (scene->document);

  return rect->y < scene->bands_y_px + cprof_scene_fixed_px (scene)
         && cprof_scene_fixed_px (scene) > 0
         && (selection->kind != CPROF_SELECTION_BAR
             || !cprof_bands_find (scene->bands, selection->bar.track_id)->is_pinned);
}

static void
cprof_timeline_overlay (CprofChart *chart, GtkSnapshot *snapshot)
{
  CprofTimeline *self = CPROF_TIMELINE (chart);
  CprofScene *scene = self->scene;
  CprofHit hit = { CPROF_HIT_NOTHING };
  g_autofree char *card = NULL;
  const char *note;
  int64_t from_ns, to_ns;
  double x_px, y_px;
  CprofRect rect;

  if (self->drag == CPROF_DRAG_RANGE && self->has_dragged)
    draw_range (self, snapshot, MIN (self->drag_from_ns, self->drag_to_ns),
                MAX (self->drag_from_ns, self->drag_to_ns));
  else if (cprof_document_get_range (scene->document, &from_ns, &to_ns))
    draw_range (self, snapshot, from_ns, to_ns);
  if (self->has_measure)
    draw_measure (self, snapshot);
  if (cprof_chart_get_pointer (self, &x_px, &y_px) && self->drag == CPROF_DRAG_NONE)
    hit = cprof_scene_hit (scene, x_px, y_px);

  gtk_snapshot_push_clip (snapshot, &GRAPHENE_RECT_INIT (scene->gutter_px, scene->bands_y_px,
                                                         scene->width_px, scene->height_px));
  cprof_wait_overlay_draw (scene, snapshot, cprof_chart_get_canvas (self)->theme);
  card = draw_hover (self, snapshot, &hit);
  if (cprof_scene_selection_rect (scene, cprof_document_get_selection (scene->document), &rect)
      && rect.y > -rect.height && rect.y < scene->height_px && !is_behind_pins (scene, &rect))
    cprof_overlay_ring (self, snapshot, (CprofRect){ rect.x, rect.y, rect.width - 1, rect.height });
  gtk_snapshot_pop (snapshot);

  note = draw_bookmarks (self, snapshot, x_px);
  if (note != NULL && hit.kind == CPROF_HIT_RULER)
    card = cprof_word_text (note);
  if (card == NULL)
    card = dup_hint (self, &hit, x_px);
  if (card != NULL)
    cprof_overlay_card (self, snapshot, card);
}

static void
pin_thread (GtkWidget *widget, const char *action, GVariant *unused)
{
  CprofTimeline *self = CPROF_TIMELINE (widget);

  cprof_bands_toggle_pin (self->scene->bands, self->menu_thread);
  cprof_scene_pan (self->scene, 0, 0);
  cprof_timeline_moved (self);
}

static void
cprof_timeline_finalize (GObject *object)
{
  CprofTimeline *self = CPROF_TIMELINE (object);

  cprof_timeline_painter_free (self->painter);
  cprof_scene_free (self->scene);
  g_object_unref (self->adjustment);
  G_OBJECT_CLASS (cprof_timeline_parent_class)->finalize (object);
}

static void
cprof_timeline_class_init (CprofTimelineClass *klass)
{
  CprofChartClass *chart_class = CPROF_CHART_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = cprof_timeline_finalize;
  chart_class->resize = cprof_timeline_resize;
  chart_class->paint = cprof_timeline_paint;
  chart_class->overlay = cprof_timeline_overlay;
  chart_class->point = cprof_timeline_point;
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (klass), "timeline.pin", NULL, pin_thread);
  g_signal_new ("moved", CPROF_TYPE_TIMELINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);
}

static void
cprof_timeline_init (CprofTimeline *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  self->painter = cprof_timeline_painter_new ();
  self->adjustment = g_object_ref_sink (gtk_adjustment_new (0, 0, 0, 0, 0, 0));
  g_signal_connect_object (self->adjustment, "value-changed", G_CALLBACK (on_scrolled), self,
                           G_CONNECT_SWAPPED);
  gtk_widget_set_name (widget, "timeline");
  gtk_widget_set_focusable (widget, TRUE);
  gtk_widget_set_hexpand (widget, TRUE);
  gtk_widget_set_vexpand (widget, TRUE);
  gtk_widget_set_size_request (widget, 240, 100);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Timeline"), -1);
  cprof_timeline_add_controllers (self);
}

GtkWidget *
cprof_timeline_new (CprofDocument *document)
{
  static const struct
  {
    const char *signal;
    GCallback handler;
  } handlers[] = {
    { "trace-changed", G_CALLBACK (on_trace_changed) },
    { "selection-changed", G_CALLBACK (on_selection_changed) },
    { "reveal", G_CALLBACK (on_reveal) },
    { "filter-changed", G_CALLBACK (cprof_chart_repaint) },
    { "summary-changed", G_CALLBACK (cprof_chart_repaint) },
    { "bookmarks-changed", G_CALLBACK (gtk_widget_queue_draw) },
    { "search-changed", G_CALLBACK (cprof_chart_repaint) },
    { "palette-changed", G_CALLBACK (cprof_chart_repaint) },
  };
  CprofTimeline *self = g_object_new (CPROF_TYPE_TIMELINE, NULL);

  self->scene = cprof_scene_new (document);
  for (size_t i = 0; i < G_N_ELEMENTS (handlers); i++)
    g_signal_connect_object (document, handlers[i].signal, handlers[i].handler, self,
                             G_CONNECT_SWAPPED);
  g_signal_connect_object (cprof_causes_of (document), "changed",
                           G_CALLBACK (gtk_widget_queue_draw), self, G_CONNECT_SWAPPED);
  on_selection_changed (self);
  return GTK_WIDGET (self);
}

GtkAdjustment *
cprof_timeline_get_adjustment (CprofTimeline *self)
{
  return self->adjustment;
}

CprofScene *
cprof_timeline_get_scene (CprofTimeline *self)
{
  return self->scene;
}

void
cprof_timeline_show_thread (CprofTimeline *self, uint32_t thread)
{
  CprofScene *scene = self->scene;
  CprofCatalog *catalog = cprof_document_get_catalog (scene->document);

  cprof_bands_set_folded (
      scene->bands,
      &(CprofBand){ CPROF_BAND_PROCESS, cprof_catalog_thread (catalog, thread)->process }, FALSE);
  for (guint i = 0; i < scene->bands->bands->len; i++)
    {
      const CprofBand *band = cprof_bands_get (scene->bands, i);
      double y_px = cprof_scene_y (scene, band->y_px);

      if (band->kind == CPROF_BAND_THREAD && band->thread == thread
          && (y_px < cprof_scene_top (scene, band) || y_px + band->height_px > scene->height_px))
        cprof_scene_pan (scene, 0, y_px - cprof_scene_top (scene, band));
    }
  cprof_timeline_moved (self);
}

int64_t
cprof_timeline_get_measure (CprofTimeline *self)
{
  return self->has_measure ? ABS (self->measure_ns[1] - self->measure_ns[0]) : CPROF_UNKNOWN;
}

void
cprof_timeline_zoom_to_selection (CprofTimeline *self)
{
  CprofScene *scene = self->scene;
  int64_t from_ns, to_ns;

  if ((cprof_selection_range (scene->bands->trace, cprof_document_get_selection (scene->document),
                              &from_ns, &to_ns)
       || cprof_document_get_range (scene->document, &from_ns, &to_ns))
      && to_ns > from_ns)
    cprof_scene_show_range (scene, from_ns, to_ns);
  cprof_scene_reveal (scene, FALSE);
  cprof_timeline_moved (self);
}
