/* A call tree as the rows of a table, of which only those under open nodes are listed. */
#pragma once

#include "analysis/tables/table.h"

typedef struct
{
  uint32_t site;
  uint32_t depth;
  uint64_t
      path; /* a hash of the functions from the root, by which another tree's node is the same */
  const char *name;
  double total;
  double self;
  gboolean has_children;
  gboolean is_open;
} CprofTreeRow;

extern const CprofTableClass cprof_tree_rows_table;

typedef struct
{
  const CprofCallTree *tree;
  /* From a path, as a gint64, to whether the user opened or closed it. */
  GHashTable *choices;
  const guint8 *found;                 /* from cprof_tree_rows_find(), or NULL */
  const CprofTableColumn *sort_column; /* of siblings */
  gboolean descending;
  /* The heaviest path then starts open, and the frames that lead to own code are left out. */
  gboolean is_top_down;
} CprofTreeRowsOptions;

/* Returns an array of CprofTreeRow. Its cost follows what is listed. */
GArray *cprof_tree_rows_new (const CprofTreeRowsOptions *options);
/* Says for each node how it stands to @match. Rows then lead to the matches, and only there. */
guint8 *cprof_tree_rows_find (const CprofCallTree *tree, const CprofMatch *match);
