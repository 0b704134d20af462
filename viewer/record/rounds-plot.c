/* Plots a calibration: the sampling period against the detail that it gave and its slowdown. */
#include "record/rounds-plot.h"

#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

#define GAP_PX 24
#define MARGIN_PX 28 /* beside the outer points, for their labels */
#define DOT_RADIUS_PX 3.5

typedef struct
{
  const CprofRounds *rounds;
  cairo_t *cr;
  PangoLayout *layout;
  double ink; /* a grey */
  double line_height_px;
  double left_px, width_px, top_px, bottom_px; /* of the points' area */
} Panel;

typedef struct
{
  const char *title;
  uint32_t rgb[2];    /* for a light and a dark page */
  double least_ratio; /* that the axis spans, so that noise stays flat */
  double (*value) (const CprofRoundResult *result);
  char *(*format) (double value);
} Series;

static double
get_period (const CprofRoundResult *result)
{
  return result->period_ns;
}

static double
get_samples (const CprofRoundResult *result)
{
  return result->n_samples;
}

static double
get_inflation (const CprofRoundResult *result)
{
  return result->inflation;
}

static const Series series[] = {
  { N_ ("Detail: samples taken"), { 0x1c71d8, 0x78aeed }, 2, get_samples, cprof_text_number },
  { N_ ("Cost: slowdown"),
    { 0xc64600, 0xffa348 },
    2,
    get_inflation,
    cprof_rounds_format_inflation },
};

static const CprofRoundResult *
get_result (const Panel *panel, guint index)
{
  return &g_array_index (panel->rounds->results, CprofRoundResult, index);
}

/* Where a round lies on a logarithmic axis over all rounds, from 0 to 1. */
static double
place (const Panel *panel, guint index, double (*value) (const CprofRoundResult *), double ratio)
{
  double low = INFINITY;
  double high = 1;

  for (guint i = 0; i < panel->rounds->results->len; i++)
    {
      low = fmin (low, fmax (value (get_result (panel, i)), 1));
      high = fmax (high, value (get_result (panel, i)));
    }
  return log (fmax (value (get_result (panel, index)), 1) / low) / log (fmax (high / low, ratio));
}

static void
locate (const Panel *panel, const Series *what, guint index, double *x_px, double *y_px)
{
  double along = panel->rounds->results->len > 1 ? 1 - place (panel, index, get_period, 1.01) : 0;

  *x_px = panel->left_px + along * panel->width_px;
  *y_px =
      panel->bottom_px
      - place (panel, index, what->value, what->least_ratio) * (panel->bottom_px - panel->top_px);
}

static void
show_text (const Panel *panel, const char *text, double x_px, double y_px, double align,
           double alpha)
{
  int width_px;

  pango_layout_set_text (panel->layout, text, -1);
  pango_layout_get_pixel_size (panel->layout, &width_px, NULL);
  cairo_set_source_rgba (panel->cr, panel->ink, panel->ink, panel->ink, alpha);
  cairo_move_to (panel->cr, round (x_px - align * width_px), round (y_px));
  pango_cairo_show_layout (panel->cr, panel->layout);
  cairo_new_path (panel->cr);
}

/* Whether an earlier point, or the kept one, has its labels where this one's would go. */
static gboolean
is_crowded (const Panel *panel, const Series *what, guint index)
{
  double x_px, other_x_px, y_px;

  if (get_result (panel, index)->number == panel->rounds->kept)
    return FALSE;
  locate (panel, what, index, &x_px, &y_px);
  for (guint i = 0; i < panel->rounds->results->len; i++)
    {
      locate (panel, what, i, &other_x_px, &y_px);
      if ((i < index || get_result (panel, i)->number == panel->rounds->kept)
          && fabs (x_px - other_x_px) < 2 * MARGIN_PX - 6)
        return TRUE;
    }
  return FALSE;
}

static void
set_color (cairo_t *cr, uint32_t rgb)
{
  cairo_set_source_rgb (cr, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0);
}

static void
paint_panel (const Panel *panel, const Series *what, uint32_t rgb)
{
  cairo_t *cr = panel->cr;
  double axis_px = round (panel->bottom_px) + 10;
  double x_px, y_px;

  show_text (panel, _ (what->title), panel->left_px - MARGIN_PX, 0, 0, 0.85);
  show_text (panel, _ ("sampling period"), panel->left_px + panel->width_px / 2,
             axis_px + 3 + panel->line_height_px, 0.5, 0.55);
  cairo_set_source_rgba (cr, panel->ink, panel->ink, panel->ink, 0.2);
  cairo_rectangle (cr, panel->left_px - MARGIN_PX, axis_px, panel->width_px + 2 * MARGIN_PX, 1);
  cairo_fill (cr);

  set_color (cr, rgb);
  cairo_set_line_width (cr, 1.5);
  for (guint i = 0; i < panel->rounds->results->len; i++)
    {
      locate (panel, what, i, &x_px, &y_px);
      cairo_line_to (cr, x_px, y_px);
    }
  cairo_stroke (cr);

  for (guint i = 0; i < panel->rounds->results->len; i++)
    {
      const CprofRoundResult *result = get_result (panel, i);
      g_autofree char *period = cprof_text_duration (result->period_ns);
      g_autofree char *value = what->format (what->value (result));

      locate (panel, what, i, &x_px, &y_px);
      set_color (cr, result->is_good ? rgb : 0x9a9996);
      cairo_arc (cr, x_px, y_px, DOT_RADIUS_PX, 0, 2 * G_PI);
      cairo_fill (cr);
      if (result->number == panel->rounds->kept)
        {
          cairo_arc (cr, x_px, y_px, 2 * DOT_RADIUS_PX, 0, 2 * G_PI);
          cairo_stroke (cr);
        }
      if (is_crowded (panel, what, i))
        continue;
      show_text (panel, value, x_px, y_px - panel->line_height_px - 8, 0.5, 0.85);
      show_text (panel, period, x_px, axis_px + 3, 0.5, 0.7);
    }
}

void
cprof_rounds_plot_paint (const CprofRounds *rounds, cairo_t *cr, PangoLayout *layout, int width_px,
                         int height_px, gboolean dark)
{
  double panel_width_px = (width_px - GAP_PX) / 2.0;
  Panel panel = { .rounds = rounds, .cr = cr, .layout = layout, .ink = dark ? 1 : 0 };
  int line_height_px;

  pango_layout_set_text (layout, "0", -1);
  pango_layout_get_pixel_size (layout, NULL, &line_height_px);
  panel.line_height_px = line_height_px;
  panel.width_px = panel_width_px - 2 * MARGIN_PX;
  panel.top_px = 2 * line_height_px + 12;
  panel.bottom_px = height_px - 2 * line_height_px - 14;
  for (size_t i = 0; i < G_N_ELEMENTS (series); i++)
    {
      panel.left_px = i * (panel_width_px + GAP_PX) + MARGIN_PX;
      paint_panel (&panel, &series[i], series[i].rgb[dark ? 1 : 0]);
    }
}
