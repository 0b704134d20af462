/* Builds a call tree from a summary's paths or stacks: transforms, inverts, merges, lays out. */
#include "analysis/call-tree.h"

#include "events/stack-mapper.h"
#include "util/pair-map.h"

#define MAX_NODES (1 << 23)
#define STEPS_PER_UPDATE (1 << 16)

/* A node before the layout. Its parent has a lower index, and node 0 is the root. */
typedef struct
{
  uint32_t parent;
  uint32_t site;
  uint32_t depth;
  double self;
  double total;
} Draft;

typedef struct
{
  CprofCatalog *catalog;
  uint32_t *functions; /* of each site; sections of one name share one */
  const CprofProgress *progress;
  GError **error;
  uint64_t n_steps;
  gboolean is_pruned;
} Build;

typedef struct
{
  GArray *nodes;
  CprofPairMap children;
} Drafts;

static void
clear_drafts (Drafts *drafts)
{
  g_clear_pointer (&drafts->nodes, g_array_unref);
  cprof_pair_map_clear (&drafts->children);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Drafts, clear_drafts)

static Drafts
new_drafts (void)
{
  Drafts drafts = { g_array_new (FALSE, FALSE, sizeof (Draft)) };
  Draft root = { CPROF_NONE, CPROF_NONE };

  g_array_append_val (drafts.nodes, root);
  return drafts;
}

static Draft *
draft_at (const Drafts *drafts, uint32_t index)
{
  return &g_array_index (drafts->nodes, Draft, index);
}

static gboolean
step (Build *build)
{
  return ++build->n_steps % STEPS_PER_UPDATE != 0
         || cprof_progress_update (build->progress, -1, build->error);
}

static uint32_t
append_draft (Drafts *drafts, uint32_t parent, uint32_t site, double self)
{
  Draft draft = { parent, site, draft_at (drafts, parent)->depth + 1, self };

  g_array_append_val (drafts->nodes, draft);
  return drafts->nodes->len - 1;
}

/* Most nodes come right after their parent, and those are left out of the map. */
static gboolean
is_next_child (const Drafts *drafts, uint32_t parent, uint32_t site)
{
  return parent + 1 < drafts->nodes->len && draft_at (drafts, parent + 1)->parent == parent
         && draft_at (drafts, parent + 1)->site == site;
}

static uint32_t
find_child (Build *build, Drafts *drafts, uint32_t parent, uint32_t site)
{
  uint32_t child;

  if (drafts->nodes->len >= MAX_NODES)
    {
      if (parent != 0 && draft_at (drafts, parent)->site == CPROF_NONE)
        return parent;
      if (!is_next_child (drafts, parent, site)
          && cprof_pair_map_find (&drafts->children, parent, site) == CPROF_NONE)
        site = CPROF_NONE;
    }
  build->is_pruned |= site == CPROF_NONE;
  child = parent + 1;
  if (child < drafts->nodes->len && !is_next_child (drafts, parent, site))
    child = cprof_pair_map_add (&drafts->children, parent, site, drafts->nodes->len);
  return child < drafts->nodes->len ? child : append_draft (drafts, parent, site, 0);
}

static void
sum_totals (Drafts *drafts)
{
  for (guint i = drafts->nodes->len; i-- > 0;)
    {
      Draft *draft = draft_at (drafts, i);

      draft->total += draft->self;
      if (i > 0)
        draft_at (drafts, draft->parent)->total += draft->total;
    }
}

/* CPROF_NONE wraps to the root's index. */
static Drafts
read_source (Build *build, const CprofSummary *summary, uint32_t source)
{
  Drafts drafts = new_drafts ();

  if (source == CPROF_SOURCE_SECTIONS)
    for (guint i = 0; i < summary->paths->len; i++)
      {
        const CprofPath *path = &g_array_index (summary->paths, CprofPath, i);

        build->is_pruned |= path->site == CPROF_NONE;
        append_draft (&drafts, path->parent + 1, path->site, (double) MAX (path->self_ns, 0));
      }
  else if (source < summary->events->len)
    {
      const GArray *weights =
          g_array_index (summary->events, CprofEventStats, source).stack_weights;

      for (guint i = 0; i < weights->len; i++)
        {
          const CprofStack *stack = cprof_catalog_stack (summary->catalog, i);

          append_draft (&drafts, stack->parent + 1, stack->site,
                        g_array_index (weights, double, i));
        }
    }
  sum_totals (&drafts);
  return drafts;
}

