/* Moves the timeline's view, and keeps it within the trace. */
#include "timeline/scene.h"

#include <math.h>

/* One colour stands for at most this much of a solid crowd of sections. */
#define CROWD_BUCKETS 6

#define GUTTER_ROWS 10
#define MIN_GUTTER_PX 80
/* A revealed bar narrower than this is zoomed to. */
#define LEGIBLE_PX 48

CprofScene *
cprof_scene_new (CprofDocument *document)
{
  CprofScene *self = g_new0 (CprofScene, 1);

  self->document = g_object_ref (document);
  self->bands = cprof_bands_new ();
  self->runs = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  cprof_scene_resize (self, 1000, 600, 18);
  return self;
}

void
cprof_scene_free (CprofScene *self)
{
  g_array_unref (self->runs);
  cprof_bands_free (self->bands);
  g_object_unref (self->document);
  g_free (self);
}

static int64_t
start_ns (const CprofScene *self)
{
  return self->bands->trace != NULL ? cprof_trace_start_ns (self->bands->trace) : 0;
}

static int64_t
end_ns (const CprofScene *self)
{
  return self->bands->trace != NULL ? cprof_trace_end_ns (self->bands->trace) : 0;
}

static gboolean
is_live (const CprofScene *self)
{
  return cprof_document_get_state (self->document) == CPROF_DOCUMENT_FOLLOWING;
}

static double
right_margin_x (const CprofScene *self)
{
  return self->viewport.width_px - CPROF_VIEWPORT_MARGIN_PX;
}

/* Applies the anchor and the limits. */
static void
settle (CprofScene *self)
{
  CprofViewport *viewport = &self->viewport;
  double max_scroll_px = self->bands->height_px - (self->height_px - self->bands_y_px);

  self->scroll_px = round (CLAMP (self->scroll_px, 0, MAX (max_scroll_px, 0)));
  cprof_viewport_show (&self->whole, start_ns (self), end_ns (self), CPROF_VIEWPORT_MARGIN_PX);
  if (self->anchor == CPROF_ANCHOR_WHOLE || viewport->ns_per_px >= self->whole.ns_per_px)
    *viewport = self->whole;
  else if (self->anchor == CPROF_ANCHOR_NEWEST
           || cprof_viewport_x (viewport, end_ns (self)) < right_margin_x (self))
    cprof_viewport_place (viewport, end_ns (self), right_margin_x (self));
  else if (cprof_viewport_x (viewport, start_ns (self)) > CPROF_VIEWPORT_MARGIN_PX)
    cprof_viewport_place (viewport, start_ns (self), CPROF_VIEWPORT_MARGIN_PX);
}

/* Chooses the anchor by where the user has left the view. */
static void
settle_after_move (CprofScene *self)
{
  if (self->viewport.ns_per_px >= self->whole.ns_per_px)
    self->anchor = CPROF_ANCHOR_WHOLE;
  else if (is_live (self)
           && cprof_viewport_x (&self->viewport, end_ns (self)) < right_margin_x (self) + 0.5)
    self->anchor = CPROF_ANCHOR_NEWEST;
  else
    self->anchor = CPROF_ANCHOR_NONE;
  settle (self);
}

void
cprof_scene_resize (CprofScene *self, double width_px, double height_px, double row_px)
{
  double chart_px;

  self->width_px = width_px;
  self->height_px = height_px;
  self->gutter_px = floor (MIN (GUTTER_ROWS * row_px, width_px / 3));
  if (self->chosen_gutter_px > 0)
    self->gutter_px = floor (MIN (self->chosen_gutter_px, width_px * 2 / 3));
  self->ruler_y_px = round (1.7 * row_px);
  self->bands_y_px = self->ruler_y_px + row_px + 6;
  chart_px = MAX (width_px - self->gutter_px, 4 * CPROF_VIEWPORT_MARGIN_PX);
  /* The same stretch of time stays in sight. */
  self->viewport.ns_per_px = MAX (self->viewport.ns_per_px * self->viewport.width_px / chart_px,
                                  CPROF_VIEWPORT_MIN_NS_PER_PX);
  self->viewport.width_px = self->whole.width_px = chart_px;
  if (row_px != self->bands->row_px)
    cprof_bands_update (self->bands, cprof_document_get_trace (self->document), row_px);
  /* Rows stay where they are when the source opens below them. */
  if (height_px - self->bands_y_px > self->bands->room_px)
    cprof_bands_set_room (self->bands, height_px - self->bands_y_px);
  settle (self);
}

