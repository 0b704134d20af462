/* Paints as many swatches as fit: the palette's from the left, the fixed ones from the right. */
#include "chart/legend-view.h"

#include "chart/bar-style.h"
#include "chart/colors.h"
#include "common/parts.h"
#include "common/wording.h"

#include <glib/gi18n.h>
#include <math.h>

#define SWATCH_PX 12
#define GAP_PX 5
#define SPACING_PX 14
#define MAX_LABEL_PX 160
/* A narrower legend of the timeline leaves out the stripes, in favour of names. */
#define ROOMY_PX 900

struct _CprofLegend
{
  CprofChart parent;

  CprofDocument *document;
  gboolean is_for_timeline;
  uint32_t source;
  GString *text;
  CprofRect room; /* what is left of the line being painted */
};

G_DEFINE_FINAL_TYPE (CprofLegend, cprof_legend, CPROF_TYPE_CHART)

/* Returns FALSE if there is no room for it. */
static gboolean
paint_entry (CprofLegend *self, CprofCanvas *canvas, const char *label, CprofBarStyle style,
             gboolean from_right)
{
  CprofRect *room = &self->room;
  double label_px = MIN (ceil (cprof_canvas_text_width (canvas, canvas->font, label)),
                         from_right ? room->width : MAX_LABEL_PX);
  double width = SWATCH_PX + GAP_PX + label_px + SPACING_PX;
  CprofRect swatch = { from_right ? room->x + room->width - width : room->x,
                       round ((room->height - SWATCH_PX) / 2), SWATCH_PX, SWATCH_PX };

  if (width > (from_right ? room->width / 2 : room->width))
    return FALSE;
  cprof_canvas_fill (canvas, swatch, style & CPROF_BAR_RGB);
  cprof_paint_bar_trim (canvas, swatch, style);
  cprof_canvas_text (canvas, canvas->font,
                     (CprofRect){ swatch.x + SWATCH_PX + GAP_PX, 0, label_px, room->height }, label,
                     canvas->theme->text);
  g_string_append_printf (self->text, "%s%s", self->text->len > 0 ? ", " : "", label);
  room->x += from_right ? 0 : width;
  room->width -= width;
  return TRUE;
}

static void
cprof_legend_paint (CprofChart *chart, CprofCanvas *canvas)
{
  CprofLegend *self = CPROF_LEGEND (chart);
  const CprofTheme *theme = canvas->theme;
  CprofSummary *summary = cprof_document_get_summary (self->document);
  CprofPalette *palette = cprof_document_get_colors (self->document);
  uint32_t event = self->is_for_timeline ? cprof_summary_main_event (summary) : self->source;
  g_autoptr (GArray) entries = NULL;

  self->room = (CprofRect){ 0, 0, gtk_widget_get_width (GTK_WIDGET (self)),
                            gtk_widget_get_height (GTK_WIDGET (self)) };
  cprof_canvas_fill (canvas, self->room, theme->background);
  g_string_truncate (self->text, 0);
  if (summary == NULL)
    return;
  if (event != CPROF_NONE && (!self->is_for_timeline || self->room.width > ROOMY_PX))
    paint_entry (self, canvas, _ ("Allocator, lock, kernel"),
                 cprof_bar_style_of_rgb (0x9a9a9a) | CPROF_BAR_STRIPED, TRUE);
  if (self->is_for_timeline && cprof_catalog_info (summary->catalog)->has_waits)
    {
      paint_entry (self, canvas, _ ("Preempted"), theme->preempted, TRUE);
      paint_entry (self, canvas, _ ("Blocked"), theme->blocked, TRUE);
      paint_entry (self, canvas, _ ("Running"), theme->running, TRUE);
    }
  entries =
      cprof_palette_weigh (palette, summary, self->is_for_timeline || event == CPROF_NONE, event);
  for (guint i = 0; i < entries->len; i++)
    {
      const CprofColorWeight *entry = &g_array_index (entries, CprofColorWeight, i);
      const CprofSite *site = cprof_catalog_site (summary->catalog, entry->site);
      const char *grey =
          cprof_palette_mode (palette) == CPROF_COLOR_BY_NAME ? _ ("Not own code") : _ ("Other");
      g_autofree char *label = cprof_word_text (entry->key != NULL ? entry->key : grey);

      if (!paint_entry (self, canvas, label, cprof_palette_color (palette, site, theme->is_dark),
                        FALSE))
        break;
    }
  cprof_chart_describe (self, self->text->str);
}

static void
cprof_legend_finalize (GObject *object)
{
  CprofLegend *self = CPROF_LEGEND (object);

  g_object_unref (self->document);
  g_string_free (self->text, TRUE);
  G_OBJECT_CLASS (cprof_legend_parent_class)->finalize (object);
}

static void
cprof_legend_class_init (CprofLegendClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_legend_finalize;
  CPROF_CHART_CLASS (klass)->paint = cprof_legend_paint;
}

static void
cprof_legend_init (CprofLegend *self)
{
  self->text = g_string_new (NULL);
  self->is_for_timeline = TRUE;
  gtk_widget_set_hexpand (GTK_WIDGET (self), TRUE);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Legend"), -1);
}

GtkWidget *
cprof_legend_new (CprofDocument *document)
{
  CprofLegend *self = g_object_new (CPROF_TYPE_LEGEND, NULL);

  self->document = g_object_ref (document);
  cprof_document_watch (document, "summary-changed palette-changed",
                        G_CALLBACK (cprof_chart_repaint), self);
  return GTK_WIDGET (self);
}

void
cprof_legend_show_timeline (CprofLegend *self)
{
  self->is_for_timeline = TRUE;
  cprof_chart_repaint (self);
}

void
cprof_legend_show_source (CprofLegend *self, uint32_t source)
{
  self->is_for_timeline = FALSE;
  self->source = source;
  cprof_chart_repaint (self);
}

const char *
cprof_legend_get_text (CprofLegend *self)
{
  return self->text->str;
}
