/* The call tree behind a flame graph. It never changes, so threads may share it. */
#pragma once

#include "analysis/summary.h"
#include "events/match.h"

/* In place of an event. The summary must have paths. */
#define CPROF_SOURCE_SECTIONS CPROF_NONE

typedef struct
{
  uint32_t source; /* an event, or CPROF_SOURCE_SECTIONS */
  gboolean bottom_up;
  gboolean by_function; /* one node for a function's lines, and for sections of one name */
  /* Applied first, to sections too, and may be NULL. The root takes the weight of stacks that are
   * hidden whole. A summary has no times, so "inside a section" must come before it is made. */
  const CprofTransforms *transforms;
} CprofCallTreeOptions;

/* Nodes are in preorder, siblings by name. Node 0 is the root, which stands for everything. The
 * children of node i are i + 1, nodes[i + 1].end and so on, while that is below nodes[i].end. */
typedef struct
{
  uint32_t site;   /* the heaviest of those merged; CPROF_NONE for the root and for "[other]" */
  uint32_t parent; /* CPROF_NONE for the root */
  uint32_t end;    /* the first node after its subtree */
  uint32_t depth;  /* 0 for the root */
  double offset;   /* the weight to its left in a flame graph */
  double total;    /* above 0, but for an empty tree's root */
  double self;
} CprofNode;

typedef struct
{
  CprofCatalog *catalog;
  const char *unit;
  CprofNode *nodes;
  uint32_t n_nodes;
  uint32_t max_depth;
  gboolean is_pruned; /* it had too many nodes, and "[other]" nodes hold the weight of the rest */
  GHashTable *names;  /* by node, of those that stand for a thread or a process; or NULL */
  double unsampled;   /* weight that is in no stack, but counts in the whole for shares */
} CprofCallTree;

/* Returns NULL only if @progress stops it, or a focus names no function. */
CprofCallTree *cprof_call_tree_new (const CprofSummary *summary,
                                    const CprofCallTreeOptions *options,
                                    const CprofProgress *progress, GError **error);
/* Returns a tree with the root of each of @trees, which share a catalog, as a child of its own.
 * Each is called by its member of @names. There is at least one. */
CprofCallTree *cprof_call_tree_join (CprofCallTree *const *trees, const char *const *names,
                                     size_t n_trees);
CprofCallTree *cprof_call_tree_ref (CprofCallTree *tree);
void cprof_call_tree_unref (CprofCallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofCallTree, cprof_call_tree_unref)

/* The name of a node's site, thread or process, "all" or "[other]". */
const char *cprof_call_tree_name (const CprofCallTree *tree, uint32_t node);
/* The weight of the stacks that have a match in them. */
double cprof_call_tree_matched (const CprofCallTree *tree, const CprofMatch *match);
