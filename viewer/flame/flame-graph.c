/* The flame graph widget: scrolls, zooms and picks the bars of a call tree. */
#include "flame/flame-graph.h"

#include "common/wording.h"

#include <glib/gi18n.h>
#include <math.h>

/* Picking a bar narrower than this zooms in on it. */
#define LEGIBLE_PX 8

struct _CprofFlameGraph
{
  CprofChart parent;

  CprofFlame flame;
  CprofFlameLook look;
  CprofNodeTooltipFunc tooltip;
  CprofPalette *palette;
  CprofMatch *match;
  gboolean skips_shared;
  uint32_t marked_site;
  uint32_t picked;               /* or CPROF_NONE */
  GtkAdjustment *adjustments[2]; /* by GtkOrientation */
};

enum
{
  PROP_HADJUSTMENT = 1,
  PROP_VADJUSTMENT,
  PROP_HSCROLL_POLICY,
  PROP_VSCROLL_POLICY,
};

G_DEFINE_FINAL_TYPE_WITH_CODE (CprofFlameGraph, cprof_flame_graph, CPROF_TYPE_CHART,
                               G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, NULL))

static double
max_scroll_px (CprofFlameGraph *self)
{
  return MAX (cprof_flame_full_height (&self->flame) - self->flame.height_px, 0);
}

/* A flame counts its scroll from the bottom, and a scroll bar from the top. */
static double
flip_scroll (CprofFlameGraph *self, double scroll_px)
{
  return self->flame.is_icicle ? scroll_px : max_scroll_px (self) - scroll_px;
}

static void
on_scrolled (CprofFlameGraph *self, GtkAdjustment *adjustment)
{
  self->flame.scroll_px = round (flip_scroll (self, gtk_adjustment_get_value (adjustment)));
  cprof_chart_repaint (self);
}

static void
settle (CprofFlameGraph *self)
{
  CprofFlame *flame = &self->flame;
  GtkAdjustment *adjustment = self->adjustments[GTK_ORIENTATION_VERTICAL];

  flame->scroll_px = CLAMP (flame->scroll_px, 0, max_scroll_px (self));
  if (adjustment != NULL)
    gtk_adjustment_configure (adjustment, flip_scroll (self, flame->scroll_px), 0,
                              max_scroll_px (self) + flame->height_px, flame->row_px,
                              flame->height_px, flame->height_px);
  cprof_chart_repaint (self);
}

static char *
dup_tooltip (CprofFlameGraph *self, uint32_t node)
{
  return self->tooltip != NULL ? self->tooltip (self->flame.tree, node, self->look.data)
                               : cprof_word_node_tooltip (self->flame.tree, node);
}

static void
pick (CprofFlameGraph *self, uint32_t node)
{
  g_autofree char *text = dup_tooltip (self, node);

  self->picked = node;
  cprof_chart_describe (self, text);
  gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit_by_name (self, "node-selected", node);
}

/* Picks @node, unless it is CPROF_NONE, and zooms and scrolls as far as it takes to see it. */
static void
go_to (CprofFlameGraph *self, uint32_t node)
{
  CprofFlame *flame = &self->flame;
  CprofRect rect;
  double out_px = 0;

  if (node == CPROF_NONE)
    return;
  /* A search may end on a shared frame. The next tree skips them again. */
  if (cprof_flame_skips (flame, node))
    g_clear_pointer (&flame->rows, g_free);
  if (cprof_flame_rect (flame, node).width < LEGIBLE_PX)
    {
      const CprofNode *nodes = flame->tree->nodes;
      uint32_t zoom = node;

      while (zoom != 0
             && nodes[node].total / nodes[nodes[zoom].parent].total * flame->width_px
                    > 2 * LEGIBLE_PX)
        zoom = nodes[zoom].parent;
      cprof_flame_graph_zoom_to (self, zoom);
    }
  rect = cprof_flame_rect (flame, node);
  if (rect.y < 0)
    out_px = rect.y - flame->row_px;
  else if (rect.y + rect.height > flame->height_px)
    out_px = rect.y + 2 * flame->row_px - flame->height_px;
  flame->scroll_px += flame->is_icicle ? out_px : -out_px;
  settle (self);
  pick (self, node);
}

