/* A lane: bars that do not overlap, in time order, under an index of the longest in each group. */
#pragma once

#include "trace/stable-array.h"
#include "trace/trace.h"

/* In a lane of samples the word is a stack. Elsewhere it is a site and these bits. */
#define CPROF_WORD_SITE ((1u << 27) - 1)
#define CPROF_WORD_HAS_EXTRA (1u << 27)
/* Times alone cannot place a section of no length on the border between two parents. */
#define CPROF_WORD_HAS_CHILDREN (1u << 28)
#define CPROF_WORD_FIRST_CHILD (1u << 29)
#define CPROF_WORD_ENDING_SHIFT 30

typedef struct __attribute__ ((packed, aligned (4)))
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t word;
} CprofLaneBar;

G_STATIC_ASSERT (sizeof (CprofLaneBar) == 20);

/* What only some bars have. */
typedef struct
{
  uint64_t index;
  uint64_t async_id;
  const char *text;
  uint32_t rgb;
  uint32_t thread : 31;
  uint32_t is_recursive : 1;
} CprofLaneExtra;

/* Beside each bar of a lane of samples. */
typedef struct
{
  int64_t time_ns;
  double weight;
} CprofLaneSample;

/* Sums up 16 bars, or 4 groups of the level below: 2.7 bytes a bar over all levels. */
typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  int64_t longest_ns;
  uint32_t longest_offset : 26;
  uint32_t gap_bits : 6; /* no gap between its bars reaches 1 << this */
  uint32_t longest_word;
} CprofLaneGroup;

#define CPROF_LANE_N_LEVELS 12
/* A group of @level has 1 << this many bars. */
#define CPROF_LANE_SHIFT(level) (4 + 2 * (level))

typedef struct
{
  CprofStableArray bars;
  CprofStableArray *levels[CPROF_LANE_N_LEVELS];
  CprofStableArray *extras; /* of CprofLaneExtra by index, or of CprofLaneSample; or NULL */
  gboolean has_colors;
} CprofLane;

CprofLane *cprof_lane_new (void);
void cprof_lane_free (CprofLane *lane);
void cprof_lane_index_last_group (CprofLane *lane);

static inline void
cprof_lane_append (CprofLane *lane, int64_t start_ns, int64_t end_ns, uint32_t word)
{
  CprofLaneBar bar = { start_ns, end_ns, word };

  CPROF_STABLE_APPEND (&lane->bars, &bar);
  if (lane->bars.length % 16 == 0)
    cprof_lane_index_last_group (lane);
}

/* These two describe the bar that is appended next. */
void cprof_lane_add_extra (CprofLane *lane, CprofLaneExtra extra);
void cprof_lane_add_sample (CprofLane *lane, CprofLaneSample sample);

/* A lane as it was at one moment. */
struct CprofLaneView
{
  const CprofLane *lane;
  uint64_t n_closed;
  uint64_t n_bars; /* one more if a section is open */
  uint64_t n_extras;
  gboolean has_colors;
  CprofLaneBar open;
  CprofLaneExtra open_extra;
};

CprofLaneView cprof_lane_view (const CprofLane *lane);

static inline const CprofLaneBar *
cprof_lane_view_at (const CprofLaneView *view, uint64_t index)
{
  if (G_UNLIKELY (index >= view->n_closed))
    return &view->open;
  return CPROF_STABLE_AT (&view->lane->bars, const CprofLaneBar, index);
}

static inline const CprofLaneSample *
cprof_lane_view_sample (const CprofLaneView *view, uint64_t index)
{
  return CPROF_STABLE_AT (view->lane->extras, const CprofLaneSample, index);
}

static inline CprofEdgeKind
cprof_word_ending (uint32_t word)
{
  return (CprofEdgeKind) (word >> CPROF_WORD_ENDING_SHIFT);
}

/* The first bar that ends at or after @time_ns, or n_bars. */
uint64_t cprof_lane_view_seek (const CprofLaneView *view, int64_t time_ns);
/* For a bar whose word has CPROF_WORD_HAS_EXTRA. */
const CprofLaneExtra *cprof_lane_view_extra (const CprofLaneView *view, uint64_t index);
/* Appends the runs of @query's time range to @runs, with the whole word as their site. */
void cprof_lane_view_query (const CprofLaneView *view, const CprofQuery *query, GArray *runs);
