/* Lays the heap's chart out: sizes at the left, snapshots above, times below, a legend at the
 * right.
 */
#include "memory/heap-plot.h"

#include "common/wording.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

#define GAP_PX 8
#define SCALE_LINES 4   /* the width of the sizes, in heights of a line */
#define LEGEND_LINES 17 /* and that of the legend, at most */
#define TICK_PX 110     /* between times, at least */

/* Told apart with every common kind of colour blindness. */
static const uint32_t band_colors[CPROF_HEAP_CHART_MAX_PLACES] = {
  0x3584e4, 0xe66100, 0x26a269, 0xc061cb, 0xe5a50a, 0x7fd0e0, 0x986a44,
};

typedef struct
{
  double left, right, top, bottom;
} Area;

typedef struct
{
  const CprofHeapPlot *plot;
  cairo_t *cr;
  PangoLayout *layout;
  const CprofTheme *theme;
  Area area;
} Painter;

static Area
find_area (const CprofHeapPlot *plot)
{
  double line = plot->line_height_px, left = SCALE_LINES * line + GAP_PX, top = line + GAP_PX;
  double right = plot->width_px - MIN (LEGEND_LINES * line, floor (plot->width_px / 3.0));

  return (Area){ left, MAX (right, left + 1), top, MAX (plot->height_px - line - GAP_PX, top + 1) };
}

static double
x_of (const CprofHeapPlot *plot, const Area *area, int64_t time_ns)
{
  double share = ((double) time_ns - (double) plot->chart->from_ns)
                 / (double) (plot->chart->to_ns - plot->chart->from_ns);

  return area->left + CLAMP (share, 0, 1) * (area->right - area->left);
}

static double
y_of (const CprofHeapPlot *plot, const Area *area, double bytes)
{
  return area->bottom - bytes / fmax (plot->chart->max_bytes, 1) * (area->bottom - area->top);
}

int64_t
cprof_heap_plot_time_at (const CprofHeapPlot *plot, double x_px)
{
  Area area = find_area (plot);
  double share = CLAMP ((x_px - area.left) / (area.right - area.left), 0, 1);

  return plot->chart->from_ns
         + (int64_t) (share * (double) (plot->chart->to_ns - plot->chart->from_ns));
}

/* The fullest of the columns in the pixel at @x_px, so that a narrow window hides no spike. */
static const CprofHeapColumn *
column_at (const CprofHeapChart *chart, const Area *area, double x_px)
{
  double per_px = chart->n_columns / (area->right - area->left);
  guint first = MIN ((guint) ((floor (x_px) - area->left) * per_px), chart->n_columns - 1);
  guint stop = MIN ((guint) ((floor (x_px) + 1 - area->left) * per_px), chart->n_columns);
  const CprofHeapColumn *fullest = &chart->columns[first];

  for (guint i = first + 1; i < stop; i++)
    if (chart->columns[i].total > fullest->total)
      fullest = &chart->columns[i];
  return fullest;
}

static const CprofPoint *
snapshot_at (const CprofHeapPlot *plot, guint index)
{
  return &g_array_index (plot->summary->snapshots, CprofSnapshotStats, index).point;
}

/* A label ends at its snapshot, as does the phase that it names. */
static const CprofPoint *
pick_snapshot (const CprofHeapPlot *plot, const Area *area, double x_px)
{
  for (guint i = 0; i < plot->summary->snapshots->len; i++)
    if (x_of (plot, area, snapshot_at (plot, i)->time_ns) >= x_px - GAP_PX / 2.0)
      return snapshot_at (plot, i);
  return NULL;
}

