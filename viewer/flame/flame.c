/* The geometry of a flame graph, and walks over its tree. */
#include "flame/flame.h"

#include <math.h>

#define MARGIN_PX 6

double
cprof_flame_full_height (const CprofFlame *self)
{
  return self->tree != NULL ? (self->tree->max_depth + 1.0) * self->row_px + 2 * MARGIN_PX : 0;
}

static double
weight_x (const CprofFlame *self, double weight)
{
  const CprofNode *zoom = &self->tree->nodes[self->zoom];
  double share = zoom->total > 0 ? (weight - zoom->offset) / zoom->total : 0;

  return round (MARGIN_PX + CLAMP (share, 0, 1) * (self->width_px - 2 * MARGIN_PX));
}

CprofRect
cprof_flame_rect (const CprofFlame *self, uint32_t node)
{
  const CprofNode *entry = &self->tree->nodes[node];
  double from_root_px = MARGIN_PX + entry->depth * self->row_px - self->scroll_px;
  double left = weight_x (self, entry->offset);

  return (CprofRect){ left,
                      self->is_icicle ? from_root_px
                                      : self->height_px - from_root_px - self->row_px,
                      weight_x (self, entry->offset + entry->total) - left, self->row_px - 1 };
}

uint32_t
cprof_flame_next_visible (const CprofFlame *self, uint32_t node)
{
  const CprofNode *nodes = self->tree->nodes;
  double first_depth = floor ((self->scroll_px - MARGIN_PX) / self->row_px);
  double last_depth = (self->scroll_px + self->height_px) / self->row_px;

  for (node++; node < self->tree->n_nodes;)
    {
      if (nodes[node].depth > last_depth || cprof_flame_rect (self, node).width < 1)
        node = nodes[node].end;
      else if (nodes[node].depth < first_depth)
        node++;
      else
        return node;
    }
  return CPROF_NONE;
}

uint32_t
cprof_flame_hit (const CprofFlame *self, double x_px, double y_px)
{
  for (uint32_t node = 0; self->tree != NULL && node != CPROF_NONE;
       node = cprof_flame_next_visible (self, node))
    {
      CprofRect rect = cprof_flame_rect (self, node);

      if (x_px >= rect.x && x_px < rect.x + rect.width && y_px >= rect.y
          && y_px < rect.y + self->row_px)
        return node;
    }
  return CPROF_NONE;
}

uint32_t
cprof_call_tree_step (const CprofCallTree *tree, uint32_t node, int along, int deeper)
{
  const CprofNode *nodes = tree->nodes;
  uint32_t found = CPROF_NONE;

  if (deeper < 0)
    return nodes[node].parent;
  if (deeper > 0)
    {
      for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
        if (found == CPROF_NONE || nodes[child].total > nodes[found].total)
          found = child;
      return found;
    }
  for (int64_t i = (int64_t) node + along; i >= 0 && i < tree->n_nodes; i += along)
    if (nodes[i].depth == nodes[node].depth)
      return i;
  return CPROF_NONE;
}

static gboolean
comes_before (const CprofCallTree *tree, uint32_t a, uint32_t b, gboolean backwards)
{
  double a_total = tree->nodes[a].total;
  double b_total = tree->nodes[b].total;

  return a != b && (a_total != b_total ? a_total > b_total : a < b) != backwards;
}

uint32_t
cprof_call_tree_next_match (const CprofCallTree *tree, const CprofMatch *match, uint32_t node,
                            gboolean backwards)
{
  uint32_t first = CPROF_NONE;
  uint32_t next = CPROF_NONE;

  for (uint32_t i = 1; i < tree->n_nodes; i++)
    {
      if (tree->nodes[i].site == CPROF_NONE || !cprof_match_has (match, tree->nodes[i].site))
        continue;
      if (first == CPROF_NONE || comes_before (tree, i, first, backwards))
        first = i;
      if (node != CPROF_NONE && comes_before (tree, node, i, backwards)
          && (next == CPROF_NONE || comes_before (tree, i, next, backwards)))
        next = i;
    }
  return next != CPROF_NONE ? next : first;
}

/* Several lines of one function share a name, so the same site wins. */
static uint32_t
find_like_child (const CprofCallTree *to, uint32_t parent, const CprofCallTree *from, uint32_t node)
{
  const char *name = cprof_call_tree_name (from, node);
  uint32_t found = CPROF_NONE;

  for (uint32_t child = parent + 1; child < to->nodes[parent].end; child = to->nodes[child].end)
    {
      if (to->catalog == from->catalog && to->nodes[child].site == from->nodes[node].site)
        return child;
      if (found == CPROF_NONE && g_str_equal (cprof_call_tree_name (to, child), name))
        found = child;
    }
  return found;
}

uint32_t
cprof_call_tree_carry (const CprofCallTree *from, uint32_t node, const CprofCallTree *to)
{
  uint32_t depth = from->nodes[node].depth;
  g_autofree uint32_t *path = g_new0 (uint32_t, depth + 1);
  uint32_t reached = 0;

  for (; node != 0; node = from->nodes[node].parent)
    path[from->nodes[node].depth] = node;
  for (uint32_t i = 1; i <= depth; i++)
    {
      uint32_t child = find_like_child (to, reached, from, path[i]);

      if (child == CPROF_NONE)
        break;
      reached = child;
    }
  return reached;
}