static guint
hash_section (gconstpointer key)
{
  const CprofSite *site = key;

  return g_direct_hash (site->name) * 31 + g_direct_hash (site->subsystem);
}

static gboolean
same_section (gconstpointer a, gconstpointer b)
{
  const CprofSite *x = a, *y = b;

  return x->name == y->name && x->subsystem == y->subsystem;
}

static uint32_t *
list_functions (CprofCatalog *catalog, uint32_t n_sites)
{
  g_autoptr (GHashTable) sections = g_hash_table_new (hash_section, same_section);
  uint32_t *functions = g_new (uint32_t, n_sites);

  for (uint32_t i = 0; i < n_sites; i++)
    {
      const CprofSite *site = cprof_catalog_site (catalog, i);
      const CprofSite *first = site;

      if (!(site->flags & CPROF_SITE_FRAME)
          && (first = g_hash_table_lookup (sections, site)) == NULL)
        g_hash_table_add (sections, (gpointer) (first = site));
      functions[i] = first->function;
    }
  return functions;
}

static uint32_t
function_of (const Build *build, uint32_t site)
{
  return site == CPROF_NONE ? CPROF_NONE : build->functions[site];
}

/* Each pass fills @out from the nodes of @in that have weight. It returns FALSE on an error. */

static gboolean
transform (Build *build, const CprofCallTreeOptions *options, const Drafts *in, Drafts *out)
{
  g_autoptr (CprofCatalog) view = cprof_transforms_new_view (options->transforms, build->catalog);
  g_autoptr (CprofStackMapper) mapper =
      cprof_stack_mapper_new (options->transforms, view, view, TRUE, build->error);
  g_autofree uint32_t *stacks = g_new0 (uint32_t, in->nodes->len);

  if (mapper == NULL)
    return FALSE;
  stacks[0] = CPROF_NONE;
  for (guint i = 1; i < in->nodes->len; i++)
    {
      const Draft *draft = draft_at (in, i);

      stacks[i] = stacks[draft->parent];
      if (draft->total > 0 && draft->site != CPROF_NONE)
        stacks[i] = cprof_catalog_intern_stack (view, stacks[i], draft->site);
    }
  for (guint i = 1; i < in->nodes->len; i++)
    {
      stacks[i] = draft_at (in, i)->self > 0 ? cprof_stack_mapper_map (mapper, stacks[i])
                                             : CPROF_STACK_DROPPED;
      if (!step (build))
        return FALSE;
    }

  /* Each stack of the view becomes the node after its number, and CPROF_NONE wraps to the root. */
  for (uint32_t i = 0; i < cprof_catalog_n_stacks (view); i++)
    append_draft (out, cprof_catalog_stack (view, i)->parent + 1,
                  cprof_catalog_stack (view, i)->site, 0);
  for (guint i = 1; i < in->nodes->len; i++)
    if (stacks[i] != CPROF_STACK_DROPPED)
      {
        uint32_t target = stacks[i] + 1;

        if (draft_at (in, i)->site == CPROF_NONE)
          target = find_child (build, out, target, CPROF_NONE);
        draft_at (out, target)->self += draft_at (in, i)->self;
      }
  return TRUE;
}

static gboolean
invert (Build *build, const CprofCallTreeOptions *options, const Drafts *in, Drafts *out)
{
  for (guint i = 0; i < in->nodes->len; i++)
    if (draft_at (in, i)->self > 0)
      {
        uint32_t target = 0;

        for (uint32_t node = i; node != 0; node = draft_at (in, node)->parent)
          {
            target = find_child (build, out, target, draft_at (in, node)->site);
            if (!step (build))
              return FALSE;
          }
        draft_at (out, target)->self += draft_at (in, i)->self;
      }
  return TRUE;
}

/* The weight of one site within a merged node. */
typedef struct
{
  uint32_t node;
  uint32_t site;
  double total;
} Share;

/* Gives each merged node the site with the most weight in it. */
static void
pick_heaviest_sites (const Drafts *in, const uint32_t *targets, Drafts *out)
{
  g_autoptr (GArray) shares = g_array_new (FALSE, FALSE, sizeof (Share));
  g_autofree double *best = g_new0 (double, out->nodes->len);
  g_auto (CprofPairMap) numbers = { 0 };

  for (guint i = 1; i < in->nodes->len; i++)
    {
      const Draft *draft = draft_at (in, i);
      Draft *target = draft_at (out, targets[i]);
      Share share = { targets[i], draft->site, 0 };
      uint32_t number;

      if (!(draft->total > 0) || target->site == CPROF_NONE)
        continue;
      if (draft->total == target->total)
        {
          target->site = draft->site;
          continue;
        }
      number = cprof_pair_map_add (&numbers, share.node, share.site, shares->len);
      if (number == shares->len)
        g_array_append_val (shares, share);
      g_array_index (shares, Share, number).total += draft->total;
      if (g_array_index (shares, Share, number).total > best[share.node])
        {
          best[share.node] = g_array_index (shares, Share, number).total;
          target->site = share.site;
        }
    }
}

