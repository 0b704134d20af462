/* Compares the runs before a change with those after it: a table of what changed, with a verdict on
 * each row, and a differential call tree. Neither ever changes, so threads may share them. */
#pragma once

#include "analysis/call-tree.h"

typedef enum
{
  CPROF_DIFF_CALLS,
  CPROF_DIFF_TOTAL,
  CPROF_DIFF_SELF,
  CPROF_DIFF_P50,
  CPROF_DIFF_P99,
  CPROF_DIFF_BLOCKED, /* these two parts of the total are shown, but not judged */
  CPROF_DIFF_PREEMPTED,
  CPROF_DIFF_N_METRICS,
} CprofDiffMetric;

typedef enum
{
  CPROF_DIFF_IN_BOTH,
  CPROF_DIFF_NEW,
  CPROF_DIFF_VANISHED,
} CprofDiffPresence;

typedef enum
{
  CPROF_DIFF_SAME, /* too small a change to tell from noise */
  CPROF_DIFF_SLOWER,
  CPROF_DIFF_FASTER,
  /* A side has under three runs, too few to show how much runs vary. */
  CPROF_DIFF_MAYBE_SLOWER,
  CPROF_DIFF_MAYBE_FASTER,
} CprofDiffVerdict;

/* The sections of one subsystem and name, the functions of one name, or a figure of the whole run.
 * Lines move between builds, so all the places in one function are one row too. */
typedef struct
{
  const char *name;
  const char *subsystem; /* or NULL */
  const char *unit;
  /* Where to look in the source: in an after run, unless it vanished. The whole run has no site. */
  CprofCatalog *catalog;
  uint32_t site;

  /* The mean over a side's runs, as measured. Only a section has more than a total and a self
   * weight; the rest are NaN, as are the percentiles of a side without calls. A place's self weight
   * includes the library code that it calls. */
  double before[CPROF_DIFF_N_METRICS];
  double after[CPROF_DIFF_N_METRICS];
  /* 0.2 is 20% more, once runs of different length are evened out. NaN where before is 0 or NaN. */
  double change[CPROF_DIFF_N_METRICS];
  double delta; /* the evened-out growth of a section's total, or of a function's self weight */

  CprofDiffPresence presence;
  CprofDiffVerdict verdict;
  CprofDiffMetric basis; /* the metric that the verdict rests on */
  double noise; /* the least change that would count, in it or with no verdict in any; NaN if
                   unknown */
} CprofDiffRow;

/* One run's part in a table. */
typedef struct
{
  const CprofSummary *summary;
  uint32_t source;
  double scale; /* its length, the mean before run being 1 */
  double grain; /* the weight of one sample; 0 where values are not counted in samples */
} CprofDiffRun;

typedef struct
{
  const char *event; /* NULL for sections */
  const char *unit;
  double scale;       /* how long an after run is, a before run being 1 */
  const char *method; /* a sentence on how lengths and rates were evened out */
  /* Of CprofDiffRow, by the size of delta. The last two are empty for sections. */
  GArray *rows;      /* the sections or the places */
  GArray *callers;   /* the own functions that are no place: they have only a total */
  GArray *functions; /* every function, own or not */

  GArray *runs; /* of CprofDiffRun: those before, then those after */

  /* For the tree: each side's run of median weight, its source, and the ratio of their lengths. */
  const CprofSummary *typical[2];
  uint32_t typical_source[2];
  double typical_scale;
} CprofDiffTable;

typedef struct
{
  GPtrArray *before; /* of CprofSummary */
  GPtrArray *after;
  /* Of CprofDiffRow: wall time, CPU time, peak memory, and the sums of the other events, as far as
   * every run has them. A figure that says nothing of the program has no change. */
  GArray *whole;
  GArray *tables;      /* of CprofDiffTable: sections if there are any, then each shared event */
  const char *method;  /* a sentence on how changes were told from noise */
  GPtrArray *warnings; /* of text: what could not be compared */
  GHashTable *section_names; /* what each CPROF_FUNCTION section is matched by */
} CprofDiff;

#define CPROF_DIFF_WALL_TIME "Wall time"
#define CPROF_DIFF_CPU_TIME "CPU time"
#define CPROF_DIFF_PEAK_MEMORY "Peak memory"

typedef enum
{
  CPROF_DIFF_BY_ENDING,   /* even out the runs' lengths unless each ran to its end */
  CPROF_DIFF_AS_MEASURED, /* every run did the same work, so a longer run is a slower one */
  CPROF_DIFF_EVENED_OUT,
} CprofDiffLengths;

/* Zero is the default of each. */
typedef struct
{
  CprofDiffLengths lengths;
  double min_change; /* lowers the least change that gets a verdict, 3% or with "?" 10% */
  /* Names, then NULL, of the rows that matter most: a smaller change in them can be told. */
  const char *const *focus;
  const CprofFilter *filter; /* what the summaries were made through, or NULL */
} CprofDiffOptions;

/* Keeps a reference to each summary; a side has at least one. @options may be NULL. Fails with
 * CPROF_TRACE_ERROR_ARGUMENT where the sides have nothing in common. */
CprofDiff *cprof_diff_new (CprofSummary *const *before, size_t n_before, CprofSummary *const *after,
                           size_t n_after, const CprofDiffOptions *options, GError **error);
CprofDiff *cprof_diff_ref (CprofDiff *diff);
void cprof_diff_unref (CprofDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofDiff, cprof_diff_unref)

/* Takes out of @rows, which are of @table's rows and callers, each that grew mostly because others
 * of them inside it did. For sections the summaries must have paths. */
void cprof_diff_keep_causes (const CprofDiff *diff, const CprofDiffTable *table, double limit,
                             GPtrArray *rows);

/* "new", "vanished", "slower", "faster", "slower?", "faster?" or "". */
const char *cprof_diff_row_label (const CprofDiffRow *row);
/* Whether @name is the row's name, its short name, or its "subsystem/name". */
gboolean cprof_diff_row_is_called (const CprofDiffRow *row, const char *name);
/* Its name or, of a CPROF_FUNCTION section, what __func__ gives. */
const char *cprof_diff_row_bare_name (const CprofDiffRow *row);
/* "+20.0%", "-3.1%", "0.0%", or "-" for NaN; g_free() it. */
char *cprof_diff_format_change (double change);

/* The call tree of the most typical after run, beside the weights of the most typical before run.
 */
typedef struct
{
  CprofCallTree *tree;
  /* For each node, the weight that its path of names had before, evened out to the after run's
   * length. A total of 0 means that the path is new. */
  double *before_total;
  double *before_self;
  double vanished; /* the evened-out weight of the paths that only the before run has */
} CprofDiffTree;

/* Makes the tree of diff->tables[@table]; options->source is ignored. For sections the summaries
 * must have paths. Returns NULL only if @progress stops it. */
CprofDiffTree *cprof_diff_tree_new (const CprofDiff *diff, guint table,
                                    const CprofCallTreeOptions *options,
                                    const CprofProgress *progress, GError **error);
void cprof_diff_tree_unref (CprofDiffTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofDiffTree, cprof_diff_tree_unref)

/* The change in a node's total: 0.2 is 20% more, and a new path has INFINITY. */
double cprof_diff_tree_change (const CprofDiffTree *self, uint32_t node);

/* Returns 0xRRGGBB for a @dark or a light page: orange for growth and blue for shrinkage, which
 * every common kind of colour blindness tells apart, through grey for no change. It is strongest at
 * twice and at half the weight. */
uint32_t cprof_diff_color (double change, gboolean dark);
