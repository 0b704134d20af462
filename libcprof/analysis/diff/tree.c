/* The differential call tree, and its colours. */
#include "analysis/diff/grid.h"

#include "events/own-code.h"

#include <math.h>

/* All the nodes of both trees that have one path of names. */
typedef struct Path Path;
struct Path
{
  const Path *parent;
  const char *name; /* interned */
  double total[2];
  double self[2];
};

static guint
hash_path (gconstpointer data)
{
  const Path *path = data;

  return g_direct_hash (path->parent) * 31 + g_direct_hash (path->name);
}

static gboolean
equal_paths (gconstpointer a, gconstpointer b)
{
  const Path *x = a;
  const Path *y = b;

  return x->parent == y->parent && x->name == y->name;
}

static const char *
intern_name (const CprofDiff *diff, const CprofCallTree *tree, uint32_t node, GStringChunk *strings)
{
  const CprofSite *site;
  g_autofree char *name = NULL;
  g_autofree char *key = NULL;

  if (tree->nodes[node].site == CPROF_NONE)
    return g_string_chunk_insert_const (strings, cprof_call_tree_name (tree, node));
  site = cprof_catalog_site (tree->catalog, tree->nodes[node].site);
  name = cprof_diff_dup_name (diff, site);
  key = g_strconcat (name, "\n", site->subsystem, NULL);
  return g_string_chunk_insert_const (strings, key);
}

/* Skips the preloaded library's hooks, which one of the runs may have been recorded without. */
static uint32_t
find_caller (const CprofCallTree *tree, uint32_t node)
{
  do
    node = tree->nodes[node].parent;
  while (tree->nodes[node].site != CPROF_NONE
         && cprof_module_is_preloaded (
             cprof_catalog_site (tree->catalog, tree->nodes[node].site)->module));
  return node;
}

/* Adds @tree's weights to @paths, and returns the path of each node; g_free() the list. */
static Path **
add_paths (const CprofDiff *diff, GHashTable *paths, GStringChunk *strings,
           const CprofCallTree *tree, int side)
{
  Path **by_node = g_new (Path *, tree->n_nodes);

  for (uint32_t i = 0; i < tree->n_nodes; i++)
    {
      const CprofNode *node = &tree->nodes[i];
      Path key = { i > 0 ? by_node[find_caller (tree, i)] : NULL,
                   intern_name (diff, tree, i, strings) };
      Path *path = g_hash_table_lookup (paths, &key);

      if (path == NULL)
        g_hash_table_add (paths, path = g_memdup2 (&key, sizeof key));
      path->total[side] += node->total;
      path->self[side] += node->self;
      by_node[i] = path;
    }
  return by_node;
}

static void
match_trees (CprofDiffTree *self, const CprofDiff *diff, const CprofCallTree *before, double scale)
{
  g_autoptr (GHashTable) paths = g_hash_table_new_full (hash_path, equal_paths, g_free, NULL);
  g_autoptr (GStringChunk) strings = g_string_chunk_new (4096);
  g_autofree Path **old_paths = add_paths (diff, paths, strings, before, 0);
  g_autofree Path **new_paths = add_paths (diff, paths, strings, self->tree, 1);

  self->before_total = g_new (double, self->tree->n_nodes);
  self->before_self = g_new (double, self->tree->n_nodes);

  /* Line numbers change between builds, so a function's old weight is split among its lines in
   * proportion to their new weights. */
  for (uint32_t i = 0; i < self->tree->n_nodes; i++)
    {
      const CprofNode *node = &self->tree->nodes[i];
      const Path *path = new_paths[i];
      double share = path->total[1] > 0 ? node->total / path->total[1] : 1;

      self->before_total[i] = path->total[0] * scale * share;
      self->before_self[i] =
          path->self[0] * scale * (path->self[1] > 0 ? node->self / path->self[1] : share);
    }
  for (uint32_t i = 0; i < before->n_nodes; i++)
    if (old_paths[i]->total[1] == 0)
      self->vanished += before->nodes[i].self * scale;
}

CprofDiffTree *
cprof_diff_tree_new (const CprofDiff *diff, guint table, const CprofCallTreeOptions *options,
                     const CprofProgress *progress, GError **error)
{
  const CprofDiffTable *chosen = &g_array_index (diff->tables, CprofDiffTable, table);
  CprofCallTreeOptions own = *options;
  g_autoptr (CprofCallTree) before = NULL;
  CprofCallTree *after;
  CprofDiffTree *self;

  own.source = chosen->typical_source[0];
  before = cprof_call_tree_new (chosen->typical[0], &own, progress, error);
  if (before == NULL)
    return NULL;
  own.source = chosen->typical_source[1];
  after = cprof_call_tree_new (chosen->typical[1], &own, progress, error);
  if (after == NULL)
    return NULL;

  self = g_atomic_rc_box_new0 (CprofDiffTree);
  self->tree = after;
  match_trees (self, diff, before, chosen->typical_scale);
  return self;
}

static void
clear_tree (gpointer data)
{
  CprofDiffTree *self = data;

  cprof_call_tree_unref (self->tree);
  g_free (self->before_total);
  g_free (self->before_self);
}

void
cprof_diff_tree_unref (CprofDiffTree *self)
{
  g_atomic_rc_box_release_full (self, clear_tree);
}

double
cprof_diff_tree_change (const CprofDiffTree *self, uint32_t node)
{
  double total = self->tree->nodes[node].total;

  if (self->before_total[node] == 0)
    return total > 0 ? INFINITY : 0;
  return total / self->before_total[node] - 1;
}

uint32_t
cprof_diff_color (double change, gboolean dark)
{
  /* For a light and a dark page: no change, shrinkage and growth. */
  static const uint32_t colors[2][3] = { { 0xdcdcdc, 0x3d8fd9, 0xf07c0a },
                                         { 0x55555a, 0x4a9fe8, 0xf58a1f } };
  const uint32_t *row = colors[dark != FALSE];
  double doublings = change > -1 ? fabs (log2 (1 + change)) : change <= -1;
  /* Steep at first, so that a fifth more is plain, while a few per cent stay grey. */
  double strength = pow (CLAMP ((doublings - 0.03) / 0.97, 0, 1), 0.6);
  uint32_t rgb = 0;

  for (int shift = 0; shift < 24; shift += 8)
    {
      double from = (row[0] >> shift) & 0xff;
      double to = (row[change > 0 ? 2 : 1] >> shift) & 0xff;

      rgb |= (uint32_t) lround (from + (to - from) * strength) << shift;
    }
  return rgb;
}
