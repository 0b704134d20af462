/* Draws a share or a histogram behind the children of a box. */
#include "common/meter.h"

#include <math.h>

struct _CprofMeter
{
  GtkBox parent;

  double share;
  uint64_t *bins;
  unsigned n_bins;
  double from; /* the stretch that is picked */
  double to;
};

G_DEFINE_FINAL_TYPE (CprofMeter, cprof_meter, GTK_TYPE_BOX)

static void
draw_bins (CprofMeter *self, GtkSnapshot *snapshot, const GdkRGBA *color, double width,
           double height)
{
  uint64_t most = 1;

  for (unsigned i = 0; i < self->n_bins; i++)
    most = MAX (most, self->bins[i]);
  for (unsigned i = 0; i < self->n_bins; i++)
    {
      double left = round (width * i / self->n_bins);
      double right = round (width * (i + 1) / self->n_bins);
      double column = MAX (round (height * self->bins[i] / most), 2);
      double middle = (i + 0.5) / self->n_bins;
      GdkRGBA shade = *color;

      if (middle < self->from || middle > self->to)
        shade.alpha = 0.3F;
      if (self->bins[i] > 0)
        gtk_snapshot_append_color (
            snapshot, &shade,
            &GRAPHENE_RECT_INIT (left, height - column, MAX (right - left - 1, 1), column));
    }
}

static void
cprof_meter_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  CprofMeter *self = CPROF_METER (widget);
  double width = gtk_widget_get_width (widget);
  double height = gtk_widget_get_height (widget);
  double filled = round (width * MIN (self->share, 1));
  GdkRGBA color = { 0.2, 0.5, 0.9, 1 };

  gtk_style_context_lookup_color (gtk_widget_get_style_context (widget), "accent_color", &color);
  draw_bins (self, snapshot, &color, width, height);
  color.alpha = 0.16;
  if (self->from > 0 || self->to < 1)
    gtk_snapshot_append_color (snapshot, &color,
                               &GRAPHENE_RECT_INIT (round (self->from * width), 0,
                                                    round ((self->to - self->from) * width),
                                                    height));
  if (filled > 0)
    {
      GskRoundedRect bar;

      gsk_rounded_rect_init_from_rect (&bar, &GRAPHENE_RECT_INIT (0, 1, filled, height - 2), 3);
      gtk_snapshot_push_rounded_clip (snapshot, &bar);
      gtk_snapshot_append_color (snapshot, &color, &bar.bounds);
      gtk_snapshot_pop (snapshot);
    }
  GTK_WIDGET_CLASS (cprof_meter_parent_class)->snapshot (widget, snapshot);
}

static void
cprof_meter_finalize (GObject *object)
{
  g_free (CPROF_METER (object)->bins);
  G_OBJECT_CLASS (cprof_meter_parent_class)->finalize (object);
}

static void
cprof_meter_class_init (CprofMeterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_meter_finalize;
  GTK_WIDGET_CLASS (klass)->snapshot = cprof_meter_snapshot;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "meter");
  g_signal_new ("picked", CPROF_TYPE_METER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2,
                G_TYPE_DOUBLE, G_TYPE_DOUBLE);
}

static void
cprof_meter_init (CprofMeter *self)
{
  self->to = 1;
}

GtkWidget *
cprof_meter_new (void)
{
  return g_object_new (CPROF_TYPE_METER, NULL);
}

void
cprof_meter_set_share (GtkWidget *meter, double share)
{
  CPROF_METER (meter)->share = share;
  gtk_widget_queue_draw (meter);
}

void
cprof_meter_set_bins (GtkWidget *meter, const uint64_t *bins, unsigned n_bins)
{
  CprofMeter *self = CPROF_METER (meter);

  g_free (self->bins);
  self->bins = g_memdup2 (bins, n_bins * sizeof *bins);
  self->n_bins = n_bins;
  gtk_widget_queue_draw (meter);
}

void
cprof_meter_set_picked (GtkWidget *meter, double from, double to)
{
  CPROF_METER (meter)->from = from;
  CPROF_METER (meter)->to = to;
  gtk_widget_queue_draw (meter);
}

static double
find_bin (CprofMeter *self, double x_px)
{
  return CLAMP (floor (x_px / gtk_widget_get_width (GTK_WIDGET (self)) * self->n_bins), 0,
                self->n_bins - 1.0);
}

static void
on_dragged (GtkGestureDrag *drag, double dx_px, double dy_px, CprofMeter *self)
{
  double x_px;

  gtk_gesture_drag_get_start_point (drag, &x_px, NULL);
  cprof_meter_set_picked (GTK_WIDGET (self), find_bin (self, x_px + MIN (dx_px, 0)) / self->n_bins,
                          (find_bin (self, x_px + MAX (dx_px, 0)) + 1) / self->n_bins);
}

static void
on_drag_ended (GtkGestureDrag *drag, double dx_px, double dy_px, CprofMeter *self)
{
  double from, to;

  on_dragged (drag, dx_px, dy_px, self);
  from = self->from;
  to = self->to;
  cprof_meter_set_picked (GTK_WIDGET (self), 0, 1);
  g_signal_emit_by_name (self, "picked", from, to);
}

void
cprof_meter_allow_picking (GtkWidget *meter)
{
  GtkGesture *drag = gtk_gesture_drag_new ();

  g_signal_connect (drag, "drag-update", G_CALLBACK (on_dragged), meter);
  g_signal_connect (drag, "drag-end", G_CALLBACK (on_drag_ended), meter);
  gtk_widget_add_controller (meter, GTK_EVENT_CONTROLLER (drag));
  gtk_widget_set_cursor_from_name (meter, "pointer");
}