void
cprof_scene_set_gutter (CprofScene *self, double gutter_px)
{
  self->chosen_gutter_px = MAX (gutter_px, MIN_GUTTER_PX);
  cprof_scene_resize (self, self->width_px, self->height_px, self->bands->row_px);
}

void
cprof_scene_refresh (CprofScene *self)
{
  cprof_bands_update (self->bands, cprof_document_get_trace (self->document), self->bands->row_px);
  settle (self);
}

void
cprof_scene_zoom (CprofScene *self, double factor, double x_px)
{
  cprof_viewport_set_scale (&self->viewport, self->viewport.ns_per_px / factor,
                            MAX (x_px - self->gutter_px, 0));
  settle_after_move (self);
}

void
cprof_scene_zoom_in_place (CprofScene *self, double factor)
{
  double x_px = (self->gutter_px + self->width_px) / 2;
  CprofRect rect;

  if (is_live (self) && self->anchor != CPROF_ANCHOR_NONE)
    x_px = self->gutter_px + right_margin_x (self);
  else if (cprof_scene_selection_rect (self, cprof_document_get_selection (self->document), &rect)
           && rect.x + rect.width > self->gutter_px && rect.x < self->width_px)
    x_px = rect.x + rect.width / 2;
  cprof_scene_zoom (self, factor, x_px);
}

void
cprof_scene_pan (CprofScene *self, double dx_px, double dy_px)
{
  self->scroll_px += dy_px;
  cprof_viewport_pan (&self->viewport, dx_px);
  if (dx_px < 0 && is_live (self))
    cprof_scene_set_anchor (self, CPROF_ANCHOR_NONE);
  else if (dx_px != 0)
    settle_after_move (self);
  else
    settle (self);
}

void
cprof_scene_set_anchor (CprofScene *self, CprofAnchor anchor)
{
  self->anchor = anchor;
  settle (self);
}

static void
show_with_margin (CprofScene *self, int64_t from_ns, int64_t to_ns, double margin_share)
{
  cprof_viewport_show (&self->viewport, from_ns, to_ns, self->viewport.width_px * margin_share);
  cprof_scene_set_anchor (self, CPROF_ANCHOR_NONE);
}

void
cprof_scene_show_range (CprofScene *self, int64_t from_ns, int64_t to_ns)
{
  show_with_margin (self, from_ns, to_ns, 0.04);
}

static void
scroll_to (CprofScene *self, const CprofBand *band, const CprofRect *rect)
{
  double top_px = cprof_scene_top (self, band);
  double room_px = self->height_px - top_px;
  double margin_px = MIN (2 * self->bands->row_px, room_px / 4);

  if (rect->y < top_px)
    self->scroll_px -= top_px - rect->y + margin_px;
  else if (rect->y + rect->height > self->height_px)
    self->scroll_px += rect->y + rect->height - self->height_px + margin_px;
  settle (self);
}

void
cprof_scene_reveal (CprofScene *self, gboolean may_zoom)
{
  const CprofSelection *selection = cprof_document_get_selection (self->document);
  const CprofTrace *trace = self->bands->trace;
  gboolean is_bar = selection->kind == CPROF_SELECTION_BAR;
  const CprofTrack *track;
  int64_t from_ns, to_ns;
  double length_px;
  CprofRect rect;

  if (!cprof_selection_range (trace, selection, &from_ns, &to_ns))
    return;
  track = is_bar ? cprof_trace_track_by_id (trace, selection->bar.track_id)
                 : cprof_point_track (trace, &selection->point);
  cprof_bands_expose (self->bands, track, is_bar ? selection->bar.row : 0);
  length_px = (to_ns - from_ns) / self->viewport.ns_per_px;
  if (may_zoom && to_ns > from_ns
      && (length_px < LEGIBLE_PX || length_px > self->viewport.width_px))
    show_with_margin (self, from_ns, to_ns, 0.25);
  if (!is_bar)
    from_ns = to_ns;
  if (cprof_scene_x (self, to_ns) < self->gutter_px
      || cprof_scene_x (self, from_ns) > self->width_px)
    {
      cprof_viewport_place (&self->viewport, from_ns, self->viewport.width_px / 4);
      cprof_scene_set_anchor (self, CPROF_ANCHOR_NONE);
    }
  if (cprof_scene_selection_rect (self, selection, &rect))
    scroll_to (self, cprof_bands_find (self->bands, track->id), &rect);
}

