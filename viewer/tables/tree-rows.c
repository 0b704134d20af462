/* Lists the nodes of a call tree that are in sight. */
#include "tables/tree-rows.h"

#include "analysis/tables/cells.h"
#include "events/site-cache.h"

/* The heaviest path starts open as long as it has this share, and no deeper than this. */
#define MIN_OPEN_SHARE 0.1
#define MAX_OPEN_DEPTH 12
/* Past so many rows, a search opens no more nodes. */
#define MAX_OPENED_ROWS 5000

enum
{
  HAS_MATCH_BELOW = 1 << 0,
  IS_IN_MATCH = 1 << 1, /* it matches, or a caller does */
};

typedef struct
{
  CprofTreeRow row;
  uint32_t node;
  gboolean is_heaviest; /* as are all its callers */
  gboolean leaves_own_code;
} Entry;

static CprofCell
get_name (const CprofTable *table, const void *data)
{
  const CprofTreeRow *row = data;

  if (row->site == CPROF_NONE)
    return (CprofCell){ TRUE, .whole = CPROF_NONE, .text = row->name };
  return cprof_get_name (table, &row->site);
}

#define AT(field) offsetof (CprofTreeRow, field)

static const CprofTableColumn columns[] = {
  { "name", N_ ("Function"), CPROF_COLUMN_NAME, 0, get_name },
  { "total", N_ ("Total"), CPROF_COLUMN_WEIGHT, AT (total), NULL, CPROF_COLUMN_BAR },
  { "self", N_ ("Self"), CPROF_COLUMN_WEIGHT, AT (self), NULL,
    CPROF_COLUMN_BAR | CPROF_COLUMN_SPARSE },
  { "file", N_ ("Source"), CPROF_COLUMN_PATH, AT (site), cprof_get_location, CPROF_COLUMN_MINOR },
  { NULL },
};

const CprofTableClass cprof_tree_rows_table = { "tree", N_ ("Call Tree"), columns };

guint8 *
cprof_tree_rows_find (const CprofCallTree *tree, const CprofMatch *match)
{
  guint8 *found = g_new0 (guint8, tree->n_nodes);

  for (uint32_t i = 1; i < tree->n_nodes; i++)
    if (cprof_match_has (match, tree->nodes[i].site)
        || (found[tree->nodes[i].parent] & IS_IN_MATCH))
      found[i] = IS_IN_MATCH;
  for (uint32_t i = tree->n_nodes - 1; i > 0; i--)
    if (found[i] != 0 && !(found[tree->nodes[i].parent] & IS_IN_MATCH))
      found[tree->nodes[i].parent] = HAS_MATCH_BELOW;
  return found;
}

static uint64_t
extend_path (const CprofCallTree *tree, uint64_t path, const CprofTreeRow *row)
{
  uint32_t key = row->site != CPROF_NONE ? cprof_catalog_site (tree->catalog, row->site)->function
                                         : g_str_hash (row->name);

  return (path ^ (key + UINT64_C (1))) * UINT64_C (0x9e3779b97f4a7c15) + (path >> 29);
}

static gboolean
is_own (const CprofCallTree *tree, uint32_t node)
{
  return tree->nodes[node].site != CPROF_NONE
         && cprof_site_is_own (tree->catalog, tree->nodes[node].site);
}

/* Whether @node only leads to own code, as _start and start_thread do. */
static gboolean
is_startup (const CprofCallTree *tree, uint32_t node)
{
  for (uint32_t i = node; tree->nodes[node].self == 0 && i < tree->nodes[node].end; i++)
    if (is_own (tree, i))
      return i > node;
  return FALSE;
}

/* Pushes the children of @parent on @stack, so that the one to be listed first is on top. */
static void
push_children (const CprofTreeRowsOptions *options, const Entry *parent, uint32_t depth,
               GArray *stack)
{
  const CprofCallTree *tree = options->tree;
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (Entry));
  CprofTable table = { .klass = &cprof_tree_rows_table,
                       .catalog = tree->catalog,
                       .rows = children };
  double most = 0;

  for (uint32_t i = parent->node + 1; i < tree->nodes[parent->node].end; i = tree->nodes[i].end)
    {
      const CprofNode *node;
      Entry entry;

      while (depth == 0 && options->is_top_down && options->found == NULL && is_startup (tree, i))
        i++;
      node = &tree->nodes[i];
      entry = (Entry){ { node->site, depth, 0, cprof_call_tree_name (tree, i), node->total,
                         node->self, node->end > i + 1 },
                       i };

      entry.row.path = extend_path (tree, parent->row.path, &entry.row);
      most = MAX (most, node->total);
      if (options->found == NULL || options->found[i] != 0)
        g_array_append_val (children, entry);
    }
  cprof_table_sort (&table, options->sort_column, options->descending);
  for (guint i = children->len; i-- > 0;)
    {
      Entry entry = *(const Entry *) cprof_table_row (&table, i);

      entry.is_heaviest = parent->is_heaviest && entry.row.total == most;
      entry.leaves_own_code = is_own (tree, parent->node) && !is_own (tree, entry.node);
      g_array_append_val (stack, entry);
    }
  g_free (table.order);
}

static gboolean
is_open (const CprofTreeRowsOptions *options, const Entry *entry, guint n_rows)
{
  gpointer choice;

  if (g_hash_table_lookup_extended (options->choices, &entry->row.path, NULL, &choice))
    return GPOINTER_TO_INT (choice);
  if (options->found != NULL)
    return options->found[entry->node] == HAS_MATCH_BELOW && n_rows < MAX_OPENED_ROWS;
  return entry->is_heaviest && entry->row.depth < MAX_OPEN_DEPTH && !entry->leaves_own_code
         && entry->row.total >= MIN_OPEN_SHARE * options->tree->nodes[0].total;
}

GArray *
cprof_tree_rows_new (const CprofTreeRowsOptions *options)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (CprofTreeRow));
  g_autoptr (GArray) stack = g_array_new (FALSE, FALSE, sizeof (Entry));

  push_children (options, &(Entry){ .is_heaviest = options->is_top_down }, 0, stack);
  while (stack->len > 0)
    {
      Entry entry = g_array_index (stack, Entry, stack->len - 1);

      g_array_set_size (stack, stack->len - 1);
      entry.row.is_open = entry.row.has_children && is_open (options, &entry, rows->len);
      g_array_append_val (rows, entry.row);
      if (entry.row.is_open)
        push_children (options, &entry, entry.row.depth + 1, stack);
    }
  return rows;
}
