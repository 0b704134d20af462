/* Paints the timeline band by band, with the names in its gutter. */
#include "timeline/paint-private.h"

#include "chart/colors.h"
#include "common/wording.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <inttypes.h>
#include <math.h>

#define CHECK_PX 12
#define GAP_PX 6

CprofTimelinePainter *
cprof_timeline_painter_new (void)
{
  CprofTimelinePainter *self = g_new0 (CprofTimelinePainter, 1);

  self->frame_scales = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->overview = cprof_timeline_new_overview ();
  self->backdrop = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  return self;
}

void
cprof_timeline_painter_free (CprofTimelinePainter *self)
{
  cprof_bar_styles_clear (&self->styles);
  g_hash_table_unref (self->frame_scales);
  g_clear_pointer (&self->overview_trace, cprof_trace_unref);
  g_array_unref (self->overview);
  g_array_unref (self->backdrop);
  g_free (self);
}

CprofRect
cprof_timeline_row_rect (const CprofScene *scene, const CprofBand *band, uint32_t row)
{
  return (CprofRect){ scene->gutter_px,
                      cprof_scene_y (scene, cprof_bands_row_y (scene->bands, band, row)),
                      scene->width_px - scene->gutter_px,
                      cprof_bands_row_height (scene->bands, band) };
}

CprofRect
cprof_timeline_run_rect (const CprofScene *scene, CprofRect row, const CprofRun *run)
{
  double left = MAX (cprof_scene_x (scene, run->start_ns), row.x - CPROF_BAR_EDGE_MIN_PX);
  double right =
      MIN (cprof_scene_x (scene, run->end_ns), row.x + row.width + CPROF_BAR_EDGE_MIN_PX);

  return (CprofRect){ left, row.y, MAX (right - left, 1), row.height };
}

