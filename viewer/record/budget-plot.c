/* Paints two panels on one axis of time. A pixel column shows the range of its values. */
#include "record/budget-plot.h"

#include "format/budget.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

#define GAP_PX 14
#define HEADROOM 1.15

typedef struct
{
  const char *plot;
  const char *title;
  uint32_t rgb[2]; /* for a light and a dark page */
  char *(*format) (double value);
} Series;

typedef struct
{
  cairo_t *cr;
  PangoLayout *layout;
  double ink; /* a grey */
  int line_height_px;
  int left_px, width_px, top_px, bottom_px; /* of the values' area */
  const int64_t *edges_ns;
} Panel;

char *
cprof_budget_format (double percent)
{
  g_autofree char *number = cprof_text_number (round (percent * 1000) / 1000);

  return g_strconcat (number, "%", NULL);
}

static char *
format_rate (double hz)
{
  g_autofree char *number = cprof_text_count ((uint64_t) fmin (round (hz), 1e18));

  return g_strconcat (number, " Hz", NULL);
}

static char *
format_cost (double percent)
{
  return cprof_budget_format (percent >= 1 ? round (percent * 10) / 10 : percent);
}

static const Series rate = {
  CPROF_PLOT_SAMPLING_RATE,
  N_ ("Detail: samples in each second of CPU time"),
  { 0x1c71d8, 0x78aeed },
  format_rate,
};

static const Series cost = {
  CPROF_PLOT_SAMPLING_COST,
  N_ ("Cost: estimated slowdown"),
  { 0xc64600, 0xffa348 },
  format_cost,
};

static const CprofTrack *
find_track (const CprofTrace *trace, const Series *series)
{
  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (track->kind == CPROF_TRACK_PLOT
          && g_strcmp0 (cprof_catalog_site (track->catalog, track->site)->name, series->plot) == 0)
        return track;
    }
  return NULL;
}

double
cprof_budget_plot_find (const CprofTrace *trace)
{
  const char *text = cprof_catalog_find_property (cprof_trace_catalog (trace), CPROF_KEY_BUDGET);
  double percent = text != NULL ? g_ascii_strtod (text, NULL) : 0;

  return percent > 0 && percent <= 100 && find_track (trace, &rate) != NULL
                 && find_track (trace, &cost) != NULL
             ? percent
             : 0;
}

static void
show_text (const Panel *panel, const char *text, double x_px, double y_px, double align)
{
  int width_px;

  pango_layout_set_text (panel->layout, text, -1);
  pango_layout_get_pixel_size (panel->layout, &width_px, NULL);
  cairo_set_source_rgba (panel->cr, panel->ink, panel->ink, panel->ink, 0.8);
  cairo_move_to (panel->cr, round (x_px - align * width_px), round (y_px));
  pango_cairo_show_layout (panel->cr, panel->layout);
  cairo_new_path (panel->cr);
}

static double
to_y_px (const Panel *panel, double value, double top)
{
  return round (panel->bottom_px - fmax (value, 0) / top * (panel->bottom_px - panel->top_px));
}

/* Draws a line across the panel and, unless the line at @other_y_px is too near, its value. */
static void
paint_level (const Panel *panel, const char *label, double y_px, double alpha, double other_y_px)
{
  cairo_set_source_rgba (panel->cr, panel->ink, panel->ink, panel->ink, alpha);
  cairo_set_line_width (panel->cr, 1);
  cairo_move_to (panel->cr, panel->left_px, y_px + 0.5);
  cairo_rel_line_to (panel->cr, panel->width_px, 0);
  cairo_stroke (panel->cr);
  if (fabs (y_px - other_y_px) >= panel->line_height_px)
    show_text (panel, label, panel->left_px - 6, y_px - panel->line_height_px / 2.0, 1);
}