static void
on_pressed (CprofFlameGraph *self, int n_press, double x_px, double y_px, GtkGestureSingle *gesture)
{
  uint32_t node = cprof_flame_hit (&self->flame, x_px, y_px);

  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (node == CPROF_NONE)
    return;
  pick (self, node);
  if (gtk_gesture_single_get_current_button (gesture) == GDK_BUTTON_SECONDARY)
    cprof_chart_open_menu (self, NULL, x_px, y_px);
  else
    cprof_flame_graph_zoom_to (self, node);
}

static gboolean
on_key_pressed (CprofFlameGraph *self, guint keyval, guint keycode, GdkModifierType state)
{
  const CprofFlame *flame = &self->flame;
  uint32_t node = self->picked != CPROF_NONE ? self->picked : flame->zoom;
  guint key = gdk_keyval_to_lower (keyval);
  int along =
      (key == GDK_KEY_Right || key == GDK_KEY_d) - (key == GDK_KEY_Left || key == GDK_KEY_a);
  int down = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);

  if (flame->tree == NULL || (state & (GDK_CONTROL_MASK | GDK_ALT_MASK | GDK_SUPER_MASK)))
    return FALSE;
  if (along != 0 || down != 0)
    go_to (self, cprof_flame_step (flame, node, along, flame->is_icicle ? down : -down));
  else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_space)
    cprof_flame_graph_zoom_to (self, node);
  else if (key == GDK_KEY_w || key == GDK_KEY_plus || key == GDK_KEY_s || key == GDK_KEY_minus)
    cprof_flame_graph_zoom_step (self, key == GDK_KEY_w || key == GDK_KEY_plus);
  else if (key == GDK_KEY_Home || (key == GDK_KEY_Escape && flame->zoom != 0))
    cprof_flame_graph_zoom_to (self, 0);
  else if (cprof_is_menu_key (keyval, state))
    {
      CprofRect rect = cprof_flame_rect (flame, node);

      pick (self, node);
      cprof_chart_open_menu (self, NULL, rect.x + rect.width / 2, rect.y + rect.height);
    }
  else
    return FALSE;
  return TRUE;
}

static void
cprof_flame_graph_resize (CprofChart *chart, int width_px, int height_px, double row_px)
{
  CprofFlameGraph *self = CPROF_FLAME_GRAPH (chart);

  self->flame.width_px = width_px;
  self->flame.height_px = height_px;
  self->flame.row_px = row_px + 3;
  settle (self);
}

static void
cprof_flame_graph_paint (CprofChart *chart, CprofCanvas *canvas)
{
  CprofFlameGraph *self = CPROF_FLAME_GRAPH (chart);

  if (self->flame.tree != NULL)
    cprof_bar_styles_update (&self->look.styles,
                             &(CprofBarStyleInputs){ self->flame.tree->catalog, self->palette,
                                                     self->match, canvas->theme,
                                                     self->marked_site });
  cprof_paint_flame (canvas, &self->flame, &self->look);
}

static void
cprof_flame_graph_overlay (CprofChart *chart, GtkSnapshot *snapshot)
{
  CprofFlameGraph *self = CPROF_FLAME_GRAPH (chart);
  g_autofree char *text = NULL;
  double x_px, y_px;
  uint32_t node;

  if (self->picked != CPROF_NONE)
    {
      CprofRect rect = cprof_flame_rect (&self->flame, self->picked);

      if (rect.width-- > 0)
        cprof_overlay_ring (self, snapshot, rect);
    }
  if (!cprof_chart_get_pointer (self, &x_px, &y_px)
      || (node = cprof_flame_hit (&self->flame, x_px, y_px)) == CPROF_NONE)
    return;
  cprof_overlay_fill (snapshot, cprof_flame_rect (&self->flame, node),
                      cprof_chart_get_canvas (self)->theme->text, 0.16);
  text = dup_tooltip (self, node);
  cprof_overlay_card (self, snapshot, text);
}

static void
cprof_flame_graph_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (id <= PROP_VADJUSTMENT)
    g_value_set_object (value, CPROF_FLAME_GRAPH (object)->adjustments[id - PROP_HADJUSTMENT]);
  else
    g_value_set_enum (value, GTK_SCROLL_MINIMUM);
}

