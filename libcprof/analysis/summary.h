/* A summary: every statistic of a trace or a part of one. It never changes, so threads may share
 * it. Reports, tables, flame graphs and comparisons all read their numbers here. */
#pragma once

#include "analysis/digest.h"
#include "analysis/histogram.h"
#include "store/trace.h"

/* The sections of one site. Times cover finished sections, and are CPROF_UNKNOWN if there is none.
 */
typedef struct
{
  uint32_t site;
  uint64_t n_calls; /* finished, cut or not */
  uint64_t n_cut;   /* cut by the time range: in the totals, but not in avg_ns to p99_ns */
  uint64_t n_unfinished;
  int64_t total_ns; /* recursion counts once */
  int64_t self_ns;
  int64_t avg_ns;
  int64_t min_ns;
  int64_t max_ns;
  int64_t p50_ns;
  int64_t p99_ns;
  /* The parts of total_ns and self_ns spent off the CPU, and the parts of those in which the
   * thread was ready to run. Unknown where waits were not recorded, and for async sections. */
  int64_t wait_ns;
  int64_t self_wait_ns;
  int64_t preempted_ns;
  int64_t self_preempted_ns;
  int64_t overhead_ns; /* the recorder's estimated part of total_ns */
  /* What their threads allocated with malloc() inside them; CPROF_UNKNOWN without a heap. */
  int64_t heap_calls;
  int64_t heap_bytes;
  uint32_t slowest_thread;
  int64_t slowest_start_ns;
  CprofHistogram lengths;
} CprofSectionStats;

/* The part of a wait in which the thread was not ready to run. */
static inline int64_t
cprof_blocked_ns (int64_t wait_ns, int64_t preempted_ns)
{
  return wait_ns != CPROF_UNKNOWN && preempted_ns != CPROF_UNKNOWN ? wait_ns - preempted_ns
                                                                   : CPROF_UNKNOWN;
}

/* The weight of one function, or of one line. It counts once in each stack. */
typedef struct
{
  uint32_t site;     /* a CprofSite.function, or the first site on the line */
  uint32_t hot_site; /* the function's line with the most self weight, else the most total */
  double self;
  double total;
} CprofFunctionStats;

typedef struct
{
  uint32_t event;
  uint64_t n_samples;
  uint64_t n_truncated;
  uint64_t n_unnamed; /* whose innermost frame has no symbol */
  double weight;
  GArray *functions;     /* of CprofFunctionStats, by self weight, then total, heaviest first */
  GArray *stack_weights; /* of double: each stack's self weight; those past its end have none */
  GArray *places;        /* NULL until cprof_summary_places() is asked for them */
  /* For an event of waits, the part of each stack's weight that was preemption. Else NULL. */
  GArray *preempted_weights;
} CprofEventStats;

typedef struct
{
  CprofPoint point;
  /* Since the process's previous snapshot of the same kind, or CPROF_UNKNOWN for its first. */
  int64_t growth_bytes;
} CprofSnapshotStats;

/* A plot's finite values, the marks of one name, or the lengths of frames in nanoseconds. */
typedef struct
{
  CprofEventKind kind;
  uint32_t site;
  uint32_t process;
  uint64_t n_values;
  double min; /* these four are NaN for marks, and with no value */
  double max;
  double mean;
  double last;
} CprofSeriesStats;

typedef struct
{
  uint32_t thread;
  int64_t wait_ns;      /* or CPROF_UNKNOWN */
  int64_t preempted_ns; /* its part in which the thread was ready to run; likewise */
  double weight;        /* of its samples of the first event that is not of waits */
} CprofThreadStats;

/* A path of nested sections. Its parent has a lower index. Sections that overlap are paths of their
 * own; async ones, which take no thread's time, are in none. */
typedef struct
{
  uint32_t parent; /* CPROF_NONE at the top */
  uint32_t site;   /* CPROF_NONE: all that lies below the parent and had no room */
  int64_t self_ns; /* an unfinished section counts for as long as it was seen */
} CprofPath;

