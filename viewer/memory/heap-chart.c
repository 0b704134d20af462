/* Has a worker chart the whole trace's heap while it is in sight, and handles the pointer. */
#include "memory/heap-chart.h"

#include "common/job.h"
#include "common/parts.h"
#include "common/wording.h"
#include "memory/heap-plot.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

#define N_COLUMNS 4096
#define MIN_DRAG_PX 4

typedef struct
{
  CprofTrace *trace;
  CprofSummary *summary;
  const CprofHeapStats *heap;
  CprofHeapChart *chart;
} Request;

struct _CprofHeapChartView
{
  GtkDrawingArea parent;

  CprofDocument *document;
  const char *pool;
  CprofJob job;
  const CprofHeapStats *asked; /* only compared */
  Request shown;
  double drag_from_px; /* equal unless a drag is under way */
  double drag_to_px;
};

G_DEFINE_FINAL_TYPE (CprofHeapChartView, cprof_heap_chart_view, GTK_TYPE_DRAWING_AREA)

static void
clear_request (Request *request)
{
  g_clear_pointer (&request->trace, cprof_trace_unref);
  g_clear_pointer (&request->summary, cprof_summary_unref);
  g_clear_pointer (&request->chart, g_free);
}

static void
free_request (gpointer request)
{
  clear_request (request);
  g_free (request);
}

static void
make_chart (gpointer data, const CprofProgress *progress)
{
  Request *request = data;

  request->chart =
      cprof_heap_chart_new (request->trace, request->heap, 0,
                            MAX (cprof_trace_end_ns (request->trace), request->summary->end_ns) + 1,
                            N_COLUMNS, progress, NULL);
}

static void
show_chart (gpointer data, gpointer owner)
{
  CprofHeapChartView *self = owner;
  Request *request = data;

  clear_request (&self->shown);
  self->shown = *request;
  *request = (Request){ 0 };
  gtk_widget_queue_draw (owner);
}

static void
update (CprofHeapChartView *self)
{
  CprofSummary *summary = cprof_document_get_whole_summary (self->document);
  CprofTrace *trace = cprof_document_get_trace (self->document);
  const CprofHeapStats *heap =
      summary != NULL ? cprof_summary_find_heap (summary, self->pool) : NULL;
  Request *request;

  if (heap == NULL || trace == NULL || cprof_trace_catalog (trace) != summary->catalog
      || !gtk_widget_get_mapped (GTK_WIDGET (self))
      || heap == (cprof_job_is_busy (&self->job) ? self->asked : self->shown.heap))
    return;
  self->asked = heap;
  request = g_memdup2 (&(Request){ cprof_trace_ref (trace), cprof_summary_ref (summary), heap },
                       sizeof (Request));
  if (cprof_document_get_state (self->document) == CPROF_DOCUMENT_FOLLOWING)
    cprof_job_queue (&self->job, request);
  else
    cprof_job_start (&self->job, request);
}

void
cprof_heap_chart_view_set_pool (CprofHeapChartView *self, const char *pool)
{
  self->pool = pool;
  update (self);
}

static CprofHeapPlot
get_plot (CprofHeapChartView *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, "0");
  CprofHeapPlot plot = {
    self->shown.chart,
    self->shown.summary,
    gtk_widget_get_width (widget),
    gtk_widget_get_height (widget),
    .selected_site = cprof_document_get_selection (self->document)->site,
  };

  pango_layout_get_pixel_size (layout, NULL, &plot.line_height_px);
  if (fabs (self->drag_to_px - self->drag_from_px) >= MIN_DRAG_PX)
    {
      plot.range_from_ns =
          cprof_heap_plot_time_at (&plot, fmin (self->drag_from_px, self->drag_to_px));
      plot.range_to_ns =
          cprof_heap_plot_time_at (&plot, fmax (self->drag_from_px, self->drag_to_px));
    }
  else if (!cprof_document_get_range (self->document, &plot.range_from_ns, &plot.range_to_ns))
    plot.range_from_ns = plot.range_to_ns = 0;
  return plot;
}

static void
draw (GtkDrawingArea *area, cairo_t *cr, int width_px, int height_px, gpointer unused)
{
  CprofHeapChartView *self = CPROF_HEAP_CHART_VIEW (area);
  AdwStyleManager *style = adw_style_manager_get_default ();
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (area), NULL);
  CprofHeapPlot plot;

  if (self->shown.chart == NULL)
    return;
  plot = get_plot (self);
  cprof_heap_plot_paint (&plot, cr, layout,
                         cprof_theme_get (adw_style_manager_get_dark (style),
                                          adw_style_manager_get_high_contrast (style)));
}

