/* A lane: bars that do not overlap, in time order, under an index of the longest in each group. */
#pragma once

#include "store/bar-pack.h"
#include "store/trace.h"

/* A bar is two times and a 32-bit word. In a lane of samples the word is a stack; elsewhere it is a
 * site and these bits. */
#define CPROF_WORD_SITE ((1u << 27) - 1)
#define CPROF_WORD_HAS_EXTRA (1u << 27)
/* Times alone cannot place a section of no length on the border between two parents. */
#define CPROF_WORD_HAS_CHILDREN (1u << 28)
#define CPROF_WORD_FIRST_CHILD (1u << 29) /* only if it starts when its parent does */
#define CPROF_WORD_ENDING_SHIFT 30

/* What only some bars have: a note, or what a section that does not nest needs. */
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
  uint64_t n_bars;
  CprofLaneBar *tail; /* the bars after the last whole pack */
  gboolean is_tail_viewed;
  gboolean has_colors;
  CprofPackPool *pool;
  CprofStableArray *packs; /* of CprofPack, beside the groups of level 0; or NULL */
  CprofStableArray *levels[CPROF_LANE_N_LEVELS];
  CprofStableArray *extras; /* of CprofLaneExtra by index, or of CprofLaneSample; or NULL */
} CprofLane;

/* @pool outlives the lane. */
CprofLane *cprof_lane_new (CprofPackPool *pool);
void cprof_lane_free (CprofLane *lane);
void cprof_lane_pack_tail (CprofLane *lane);

/* The bar starts no earlier than the last one ended. */
static inline void
cprof_lane_append (CprofLane *lane, int64_t start_ns, int64_t end_ns, uint32_t word)
{
  lane->tail[lane->n_bars++ % CPROF_PACK_BARS] = (CprofLaneBar){ start_ns, end_ns, word };
  if (lane->n_bars % CPROF_PACK_BARS == 0)
    cprof_lane_pack_tail (lane);
}

/* CPROF_UNKNOWN for an empty lane. */
int64_t cprof_lane_end_ns (const CprofLane *lane);

/* These two describe the bar that is appended next. */
void cprof_lane_add_extra (CprofLane *lane, CprofLaneExtra extra);
void cprof_lane_add_sample (CprofLane *lane, CprofLaneSample sample);

/* A lane as it was at one moment. */
struct CprofLaneView
{
  const CprofLane *lane;
  const CprofLaneBar *tail;
  uint64_t n_closed;
  uint64_t n_bars; /* one more if a section is open */
  uint64_t n_extras;
  gboolean has_colors;
  CprofLaneBar open;
  CprofLaneExtra open_extra;
};

CprofLaneView cprof_lane_view (CprofLane *lane);

/* The pack around closed bar @index. */
static inline CprofPack
cprof_lane_view_pack (const CprofLaneView *view, uint64_t index)
{
  if (index / CPROF_PACK_BARS >= view->n_closed / CPROF_PACK_BARS)
    return cprof_pack_tag (view->tail, CPROF_PACK_PLAIN);
  return *CPROF_STABLE_AT (view->lane->packs, const CprofPack, index / CPROF_PACK_BARS);
}

static inline CprofLaneBar
cprof_lane_view_at (const CprofLaneView *view, uint64_t index)
{
  if (G_UNLIKELY (index >= view->n_closed))
    return view->open;
  return cprof_pack_bar (cprof_lane_view_pack (view, index), index % CPROF_PACK_BARS);
}

static inline const CprofLaneSample *
cprof_lane_view_sample (const CprofLaneView *view, uint64_t index)
{
  return CPROF_STABLE_AT (view->lane->extras, const CprofLaneSample, index);
}

static inline CprofEvent
cprof_lane_view_wait (const CprofLaneView *view, uint64_t index, uint32_t thread)
{
  CprofLaneBar bar = cprof_lane_view_at (view, index);

  return cprof_wait_event (bar.start_ns, bar.end_ns, thread, bar.word == CPROF_WAIT_PREEMPTED);
}

static inline CprofEdgeKind
cprof_word_ending (uint32_t word)
{
  return (CprofEdgeKind) (word >> CPROF_WORD_ENDING_SHIFT);
}

/* The first bar that ends at or after @time_ns, or n_bars. */
uint64_t cprof_lane_view_seek (const CprofLaneView *view, int64_t time_ns);
/* The same, but one further if that bar starts before @time_ns. */
uint64_t cprof_lane_view_seek_past (const CprofLaneView *view, int64_t time_ns);
/* For a bar whose word has CPROF_WORD_HAS_EXTRA. */
const CprofLaneExtra *cprof_lane_view_extra (const CprofLaneView *view, uint64_t index);
/* Appends the runs of @query's time range to @runs, with the whole word as their site. */
void cprof_lane_view_query (const CprofLaneView *view, const CprofQuery *query, GArray *runs);