typedef struct CprofHeapSummary CprofHeapSummary;

typedef struct
{
  CprofCatalog *catalog;
  int64_t start_ns; /* of the first and the last event; CPROF_UNKNOWN where nothing has a time */
  int64_t end_ns;
  GArray *threads;   /* of CprofThreadStats: those with events, by number */
  GArray *sections;  /* of CprofSectionStats, by total, longest first, then by name */
  GArray *events;    /* of CprofEventStats: one for each event of the catalog, by number */
  GArray *snapshots; /* of CprofSnapshotStats, in time order */
  GArray *series;    /* of CprofSeriesStats */
  GArray *paths;     /* of CprofPath; empty without CPROF_SUMMARY_PATHS */
  /* See waits.h. The first two are longest first. */
  GArray *waits;       /* of CprofWaitStats */
  GArray *preemptions; /* likewise, by place alone */
  GArray *deadlocks;   /* of CprofDeadlocked, cycle by cycle */
  /* See heap/heap.h. NULL unless it was recorded. */
  CprofHeapSummary *heap;
  /* See locks.h. Both are by blocked time, longest first. */
  GArray *locks;      /* of CprofLockStats */
  GArray *idle_waits; /* of CprofIdleStats */
} CprofSummary;

CprofSummary *cprof_summary_ref (CprofSummary *summary);
void cprof_summary_unref (CprofSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSummary, cprof_summary_unref)

/* Returns NULL where there is none. Costs a step for each site. */
const CprofSectionStats *cprof_summary_find_section (const CprofSummary *summary, uint32_t site);
/* These return an array of CprofFunctionStats. The first has one for each line of @file, an
 * interned string (NULL: of every file), by line number. The others have the weight in `total`,
 * heaviest first. */
GArray *cprof_summary_lines (const CprofSummary *summary, uint32_t event, const char *file);
GArray *cprof_summary_callers (const CprofSummary *summary, uint32_t event, uint32_t function);
GArray *cprof_summary_callees (const CprofSummary *summary, uint32_t event, uint32_t function);
/* The same with one for each module, by self weight. Its site is any of the module's. */
GArray *cprof_summary_modules (const CprofSummary *summary, uint32_t event);
/* The module's path, "[kernel]" or "[unknown]". */
const char *cprof_site_module_name (const CprofSite *site);
/* The event that CprofThreadStats weighs, or CPROF_NONE. */
uint32_t cprof_main_event (CprofCatalog *catalog);

typedef enum
{
  CPROF_SUMMARY_PATHS = 1 << 0, /* keep what a flame graph of sections needs */
} CprofSummaryFlags;

/* The sink that makes summaries. */
typedef struct CprofSummarizer CprofSummarizer;

CprofSummarizer *cprof_summarizer_new (CprofCatalog *catalog, CprofSummaryFlags flags);
CprofSink *cprof_summarizer_input (CprofSummarizer *self);
/* Sums up what has come so far; more may follow. Costs a step for each site, path and stack. */
CprofSummary *cprof_summarizer_snapshot (CprofSummarizer *self);
/* Adds the sections of @other, which has had all the edges and the waits of some threads, and no
 * other event. @self has had those waits too, and none of those edges. */
void cprof_summarizer_merge_sections (CprofSummarizer *self, CprofSummarizer *other);
/* As if the edges of @segment came next on @thread. */
void cprof_summarizer_add_digest (CprofSummarizer *self, uint32_t thread,
                                  const CprofSegment *segment, const CprofDigest *digest);
void cprof_summarizer_free (CprofSummarizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSummarizer, cprof_summarizer_free)

/* Sums up what @filter keeps (NULL: all) of a loaded trace. */
CprofSummary *cprof_summarize (const CprofTrace *trace, const CprofFilter *filter,
                               CprofSummaryFlags flags, const CprofProgress *progress,
                               GError **error);
