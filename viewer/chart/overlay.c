/* What is drawn over a chart's picture: outlines, dimming, small labels and the tooltip. */
#include "chart/chart.h"

#include <math.h>
#include <string.h>

#define CARD_MAX_WIDTH_PX 460
#define CARD_MAX_LINES 8
#define CARD_PADDING_PX 9
#define CARD_OFFSET_PX 16

static GdkRGBA
to_rgba (uint32_t rgb, double alpha)
{
  return (GdkRGBA){ (rgb >> 16 & 255) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0,
                    alpha };
}

static GskRoundedRect
to_rounded (CprofRect rect, double grow_px, double radius_px)
{
  GskRoundedRect rounded;

  gsk_rounded_rect_init_from_rect (
      &rounded,
      &GRAPHENE_RECT_INIT (round (rect.x) - grow_px, round (rect.y) - grow_px,
                           round (rect.width) + 2 * grow_px, round (rect.height) + 2 * grow_px),
      radius_px);
  return rounded;
}

void
cprof_overlay_fill (GtkSnapshot *snapshot, CprofRect rect, uint32_t rgb, double alpha)
{
  GdkRGBA color = to_rgba (rgb, alpha);
  GskRoundedRect rounded = to_rounded (rect, 0, 0);

  if (rect.width > 0 && rect.height > 0)
    gtk_snapshot_append_color (snapshot, &color, &rounded.bounds);
}

static void
append_border (GtkSnapshot *snapshot, GskRoundedRect rounded, float width, GdkRGBA color)
{
  gtk_snapshot_append_border (snapshot, &rounded, (float[]){ width, width, width, width },
                              (GdkRGBA[]){ color, color, color, color });
}

void
cprof_overlay_ring (gpointer chart, GtkSnapshot *snapshot, CprofRect rect)
{
  const CprofTheme *theme = cprof_chart_get_canvas (chart)->theme;

  rect.width = MAX (rect.width, 2);
  append_border (snapshot, to_rounded (rect, 3, 4), 2, to_rgba (theme->background, 0.9));
  append_border (snapshot, to_rounded (rect, 2, 3), 2, to_rgba (theme->text, 1));
}

static void
append_box (GtkSnapshot *snapshot, CprofRect rect, double radius_px, GdkRGBA color)
{
  GskRoundedRect rounded = to_rounded (rect, 0, radius_px);

  gtk_snapshot_push_rounded_clip (snapshot, &rounded);
  gtk_snapshot_append_color (snapshot, &color, &rounded.bounds);
  gtk_snapshot_pop (snapshot);
}

static void
append_text (GtkSnapshot *snapshot, PangoLayout *layout, double x_px, double y_px, GdkRGBA color)
{
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (round (x_px), round (y_px)));
  gtk_snapshot_append_layout (snapshot, layout, &color);
  gtk_snapshot_restore (snapshot);
}

/* Small text whose first line is bold. */
static PangoLayout *
new_layout (GtkWidget *widget, const char *text, double scale)
{
  PangoLayout *layout = gtk_widget_create_pango_layout (widget, text);
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();
  PangoAttribute *bold = pango_attr_weight_new (PANGO_WEIGHT_BOLD);

  bold->end_index = strcspn (text, "\n");
  pango_attr_list_insert (attributes, bold);
  pango_attr_list_insert (attributes, pango_attr_scale_new (scale));
  /* A hyphen would read as a part of the name. */
  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  pango_layout_set_attributes (layout, attributes);
  return layout;
}

/* After the pointer where that fits, else before it, else against the edge. */
static double
place_beside (double pointer_px, double size_px, double room_px)
{
  if (pointer_px + CARD_OFFSET_PX + size_px <= room_px)
    return pointer_px + CARD_OFFSET_PX;
  return MAX (pointer_px - CARD_OFFSET_PX / 2.0 - size_px, 0);
}

void
cprof_overlay_card (gpointer chart, GtkSnapshot *snapshot, const char *text)
{
  PangoLayout *layout = new_layout (chart, text, 0.9);
  int room_px = MAX (gtk_widget_get_width (chart) - 2 * CARD_PADDING_PX, 1);
  PangoRectangle extents;
  CprofRect card;

  pango_layout_set_width (layout, MIN (CARD_MAX_WIDTH_PX, room_px) * PANGO_SCALE);
  pango_layout_set_wrap (layout, PANGO_WRAP_WORD_CHAR);
  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  pango_layout_set_height (layout, -CARD_MAX_LINES);
  pango_layout_get_pixel_extents (layout, NULL, &extents);
  cprof_chart_get_pointer (chart, &card.x, &card.y);
  card.width = extents.width + 2 * CARD_PADDING_PX;
  card.height = extents.height + 2 * CARD_PADDING_PX - 4;
  card.x = place_beside (card.x, card.width, gtk_widget_get_width (chart));
  card.y = place_beside (card.y, card.height, gtk_widget_get_height (chart));

  append_box (snapshot, card, 8, to_rgba (0x141416, 0.94));
  append_border (snapshot, to_rounded (card, 0, 8), 1, to_rgba (0xffffff, 0.18));
  append_text (snapshot, layout, card.x + CARD_PADDING_PX - extents.x, card.y + CARD_PADDING_PX - 2,
               to_rgba (0xffffff, 1));
  g_object_unref (layout);
}

void
cprof_overlay_tag (gpointer chart, GtkSnapshot *snapshot, CprofRect rect, const char *text)
{
  const CprofTheme *theme = cprof_chart_get_canvas (chart)->theme;
  PangoLayout *layout = new_layout (chart, text, 0.82);
  int width, height;
  CprofRect tag;

  pango_layout_get_pixel_size (layout, &width, &height);
  tag = (CprofRect){ 0, rect.y + (rect.height - height) / 2 - 1, width + 14, height + 2 };
  tag.x = MIN (rect.x + (rect.width - tag.width) / 2, gtk_widget_get_width (chart) - tag.width);
  append_box (snapshot, tag, tag.height / 2, to_rgba (theme->accent, 1));
  append_text (snapshot, layout, tag.x + 7, tag.y + 1, to_rgba (theme->background, 1));
  g_object_unref (layout);
}
