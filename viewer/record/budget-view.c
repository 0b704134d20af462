/* A card with the plot of rate and cost, and a sentence on the budget. */
#include "record/budget-view.h"

#include "common/dialogs.h"
#include "record/budget-plot.h"

#include <glib/gi18n.h>

#define PLOT_HEIGHT_PX 300

static void
draw_plot (GtkDrawingArea *area, cairo_t *cr, int width_px, int height_px, gpointer trace)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (area), NULL);

  cprof_budget_plot_paint (trace, cr, layout, width_px, height_px,
                           adw_style_manager_get_dark (adw_style_manager_get_default ()));
}

GtkWidget *
cprof_budget_view_new (CprofTrace *trace)
{
  double percent = cprof_budget_plot_find (trace);
  g_autofree char *budget = cprof_budget_format (percent);
  g_autofree char *text = g_strdup_printf (
      _ ("The rate was adjusted to keep the slowdown within %s, the dashed line."), budget);
  GtkWidget *card, *plot;

  if (percent == 0)
    return NULL;
  plot = g_object_new (GTK_TYPE_DRAWING_AREA, "content-height", PLOT_HEIGHT_PX, "accessible-role",
                       GTK_ACCESSIBLE_ROLE_IMG, NULL);
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (plot), draw_plot, cprof_trace_ref (trace),
                                  (GDestroyNotify) cprof_trace_unref);
  gtk_widget_add_css_class (plot, "caption");
  cprof_set_accessible_name (plot, _ ("Sampling rate and cost over time"));

  card = gtk_box_new (GTK_ORIENTATION_VERTICAL, 12);
  gtk_widget_add_css_class (card, "card");
  gtk_widget_add_css_class (card, "rounds");
  gtk_box_append (GTK_BOX (card), plot);
  gtk_box_append (GTK_BOX (card),
                  g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE, NULL));
  return card;
}
