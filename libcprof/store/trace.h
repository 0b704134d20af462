/* A loaded trace: an immutable snapshot of the store, as tracks that answer by the pixel. */
#pragma once

#include "cprof-trace.h"
#include "events/filter.h"
#include "util/progress.h"

typedef struct CprofLaneView CprofLaneView;
typedef struct CprofSeriesView CprofSeriesView;

/* In the order in which a process, then each of its threads, lists them. */
typedef enum
{
  /* Of a process. */
  CPROF_TRACK_MEMORY, /* the snapshots of one CprofEventKind */
  CPROF_TRACK_PLOT,   /* the values of one name */
  CPROF_TRACK_ASYNC,  /* async sections, packed into rows */
  /* Of a thread. */
  CPROF_TRACK_FRAMES,   /* one row: a bar from each frame point to the next */
  CPROF_TRACK_MARKS,    /* one row of bars with no length */
  CPROF_TRACK_WAITS,    /* one row; a bar's site is CPROF_WAIT_BLOCKED or _PREEMPTED */
  CPROF_TRACK_SECTIONS, /* a row for each depth */
  CPROF_TRACK_OVERLAPS, /* sections that do not nest, packed into rows */
  CPROF_TRACK_SAMPLES,  /* one event's samples, a row for each depth */
} CprofTrackKind;

#define CPROF_N_TRACK_KINDS (CPROF_TRACK_SAMPLES + 1)

/* What tracks of several kinds have in common. */
typedef enum
{
  CPROF_TRACK_OF_PROCESS = 1 << 0,
  CPROF_TRACK_HAS_VALUES = 1 << 1, /* it has a series of points, and no bars */
  CPROF_TRACK_HAS_SECTIONS = 1 << 2,
  CPROF_TRACK_HAS_NAMES = 1 << 3, /* a bar is named by its site */
  CPROF_TRACK_IS_CHART = 1 << 4,  /* a flame chart of what its thread did */
  CPROF_TRACK_IS_GRAPH = 1 << 5,  /* heights stand for values or lengths */
} CprofTrackFlags;

enum
{
  CPROF_WAIT_BLOCKED,
  CPROF_WAIT_PREEMPTED,
};

typedef struct
{
  uint32_t id; /* the same in every later snapshot of this trace */
  CprofTrackKind kind;
  uint32_t flags; /* CprofTrackFlags */
  uint32_t process;
  uint32_t thread;           /* CPROF_NONE on a process's track */
  uint32_t event;            /* of samples */
  uint32_t site;             /* of a plot */
  CprofEventKind point_kind; /* of its events */
  uint32_t n_rows;           /* 0 for memory, plots and samples without times */

  /* For the functions below. */
  CprofCatalog *catalog;
  uint32_t n_lanes;
  CprofLaneView *lanes;
  CprofSeriesView *series;
  const CprofLaneView *waits; /* of samples on the CPU: their thread's, or NULL */
} CprofTrack;

/* The catalog and the tracks live as long as the trace. */
CprofCatalog *cprof_trace_catalog (const CprofTrace *trace);
/* The one object that analysis keeps for all snapshots of a store. The first call makes it. */
gpointer cprof_trace_cache (const CprofTrace *trace, gpointer (*create) (void),
                            GDestroyNotify destroy);

uint32_t cprof_trace_n_tracks (const CprofTrace *trace);
/* Tracks are sorted by process, thread and kind. */
const CprofTrack *cprof_trace_track (const CprofTrace *trace, uint32_t index);
/* These return NULL where there is none. */
const CprofTrack *cprof_trace_track_by_id (const CprofTrace *trace, uint32_t id);
const CprofTrack *cprof_trace_thread_track (const CprofTrace *trace, uint32_t thread,
                                            CprofTrackKind kind);
/* The times of the first and the last event; both 0 where nothing has a time. */
int64_t cprof_trace_start_ns (const CprofTrace *trace);
int64_t cprof_trace_end_ns (const CprofTrace *trace);

/* Pushes what @filter keeps (NULL: all) to @sink, as a reader would. Its cost follows what is kept
 * and what @sink takes. Kinds that have no track come last, in the order they were stored. */
gboolean cprof_trace_replay (const CprofTrace *trace, const CprofFilter *filter, CprofSink *sink,
                             const CprofProgress *progress, GError **error);

