/* A flame graph without its widget: where each node of a call tree lies, and how to move between
 * nodes. */
#pragma once

#include "analysis/call-tree.h"
#include "timeline/scene.h"

typedef struct
{
  CprofCallTree *tree;
  uint32_t zoom; /* the node that fills the width */
  gboolean is_icicle;
  double width_px;
  double height_px;
  double row_px;
  double scroll_px; /* away from the root */
  /* Each node's row, or NULL for its depth. A node in its parent's row is skipped. */
  uint32_t *rows;
  uint32_t last_row;
} CprofFlame;

/* Sets the rows of a top-down tree so that it starts past the frames that all its stacks share, and
 * past the library frames that started each thread. Free them with g_free(). */
void cprof_flame_skip_shared (CprofFlame *self);

static inline uint32_t
cprof_flame_row (const CprofFlame *self, uint32_t node)
{
  return self->rows != NULL ? self->rows[node] : self->tree->nodes[node].depth;
}

static inline gboolean
cprof_flame_skips (const CprofFlame *self, uint32_t node)
{
  return node != 0 && self->rows != NULL
         && self->rows[node] == self->rows[self->tree->nodes[node].parent];
}

/* The height of all the rows. */
double cprof_flame_full_height (const CprofFlame *self);
/* Cut to the width; of no width for a node that the zoom leaves out. */
CprofRect cprof_flame_rect (const CprofFlame *self, uint32_t node);
/* These return CPROF_NONE where there is none. */
uint32_t cprof_flame_hit (const CprofFlame *self, double x_px, double y_px);
/* The next node in sight after @node, in preorder, that covers a pixel. The root is the first. */
uint32_t cprof_flame_next_visible (const CprofFlame *self, uint32_t node);

/* A step of -1 or 1 along the row, or of -1 to the parent or 1 to the heaviest child. */
uint32_t cprof_flame_step (const CprofFlame *self, uint32_t node, int along, int deeper);
/* The matching node after @node (which may be CPROF_NONE) from the heaviest down, wrapping round.
 */
uint32_t cprof_call_tree_next_match (const CprofCallTree *tree, const CprofMatch *match,
                                     uint32_t node, gboolean backwards);
/* The node of @to that has the path of @node in @from, or as much of it as there is. */
uint32_t cprof_call_tree_carry (const CprofCallTree *from, uint32_t node, const CprofCallTree *to);
