/* Chooses the frames that an outline shows, and merges its branches from the top down. */
#include "analysis/outline.h"

#include "events/own-code.h"
#include "events/site-cache.h"
#include "util/pair-map.h"

#include <math.h>

typedef enum
{
  IS_JUDGED = 1 << 0, /* so that no judged site has 0 */
  IS_OWN = 1 << 1,
  IS_RUNTIME = 1 << 2, /* not own code by default, whatever the user has counted as that */
  IS_ROOT = 1 << 3,
  IS_CUT_MARK = 1 << 4,
} SiteFlags;

typedef enum
{
  LEADS_TO_PROGRAM = 1 << 0, /* it, or a frame beneath it, is not IS_RUNTIME */
  IS_STARTED = 1 << 1,       /* it is past the frames that start its thread */
  IS_IN_ROOT = 1 << 2,
  IS_IN_OWN = 1 << 3, /* it or a caller, since the root, is own code */
  IS_SHOWN = 1 << 4,
} NodeFlags;

/* A stack or a path of sections. Node 0 lies above them all, and a parent has a lower index. */
typedef struct
{
  double total;
  uint32_t parent; /* once frames are chosen, the nearest that is shown */
  uint32_t site;
  uint32_t first_child; /* these two link the nodes that are shown, and 0 ends a list */
  uint32_t next_sibling;
} Node;

/* A node's part in a row. A caller has only as much as went on to the root. */
typedef struct
{
  uint32_t node;
  uint32_t key;
  uint32_t site;
  double weight;
} Member;

/* A row that is yet to be written. */
typedef struct
{
  CprofOutlineRow row;
  GArray *members;
  char *stem; /* the guide of what continues it */
} Branch;

typedef struct
{
  CprofCatalog *catalog;
  const CprofOutlineOptions *options;
  Node *nodes;
  guint8 *flags;
  uint32_t n_nodes;
  guint8 *site_flags;
  uint32_t *keys; /* by site: 1 more than the first site that it counts with, or 0 */
  GHashTable *first_sites;
  double min_weight;
  GArray *pending; /* of Branch; the next is last */
  gboolean hides_frames;
} Outliner;

static void
read_source (Outliner *self, const CprofSummary *summary)
{
  gboolean is_sections = self->options->source == CPROF_SOURCE_SECTIONS;
  const GArray *items =
      is_sections
          ? summary->paths
          : g_array_index (summary->events, CprofEventStats, self->options->source).stack_weights;

  self->n_nodes = items->len + 1;
  self->nodes = g_new (Node, self->n_nodes);
  self->flags = g_new0 (guint8, self->n_nodes);
  self->nodes[0] = (Node){ .site = CPROF_NONE };
  /* CPROF_NONE wraps to node 0. */
  for (guint i = 0; i < items->len; i++)
    if (is_sections)
      {
        const CprofPath *path = &g_array_index (items, CprofPath, i);

        self->nodes[i + 1] =
            (Node){ (double) MAX (path->self_ns, 0), path->parent + 1, path->site };
      }
    else
      {
        const CprofStack *stack = cprof_catalog_stack (self->catalog, i);

        self->nodes[i + 1] =
            (Node){ g_array_index (items, double, i), stack->parent + 1, stack->site };
      }
}

static guint8
judge (const Outliner *self, uint32_t site)
{
  uint32_t flags = cprof_catalog_site (self->catalog, site)->flags;
  gboolean is_own = cprof_site_is_own (self->catalog, site);
  gboolean is_runtime =
      !is_own || ((flags & CPROF_SITE_FRAME) && !cprof_own_code_by_default (self->catalog, site));
  gboolean is_root = self->options->root != NULL && cprof_match_has (self->options->root, site);

  return IS_JUDGED | (is_own ? IS_OWN : 0) | (is_runtime ? IS_RUNTIME : 0) | (is_root ? IS_ROOT : 0)
         | (flags & CPROF_SITE_TRUNCATED ? IS_CUT_MARK : 0);
}

static inline guint8
flags_of (Outliner *self, uint32_t site)
{
  if (site == CPROF_NONE)
    return IS_OWN;
  if (self->site_flags[site] == 0)
    self->site_flags[site] = judge (self, site);
  return self->site_flags[site];
}

static void
sum_totals (Outliner *self)
{
  for (uint32_t i = self->n_nodes - 1; i > 0; i--)
    if (self->nodes[i].total > 0)
      {
        if (!(flags_of (self, self->nodes[i].site) & IS_RUNTIME))
          self->flags[i] |= LEADS_TO_PROGRAM;
        self->nodes[self->nodes[i].parent].total += self->nodes[i].total;
        self->flags[self->nodes[i].parent] |= self->flags[i];
      }
}

