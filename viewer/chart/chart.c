/* Shows a canvas as a texture, and keeps track of the pointer and the style. */
#include "chart/chart.h"

#include "common/parts.h"

#include <adwaita.h>
#include <glib/gi18n.h>
#include <math.h>

/* Labels are smaller than the interface's text, but no smaller than this. */
#define FONT_SHARE 0.82
#define MIN_FONT_PX 11

typedef struct
{
  CprofCanvas *canvas;
  PangoFontDescription *font; /* that the canvas was made for */
  GdkTexture *texture;
  gboolean has_pointer;
  double pointer_x;
  double pointer_y;
  GtkWidget *menu;
} CprofChartPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (CprofChart, cprof_chart, GTK_TYPE_WIDGET)

static CprofChartPrivate *
get_private (gpointer chart)
{
  return cprof_chart_get_instance_private (chart);
}

void
cprof_chart_repaint (gpointer chart)
{
  g_clear_object (&get_private (chart)->texture);
  gtk_widget_queue_draw (chart);
}

CprofCanvas *
cprof_chart_get_canvas (gpointer chart)
{
  CprofChartPrivate *priv = get_private (chart);
  AdwStyleManager *style = adw_style_manager_get_default ();
  const CprofTheme *theme = cprof_theme_get (adw_style_manager_get_dark (style),
                                             adw_style_manager_get_high_contrast (style));
  const PangoFontDescription *font =
      pango_context_get_font_description (gtk_widget_get_pango_context (chart));
  int scale = gtk_widget_get_scale_factor (chart);
  double size_px = pango_units_to_double (pango_font_description_get_size (font));

  if (priv->canvas != NULL && priv->canvas->theme == theme && priv->canvas->scale == scale
      && pango_font_description_equal (font, priv->font))
    return priv->canvas;
  if (!pango_font_description_get_size_is_absolute (font))
    size_px *= 96.0 / 72;
  g_clear_object (&priv->texture);
  g_clear_pointer (&priv->canvas, cprof_canvas_free);
  g_clear_pointer (&priv->font, pango_font_description_free);
  priv->font = pango_font_description_copy (font);
  priv->canvas = cprof_canvas_new (theme, pango_font_description_get_family (font),
                                   MAX (round (size_px * FONT_SHARE), MIN_FONT_PX), scale);
  return priv->canvas;
}

gboolean
cprof_chart_get_pointer (gpointer chart, double *x_px, double *y_px)
{
  CprofChartPrivate *priv = get_private (chart);

  *x_px = priv->pointer_x;
  *y_px = priv->pointer_y;
  return priv->has_pointer && (priv->menu == NULL || !gtk_widget_get_visible (priv->menu));
}

GtkWidget *
cprof_selection_menu_new (GMenuModel *extra)
{
  g_autoptr (GMenu) model = g_menu_new ();
  g_autoptr (GMenu) common = g_menu_new ();
  g_autoptr (GMenuModel) transforms = cprof_transform_menu_new ();
  GtkWidget *menu;

  g_menu_append (common, _ ("Open in _Editor"), "win.open-in-editor");
  g_menu_append (common, _ ("Show _Slowest Instance"), "page.show-slowest");
  g_menu_append (common, _ ("_List Instances"), "page.show-instances");
  g_menu_append (common, _ ("_Search for This Name"), "page.search-selection");
  g_menu_append (common, _ ("_Copy Name"), "page.copy-name");
  g_menu_append_section (model, NULL, G_MENU_MODEL (common));
  g_menu_append_section (model, NULL, transforms);
  if (extra != NULL)
    g_menu_append_section (model, NULL, extra);
  menu = gtk_popover_menu_new_from_model (G_MENU_MODEL (model));
  gtk_popover_set_has_arrow (GTK_POPOVER (menu), FALSE);
  gtk_widget_set_halign (menu, GTK_ALIGN_START);
  return menu;
}

void
cprof_selection_menu_open (GtkWidget *menu, double x_px, double y_px)
{
  gtk_popover_set_pointing_to (GTK_POPOVER (menu), &(GdkRectangle){ x_px, y_px, 1, 1 });
  gtk_popover_popup (GTK_POPOVER (menu));
}

gboolean
cprof_is_menu_key (guint keyval, GdkModifierType state)
{
  return keyval == GDK_KEY_Menu || (keyval == GDK_KEY_F10 && (state & GDK_SHIFT_MASK));
}

void
cprof_chart_open_menu (gpointer chart, GMenuModel *extra, double x_px, double y_px)
{
  CprofChartPrivate *priv = get_private (chart);

  if (priv->menu == NULL)
    {
      priv->menu = cprof_selection_menu_new (extra);
      gtk_widget_set_parent (priv->menu, chart);
    }
  cprof_selection_menu_open (priv->menu, CLAMP (x_px, 0, gtk_widget_get_width (chart)),
                             CLAMP (y_px, 0, gtk_widget_get_height (chart)));
  gtk_widget_queue_draw (chart);
}