static gboolean
merge_functions (Build *build, const CprofCallTreeOptions *options, const Drafts *in, Drafts *out)
{
  g_autofree uint32_t *targets = g_new0 (uint32_t, in->nodes->len);

  for (guint i = 0; i < in->nodes->len; i++)
    {
      const Draft *draft = draft_at (in, i);

      if (i > 0 && draft->total > 0)
        targets[i] =
            find_child (build, out, targets[draft->parent], function_of (build, draft->site));
      draft_at (out, targets[i])->self += draft->self;
      draft_at (out, targets[i])->total += draft->total;
      if (!step (build))
        return FALSE;
    }
  pick_heaviest_sites (in, targets, out);
  for (guint i = 0; i < out->nodes->len; i++)
    draft_at (out, i)->total = 0;
  return TRUE;
}

typedef struct
{
  CprofCatalog *catalog;
  const Drafts *drafts;
} Sorting;

static int
compare_siblings (gconstpointer a, gconstpointer b, gpointer data)
{
  const Sorting *sorting = data;
  uint32_t first = draft_at (sorting->drafts, *(const uint32_t *) a)->site;
  uint32_t second = draft_at (sorting->drafts, *(const uint32_t *) b)->site;
  const CprofSite *x, *y;

  if (first == CPROF_NONE || second == CPROF_NONE)
    return CPROF_COMPARE (first, second);
  x = cprof_catalog_site (sorting->catalog, first);
  y = cprof_catalog_site (sorting->catalog, second);
  return strcmp (x->name, y->name) ?: g_strcmp0 (x->file, y->file) ?: CPROF_COMPARE (x->line, y->line);
}

static void
lay_out (CprofCallTree *tree, const Drafts *drafts)
{
  guint n_drafts = drafts->nodes->len;
  g_autofree uint32_t *sizes = g_new0 (uint32_t, n_drafts);      /* of subtrees, less their roots */
  g_autofree uint32_t *starts = g_new0 (uint32_t, n_drafts + 1); /* of each one's children */
  g_autofree uint32_t *children = g_new (uint32_t, n_drafts);
  g_autofree uint32_t *places = g_new0 (uint32_t, n_drafts);
  Sorting sorting = { tree->catalog, drafts };

  for (guint i = n_drafts - 1; i > 0; i--)
    if (draft_at (drafts, i)->total > 0)
      {
        sizes[draft_at (drafts, i)->parent] += sizes[i] + 1;
        starts[draft_at (drafts, i)->parent]++;
      }
  for (guint i = 0; i < n_drafts; i++)
    starts[i + 1] += starts[i];
  for (guint i = n_drafts - 1; i > 0; i--)
    if (draft_at (drafts, i)->total > 0)
      children[--starts[draft_at (drafts, i)->parent]] = i;

  tree->n_nodes = sizes[0] + 1;
  tree->nodes = g_new (CprofNode, tree->n_nodes);
  tree->nodes[0] = (CprofNode){
    CPROF_NONE,
    CPROF_NONE,
    tree->n_nodes,
    0,
    0,
    draft_at (drafts, 0)->total,
    draft_at (drafts, 0)->self,
  };
  for (guint i = 0; i < n_drafts; i++)
    {
      uint32_t n_children = starts[i + 1] - starts[i];
      uint32_t place = places[i] + 1;
      double offset = tree->nodes[places[i]].offset;

      if (n_children > 1)
        g_qsort_with_data (children + starts[i], (int) n_children, sizeof *children,
                           compare_siblings, &sorting);
      for (uint32_t k = starts[i]; k < starts[i + 1]; k++)
        {
          const Draft *child = draft_at (drafts, children[k]);
          uint32_t end = place + sizes[children[k]] + 1;

          tree->nodes[place] = (CprofNode){
            child->site, places[i], end, child->depth, offset, child->total, child->self,
          };
          tree->max_depth = MAX (tree->max_depth, child->depth);
          places[children[k]] = place;
          offset += child->total;
          place = end;
        }
    }
}