static void
cprof_flame_graph_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  CprofFlameGraph *self = CPROF_FLAME_GRAPH (object);
  GtkAdjustment **slot;

  if (id > PROP_VADJUSTMENT)
    return;
  slot = &self->adjustments[id - PROP_HADJUSTMENT];
  if (*slot != NULL)
    g_signal_handlers_disconnect_by_data (*slot, self);
  g_set_object (slot, g_value_get_object (value));
  if (id == PROP_VADJUSTMENT && *slot != NULL)
    g_signal_connect_object (*slot, "value-changed", G_CALLBACK (on_scrolled), self,
                             G_CONNECT_SWAPPED);
}

static void
cprof_flame_graph_finalize (GObject *object)
{
  CprofFlameGraph *self = CPROF_FLAME_GRAPH (object);

  g_clear_object (&self->adjustments[0]);
  g_clear_object (&self->adjustments[1]);
  g_clear_pointer (&self->flame.tree, cprof_call_tree_unref);
  g_free (self->flame.rows);
  g_clear_pointer (&self->match, cprof_match_unref);
  cprof_palette_unref (self->palette);
  cprof_bar_styles_clear (&self->look.styles);
  G_OBJECT_CLASS (cprof_flame_graph_parent_class)->finalize (object);
}

static void
cprof_flame_graph_class_init (CprofFlameGraphClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  CprofChartClass *chart_class = CPROF_CHART_CLASS (klass);

  object_class->finalize = cprof_flame_graph_finalize;
  object_class->get_property = cprof_flame_graph_get_property;
  object_class->set_property = cprof_flame_graph_set_property;
  chart_class->resize = cprof_flame_graph_resize;
  chart_class->paint = cprof_flame_graph_paint;
  chart_class->overlay = cprof_flame_graph_overlay;
  g_object_class_override_property (object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property (object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property (object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property (object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
  g_signal_new ("node-selected", CPROF_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_UINT);
  g_signal_new ("zoom-changed", CPROF_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
}

static void
cprof_flame_graph_init (CprofFlameGraph *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  GtkGesture *click = gtk_gesture_click_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();

  self->flame.row_px = 1;
  self->skips_shared = TRUE;
  self->palette = cprof_palette_new (CPROF_COLOR_BY_NAME, NULL, 0);
  self->marked_site = self->picked = CPROF_NONE;
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), 0);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_pressed), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  gtk_widget_add_controller (widget, GTK_EVENT_CONTROLLER (click));
  gtk_widget_add_controller (widget, keys);
  gtk_widget_set_focusable (widget, TRUE);
  gtk_widget_set_hexpand (widget, TRUE);
  gtk_widget_set_vexpand (widget, TRUE);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Flame Graph"), -1);
}

GtkWidget *
cprof_flame_graph_new (void)
{
  return g_object_new (CPROF_TYPE_FLAME_GRAPH, NULL);
}

static void
update_rows (CprofFlameGraph *self)
{
  g_clear_pointer (&self->flame.rows, g_free);
  if (self->skips_shared && self->flame.tree != NULL)
    cprof_flame_skip_shared (&self->flame);
  if (self->picked != CPROF_NONE && cprof_flame_skips (&self->flame, self->picked))
    self->picked = CPROF_NONE;
  settle (self);
}

void
cprof_flame_graph_set_skips_shared (CprofFlameGraph *self, gboolean skips_shared)
{
  if (skips_shared == self->skips_shared)
    return;
  self->skips_shared = skips_shared;
  update_rows (self);
}

void
cprof_flame_graph_set_tree (CprofFlameGraph *self, CprofCallTree *tree)
{
  g_autoptr (CprofCallTree) old = self->flame.tree;
  gboolean carries = old != NULL && tree != NULL;
  uint32_t picked = CPROF_NONE;

  if (carries && self->picked != CPROF_NONE)
    picked = cprof_call_tree_carry (old, self->picked, tree);
  if (picked != CPROF_NONE && tree->nodes[picked].depth != old->nodes[self->picked].depth)
    picked = CPROF_NONE;
  self->picked = picked;
  self->flame.zoom = carries ? cprof_call_tree_carry (old, self->flame.zoom, tree) : 0;
  self->flame.tree = tree != NULL ? cprof_call_tree_ref (tree) : NULL;
  update_rows (self);
  g_signal_emit_by_name (self, "zoom-changed");
}

CprofCallTree *
cprof_flame_graph_get_tree (CprofFlameGraph *self)
{
  return self->flame.tree;
}

void
cprof_flame_graph_scroll_to_root (CprofFlameGraph *self)
{
  self->flame.scroll_px = 0;
  settle (self);
}

void
cprof_flame_graph_set_icicle (CprofFlameGraph *self, gboolean icicle)
{
  self->flame.is_icicle = icicle;
  settle (self);
}

void
cprof_flame_graph_set_shows_lines (CprofFlameGraph *self, gboolean shows_lines)
{
  self->look.shows_lines = shows_lines;
  cprof_chart_repaint (self);
}

void
cprof_flame_graph_set_palette (CprofFlameGraph *self, CprofPalette *palette)
{
  G_GNUC_UNUSED g_autoptr (CprofPalette) old = self->palette;

  self->palette = cprof_palette_ref (palette);
  cprof_chart_repaint (self);
}

void
cprof_flame_graph_set_match (CprofFlameGraph *self, CprofMatch *match)
{
  G_GNUC_UNUSED g_autoptr (CprofMatch) old = self->match;

  self->match = match != NULL ? cprof_match_ref (match) : NULL;
  cprof_chart_repaint (self);
}

void
cprof_flame_graph_set_marked_site (CprofFlameGraph *self, uint32_t site)
{
  self->marked_site = site;
  if (self->picked != CPROF_NONE && self->flame.tree->nodes[self->picked].site != site)
    self->picked = CPROF_NONE;
  cprof_chart_repaint (self);
}

void
cprof_flame_graph_set_funcs (CprofFlameGraph *self, CprofNodeColorFunc color,
                             CprofNodeTooltipFunc tooltip, gpointer data)
{
  self->look.color = color;
  self->look.data = data;
  self->tooltip = tooltip;
  cprof_chart_repaint (self);
}

void
cprof_flame_graph_zoom_to (CprofFlameGraph *self, uint32_t node)
{
  if (self->flame.tree == NULL || node >= self->flame.tree->n_nodes || node == self->flame.zoom)
    return;
  self->flame.zoom = node;
  cprof_chart_repaint (self);
  g_signal_emit_by_name (self, "zoom-changed");
}

uint32_t
cprof_flame_graph_get_zoom (CprofFlameGraph *self)
{
  return self->flame.zoom;
}

void
cprof_flame_graph_step_match (CprofFlameGraph *self, gboolean backwards)
{
  if (self->flame.tree != NULL && self->match != NULL)
    go_to (self,
           cprof_call_tree_next_match (self->flame.tree, self->match, self->picked, backwards));
}

void
cprof_flame_graph_zoom_step (CprofFlameGraph *self, gboolean inwards)
{
  const CprofCallTree *tree = self->flame.tree;
  uint32_t node = self->flame.zoom;

  if (tree == NULL)
    return;
  if (inwards && self->picked > node && self->picked < tree->nodes[node].end)
    node = self->picked;
  else
    {
      /* Skip bars of the same width, since zooming to one would change nothing on the screen. */
      while (node != CPROF_NONE && (inwards || node != 0)
             && tree->nodes[node].total == tree->nodes[self->flame.zoom].total)
        node = cprof_flame_step (&self->flame, node, 0, inwards ? 1 : -1);
    }
  cprof_flame_graph_zoom_to (self, node);
}

gboolean
cprof_flame_graph_locate (CprofFlameGraph *self, const char *name, graphene_rect_t *bounds)
{
  const CprofFlame *flame = &self->flame;
  double widest_px = 0;

  for (uint32_t node = 0; flame->tree != NULL && node != CPROF_NONE;
       node = cprof_flame_next_visible (flame, node))
    {
      CprofRect rect = cprof_flame_rect (flame, node);
      g_autofree char *label = cprof_word_node (flame->tree, node);

      if (rect.width > widest_px && g_str_equal (label, name))
        {
          widest_px = rect.width;
          graphene_rect_init (bounds, rect.x, rect.y, rect.width, rect.height);
        }
    }
  return widest_px > 0;
}
