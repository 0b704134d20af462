/* The gutter that shows each source line's share of the samples. */
#include "source/source-gutter.h"

#include "common/wording.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

#define PADDING_PX 6

struct _CprofSourceGutter
{
  GtkSourceGutterRenderer parent;
  GArray *shares;
};

G_DEFINE_FINAL_TYPE (CprofSourceGutter, cprof_source_gutter, GTK_SOURCE_TYPE_GUTTER_RENDERER)

static char *
dup_amount (const CprofLineShare *share, double part)
{
  return share->whole_bytes > 0 ? cprof_text_bytes (part * share->whole_bytes)
                                : cprof_word_share (part, 1);
}

char *
cprof_source_gutter_describe (const CprofLineShare *share)
{
  g_autofree char *self = dup_amount (share, share->self);
  g_autofree char *total = dup_amount (share, share->total);

  if (g_str_equal (self, total))
    return g_steal_pointer (&total);
  return g_strdup_printf (_ ("%s with its calls, %s without"), total, self);
}

static const CprofLineShare *
find_share (CprofSourceGutter *self, guint row)
{
  return self->shares != NULL ? cprof_line_shares_find (self->shares, row + 1) : NULL;
}

static void
cprof_source_gutter_snapshot_line (GtkSourceGutterRenderer *renderer, GtkSnapshot *snapshot,
                                   GtkSourceGutterLines *lines, guint row)
{
  static const GdkRGBA total_color = { 1, 0.47, 0, 0.22 };
  static const GdkRGBA self_color = { 1, 0.47, 0, 0.55 };
  GtkWidget *widget = GTK_WIDGET (renderer);
  const CprofLineShare *share = find_share (CPROF_SOURCE_GUTTER (renderer), row);
  int width_px = gtk_widget_get_width (widget);
  g_autoptr (PangoLayout) layout = NULL;
  g_autofree char *text = NULL;
  int text_width_px, height_px;
  float x_px, y_px;
  GdkRGBA color;

  if (share == NULL)
    return;
  text = dup_amount (share, share->total);
  layout = gtk_widget_create_pango_layout (widget, text);
  pango_layout_get_pixel_size (layout, &text_width_px, &height_px);
  gtk_source_gutter_renderer_align_cell (renderer, row, text_width_px, height_px, &x_px, &y_px);
  gtk_style_context_get_color (
      gtk_widget_get_style_context (GTK_WIDGET (gtk_source_gutter_renderer_get_view (renderer))),
      &color);

  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (0, roundf (y_px)));
  gtk_snapshot_append_color (
      snapshot, &total_color,
      &GRAPHENE_RECT_INIT (0, 1, ceil (share->total * width_px), height_px - 2));
  if (share->self > 0)
    gtk_snapshot_append_color (
        snapshot, &self_color,
        &GRAPHENE_RECT_INIT (0, 1, ceil (share->self * width_px), height_px - 2));
  gtk_snapshot_translate (snapshot,
                          &GRAPHENE_POINT_INIT (width_px - PADDING_PX - text_width_px, 0));
  gtk_snapshot_append_layout (snapshot, layout, &color);
  gtk_snapshot_restore (snapshot);
}

static void
cprof_source_gutter_measure (GtkWidget *widget, GtkOrientation orientation, int for_size,
                             int *minimum, int *natural, int *minimum_baseline,
                             int *natural_baseline)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, "1000 MiB");
  int width_px;

  pango_layout_get_pixel_size (layout, &width_px, NULL);
  *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL ? width_px + 3 * PADDING_PX : 0;
}

static gboolean
cprof_source_gutter_query_tooltip (GtkWidget *widget, int x, int y, gboolean is_keyboard,
                                   GtkTooltip *tooltip)
{
  GtkTextView *view =
      GTK_TEXT_VIEW (gtk_source_gutter_renderer_get_view (GTK_SOURCE_GUTTER_RENDERER (widget)));
  const CprofLineShare *share;
  g_autofree char *text = NULL;
  GtkTextIter iter;

  gtk_text_view_window_to_buffer_coords (view, GTK_TEXT_WINDOW_LEFT, x, y, NULL, &y);
  gtk_text_view_get_line_at_y (view, &iter, y, NULL);
  share = find_share (CPROF_SOURCE_GUTTER (widget), gtk_text_iter_get_line (&iter));
  if (share == NULL)
    return FALSE;
  text = cprof_source_gutter_describe (share);
  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

void
cprof_source_gutter_set_shares (CprofSourceGutter *self, GArray *shares)
{
  g_clear_pointer (&self->shares, g_array_unref);
  self->shares = shares != NULL ? g_array_ref (shares) : NULL;
  gtk_widget_set_visible (GTK_WIDGET (self), shares != NULL && shares->len > 0);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
cprof_source_gutter_finalize (GObject *object)
{
  g_clear_pointer (&CPROF_SOURCE_GUTTER (object)->shares, g_array_unref);
  G_OBJECT_CLASS (cprof_source_gutter_parent_class)->finalize (object);
}

static void
cprof_source_gutter_class_init (CprofSourceGutterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_source_gutter_finalize;
  GTK_WIDGET_CLASS (klass)->measure = cprof_source_gutter_measure;
  GTK_WIDGET_CLASS (klass)->query_tooltip = cprof_source_gutter_query_tooltip;
  GTK_SOURCE_GUTTER_RENDERER_CLASS (klass)->snapshot_line = cprof_source_gutter_snapshot_line;
}

static void
cprof_source_gutter_init (CprofSourceGutter *self)
{
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}