CprofCallTree *
cprof_call_tree_new (const CprofSummary *summary, const CprofCallTreeOptions *options,
                     const CprofProgress *progress, GError **error)
{
  const struct
  {
    gboolean wanted;
    gboolean (*run) (Build *, const CprofCallTreeOptions *, const Drafts *, Drafts *);
  } passes[] = {
    { options->transforms != NULL && options->transforms->steps->len > 0, transform },
    { options->bottom_up, invert },
    { options->by_function, merge_functions },
  };
  CprofCatalog *catalog = summary->catalog;
  g_autofree uint32_t *functions = list_functions (catalog, cprof_catalog_n_sites (catalog));
  Build build = { catalog, functions, progress, error };
  g_auto (Drafts) drafts = read_source (&build, summary, options->source);
  CprofCallTree *tree;

  for (size_t i = 0; i < G_N_ELEMENTS (passes); i++)
    if (passes[i].wanted)
      {
        g_auto (Drafts) in = drafts;

        drafts = new_drafts ();
        if (!passes[i].run (&build, options, &in, &drafts))
          return NULL;
        cprof_pair_map_clear (&drafts.children);
        sum_totals (&drafts);
      }

  tree = g_atomic_rc_box_new0 (CprofCallTree);
  tree->catalog = cprof_catalog_ref (catalog);
  tree->unit = options->source < summary->events->len
                   ? cprof_catalog_event (catalog, options->source)->unit
                   : CPROF_UNIT_NS;
  tree->is_pruned = build.is_pruned;
  lay_out (tree, &drafts);
  return tree;
}

CprofCallTree *
cprof_call_tree_join (CprofCallTree *const *trees, const char *const *names, size_t n_trees)
{
  CprofCallTree *tree = g_atomic_rc_box_new0 (CprofCallTree);
  GArray *nodes = g_array_new (FALSE, FALSE, sizeof (CprofNode));
  CprofNode root = { CPROF_NONE, CPROF_NONE };

  tree->catalog = cprof_catalog_ref (trees[0]->catalog);
  tree->unit = trees[0]->unit;
  tree->names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_array_append_val (nodes, root);
  for (size_t t = 0; t < n_trees; t++)
    {
      uint32_t first = nodes->len;

      if (!(trees[t]->nodes[0].total > 0))
        continue;
      for (uint32_t i = 0; i < trees[t]->n_nodes; i++)
        {
          CprofNode node = trees[t]->nodes[i];

          node.parent = i > 0 ? node.parent + first : 0;
          node.end += first;
          node.depth++;
          node.offset += root.total;
          g_array_append_val (nodes, node);
        }
      g_hash_table_insert (tree->names, GUINT_TO_POINTER (first), g_strdup (names[t]));
      root.total += trees[t]->nodes[0].total;
      tree->max_depth = MAX (tree->max_depth, trees[t]->max_depth + 1);
      tree->is_pruned |= trees[t]->is_pruned;
    }
  root.end = tree->n_nodes = nodes->len;
  g_array_index (nodes, CprofNode, 0) = root;
  tree->nodes = (CprofNode *) (void *) g_array_free (nodes, FALSE);
  return tree;
}

CprofCallTree *
cprof_call_tree_ref (CprofCallTree *tree)
{
  return g_atomic_rc_box_acquire (tree);
}

static void
clear_tree (gpointer data)
{
  CprofCallTree *tree = data;

  g_free (tree->nodes);
  g_clear_pointer (&tree->names, g_hash_table_unref);
  cprof_catalog_unref (tree->catalog);
}

void
cprof_call_tree_unref (CprofCallTree *tree)
{
  g_atomic_rc_box_release_full (tree, clear_tree);
}

const char *
cprof_call_tree_name (const CprofCallTree *tree, uint32_t node)
{
  if (tree->nodes[node].site != CPROF_NONE)
    return cprof_catalog_site (tree->catalog, tree->nodes[node].site)->name;
  if (tree->names != NULL && g_hash_table_contains (tree->names, GUINT_TO_POINTER (node)))
    return g_hash_table_lookup (tree->names, GUINT_TO_POINTER (node));
  return node == 0 ? "all" : "[other]";
}

double
cprof_call_tree_matched (const CprofCallTree *tree, const CprofMatch *match)
{
  double weight = 0;

  for (uint32_t i = 1; i < tree->n_nodes;)
    if (cprof_match_has (match, tree->nodes[i].site))
      {
        weight += tree->nodes[i].total;
        i = tree->nodes[i].end;
      }
    else
      i++;
  return weight;
}