const CprofBand *
cprof_scene_next_band (const CprofScene *self, const CprofBand *band)
{
  const CprofBands *bands = self->bands;
  double fixed_px = cprof_scene_fixed_px (self);
  double from_px = band != NULL ? band->y_px + band->height_px : 0;
  guint index = cprof_bands_seek (
      bands, from_px < fixed_px ? from_px : MAX (from_px, fixed_px + self->scroll_px));

  if (index == bands->bands->len
      || cprof_scene_y (self, cprof_bands_get (bands, index)->y_px) >= self->height_px)
    return NULL;
  return cprof_bands_get (bands, index);
}

int64_t
cprof_scene_time (const CprofScene *self, double x_px)
{
  int64_t time_ns = cprof_viewport_time (&self->viewport, x_px - self->gutter_px);

  return CLAMP (time_ns, start_ns (self), end_ns (self));
}

void
cprof_scene_query (CprofScene *self, const CprofTrack *track, uint32_t first_row, uint32_t n_rows,
                   double left_px, double right_px)
{
  CprofQuery query = { .from_ns = cprof_scene_time (self, left_px),
                       .to_ns = cprof_scene_time (self, right_px),
                       .bucket_ns = cprof_viewport_bucket_ns (&self->viewport),
                       .first_row = first_row,
                       .n_rows = n_rows };

  if (track->kind == CPROF_TRACK_SECTIONS)
    query.crowd_ns = MIN (query.bucket_ns, INT64_MAX / CROWD_BUCKETS) * CROWD_BUCKETS;
  cprof_run_cache_query (self->bands->run_cache, track, &query, self->runs);
}

uint32_t
cprof_scene_visible_rows (const CprofScene *self, const CprofBand *band, uint32_t *first_row)
{
  double top_px = cprof_scene_y (self, cprof_bands_row_y (self->bands, band, band->first_row));
  double first = floor ((cprof_scene_top (self, band) - top_px) / self->bands->row_px);
  double end = ceil ((self->height_px - top_px) / self->bands->row_px);
  uint32_t n_rows = MIN (band->n_rows, band->track->n_rows);
  uint32_t n_above = n_rows > 1 ? CLAMP (first, 0, n_rows) : 0;

  *first_row = band->first_row + n_above;
  return CLAMP (end, n_above, n_rows) - n_above;
}

const CprofTrack *
cprof_point_track (const CprofTrace *trace, const CprofPoint *point)
{
  CprofCatalog *catalog = cprof_trace_catalog (trace);
  uint32_t process = cprof_catalog_thread (catalog, point->thread)->process;
  const char *name = cprof_catalog_site (catalog, point->site)->name;

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (!(track->flags & CPROF_TRACK_HAS_VALUES) || track->process != process
          || track->point_kind != point->kind)
        continue;
      if (track->kind == CPROF_TRACK_MEMORY
          || cprof_catalog_site (catalog, track->site)->name == name)
        return track;
    }
  return NULL;
}

gboolean
cprof_selection_range (const CprofTrace *trace, const CprofSelection *selection, int64_t *from_ns,
                       int64_t *to_ns)
{
  const CprofTrack *track;
  const CprofPoint *before;

  if (selection->kind == CPROF_SELECTION_BAR)
    {
      *from_ns = selection->bar.start_ns;
      *to_ns = selection->bar.end_ns;
      return TRUE;
    }
  if (selection->kind != CPROF_SELECTION_POINT)
    return FALSE;
  track = cprof_point_track (trace, &selection->point);
  if (track == NULL)
    return FALSE;
  before = cprof_track_point_before (track, selection->point.time_ns);
  *from_ns = before != NULL ? before->time_ns : cprof_trace_start_ns (trace);
  *to_ns = selection->point.time_ns;
  return TRUE;
}