static void
stroke_corner (CprofCanvas *canvas, uint32_t rgb, double x, double y, const double points[3][2])
{
  cairo_t *cr = cprof_canvas_cairo (canvas, rgb);

  cairo_set_line_width (cr, 1.6);
  cairo_set_line_cap (cr, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  for (int i = 0; i < 3; i++)
    cairo_line_to (cr, x + points[i][0], y + points[i][1]);
  cairo_stroke (cr);
  cairo_destroy (cr);
}

static void
paint_check (CprofCanvas *canvas, double x, double middle_y, gboolean is_checked)
{
  static const double tick[3][2] = { { 3, 0 }, { 5.2, 2.4 }, { 9, -2.4 } };
  const CprofTheme *theme = canvas->theme;
  CprofRect box = { x, round (middle_y - CHECK_PX / 2.0), CHECK_PX, CHECK_PX };

  if (!is_checked)
    {
      cprof_canvas_outline (canvas, box, 1, cprof_rgb_mix (theme->border, theme->dim_text, 96));
      return;
    }
  cprof_canvas_fill (canvas, box, theme->accent);
  stroke_corner (canvas, theme->background, x, middle_y, tick);
}

/* Writes a heading's name, and its id where that fits. */
static void
paint_name (CprofCanvas *canvas, CprofRect rect, const char *name, gboolean shows_id, int64_t id)
{
  double width =
      GAP_PX + cprof_canvas_text (canvas, canvas->bold_font, rect, name, canvas->theme->text);
  char digits[24];

  g_snprintf (digits, sizeof digits, "%" PRId64, id);
  rect.x += width;
  rect.width -= width;
  if (shows_id && id != CPROF_UNKNOWN
      && cprof_canvas_text_width (canvas, canvas->font, digits) <= rect.width)
    cprof_canvas_text (canvas, canvas->font, rect, digits, canvas->theme->dim_text);
}

/* What the full height of a graph stands for, or NULL. */
static char *
dup_scale_text (CprofScene *scene, const CprofTrack *track)
{
  g_autofree char *value = NULL;
  double min, max = NAN;

  if (track->flags & CPROF_TRACK_HAS_VALUES)
    cprof_track_value_range (track, &min, &max);
  if (track->kind == CPROF_TRACK_FRAMES)
    value = cprof_text_duration (cprof_timeline_longest_frame_ns (scene, track));
  else if (!isnan (max))
    value = cprof_word_value (track->point_kind, max);
  /* Translators: the greatest value of a graph, such as "12 ms". Keep it short. */
  return value != NULL ? g_strdup_printf (_ ("up to %s"), value) : NULL;
}

static void
paint_track_name (CprofTimelinePainter *self, const CprofBand *band, CprofRect rect)
{
  CprofCanvas *canvas = self->canvas;
  g_autofree char *name = cprof_word_track (band->track);
  g_autofree char *scale = dup_scale_text (self->scene, band->track);

  cprof_canvas_text (canvas, canvas->font, rect, name, canvas->theme->text);
  rect.y += canvas->row_px - 2;
  if (scale != NULL && !band->is_folded)
    cprof_canvas_text (canvas, canvas->font, rect, scale, canvas->theme->dim_text);
  if (cprof_band_is_trimmed (band) && band->n_rows > 1)
    {
      uint32_t n_hidden = band->track->n_rows - band->n_rows;
      g_autofree char *more =
          g_strdup_printf (ngettext ("%u more row", "%u more rows", n_hidden), n_hidden);
      CprofRect place = cprof_scene_more_rect (self->scene, band);

      if (place.y >= rect.y)
        cprof_canvas_text (canvas, canvas->font, place, more, canvas->theme->accent);
    }
}

static void
paint_gutter (CprofTimelinePainter *self, const CprofBand *band)
{
  static const double right[3][2] = { { -1.5, -3.5 }, { 2, 0 }, { -1.5, 3.5 } };
  static const double down[3][2] = { { -3.5, -1.5 }, { 0, 2 }, { 3.5, -1.5 } };
  CprofCanvas *canvas = self->canvas;
  CprofScene *scene = self->scene;
  CprofCatalog *catalog = cprof_trace_catalog (scene->bands->trace);
  CprofRect fold = cprof_scene_fold_rect (scene, band);
  g_autofree char *name = NULL;
  CprofRect rect;

  /* The name of a tall track stays in sight. */
  if (band->can_fold && fold.y < cprof_scene_top (scene, band))
    fold.y = MIN (cprof_scene_top (scene, band), fold.y + band->height_px - fold.height);
  rect = (CprofRect){ fold.x + fold.width, fold.y, 0, fold.height };
  if (band->can_fold)
    stroke_corner (canvas, canvas->theme->dim_text, fold.x + fold.width / 2,
                   fold.y + fold.height / 2, band->is_folded ? right : down);
  if (band->kind == CPROF_BAND_THREAD)
    {
      paint_check (canvas, rect.x, rect.y + rect.height / 2,
                   cprof_document_is_thread_chosen (scene->document, band->thread));
      rect.x += CHECK_PX + GAP_PX;
    }
  rect.width = scene->gutter_px - rect.x - 4;

  if (band->kind == CPROF_BAND_PROCESS)
    {
      const CprofProcess *process = cprof_catalog_process (catalog, band->process);

      name = cprof_word_process (catalog, band->process);
      paint_name (canvas, rect, name, process->name != NULL, process->pid);
    }
  else if (band->kind == CPROF_BAND_THREAD)
    {
      const CprofThread *thread = cprof_catalog_thread (catalog, band->thread);

      name = cprof_word_thread (catalog, band->thread);
      paint_name (canvas, rect, name, thread->name != NULL, thread->tid);
    }
  else
    paint_track_name (self, band, rect);
}

static void (*const painters[]) (CprofTimelinePainter *, const CprofBand *) = {
  [CPROF_TRACK_MEMORY] = cprof_paint_series, [CPROF_TRACK_PLOT] = cprof_paint_series,
  [CPROF_TRACK_ASYNC] = cprof_paint_bars,    [CPROF_TRACK_FRAMES] = cprof_paint_frames,
  [CPROF_TRACK_MARKS] = cprof_paint_marks,   [CPROF_TRACK_WAITS] = cprof_paint_states,
  [CPROF_TRACK_SECTIONS] = cprof_paint_bars, [CPROF_TRACK_OVERLAPS] = cprof_paint_bars,
  [CPROF_TRACK_SAMPLES] = cprof_paint_bars,
};
G_STATIC_ASSERT (G_N_ELEMENTS (painters) == CPROF_N_TRACK_KINDS);

static void
paint_band (CprofTimelinePainter *self, const CprofBand *band)
{
  CprofCanvas *canvas = self->canvas;
  CprofScene *scene = self->scene;
  const CprofTheme *theme = canvas->theme;
  CprofRect all = { 0, cprof_scene_top (scene, band), scene->width_px, scene->height_px };
  CprofRect rect = { 0, cprof_scene_y (scene, band->y_px), scene->width_px, band->height_px };
  gboolean has_rows = band->kind == CPROF_BAND_TRACK && !band->is_folded
                      && painters[band->track->kind] == cprof_paint_bars;
  CprofBox box;

  cprof_canvas_clip (canvas, all);
  box = cprof_canvas_box (canvas, rect);
  cprof_paint_backdrop (self, has_rows
                                  ? cprof_canvas_box (canvas, (CprofRect){ 0, rect.y, 1, 1 }).bottom
                                  : box.bottom);
  if (band->kind != CPROF_BAND_TRACK)
    cprof_canvas_fill (
        canvas, rect,
        cprof_rgb_mix (theme->heading, theme->border, band->kind == CPROF_BAND_PROCESS ? 64 : 0));
  if (band->y_px > 0)
    cprof_canvas_fill (canvas, (CprofRect){ 0, rect.y, rect.width, 1 },
                       band->kind != CPROF_BAND_TRACK ? theme->border : theme->grid);
  cprof_canvas_fill (canvas, (CprofRect){ scene->gutter_px - 1, rect.y, 1, rect.height },
                     theme->border);
  if (band->is_pinned)
    cprof_canvas_fill (canvas, (CprofRect){ 0, rect.y, 3, rect.height }, theme->accent);
  paint_gutter (self, band);

  all.x = scene->gutter_px;
  cprof_canvas_clip (canvas, all);
  if (band->track != NULL)
    painters[band->track->kind](self, band);
  else if (band->kind == CPROF_BAND_PROCESS)
    cprof_paint_process (self, band);
  else
    cprof_paint_states (self, band);
  cprof_paint_backdrop (self, box.bottom);
  if (band->thread != CPROF_NONE && cprof_document_n_chosen_threads (scene->document) > 0
      && !cprof_document_is_thread_chosen (scene->document, band->thread))
    cprof_canvas_tint (canvas, rect, theme->background, 176);
}

void
cprof_paint_timeline (CprofTimelinePainter *self, CprofCanvas *canvas, CprofScene *scene)
{
  const CprofSelection *selection = cprof_document_get_selection (scene->document);
  const CprofBands *bands = scene->bands;
  CprofBarStyleInputs inputs = {
    .catalog = cprof_document_get_catalog (scene->document),
    .palette = cprof_document_get_colors (scene->document),
    .match = cprof_document_get_match (scene->document),
    .theme = canvas->theme,
    .marked_site = selection->kind == CPROF_SELECTION_SITE ? selection->site : CPROF_NONE,
  };

  if (bands->trace == NULL)
    {
      cprof_canvas_fill (canvas, (CprofRect){ 0, 0, scene->width_px, scene->height_px },
                         canvas->theme->background);
      return;
    }
  self->canvas = canvas;
  self->scene = scene;
  cprof_bar_styles_update (&self->styles, &inputs);
  cprof_paint_overview (self);
  cprof_paint_ruler (self);
  for (const CprofBand *band = NULL; (band = cprof_scene_next_band (scene, band)) != NULL;)
    paint_band (self, band);
  cprof_paint_backdrop (self, canvas->height);
}