/* What to draw for one bar, or for neighbours too small to tell apart. */
typedef struct
{
  int64_t start_ns; /* may lie far outside the range asked for */
  int64_t end_ns;
  uint64_t index;     /* of its longest member, in its row; of a sample, in its track */
  int64_t longest_ns; /* the length of that member */
  uint32_t n_members; /* saturates */
  uint32_t row;
  uint32_t site;   /* of its longest member, as are the rest */
  uint32_t rgb;    /* a section's own colour, or CPROF_NO_COLOR */
  uint32_t ending; /* a CprofEdgeKind */
} CprofRun;

typedef struct
{
  int64_t from_ns; /* both ends count */
  int64_t to_ns;
  int64_t bucket_ns; /* the time in a pixel or two; at least 1 */
  uint32_t first_row;
  uint32_t n_rows;
  /* Bars so dense that none of them, and no gap between them, reaches a bucket paint every pixel
   * anyway. If this is more than a bucket, their runs may be longer by that much, and far fewer. */
  int64_t crowd_ns;
} CprofQuery;

/* Replaces the content of @runs, an array of CprofRun, with what lies in @query; each row's runs
 * are in time order. A bar of at least a bucket is a run of its own. Other runs are shorter than
 * two buckets and do not depend on the range, so panning does not shimmer. Neighbouring samples
 * merge where their stacks share functions from the root, also across a preemption, and leave
 * blocked time bare; such a run stops near the edge of the range.
 * The cost follows the number of buckets, not the trace. Ask for samples once, and for other
 * tracks row by row, which keeps @runs in the cache. */
void cprof_track_query (const CprofTrack *track, const CprofQuery *query, GArray *runs);

/* One bar, exactly. It stays valid in later snapshots, but for an open section's end. */
typedef struct
{
  uint32_t track_id;
  uint32_t row;
  uint64_t index; /* in its row; of merged samples, the first one's in the track */
  int64_t start_ns;
  int64_t end_ns;
  uint32_t site; /* of samples: the heaviest line of the function */
  uint32_t thread;
  CprofEdgeKind ending;
  CprofNote note; /* lives as long as the trace */
  uint64_t async_id;
  uint64_t n_samples;
  double weight; /* of the samples */
} CprofBar;

/* The number of bars in @row; of samples, the number of samples. */
uint64_t cprof_track_n_bars (const CprofTrack *track, uint32_t row);
/* Fills @bar from a run's row and index. Merged samples cost a step for each sample. */
void cprof_track_get_bar (const CprofTrack *track, uint32_t row, uint64_t index, CprofBar *bar);
/* The same, but samples merge across gaps shorter than @bucket_ns, as a query draws them. */
void cprof_track_get_drawn_bar (const CprofTrack *track, uint32_t row, uint64_t index,
                                int64_t bucket_ns, CprofBar *bar);
/* The instant at which a sample was taken. */
int64_t cprof_track_sample_time (const CprofTrack *track, uint64_t index);
/* What the samples weigh together, judged by a few of them. */
double cprof_track_estimate_weight (const CprofTrack *track);
/* The innermost frame of a sample. */
uint32_t cprof_track_sample_stack (const CprofTrack *track, uint64_t index);
/* The index of the first bar of @row that ends at or after @time_ns; the number of bars if none. */
uint64_t cprof_track_seek (const CprofTrack *track, uint32_t row, int64_t time_ns);

/* The values in one pixel column of a memory or plot track. Values that are not finite are left
 * out. */
typedef struct
{
  double min; /* over the column's points and the value held when it starts; NaN before the first */
  double max;
  double last; /* held when the column ends */
  gboolean has_points;
} CprofColumn;

/* Fills @n_columns columns; column i holds the times from @edges_ns[i] to before @edges_ns[i + 1].
 */
void cprof_track_columns (const CprofTrack *track, const int64_t *edges_ns, uint32_t n_columns,
                          CprofColumn *columns);
/* The least and the greatest value of the whole track; NaN if none is finite. */
void cprof_track_value_range (const CprofTrack *track, double *min, double *max);
/* The last point before @time_ns, and the first at or after it. NULL where there is none. */
const CprofPoint *cprof_track_point_before (const CprofTrack *track, int64_t time_ns);
const CprofPoint *cprof_track_point_from (const CprofTrack *track, int64_t time_ns);
