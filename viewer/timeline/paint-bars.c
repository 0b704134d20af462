/* Paints rows of bars: sections, samples and async sections. */
#include "timeline/paint-private.h"

#include "common/wording.h"
#include "events/site-cache.h"
#include "util/text.h"

#include <glib/gi18n.h>

/* A folded track shows this many of its rows laid over each other. */
#define MAX_FOLDED_ROWS 8
#define MAX_FOLDED_SAMPLE_ROWS 64
/* Narrower than this, no length fits after a name. */
#define DETAIL_MIN_PX 72
#define FADE_PX 12
/* Samples get ticks once they are this far apart on average. */
#define TICK_SPACING_PX 6
#define TICK_PX 5

static inline CprofBarStyle
run_style (CprofTimelinePainter *self, const CprofRun *run)
{
  if (G_UNLIKELY (run->rgb != CPROF_NO_COLOR))
    return cprof_bar_styles_mix (&self->styles, run->site, run->rgb);
  return cprof_bar_styles_get (&self->styles, run->site);
}

static inline gboolean
is_crowd (const CprofTrack *track, const CprofRun *run)
{
  return (run->n_members > 1) & (track->kind != CPROF_TRACK_SAMPLES);
}

/* What turns runs into pixels. It is copied out of the painter, since for all the compiler knows a
 * pixel that is written could be any of its numbers. */
typedef struct
{
  CprofViewport viewport;
  CprofCanvas canvas;
  double gutter_px;
  uint32_t background;
} Brush;

static inline Brush
pick_up_brush (const CprofTimelinePainter *self)
{
  return (Brush){ self->scene->viewport, *self->canvas, self->scene->gutter_px,
                  self->canvas->theme->background };
}

/* Colours the top line of a row, which is later copied down. Returns whether it is wide enough for
 * more than a colour. */
__attribute__ ((always_inline)) static inline gboolean
paint_run_line (CprofTimelinePainter *self, const Brush *brush, const CprofTrack *track,
                const CprofRun *run, uint32_t *line)
{
  const CprofCanvas *canvas = &brush->canvas;
  const CprofBox *clip = &canvas->clip;
  int edge = CPROF_BAR_EDGE_MIN_PX * canvas->scale;
  int left = cprof_canvas_snap (
      canvas, brush->gutter_px + cprof_viewport_x (&brush->viewport, run->start_ns),
      clip->left - edge, clip->right);
  int right = cprof_canvas_snap (
      canvas, brush->gutter_px + cprof_viewport_x (&brush->viewport, run->end_ns), left,
      clip->right + edge);
  gboolean is_wide = (right - left >= edge) & !is_crowd (track, run);
  /* Crowds are paler, so that one slow bar stands out among them. */
  uint32_t rgb = cprof_rgb_mix (run_style (self, run) & CPROF_BAR_RGB, brush->background,
                                64 * is_crowd (track, run));

  right = MAX (right - is_wide * canvas->scale, left + canvas->scale);
  cprof_fill_pixels (line, MAX (left, clip->left), MIN (right, clip->right), rgb);
  return is_wide;
}

/* A section with no end trails off. */
static void
paint_fade (CprofCanvas *canvas, CprofRect rect)
{
  int n_steps = MIN (FADE_PX, rect.width / 2);

  for (int i = 1; i <= n_steps; i++)
    cprof_canvas_tint (canvas, (CprofRect){ rect.x + rect.width - i, rect.y, 1, rect.height },
                       canvas->theme->background, 240 * (n_steps + 1 - i) / n_steps);
}

static void
paint_run_extras (CprofTimelinePainter *self, const CprofTrack *track, const CprofRun *run,
                  CprofRect row)
{
  CprofRect rect = cprof_timeline_run_rect (self->scene, row, run);
  CprofBarStyle style = run_style (self, run);
  gboolean is_unfinished = run->ending == CPROF_EDGE_END_UNFINISHED;
  g_autofree char *own_name = NULL;
  g_autofree char *detail = NULL;
  const char *name = NULL;

  rect.width -= 1;
  cprof_paint_bar_trim (self->canvas, rect, style);
  if (is_unfinished)
    paint_fade (self->canvas, rect);
  if (rect.width < CPROF_BAR_LABEL_MIN_PX)
    return;
  if (track->flags & CPROF_TRACK_HAS_NAMES)
    name = cprof_site_label (track->catalog, run->site);
  if (name == NULL || *name == '\0')
    own_name = cprof_word_bar (track, run->site, run->index);
  /* A run of samples stops at the edge of the view, so its length may not be the bar's. */
  if (rect.width >= DETAIL_MIN_PX && track->kind != CPROF_TRACK_SAMPLES)
    detail = is_unfinished ? g_strdup (_ ("unfinished"))
                           : cprof_text_duration (run->end_ns - run->start_ns);
  cprof_paint_bar_label (self->canvas, rect, style, own_name != NULL ? own_name : name, detail);
}

