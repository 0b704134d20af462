/* Finds what lies under the pointer, and what lies next to the selection. */
#include "timeline/scene.h"

#include "common/wording.h"

#include <math.h>

/* How far the pointer may miss something thin. */
#define SLACK_PX 4
#define INDENT_PX 10

static const CprofRun *
get_run (const CprofScene *self, guint index)
{
  return &g_array_index (self->runs, CprofRun, index);
}

/* Of the last query's runs, the one at @x_px, else the nearest; among frames, the tallest. */
static const CprofRun *
pick_run (const CprofScene *self, const CprofTrack *track, double x_px, double max_distance_px)
{
  const CprofRun *best = NULL;
  double best_score = INFINITY;

  for (guint i = 0; i < self->runs->len; i++)
    {
      const CprofRun *run = get_run (self, i);
      double left_px = cprof_scene_x (self, run->start_ns);
      double right_px = cprof_scene_x (self, run->end_ns);
      double score = MAX (MAX (left_px - x_px, x_px - right_px), 0);

      if (score > max_distance_px)
        continue;
      if (track->kind == CPROF_TRACK_FRAMES && (score > 0 || right_px - left_px < 2 * SLACK_PX))
        score = 1 + 1 / (1.0 + run->longest_ns);
      if (score < best_score)
        {
          best = run;
          best_score = score;
        }
    }
  return best;
}

/* The point near @x_px, else the one whose value holds there. */
static const CprofPoint *
pick_point (const CprofScene *self, const CprofTrack *track, double x_px)
{
  int64_t time_ns = cprof_scene_time (self, x_px);
  const CprofPoint *before = cprof_track_point_before (track, time_ns);
  const CprofPoint *after = cprof_track_point_from (track, time_ns);
  double after_px = after != NULL ? cprof_scene_x (self, after->time_ns) - x_px : INFINITY;
  double before_px = before != NULL ? x_px - cprof_scene_x (self, before->time_ns) : INFINITY;

  return after_px < MIN (before_px, 2 * SLACK_PX) ? after : before;
}

CprofRect
cprof_scene_fold_rect (const CprofScene *self, const CprofBand *band)
{
  /* A process's own tracks line up with its threads. */
  int level = band->kind == CPROF_BAND_TRACK && band->thread == CPROF_NONE ? 1 : (int) band->kind;

  return (CprofRect){ 2 + level * INDENT_PX, cprof_scene_y (self, band->y_px), self->bands->row_px,
                      self->bands->row_px + 2 * CPROF_BAND_PADDING_PX };
}

CprofRect
cprof_scene_more_rect (const CprofScene *self, const CprofBand *band)
{
  CprofRect fold = cprof_scene_fold_rect (self, band);
  double row_px = self->bands->row_px;

  return (CprofRect){ fold.x + fold.width,
                      fold.y + band->height_px - row_px - CPROF_BAND_PADDING_PX,
                      self->gutter_px - fold.x - fold.width, band->n_rows > 1 ? row_px : 0 };
}

static void
hit_track (CprofScene *self, double x_px, double y_px, CprofHit *hit)
{
  const CprofTrack *track = hit->band->track;
  double top_px =
      cprof_scene_y (self, cprof_bands_row_y (self->bands, hit->band, hit->band->first_row));
  double row = track->n_rows > 1 ? floor ((y_px - top_px) / self->bands->row_px) : 0;
  const CprofRun *run;

  if (track->n_rows == 0)
    {
      hit->point = pick_point (self, track, x_px);
      hit->kind = hit->point != NULL ? CPROF_HIT_POINT : CPROF_HIT_NOTHING;
      return;
    }
  if (row < 0 || row >= hit->band->n_rows)
    return;
  cprof_scene_query (self, track, hit->band->first_row + row, 1, x_px - SLACK_PX, x_px + SLACK_PX);
  run = pick_run (self, track, x_px, SLACK_PX);
  if (run != NULL)
    {
      hit->kind = CPROF_HIT_BAR;
      hit->run = *run;
    }
}

