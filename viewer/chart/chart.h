/* The base of the widgets that paint on a canvas. It keeps the picture as a texture, so that what
 * follows the pointer is drawn on top at no cost, and it follows the style, the font and the scale.
 */
#pragma once

#include "chart/canvas.h"

#include <gtk/gtk.h>

#define CPROF_TYPE_CHART (cprof_chart_get_type ())
G_DECLARE_DERIVABLE_TYPE (CprofChart, cprof_chart, CPROF, CHART, GtkWidget)

struct _CprofChartClass
{
  GtkWidgetClass parent_class;

  void (*paint) (CprofChart *self, CprofCanvas *canvas);
  /* These may be NULL. */
  void (*resize) (CprofChart *self, int width_px, int height_px, double row_px);
  void (*overlay) (CprofChart *self, GtkSnapshot *snapshot);
  void (*point) (CprofChart *self, double x_px, double y_px);
};

/* Has the picture painted again before it is next shown. */
void cprof_chart_repaint (gpointer chart);
/* The canvas for the present style. */
CprofCanvas *cprof_chart_get_canvas (gpointer chart);
/* Returns whether the pointer is over the chart with no menu open. */
gboolean cprof_chart_get_pointer (gpointer chart, double *x_px, double *y_px);
/* Opens the menu for the selection at a point, with the items of @extra, which may be NULL. */
void cprof_chart_open_menu (gpointer chart, GMenuModel *extra, double x_px, double y_px);
/* Tells a screen reader what is selected. */
void cprof_chart_describe (gpointer chart, const char *text);

/* For overlays. */

void cprof_overlay_fill (GtkSnapshot *snapshot, CprofRect rect, uint32_t rgb, double alpha);
/* A ring round a bar that shows against any colour. */
void cprof_overlay_ring (gpointer chart, GtkSnapshot *snapshot, CprofRect rect);
/* A card beside the pointer, whose first line is a heading. */
void cprof_overlay_card (gpointer chart, GtkSnapshot *snapshot, const char *text);
/* A small label in the accent colour, in the middle of @rect. */
void cprof_overlay_tag (gpointer chart, GtkSnapshot *snapshot, CprofRect rect, const char *text);

/* A popover with the actions on the selection. The caller gives it a parent. */
GtkWidget *cprof_selection_menu_new (GMenuModel *extra);
void cprof_selection_menu_open (GtkWidget *menu, double x_px, double y_px);
/* Whether a key asks for a context menu. */
gboolean cprof_is_menu_key (guint keyval, GdkModifierType state);