void
cprof_chart_describe (gpointer chart, const char *text)
{
  gtk_accessible_update_property (chart, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
}

static GdkTexture *
paint_texture (CprofChart *self, CprofCanvas *canvas, int width_px, int height_px)
{
  g_autoptr (GBytes) bytes = NULL;
  size_t stride;

  cprof_canvas_begin (canvas, width_px, height_px);
  CPROF_CHART_GET_CLASS (self)->paint (self, canvas);
  stride = canvas->width * sizeof *canvas->pixels;
  bytes = g_bytes_new_with_free_func (canvas->pixels, stride * canvas->height,
                                      (GDestroyNotify) cairo_surface_destroy,
                                      cairo_surface_reference (canvas->surface));
  return gdk_memory_texture_new (canvas->width, canvas->height, GDK_MEMORY_DEFAULT, bytes, stride);
}

static void
cprof_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  CprofChart *self = CPROF_CHART (widget);
  CprofChartPrivate *priv = get_private (self);
  CprofCanvas *canvas = cprof_chart_get_canvas (self);
  int width = gtk_widget_get_width (widget);
  int height = gtk_widget_get_height (widget);

  if (width <= 0 || height <= 0)
    return;
  if (priv->texture == NULL)
    priv->texture = paint_texture (self, canvas, width, height);
  gtk_snapshot_append_texture (snapshot, priv->texture, &GRAPHENE_RECT_INIT (0, 0, width, height));
  if (CPROF_CHART_GET_CLASS (self)->overlay != NULL)
    CPROF_CHART_GET_CLASS (self)->overlay (self, snapshot);
  if (gtk_widget_has_visible_focus (widget) && canvas->theme->is_high_contrast)
    cprof_overlay_ring (self, snapshot, (CprofRect){ 2, 2, width - 4, height - 4 });
}

static void
cprof_chart_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  CprofChart *self = CPROF_CHART (widget);
  CprofChartPrivate *priv = get_private (self);

  if (CPROF_CHART_GET_CLASS (self)->resize != NULL)
    CPROF_CHART_GET_CLASS (self)->resize (self, width, height,
                                          cprof_chart_get_canvas (self)->row_px);
  if (priv->menu != NULL)
    gtk_popover_present (GTK_POPOVER (priv->menu));
  cprof_chart_repaint (self);
}

static void
cprof_chart_system_setting_changed (GtkWidget *widget, GtkSystemSetting setting)
{
  GTK_WIDGET_CLASS (cprof_chart_parent_class)->system_setting_changed (widget, setting);
  gtk_widget_queue_resize (widget);
}

static void
on_motion (CprofChart *self, double x, double y)
{
  CprofChartPrivate *priv = get_private (self);

  if (priv->has_pointer && x == priv->pointer_x && y == priv->pointer_y)
    return;
  priv->has_pointer = TRUE;
  priv->pointer_x = x;
  priv->pointer_y = y;
  if (CPROF_CHART_GET_CLASS (self)->point != NULL)
    CPROF_CHART_GET_CLASS (self)->point (self, x, y);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
on_leave (CprofChart *self)
{
  get_private (self)->has_pointer = FALSE;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
cprof_chart_dispose (GObject *object)
{
  CprofChartPrivate *priv = get_private (object);

  g_clear_pointer (&priv->menu, gtk_widget_unparent);
  g_clear_object (&priv->texture);
  g_clear_pointer (&priv->canvas, cprof_canvas_free);
  g_clear_pointer (&priv->font, pango_font_description_free);
  G_OBJECT_CLASS (cprof_chart_parent_class)->dispose (object);
}

static void
cprof_chart_class_init (CprofChartClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = cprof_chart_dispose;
  widget_class->snapshot = cprof_chart_snapshot;
  widget_class->size_allocate = cprof_chart_size_allocate;
  widget_class->system_setting_changed = cprof_chart_system_setting_changed;
  gtk_widget_class_set_css_name (widget_class, "chart");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
cprof_chart_init (CprofChart *self)
{
  GtkEventController *motion = gtk_event_controller_motion_new ();

  g_signal_connect_swapped (motion, "enter", G_CALLBACK (on_motion), self);
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (on_motion), self);
  g_signal_connect_swapped (motion, "leave", G_CALLBACK (on_leave), self);
  gtk_widget_add_controller (GTK_WIDGET (self), motion);
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
  g_signal_connect (self, "notify::scale-factor", G_CALLBACK (gtk_widget_queue_resize), NULL);
  g_signal_connect_object (adw_style_manager_get_default (), "notify",
                           G_CALLBACK (gtk_widget_queue_resize), self, G_CONNECT_SWAPPED);
}
