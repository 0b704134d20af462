/* A call tree with a root for each process or thread. */
#pragma once

#include "analysis/call-tree.h"

typedef enum
{
  CPROF_ROOTS_ONE,
  CPROF_ROOTS_BY_PROCESS,
  CPROF_ROOTS_BY_THREAD,
} CprofRoots;

/* Sums up what @filter keeps of @trace, apart for each process or thread. Where those are many, the
 * least busy share one root. Returns NULL as cprof_call_tree_new() does. */
CprofCallTree *cprof_call_tree_new_with_roots (const CprofTrace *trace, const CprofFilter *filter,
                                               CprofRoots roots,
                                               const CprofCallTreeOptions *options,
                                               const CprofProgress *progress, GError **error);
