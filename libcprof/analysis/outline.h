/* An outline: the branches of a call tree that are large enough to read, heaviest first.
 *
 * It shows own code, and of each call into a library the first frame. The frames that lead from a
 * thread's start to own code are left out. Only the branches that are shown get merged, so it costs
 * a few steps for each stack, and far less than a CprofCallTree. */
#pragma once

#include "analysis/call-tree.h"

typedef struct
{
  uint32_t source; /* an event, or CPROF_SOURCE_SECTIONS */
  /* If not NULL, the outline starts at the outermost calls of these. Below a library function it
   * then has that library's frames too. */
  const CprofMatch *root;
  gboolean lists_callers; /* of the root, each by the line of its call */
  double min_share;       /* of the outline's weight, for a branch to have a row */
} CprofOutlineOptions;

/* Frames with one short name and one file count together, as a template's instantiations do. */
typedef struct
{
  uint32_t site;     /* its heaviest line; CPROF_NONE for the small branches, or "[other]" */
  uint32_t depth;    /* from 0; rows are in preorder */
  uint32_t n_folded; /* the small branches that it stands for, or 0 */
  double total;
  double self; /* NaN for a caller */
  char *guide; /* the lines that lead to it, such as "│ ├ " */
} CprofOutlineRow;

typedef struct
{
  GArray *rows;          /* of CprofOutlineRow */
  double whole;          /* the weight of the source */
  gboolean hides_frames; /* of libraries, between or below its rows */
} CprofOutline;

CprofOutline cprof_outline_make (const CprofSummary *summary, const CprofOutlineOptions *options);
void cprof_outline_clear (CprofOutline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CprofOutline, cprof_outline_clear)
