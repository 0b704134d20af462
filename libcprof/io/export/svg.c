/* Draws a flame graph as SVG, with the root at the top.
 *
 * The picture is whole without its script, which adds zoom and search and fits it to the window.
 * Bars are placed in percent for that. */
#include "io/export/assets.h"
#include "io/export/flame.h"
#include "util/escape.h"
#include "util/text.h"

/* web/flame.js knows the last three too. */
#define WIDTH_PX 1200
#define MARGIN_PX 12
#define TITLE_PX 30
#define CAPTION_PX 32
#define LEGEND_PX 24
#define DETAILS_PX 24
#define ROW_PX 18
#define CHARACTER_PX 7.25
#define LABEL_INSET_PX 4

#define MAX_TITLE_CHARACTERS 110
#define MAX_KEY_CHARACTERS 32

/* Returns @text, which is printable, cut to @n_characters with an ellipsis. */
static char *
dup_shortened (const char *text, glong n_characters)
{
  g_autofree char *start = NULL;

  if (g_utf8_strlen (text, -1) <= n_characters)
    return g_strdup (text);
  if (n_characters < 3)
    return g_strdup ("");
  start = g_utf8_substring (text, 0, n_characters - 1);
  return g_strconcat (start, "…", NULL);
}

static void
write_bar (const CprofFlamePicture *flame, uint32_t index, CprofOutput *output)
{
  const CprofNode *node = &flame->tree->nodes[index];
  const CprofSite *site = cprof_flame_picture_site (flame, index);
  double whole = flame->tree->nodes[0].total;
  g_autofree char *name = cprof_flame_picture_dup_label (flame, index);
  g_autoptr (GString) tooltip = g_string_new (name);
  uint32_t rgb = flame->describe (flame, index, tooltip);
  double room_px = node->total / whole * WIDTH_PX - 2 * LABEL_INSET_PX;
  g_autofree char *label = dup_shortened (name, (glong) (room_px / CHARACTER_PX));
  char x[G_ASCII_DTOSTR_BUF_SIZE], width[G_ASCII_DTOSTR_BUF_SIZE];
  g_autofree char *box = NULL;

  g_ascii_formatd (x, sizeof x, "%.9f", 100 * node->offset / whole);
  g_ascii_formatd (width, sizeof width, "%.9f", 100 * node->total / whole);
  box = g_strdup_printf ("x=\"%s%%\" y=\"%u\" width=\"%s%%\" height=\"%d\"", x,
                         node->depth * ROW_PX, width, ROW_PX - 1);

  cprof_flame_picture_append_full_name (flame, index, tooltip);
  cprof_output_puts (output, "<g class=\"bar\"><title>");
  cprof_write_markup (output, tooltip->str, TRUE);
  cprof_output_printf (output, "</title><rect %s fill=\"#%06x\"/>", box, rgb);
  if (site != NULL && (site->flags & CPROF_SITE_STRIPED))
    cprof_output_printf (output, "<rect %s fill=\"url(#stripes)\"/>", box);
  cprof_output_printf (output, "<text x=\"%s%%\" y=\"%u\" dx=\"%d\"%s>", x,
                       node->depth * ROW_PX + 13, LABEL_INSET_PX,
                       cprof_color_for_label (rgb) == 0xffffff ? " fill=\"#fff\"" : "");
  cprof_write_template (output, "%s</text></g>\n", label);
}

static void
write_legend (const CprofFlamePicture *flame, int y_px, CprofOutput *output)
{
  int x_px = MARGIN_PX;

  for (guint i = 0; i < flame->legend->len; i++)
    {
      const CprofFlameLegendEntry *entry = &g_array_index (flame->legend, CprofFlameLegendEntry, i);
      g_autofree char *key = cprof_text_printable (entry->key);
      g_autofree char *label = dup_shortened (key, MAX_KEY_CHARACTERS);
      int width_px = 16 + (int) ((double) g_utf8_strlen (label, -1) * CHARACTER_PX);

      if (x_px + width_px > WIDTH_PX - MARGIN_PX)
        break;
      cprof_output_printf (output,
                           "<g class=\"key\"><rect x=\"%d\" y=\"%d\" width=\"12\" height=\"12\" "
                           "rx=\"2\" fill=\"#%06x\"/><text x=\"%d\" y=\"%d\">",
                           x_px, y_px + 2, entry->rgb, x_px + 16, y_px + 12);
      cprof_write_template (output, "%s</text><title>%s</title></g>\n", label, key);
      x_px += width_px + 18;
    }
}