CprofHit
cprof_scene_hit (CprofScene *self, double x_px, double y_px)
{
  CprofHit hit = { CPROF_HIT_NOTHING };
  double bands_px = y_px - self->bands_y_px;
  guint index = cprof_bands_seek (
      self->bands, bands_px + (bands_px < cprof_scene_fixed_px (self) ? 0 : self->scroll_px));
  gboolean is_in_gutter = x_px < self->gutter_px;
  CprofRect fold;

  if (x_px >= self->gutter_px - SLACK_PX && x_px <= self->gutter_px + 1)
    return (CprofHit){ CPROF_HIT_GUTTER_EDGE };
  if (y_px < self->bands_y_px && !is_in_gutter)
    hit.kind = y_px < self->ruler_y_px ? CPROF_HIT_OVERVIEW : CPROF_HIT_RULER;
  if (y_px < self->bands_y_px || index == self->bands->bands->len)
    return hit;

  hit.band = cprof_bands_get (self->bands, index);
  fold = cprof_scene_fold_rect (self, hit.band);
  if (hit.band->kind == CPROF_BAND_THREAD && is_in_gutter && x_px >= fold.x + fold.width)
    hit.kind = CPROF_HIT_THREAD;
  else if (is_in_gutter && cprof_band_is_trimmed (hit.band)
           && y_px >= cprof_scene_more_rect (self, hit.band).y)
    hit.kind = CPROF_HIT_MORE;
  else if (hit.band->kind == CPROF_BAND_PROCESS)
    hit.kind = CPROF_HIT_PROCESS;
  else if (is_in_gutter || hit.band->is_folded)
    hit.kind = hit.band->can_fold ? CPROF_HIT_FOLD : CPROF_HIT_NOTHING;
  else if (hit.band->track != NULL)
    hit_track (self, x_px, y_px, &hit);
  return hit;
}

static const CprofBand *
find_selected_band (const CprofScene *self, const CprofSelection *selection)
{
  const CprofTrack *track;

  if (selection->kind == CPROF_SELECTION_BAR)
    return cprof_bands_find (self->bands, selection->bar.track_id);
  if (selection->kind != CPROF_SELECTION_POINT)
    return NULL;
  track = cprof_point_track (self->bands->trace, &selection->point);
  return track != NULL ? cprof_bands_find (self->bands, track->id) : NULL;
}

static double
clamped_x (const CprofScene *self, int64_t time_ns)
{
  double x_px = cprof_scene_x (self, time_ns);

  return CLAMP (x_px, self->gutter_px - 2 * SLACK_PX, self->width_px + 2 * SLACK_PX);
}

gboolean
cprof_scene_selection_rect (const CprofScene *self, const CprofSelection *selection,
                            CprofRect *rect)
{
  const CprofBand *band = find_selected_band (self, selection);
  gboolean is_bar = selection->kind == CPROF_SELECTION_BAR;

  if (band == NULL || (is_bar && !cprof_band_shows_row (band, selection->bar.row)))
    return FALSE;
  rect->x = clamped_x (self, is_bar ? selection->bar.start_ns : selection->point.time_ns);
  rect->width = is_bar ? clamped_x (self, selection->bar.end_ns) - rect->x : 0;
  rect->y =
      cprof_scene_y (self, cprof_bands_row_y (self->bands, band, is_bar ? selection->bar.row : 0));
  rect->height = cprof_bands_row_height (self->bands, band);
  return TRUE;
}

static gboolean
is_called (const CprofTrack *track, const CprofRun *run, const char *name)
{
  g_autofree char *own = NULL;

  if (name == NULL)
    return TRUE;
  own = cprof_word_bar (track, run->site, run->index);
  return g_str_equal (own, name);
}

gboolean
cprof_scene_find_widest (CprofScene *self, const char *name, CprofBar *bar)
{
  double widest_px = -1;

  for (const CprofBand *band = NULL; (band = cprof_scene_next_band (self, band)) != NULL;)
    {
      uint32_t first_row, n_rows;

      if (band->track == NULL || band->is_folded
          || (n_rows = cprof_scene_visible_rows (self, band, &first_row)) == 0)
        continue;
      cprof_scene_query (self, band->track, first_row, n_rows, self->gutter_px, self->width_px);
      for (guint r = 0; r < self->runs->len; r++)
        {
          const CprofRun *run = get_run (self, r);
          double width_px = clamped_x (self, run->end_ns) - clamped_x (self, run->start_ns);

          if (width_px > widest_px && is_called (band->track, run, name))
            {
              widest_px = width_px;
              cprof_track_get_drawn_bar (band->track, run->row, run->index,
                                         cprof_viewport_bucket_ns (&self->viewport), bar);
            }
        }
    }
  return widest_px >= 0;
}