CprofHeapHit
cprof_heap_plot_pick (const CprofHeapPlot *plot, double x_px, double y_px)
{
  Area area = find_area (plot);
  CprofHeapHit hit = { .band = G_MAXUINT };
  double row = floor ((y_px - area.top) / plot->line_height_px), bytes = 0;

  if (x_px >= area.right && row >= 0 && row <= plot->chart->n_places)
    hit.band = plot->chart->n_places - (guint) row;
  if (x_px < area.left || x_px >= area.right || y_px > area.bottom)
    return hit;
  if (y_px < area.top)
    hit.snapshot = pick_snapshot (plot, &area, x_px);
  else
    hit.column = column_at (plot->chart, &area, x_px);
  for (guint i = 0; hit.column != NULL && i <= plot->chart->n_places && hit.band == G_MAXUINT; i++)
    if (y_px >= y_of (plot, &area, bytes += hit.column->bytes[i]))
      hit.band = i;
  return hit;
}

char *
cprof_heap_plot_dup_label (const CprofHeapPlot *plot, guint band)
{
  CprofCatalog *catalog = plot->summary->catalog;
  g_autofree char *name = NULL;
  g_autofree char *location = NULL;

  if (band >= plot->chart->n_places)
    return g_strdup (_ ("Other places"));
  name = cprof_word_site (catalog, plot->chart->places[band]);
  location = cprof_word_location (cprof_catalog_site (catalog, plot->chart->places[band]));
  return location != NULL ? g_strdup_printf ("%s (%s)", name, location) : g_steal_pointer (&name);
}

static void
set_color (const Painter *self, uint32_t rgb, double alpha)
{
  cairo_set_source_rgba (self->cr, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0,
                         (rgb & 255) / 255.0, alpha);
}

static void
fill (const Painter *self, uint32_t rgb, double alpha, Area box)
{
  set_color (self, rgb, alpha);
  cairo_rectangle (self->cr, box.left, box.top, box.right - box.left, box.bottom - box.top);
  cairo_fill (self->cr);
}

/* Takes @text, and cuts it to fit between two edges. */
static void
show_text (const Painter *self, char *text, uint32_t rgb, Area box, PangoAlignment alignment)
{
  pango_layout_set_text (self->layout, text, -1);
  pango_layout_set_width (self->layout, pango_units_from_double (fmax (box.right - box.left, 1)));
  pango_layout_set_alignment (self->layout, alignment);
  set_color (self, rgb, 1);
  cairo_move_to (self->cr, round (box.left), round (box.top));
  pango_cairo_show_layout (self->cr, self->layout);
  cairo_new_path (self->cr);
  g_free (text);
}

static void
paint_axes (const Painter *self)
{
  const CprofHeapPlot *plot = self->plot;
  const CprofHeapChart *chart = plot->chart;
  Area area = self->area;
  double step_bytes = exp2 (ceil (log2 (fmax (chart->max_bytes / 4, 1))));
  double least_ns = (double) (chart->to_ns - chart->from_ns) * TICK_PX / (area.right - area.left);
  double step_ns = pow (10, ceil (log10 (CLAMP (least_ns, 1, 1e18))));

  step_ns /= step_ns >= 5 * least_ns ? 5 : step_ns >= 2 * least_ns ? 2 : 1;
  step_ns = ceil (step_ns);
  for (int i = 0; i * step_bytes <= chart->max_bytes; i++)
    {
      double y = round (y_of (plot, &area, i * step_bytes));

      fill (self, self->theme->grid, 1, (Area){ area.left, area.right, y, y + 1 });
      show_text (self, cprof_text_bytes (i * step_bytes), self->theme->dim_text,
                 (Area){ 0, area.left - GAP_PX / 2.0, y - plot->line_height_px / 2.0 },
                 PANGO_ALIGN_RIGHT);
    }
  for (int64_t i = (int64_t) ceil ((double) chart->from_ns / step_ns);
       (double) i * step_ns < (double) chart->to_ns; i++)
    {
      int64_t time_ns = i * (int64_t) step_ns;
      double x = round (x_of (plot, &area, time_ns));

      fill (self, self->theme->border, 1, (Area){ x, x + 1, area.bottom, area.bottom + 4 });
      show_text (self, cprof_word_time (time_ns, (int64_t) step_ns), self->theme->dim_text,
                 (Area){ x - TICK_PX / 2.0, x + TICK_PX / 2.0, area.bottom + 4 },
                 PANGO_ALIGN_CENTER);
    }
}