/* Returns the NodeFlags of @node, given its caller's. */
static guint8
choose_frame (Outliner *self, uint32_t node, guint8 above, gboolean is_new_root)
{
  guint8 site = flags_of (self, self->nodes[node].site);
  guint8 flags = above & (IS_STARTED | IS_IN_ROOT | IS_IN_OWN);

  if (is_new_root && !self->options->lists_callers)
    flags = IS_STARTED;
  if (site & IS_CUT_MARK)
    return flags | IS_SHOWN;
  if (!(flags & IS_STARTED) && (site & IS_RUNTIME) && (self->flags[node] & LEADS_TO_PROGRAM))
    return flags;

  if (!(flags & IS_IN_OWN) || (site & IS_OWN)
      || (flags_of (self, self->nodes[self->nodes[node].parent].site) & IS_OWN))
    flags |= IS_SHOWN;
  return flags | IS_STARTED | (site & IS_OWN ? IS_IN_OWN : 0);
}

/* Links the nodes that are shown, and returns the Members that the outline starts with. */
static GArray *
choose_frames (Outliner *self)
{
  GArray *tops = g_array_new (FALSE, FALSE, sizeof (Member));
  gboolean has_root = self->options->root != NULL;

  self->flags[0] = IS_SHOWN;
  for (uint32_t i = 1; i < self->n_nodes; i++)
    {
      Node *node = &self->nodes[i];
      guint8 above = self->flags[node->parent], flags;
      gboolean is_new_root;

      if (!(node->total > 0))
        continue;
      is_new_root = !(above & IS_IN_ROOT) && (flags_of (self, node->site) & IS_ROOT);
      flags = choose_frame (self, i, above, is_new_root) | (is_new_root ? IS_IN_ROOT : 0);
      self->flags[i] = flags;
      self->hides_frames |=
          (flags & (IS_STARTED | IS_SHOWN)) == IS_STARTED
          && (!has_root || is_new_root || (!self->options->lists_callers && (flags & IS_IN_ROOT)));

      if (!(above & IS_SHOWN))
        node->parent = self->nodes[node->parent].parent;
      if (has_root ? is_new_root : node->parent == 0 && (flags & IS_SHOWN))
        g_array_append_vals (tops, &(Member){ i, 0, node->site, node->total }, 1);
      if (flags & IS_SHOWN)
        {
          node->next_sibling = self->nodes[node->parent].first_child;
          self->nodes[node->parent].first_child = i;
        }
    }
  return tops;
}

static uint32_t
find_key (Outliner *self, uint32_t number, gboolean by_line)
{
  const CprofSite *site;
  gpointer first;
  char *text;

  if (number == CPROF_NONE || self->keys[number] != 0)
    return number == CPROF_NONE ? 0 : self->keys[number];
  site = cprof_catalog_site (self->catalog, number);
  /* The strings are interned. */
  text = g_strdup_printf (
      "%p %p %u", site->bare_name != NULL ? site->name : cprof_site_label (self->catalog, number),
      site->flags & CPROF_SITE_FRAME ? site->file ?: site->module : site->subsystem,
      by_line ? site->line : 0);
  first = g_hash_table_lookup (self->first_sites, text) ?: GUINT_TO_POINTER (number + 1);
  g_hash_table_insert (self->first_sites, text, first);
  return self->keys[number] = GPOINTER_TO_UINT (first);
}

static int
compare_members (gconstpointer a, gconstpointer b)
{
  const Member *x = a, *y = b;

  return CPROF_COMPARE (x->site, y->site);
}

static uint32_t
find_heaviest_site (GArray *members)
{
  double weight = 0, most = 0;
  uint32_t heaviest = CPROF_NONE;

  g_array_sort (members, compare_members);
  for (guint i = 0; i < members->len; i++)
    {
      const Member *member = &g_array_index (members, Member, i);

      weight = (i > 0 && member[-1].site == member->site ? weight : 0) + member->weight;
      if (weight > most)
        {
          most = weight;
          heaviest = member->site;
        }
    }
  return heaviest;
}

/* Returns a Branch for each key among @members, which it frees. */
static GArray *
group (Outliner *self, GArray *members)
{
  GArray *branches = g_array_new (FALSE, TRUE, sizeof (Branch));
  g_auto (CprofPairMap) numbers = { 0 };

  for (guint i = 0; i < members->len; i++)
    {
      Member *member = &g_array_index (members, Member, i);
      guint8 site = flags_of (self, member->site);
      gboolean by_line = self->options->lists_callers && (site & (IS_OWN | IS_ROOT)) == IS_OWN;

      member->key =
          cprof_pair_map_add (&numbers, 0, find_key (self, member->site, by_line), branches->len);
      if (member->key == branches->len)
        g_array_set_size (branches, branches->len + 1);
      g_array_index (branches, Branch, member->key).row.total += member->weight;
    }
  for (guint i = 0; i < members->len; i++)
    {
      const Member *member = &g_array_index (members, Member, i);
      Branch *branch = &g_array_index (branches, Branch, member->key);

      if (branch->row.total < self->min_weight)
        continue;
      if (branch->members == NULL)
        branch->members = g_array_new (FALSE, FALSE, sizeof (Member));
      g_array_append_vals (branch->members, member, 1);
    }
  g_array_unref (members);
  return branches;
}