static void
click (CprofHeapChartView *self, const CprofHeapPlot *plot, double x_px, double y_px)
{
  CprofHeapHit hit = cprof_heap_plot_pick (plot, x_px, y_px);
  const CprofHeapStats *heap = self->shown.heap;

  if (hit.snapshot != NULL)
    cprof_document_select_point (self->document, hit.snapshot);
  else if (hit.band >= plot->chart->n_places)
    cprof_document_clear_range (self->document);
  for (guint i = 0; hit.band < plot->chart->n_places && i < heap->places->len; i++)
    {
      const CprofHeapCosts *place = &g_array_index (heap->places, CprofHeapCosts, i);

      if (place->site == plot->chart->places[hit.band])
        cprof_document_select_site (self->document, place->site,
                                    cprof_heap_place_event (plot->summary, heap, place));
    }
}

static void
on_drag_update (CprofHeapChartView *self, double dx_px, double dy_px, GtkGestureDrag *drag)
{
  gtk_gesture_drag_get_start_point (drag, &self->drag_from_px, NULL);
  self->drag_to_px = self->drag_from_px + dx_px;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
on_drag_end (CprofHeapChartView *self, double dx_px, double dy_px, GtkGestureDrag *drag)
{
  CprofHeapPlot plot;
  double x_px, y_px;

  if (self->shown.chart == NULL)
    return;
  gtk_gesture_drag_get_start_point (drag, &x_px, &y_px);
  on_drag_update (self, dx_px, dy_px, drag);
  plot = get_plot (self);
  self->drag_to_px = self->drag_from_px;
  if (fabs (dx_px) < MIN_DRAG_PX)
    click (self, &plot, x_px, y_px);
  else if (plot.range_to_ns > plot.range_from_ns)
    cprof_document_set_range (self->document, plot.range_from_ns, plot.range_to_ns);
}

static char *
dup_tooltip (const CprofHeapPlot *plot, double x_px, double y_px)
{
  CprofHeapHit hit = cprof_heap_plot_pick (plot, x_px, y_px);
  g_autofree char *label =
      hit.band != G_MAXUINT ? cprof_heap_plot_dup_label (plot, hit.band) : NULL;
  g_autofree char *time = cprof_word_time (cprof_heap_plot_time_at (plot, x_px),
                                           plot->chart->to_ns / MAX (plot->width_px, 1) + 1);
  g_autofree char *total = NULL;
  g_autofree char *part = NULL;
  g_autofree char *heading = NULL;

  if (hit.snapshot != NULL)
    return cprof_word_site (plot->summary->catalog, hit.snapshot->site);
  if (hit.column == NULL)
    return g_steal_pointer (&label);
  total = cprof_text_bytes (hit.column->total);
  /* Translators: a size and a moment, as in "12.0 MiB live at 1.25 s". */
  heading = g_strdup_printf (_ ("%s live at %s"), total, time);
  if (label == NULL)
    return g_steal_pointer (&heading);
  part = cprof_text_bytes (hit.column->bytes[hit.band]);
  return g_strdup_printf ("%s\n%s: %s", heading, label, part);
}

static gboolean
cprof_heap_chart_view_query_tooltip (GtkWidget *widget, int x_px, int y_px, gboolean by_keyboard,
                                     GtkTooltip *tooltip)
{
  CprofHeapChartView *self = CPROF_HEAP_CHART_VIEW (widget);
  g_autofree char *text = NULL;
  CprofHeapPlot plot;

  if (self->shown.chart == NULL || by_keyboard)
    return FALSE;
  plot = get_plot (self);
  text = dup_tooltip (&plot, x_px, y_px);
  gtk_tooltip_set_text (tooltip, text);
  return text != NULL;
}

static void
cprof_heap_chart_view_finalize (GObject *object)
{
  CprofHeapChartView *self = CPROF_HEAP_CHART_VIEW (object);

  cprof_job_cancel (&self->job);
  clear_request (&self->shown);
  g_object_unref (self->document);
  G_OBJECT_CLASS (cprof_heap_chart_view_parent_class)->finalize (object);
}

static void
cprof_heap_chart_view_class_init (CprofHeapChartViewClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_heap_chart_view_finalize;
  GTK_WIDGET_CLASS (klass)->query_tooltip = cprof_heap_chart_view_query_tooltip;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void
cprof_heap_chart_view_init (CprofHeapChartView *self)
{
  static const CprofJobClass job_class = { make_chart, show_chart, free_request };
  GtkGesture *drag = gtk_gesture_drag_new ();

  cprof_job_init (&self->job, &job_class, self);
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (self), draw, NULL, NULL);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Live heap over time, by place"), -1);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drag));
  g_signal_connect_after (self, "map", G_CALLBACK (update), NULL);
  g_signal_connect_object (adw_style_manager_get_default (), "notify",
                           G_CALLBACK (gtk_widget_queue_draw), self, G_CONNECT_SWAPPED);
}

GtkWidget *
cprof_heap_chart_view_new (CprofDocument *document)
{
  CprofHeapChartView *self = g_object_new (CPROF_TYPE_HEAP_CHART_VIEW, NULL);

  self->document = g_object_ref (document);
  cprof_document_watch (document, "summary-changed trace-changed", G_CALLBACK (update), self);
  cprof_document_watch (document, "filter-changed selection-changed",
                        G_CALLBACK (gtk_widget_queue_draw), self);
  return GTK_WIDGET (self);
}
