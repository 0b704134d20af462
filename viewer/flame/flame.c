/* The geometry of a flame graph, and walks over its tree. */
#include "flame/flame.h"

#include "events/site-cache.h"

#include <math.h>

#define MARGIN_PX 6

static gboolean
is_frame (const CprofCallTree *tree, uint32_t node)
{
  return tree->nodes[node].site != CPROF_NONE
         && (cprof_catalog_site (tree->catalog, tree->nodes[node].site)->flags & CPROF_SITE_FRAME);
}

static gboolean
has_one_child_and_no_self (const CprofCallTree *tree, uint32_t node)
{
  const CprofNode *entry = &tree->nodes[node];

  return entry->end > node + 1 && entry[1].end == entry->end && !(entry->self > 0);
}

/* The first node from @from on that is own code; the number of nodes if none is. */
static uint32_t
find_own (const CprofCallTree *tree, uint32_t from)
{
  while (from < tree->n_nodes
         && !(is_frame (tree, from) && cprof_site_is_own (tree->catalog, tree->nodes[from].site)))
    from++;
  return from;
}

void
cprof_flame_skip_shared (CprofFlame *self)
{
  const CprofCallTree *tree = self->tree;
  uint32_t last_shared = 0, next_own = 0, own_end = 0;

  /* The last of the shared frames stays, to say where the graph starts. */
  while (has_one_child_and_no_self (tree, last_shared))
    last_shared++;
  self->rows = g_new0 (uint32_t, tree->n_nodes);
  self->last_row = 0;
  for (uint32_t node = 1; node < tree->n_nodes; node++)
    {
      const CprofNode *entry = &tree->nodes[node];
      gboolean starts_thread = FALSE;

      if (node >= own_end)
        {
          next_own = find_own (tree, MAX (next_own, node));
          if (next_own == node)
            own_end = entry->end;
          starts_thread = next_own > node && next_own < entry->end && !(entry->self > 0);
        }
      self->rows[node] = self->rows[entry->parent]
                         + !(is_frame (tree, node) && (node < last_shared || starts_thread));
      self->last_row = MAX (self->last_row, self->rows[node]);
    }
}

double
cprof_flame_full_height (const CprofFlame *self)
{
  if (self->tree == NULL)
    return 0;
  return ((self->rows != NULL ? self->last_row : self->tree->max_depth) + 1.0) * self->row_px
         + 2 * MARGIN_PX;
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
  double from_root_px = MARGIN_PX + cprof_flame_row (self, node) * self->row_px - self->scroll_px;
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
      if (cprof_flame_row (self, node) > last_depth || cprof_flame_rect (self, node).width < 1)
        node = nodes[node].end;
      else if (cprof_flame_row (self, node) < first_depth || cprof_flame_skips (self, node))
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

static uint32_t
find_heaviest_child (const CprofNode *nodes, uint32_t node)
{
  uint32_t found = CPROF_NONE;

  for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
    if (found == CPROF_NONE || nodes[child].total > nodes[found].total)
      found = child;
  return found;
}

uint32_t
cprof_flame_step (const CprofFlame *self, uint32_t node, int along, int deeper)
{
  const CprofNode *nodes = self->tree->nodes;

  if (deeper != 0)
    {
      do
        node = deeper < 0 ? nodes[node].parent : find_heaviest_child (nodes, node);
      while (node != CPROF_NONE && cprof_flame_skips (self, node));
      return node;
    }
  for (int64_t i = (int64_t) node + along; i >= 0 && i < self->tree->n_nodes; i += along)
    if (cprof_flame_row (self, i) == cprof_flame_row (self, node) && !cprof_flame_skips (self, i))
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