/* Paints the last query's runs, which lie in @n_rows rows from @first_row. */
static void
paint_runs (CprofTimelinePainter *self, const CprofBand *band, uint32_t first_row, uint32_t n_rows)
{
  CprofCanvas *canvas = self->canvas;
  GArray *runs = self->scene->runs;
  CprofRun *all = (CprofRun *) runs->data;
  const Brush brush = pick_up_brush (self);
  uint32_t **lines = g_newa (uint32_t *, n_rows); /* the top one of each row, or NULL */
  guint n_wide = 0;

  if (runs->len == 0)
    return;
  for (uint32_t row = first_row; row < first_row + n_rows; row++)
    {
      CprofBox box = cprof_canvas_box (canvas, cprof_timeline_row_rect (self->scene, band, row));

      lines[row - first_row] = box.top < box.bottom ? cprof_canvas_line (canvas, box.top) : NULL;
      cprof_paint_backdrop (self, MIN (box.top + 1, box.bottom));
      self->backdrop_top = MAX (self->backdrop_top, box.bottom);
    }
  for (guint i = 0, n_runs = runs->len; i < n_runs; i++)
    {
      uint32_t *line = lines[all[i].row - first_row];

      if (line != NULL && paint_run_line (self, &brush, band->track, &all[i], line))
        all[n_wide++] = all[i];
    }
  for (uint32_t row = first_row; row < first_row + n_rows; row++)
    cprof_canvas_repeat_line (canvas, cprof_timeline_row_rect (self->scene, band, row));
  for (guint i = 0; i < n_wide; i++)
    paint_run_extras (self, band->track, &all[i],
                      cprof_timeline_row_rect (self->scene, band, all[i].row));
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  return (int) ((const CprofRun *) a)->row - (int) ((const CprofRun *) b)->row;
}

/* The first row stays, so that a stack with no own code is still seen. */
static void
drop_library_runs (const CprofTrack *track, GArray *runs)
{
  CprofRun *all = (CprofRun *) runs->data;
  guint n_kept = 0;

  for (guint i = 0; i < runs->len; i++)
    if (all[i].row == 0 || cprof_site_is_own (track->catalog, all[i].site))
      all[n_kept++] = all[i];
  g_array_set_size (runs, n_kept);
}

/* Seen from below: the innermost bar at each moment gives its colour, and own code shows through
 * the libraries that it calls. */
static void
paint_folded (CprofTimelinePainter *self, const CprofBand *band)
{
  CprofScene *scene = self->scene;
  gboolean is_samples = band->track->kind == CPROF_TRACK_SAMPLES;
  uint32_t n_rows = is_samples ? MAX_FOLDED_SAMPLE_ROWS : MAX_FOLDED_ROWS;
  CprofRect rect = cprof_timeline_row_rect (scene, band, 0);
  const Brush brush = pick_up_brush (self);
  CprofBox box;

  rect.y += rect.height / 4;
  rect.height /= 2;
  box = cprof_canvas_box (self->canvas, rect);
  if (box.top == box.bottom)
    return;
  cprof_scene_query (scene, band->track, 0, MIN (n_rows, band->track->n_rows), scene->gutter_px,
                     scene->width_px);
  if (is_samples)
    {
      drop_library_runs (band->track, scene->runs);
      g_array_sort (scene->runs, compare_rows);
    }
  for (guint i = 0; i < scene->runs->len; i++)
    paint_run_line (self, &brush, band->track, &g_array_index (scene->runs, CprofRun, i),
                    cprof_canvas_line (self->canvas, box.top));
  cprof_canvas_repeat_line (self->canvas, rect);
}

/* A bar stands for the time before its samples, so a tick marks when each was really taken. */
static void
paint_ticks (CprofTimelinePainter *self, const CprofBand *band)
{
  CprofScene *scene = self->scene;
  const CprofTrack *track = band->track;
  uint64_t first = cprof_track_seek (track, 0, cprof_scene_time (scene, scene->gutter_px));
  uint64_t end = MIN (cprof_track_seek (track, 0, cprof_scene_time (scene, scene->width_px)) + 1,
                      cprof_track_n_bars (track, 0));
  double y = MAX (cprof_scene_y (scene, band->y_px), cprof_scene_top (scene, band)) + 1;

  if (first >= end || (end - first) * TICK_SPACING_PX > scene->viewport.width_px
      || (end - first) * TICK_SPACING_PX
             > (cprof_track_sample_time (track, end - 1) - cprof_track_sample_time (track, first))
                       / scene->viewport.ns_per_px
                   + TICK_SPACING_PX)
    return;
  for (uint64_t i = first; i < end; i++)
    cprof_canvas_fill (
        self->canvas,
        (CprofRect){ cprof_scene_x (scene, cprof_track_sample_time (track, i)) - 1, y, 1, TICK_PX },
        self->canvas->theme->text);
}

void
cprof_paint_bars (CprofTimelinePainter *self, const CprofBand *band)
{
  CprofScene *scene = self->scene;
  uint32_t first_row, n_rows, batch;

  if (band->is_folded)
    {
      paint_folded (self, band);
      return;
    }
  n_rows = cprof_scene_visible_rows (scene, band, &first_row);
  batch = band->track->kind == CPROF_TRACK_SAMPLES ? n_rows : 1;
  for (uint32_t row = first_row; row < first_row + n_rows; row += batch)
    {
      cprof_scene_query (scene, band->track, row, batch, scene->gutter_px, scene->width_px);
      paint_runs (self, band, row, batch);
    }
  if (band->track->kind == CPROF_TRACK_SAMPLES && n_rows > 0)
    paint_ticks (self, band);
}