static void
select_run (CprofScene *self, const CprofTrack *track, uint32_t row, uint64_t index)
{
  CprofBar bar;

  cprof_track_get_drawn_bar (track, row, index, cprof_viewport_bucket_ns (&self->viewport), &bar);
  cprof_document_select_bar (self->document, &bar);
}

/* Merged samples have no numbers of their own, so their neighbours are found a screen at a time. */
static void
step_along_samples (CprofScene *self, const CprofTrack *track, const CprofBar *bar, int dx)
{
  double edge_px = cprof_scene_x (self, dx > 0 ? bar->end_ns : bar->start_ns);
  double far_px = edge_px + dx * self->width_px;

  cprof_scene_query (self, track, bar->row, 1, MIN (edge_px, far_px), MAX (edge_px, far_px));
  for (guint i = 0; i < self->runs->len; i++)
    {
      const CprofRun *run = get_run (self, dx > 0 ? i : self->runs->len - 1 - i);
      int64_t middle_ns = run->start_ns + (run->end_ns - run->start_ns) / 2;

      /* A run's ends are only as exact as a bucket. */
      if (dx > 0 ? middle_ns > bar->end_ns : middle_ns < bar->start_ns)
        {
          select_run (self, track, run->row, run->index);
          return;
        }
    }
}

static void
step_along (CprofScene *self, const CprofTrack *track, const CprofSelection *selection, int dx)
{
  const CprofBar *bar = &selection->bar;

  if (selection->kind == CPROF_SELECTION_POINT)
    {
      const CprofPoint *point = dx > 0
                                    ? cprof_track_point_from (track, selection->point.time_ns + 1)
                                    : cprof_track_point_before (track, selection->point.time_ns);

      if (point != NULL)
        cprof_document_select_point (self->document, point);
    }
  else if (track->kind == CPROF_TRACK_SAMPLES)
    step_along_samples (self, track, bar, dx);
  else if (dx > 0 ? bar->index + 1 < cprof_track_n_bars (track, bar->row) : bar->index > 0)
    select_run (self, track, bar->row, bar->index + dx);
}

/* Selects the bar of @row that shares most of @rect's width, else the nearest in sight. */
static gboolean
select_in_row (CprofScene *self, const CprofTrack *track, uint32_t row, const CprofRect *rect)
{
  double middle_px = rect->x + rect->width / 2;
  double most_px = 0;
  const CprofRun *best = NULL;

  if (track->n_rows == 0)
    {
      const CprofPoint *point = pick_point (self, track, middle_px);

      if (point != NULL)
        cprof_document_select_point (self->document, point);
      return point != NULL;
    }
  cprof_scene_query (self, track, row, 1, self->gutter_px, self->width_px);
  for (guint i = 0; i < self->runs->len; i++)
    {
      const CprofRun *run = get_run (self, i);
      double shared_px = fmin (clamped_x (self, run->end_ns), rect->x + rect->width)
                         - fmax (clamped_x (self, run->start_ns), rect->x);

      if (shared_px > most_px)
        {
          most_px = shared_px;
          best = run;
        }
    }
  if (best == NULL)
    best = pick_run (self, track, middle_px, INFINITY);
  if (best != NULL)
    select_run (self, track, row, best->index);
  return best != NULL;
}

static void
step_across (CprofScene *self, const CprofBand *from, int64_t row, const CprofRect *rect, int dy)
{
  const CprofBand *first = cprof_bands_get (self->bands, 0);

  for (int64_t i = from - first; i >= 0 && i < self->bands->bands->len; i += dy)
    {
      const CprofBand *band = first + i;
      int64_t n_rows;

      if (band->track == NULL || band->is_folded)
        continue;
      n_rows = MAX (band->track->n_rows, 1);
      if (band != from)
        row = dy > 0 ? (int64_t) band->first_row - 1 : band->first_row + MAX (band->n_rows, 1);
      for (row += dy; row >= 0 && row < n_rows; row += dy)
        if (select_in_row (self, band->track, row, rect))
          return;
    }
}

void
cprof_scene_step (CprofScene *self, int dx, int dy)
{
  CprofSelection selection = *cprof_document_get_selection (self->document);
  const CprofBand *band = find_selected_band (self, &selection);
  CprofRect rect;

  if (band != NULL && dx != 0)
    step_along (self, band->track, &selection, dx);
  else if (band != NULL && cprof_scene_selection_rect (self, &selection, &rect))
    step_across (self, band, selection.bar.row, &rect, dy);
  cprof_scene_reveal (self, FALSE);
}