static int
height_px (const CprofFlamePicture *flame)
{
  return CAPTION_PX + (flame->legend->len > 0 ? LEGEND_PX : 0) + DETAILS_PX
         + (int) flame->n_rows * ROW_PX + MARGIN_PX;
}

/* Writes all that lies below the title, from @y_px down. */
static void
write_content (const CprofFlamePicture *flame, int y_px, CprofOutput *output)
{
  cprof_output_puts (output,
                     "<defs><pattern id=\"stripes\" width=\"6\" height=\"6\" "
                     "patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
                     "<rect width=\"2\" height=\"6\" fill-opacity=\"0.16\"/></pattern></defs>\n");
  cprof_output_printf (output, "<text class=\"caption\" x=\"%d\" y=\"%d\">", MARGIN_PX, y_px + 20);
  cprof_write_template (output, "%s</text>\n", flame->caption);
  y_px += CAPTION_PX;
  if (flame->legend->len > 0)
    {
      write_legend (flame, y_px + 2, output);
      y_px += LEGEND_PX;
    }
  cprof_output_printf (output, "<text class=\"details\" x=\"%d\" y=\"%d\"></text>\n", MARGIN_PX,
                       y_px + 14);

  cprof_output_printf (
      output, "<svg class=\"bars\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%u\">\n", MARGIN_PX,
      y_px + DETAILS_PX, WIDTH_PX - 2 * MARGIN_PX, flame->n_rows * ROW_PX);
  for (guint i = 0; i < flame->nodes->len; i++)
    write_bar (flame, g_array_index (flame->nodes, uint32_t, i), output);
  cprof_output_puts (output, "</svg>\n");
}

static void
open_svg (int height, CprofOutput *output)
{
  cprof_output_printf (output,
                       "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame\" width=\"%d\" "
                       "height=\"%d\">\n",
                       WIDTH_PX, height);
}

void
cprof_flame_picture_write_svg (const CprofFlamePicture *flame, CprofOutput *output)
{
  open_svg (height_px (flame), output);
  write_content (flame, 0, output);
  cprof_output_puts (output, "</svg>\n");
}

void
cprof_flame_picture_write_svg_document (const CprofFlamePicture *flame, const char *title,
                                        CprofOutput *output)
{
  g_autofree char *printable = cprof_text_printable (title);
  g_autofree char *heading = dup_shortened (printable, MAX_TITLE_CHARACTERS);

  cprof_output_puts (output, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
  open_svg (TITLE_PX + height_px (flame), output);
  cprof_write_template (output, "<title>%s</title>\n", title);
  cprof_output_printf (output, "<style><![CDATA[\n%s]]></style>\n", cprof_asset_flame_css);
  cprof_output_printf (output,
                       "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                       "<text class=\"title\" x=\"%d\" y=\"%d\">",
                       MARGIN_PX, TITLE_PX - 4);
  cprof_write_template (output, "%s</text>\n", heading);
  write_content (flame, TITLE_PX, output);
  cprof_output_printf (output, "<script><![CDATA[\n%s]]></script>\n</svg>\n", cprof_asset_flame_js);
}

static gboolean
write_summary (CprofExportJob *job, const CprofSummary *summary, GError **error)
{
  g_autofree char *title = cprof_export_dup_title (job);
  g_autoptr (CprofFlamePicture) flame = NULL;
  uint32_t source;

  if (!cprof_measure_pick (summary, job->options, &source, job->warnings, error))
    return FALSE;
  flame = cprof_flame_picture_new_for_source (job, summary, source, CPROF_SVG_MAX_BARS, error);
  if (flame != NULL)
    cprof_flame_picture_write_svg_document (flame, title, job->output);
  return flame != NULL;
}

const CprofWriterClass cprof_svg_writer = { .write_summary = write_summary };