static void
paint_bands (const Painter *self)
{
  const CprofHeapPlot *plot = self->plot;
  const CprofHeapChart *chart = plot->chart;
  Area area = self->area;

  /* Each band covers the lower part of the one before, so no seam shows. */
  for (guint band = chart->n_places + 1; band-- > 0;)
    {
      uint32_t rgb = band < chart->n_places ? band_colors[band] : self->theme->border;
      double y = area.top + (chart->n_places - band) * plot->line_height_px;
      double x = area.right + 2 * GAP_PX, side = plot->line_height_px - 6;
      gboolean is_selected = band < chart->n_places && chart->places[band] == plot->selected_site;

      for (int left = (int) area.left; left < area.right; left++)
        {
          const CprofHeapColumn *column = column_at (chart, &area, left);
          double bytes = 0, top;

          for (guint i = 0; i <= band; i++)
            bytes += column->bytes[i];
          top = round (y_of (plot, &area, bytes));
          cairo_rectangle (self->cr, left, top, 1, area.bottom - top);
        }
      set_color (self, rgb, 1);
      cairo_fill (self->cr);

      if (is_selected)
        fill (self, self->theme->accent, 0.25,
              (Area){ x - 3, plot->width_px - GAP_PX, y, y + plot->line_height_px });
      fill (self, rgb, 1, (Area){ x, x + side, y + 3, y + 3 + side });
      show_text (self, cprof_heap_plot_dup_label (plot, band), self->theme->text,
                 (Area){ x + side + GAP_PX / 2.0, plot->width_px - GAP_PX, y }, PANGO_ALIGN_LEFT);
    }
}

static void
paint_snapshots (const Painter *self)
{
  const CprofHeapPlot *plot = self->plot;
  double last_x = 0;

  for (guint i = 0; i < plot->summary->snapshots->len; i++)
    {
      const CprofPoint *point = snapshot_at (plot, i);
      double x = round (x_of (plot, &self->area, point->time_ns));

      if (x < last_x + GAP_PX / 2.0)
        continue;
      fill (self, self->theme->dim_text, 0.6, (Area){ x, x + 1, 4, self->area.bottom });
      if (x - last_x > 2 * plot->line_height_px)
        show_text (self, cprof_word_site (plot->summary->catalog, point->site), self->theme->text,
                   (Area){ last_x + 3, x - 3, 4 }, PANGO_ALIGN_RIGHT);
      last_x = x;
    }
}

static void
paint_range (const Painter *self)
{
  const CprofHeapPlot *plot = self->plot;
  Area area = self->area;
  double from = round (x_of (plot, &area, plot->range_from_ns));
  double to = round (x_of (plot, &area, plot->range_to_ns));

  if (plot->range_to_ns <= plot->range_from_ns)
    return;
  fill (self, self->theme->background, 0.6, (Area){ area.left, from, area.top, area.bottom });
  fill (self, self->theme->background, 0.6, (Area){ to, area.right, area.top, area.bottom });
  fill (self, self->theme->accent, 1, (Area){ from - 1, from, area.top, area.bottom });
  fill (self, self->theme->accent, 1, (Area){ to, to + 1, area.top, area.bottom });
}

void
cprof_heap_plot_paint (const CprofHeapPlot *plot, cairo_t *cr, PangoLayout *layout,
                       const CprofTheme *theme)
{
  Painter self = { plot, cr, layout, theme, find_area (plot) };

  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_MIDDLE);
  fill (&self, theme->background, 1, (Area){ 0, plot->width_px, 0, plot->height_px });
  paint_axes (&self);
  paint_bands (&self);
  paint_snapshots (&self);
  paint_range (&self);
}
