/* Paints the nodes of a call tree that are in sight. */
#include "flame/paint.h"

#include "common/wording.h"

#include <glib/gi18n.h>

#define DETAIL_MIN_PX 72

static char *
dup_detail (const CprofCallTree *tree, uint32_t node, gboolean shows_lines)
{
  const CprofNode *entry = &tree->nodes[node];
  g_autofree char *share = NULL;
  double whole = tree->nodes[0].total + tree->unsampled;
  const CprofSite *site;

  if (entry->site == CPROF_NONE)
    return cprof_word_weight_and_share (entry->total, whole, tree->unit);
  share = cprof_word_share (entry->total, whole);
  site = cprof_catalog_site (tree->catalog, entry->site);
  if (shows_lines && site->line > 0 && (site->flags & CPROF_SITE_FRAME))
    /* Translators: a line of source and its share of the samples, on a bar. Keep it short. */
    return g_strdup_printf (site->flags & CPROF_SITE_INLINED ? _ ("inlined, line %u · %s")
                                                             : _ ("line %u · %s"),
                            site->line, share);
  return g_steal_pointer (&share);
}

static CprofBarStyle
node_style (CprofCanvas *canvas, const CprofFlame *flame, CprofFlameLook *look, uint32_t node)
{
  const CprofCallTree *tree = flame->tree;
  uint32_t site = tree->nodes[node].site;
  CprofBarStyle style =
      look->color == NULL
          ? cprof_bar_styles_get (&look->styles, site)
          : cprof_bar_styles_mix (&look->styles, site,
                                  look->color (tree, node, canvas->theme->is_dark, look->data));

  /* The callers of the zoomed node are wider than they can be drawn. */
  if (tree->nodes[node].depth < tree->nodes[flame->zoom].depth)
    return cprof_bar_style_of_rgb (cprof_rgb_mix (style, canvas->theme->background, 150))
           | (style & (CPROF_BAR_STRIPED | CPROF_BAR_MARKED | CPROF_BAR_DIMMED));
  return style;
}

static void
paint_node (CprofCanvas *canvas, const CprofFlame *flame, CprofFlameLook *look, uint32_t node)
{
  CprofRect rect = cprof_flame_rect (flame, node);
  CprofBarStyle style = node_style (canvas, flame, look, node);
  gboolean has_edge = rect.width >= CPROF_BAR_EDGE_MIN_PX;
  g_autofree char *detail = NULL;
  g_autofree char *name = NULL;

  rect.width -= has_edge;
  cprof_canvas_fill (canvas, rect, style & CPROF_BAR_RGB);
  if (has_edge)
    cprof_paint_bar_trim (canvas, rect, style);
  if (rect.width >= DETAIL_MIN_PX)
    detail = dup_detail (flame->tree, node, look->shows_lines);
  if (rect.width < CPROF_BAR_LABEL_MIN_PX)
    return;
  name = cprof_word_node (flame->tree, node);
  cprof_paint_bar_label (canvas, rect, style, name, detail);
}

void
cprof_paint_flame (CprofCanvas *canvas, const CprofFlame *flame, CprofFlameLook *look)
{
  cprof_canvas_fill (canvas, (CprofRect){ 0, 0, flame->width_px, flame->height_px },
                     canvas->theme->background);
  for (uint32_t node = 0; flame->tree != NULL && node != CPROF_NONE;
       node = cprof_flame_next_visible (flame, node))
    paint_node (canvas, flame, look, node);
}