static const char *
name_of (const Branch *branch, CprofCatalog *catalog)
{
  return branch->row.site != CPROF_NONE ? cprof_catalog_site (catalog, branch->row.site)->name : "";
}

static int
compare_branches (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const Branch *x = a, *y = b;

  return CPROF_COMPARE (y->row.total, x->row.total)
             ?: strcmp (name_of (x, catalog), name_of (y, catalog));
}

/* Sorts @branches, and replaces the small ones by their sum, or by nothing if that is small too. */
static void
fold_small (Outliner *self, GArray *branches)
{
  Branch rest = { { CPROF_NONE } };
  guint n_kept = 0;

  for (guint i = 0; i < branches->len; i++)
    {
      Branch branch = g_array_index (branches, Branch, i);

      if (branch.members == NULL)
        {
          rest.row.n_folded++;
          rest.row.total += branch.row.total;
          continue;
        }
      branch.row.site = find_heaviest_site (branch.members);
      g_array_index (branches, Branch, n_kept++) = branch;
    }
  g_array_sort_with_data (g_array_set_size (branches, n_kept), compare_branches, self->catalog);
  if (rest.row.n_folded > 0 && rest.row.total >= self->min_weight)
    g_array_append_val (branches, rest);
}

/* Takes @members. An only branch goes straight below its parent, so a long chain takes no width. */
static void
push_branches (Outliner *self, GArray *members, uint32_t depth, const char *stem)
{
  g_autoptr (GArray) branches = group (self, members);

  fold_small (self, branches);
  for (guint i = branches->len; i-- > 0;)
    {
      Branch branch = g_array_index (branches, Branch, i);
      gboolean is_last = i + 1 == branches->len;
      gboolean forks = branches->len > 1 || branch.members == NULL;

      branch.row.depth = depth;
      branch.row.guide = g_strconcat (stem, !forks ? "" : is_last ? "└ " : "├ ", NULL);
      branch.stem = g_strconcat (stem, !forks ? "" : is_last ? "  " : "│ ", NULL);
      g_array_append_val (self->pending, branch);
    }
}

/* Returns the Members one step further from the top, and sets the row's self weight. */
static GArray *
follow (const Outliner *self, Branch *branch)
{
  GArray *next = g_array_new (FALSE, FALSE, sizeof (Member));
  const Node *nodes = self->nodes;

  branch->row.self = self->options->lists_callers || branch->members == NULL ? NAN : 0;
  for (guint i = 0; branch->members != NULL && i < branch->members->len; i++)
    {
      const Member *member = &g_array_index (branch->members, Member, i);
      uint32_t parent = nodes[member->node].parent;
      double below = 0;

      if (self->options->lists_callers)
        {
          if (parent != 0)
            g_array_append_vals (next, &(Member){ parent, 0, nodes[parent].site, member->weight },
                                 1);
          continue;
        }
      for (uint32_t k = nodes[member->node].first_child; k != 0; k = nodes[k].next_sibling)
        {
          g_array_append_vals (next, &(Member){ k, 0, nodes[k].site, nodes[k].total }, 1);
          below += nodes[k].total;
        }
      branch->row.self += fmax (member->weight - below, 0);
    }
  return next;
}

static void
clear_row (gpointer row)
{
  g_free (((CprofOutlineRow *) row)->guide);
}

static GArray *
list_rows (Outliner *self, GArray *tops)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (CprofOutlineRow));

  g_array_set_clear_func (rows, clear_row);
  for (guint i = 0; i < tops->len; i++)
    self->min_weight += g_array_index (tops, Member, i).weight * self->options->min_share;
  push_branches (self, tops, 0, "");
  while (self->pending->len > 0)
    {
      Branch branch = g_array_index (self->pending, Branch, self->pending->len - 1);

      g_array_set_size (self->pending, self->pending->len - 1);
      push_branches (self, follow (self, &branch), branch.row.depth + 1, branch.stem);
      g_array_append_val (rows, branch.row);
      g_clear_pointer (&branch.members, g_array_unref);
      g_free (branch.stem);
    }
  return rows;
}

CprofOutline
cprof_outline_make (const CprofSummary *summary, const CprofOutlineOptions *options)
{
  uint32_t n_sites = cprof_catalog_n_sites (summary->catalog);
  g_autofree guint8 *site_flags = g_new0 (guint8, n_sites + 1);
  g_autofree uint32_t *keys = g_new0 (uint32_t, n_sites + 1);
  g_autoptr (GHashTable) first_sites =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (Branch));
  Outliner self = { summary->catalog,           options,
                    .site_flags = site_flags,   .keys = keys,
                    .first_sites = first_sites, .pending = pending };
  CprofOutline outline;

  read_source (&self, summary);
  sum_totals (&self);
  outline.rows = list_rows (&self, choose_frames (&self));
  outline.whole = self.nodes[0].total;
  outline.hides_frames = self.hides_frames;
  g_free (self.nodes);
  g_free (self.flags);
  return outline;
}

void
cprof_outline_clear (CprofOutline *outline)
{
  g_clear_pointer (&outline->rows, g_array_unref);
}