static void
paint_values (const Panel *panel, const CprofTrack *track, uint32_t rgb, double top)
{
  g_autofree CprofColumn *columns = g_new (CprofColumn, panel->width_px);

  cprof_track_columns (track, panel->edges_ns, panel->width_px, columns);
  for (int is_line = 0; is_line <= 1; is_line++)
    {
      for (int x = 0; x < panel->width_px; x++)
        if (!isnan (columns[x].max))
          {
            double high_px = to_y_px (panel, columns[x].max, top);
            double low_px = is_line ? to_y_px (panel, columns[x].min, top) + 1 : panel->bottom_px;

            cairo_rectangle (panel->cr, panel->left_px + x, high_px - 1, 1, low_px - high_px + 1);
          }
      cairo_set_source_rgba (panel->cr, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0,
                             (rgb & 255) / 255.0, is_line ? 1 : 0.15);
      cairo_fill (panel->cr);
    }
}

/* A @limit of 0 is none. */
static void
paint_panel (const Panel *panel, const CprofTrace *trace, const Series *series, double limit)
{
  const CprofTrack *track = find_track (trace, series);
  g_autofree char *limit_label = cprof_budget_format (limit);
  g_autofree char *max_label = NULL;
  double min, max, top, limit_px;

  cprof_track_value_range (track, &min, &max);
  max = fmax (max, 0);
  max_label = series->format (max);
  top = fmax (fmax (max, limit) * HEADROOM, 1e-9);
  limit_px = limit > 0 ? to_y_px (panel, limit, top) : INFINITY;

  show_text (panel, _ (series->title), panel->left_px, panel->top_px - panel->line_height_px - 2,
             0);
  paint_level (panel, "0", panel->bottom_px, 0.3, limit_px);
  paint_level (panel, max_label, to_y_px (panel, max, top), 0.1, limit_px);
  paint_values (panel, track, series->rgb[panel->ink > 0], top);
  if (limit == 0)
    return;
  cairo_set_dash (panel->cr, (double[]){ 4, 3 }, 2, 0);
  paint_level (panel, limit_label, limit_px, 0.7, INFINITY);
  cairo_set_dash (panel->cr, NULL, 0, 0);
}

void
cprof_budget_plot_paint (const CprofTrace *trace, cairo_t *cr, PangoLayout *layout, int width_px,
                         int height_px, gboolean dark)
{
  int64_t start_ns = cprof_trace_start_ns (trace);
  double length_ns = (double) (cprof_trace_end_ns (trace) - start_ns);
  Panel panel = { cr, layout, dark ? 1 : 0 };
  g_autofree int64_t *edges_ns = NULL;
  int panel_height_px;

  pango_layout_set_text (layout, "100,000 Hz ", -1);
  pango_layout_get_pixel_size (layout, &panel.left_px, &panel.line_height_px);
  panel.width_px = MAX (width_px - panel.left_px, 1);
  panel.edges_ns = edges_ns = g_new (int64_t, panel.width_px + 1);
  for (int x = 0; x <= panel.width_px; x++)
    edges_ns[x] = start_ns + (int64_t) (length_ns * x / panel.width_px);

  panel_height_px = (height_px - panel.line_height_px - 4 - GAP_PX) / 2;
  panel.top_px = panel.line_height_px + 2;
  panel.bottom_px = panel_height_px;
  paint_panel (&panel, trace, &rate, 0);
  panel.top_px += panel_height_px + GAP_PX;
  panel.bottom_px += panel_height_px + GAP_PX;
  paint_panel (&panel, trace, &cost, cprof_budget_plot_find (trace));

  for (int quarter = 0; quarter <= 4; quarter++)
    {
      g_autofree char *time = cprof_text_duration ((double) start_ns + length_ns * quarter / 4);

      show_text (&panel, time, panel.left_px + panel.width_px * quarter / 4.0, panel.bottom_px + 4,
                 quarter % 4 == 0 ? quarter / 4.0 : 0.5);
    }
}
