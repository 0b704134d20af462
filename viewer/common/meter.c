/* Draws a share or a histogram behind the children of a box. */
#include "common/meter.h"

#include <math.h>

struct _CprofMeter
{
  GtkBox parent;

  double share;
  uint64_t *bins;
  unsigned n_bins;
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

      if (self->bins[i] > 0)
        gtk_snapshot_append_color (
            snapshot, color,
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
}

static void
cprof_meter_init (CprofMeter *self)
{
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
