/* Appends to a lane, keeps its index, and finds single bars in it. */
#include "store/lane.h"

CprofLane *
cprof_lane_new (CprofPackPool *pool)
{
  CprofLane *lane = g_new0 (CprofLane, 1);

  lane->pool = pool;
  lane->tail = cprof_pack_pool_claim (pool);
  return lane;
}

static void
free_array (CprofStableArray *array)
{
  if (array != NULL)
    cprof_stable_array_clear (array);
  g_free (array);
}

void
cprof_lane_free (CprofLane *lane)
{
  free_array (lane->packs);
  for (int level = 0; level < CPROF_LANE_N_LEVELS; level++)
    free_array (lane->levels[level]);
  free_array (lane->extras);
  g_free (lane);
}

static CprofStableArray *
ensure_array (CprofStableArray **array)
{
  if (*array == NULL)
    *array = g_new0 (CprofStableArray, 1);
  return *array;
}

static unsigned
count_bits (uint64_t value)
{
  return 63 - (unsigned) __builtin_clzll (value << 1 | 1);
}

static CprofLaneGroup
join_bars (const CprofLaneBar *bars)
{
  int64_t lengths_ns[CPROF_PACK_BARS], longest_ns = INT64_MIN;
  uint64_t gaps_ns = 0;
  uint32_t longest, are_longest = 0;

  /* Two passes with no branch, since the processor cannot foresee which bar is longest. */
#pragma GCC unroll 16
  for (uint32_t i = 0; i < CPROF_PACK_BARS; i++)
    {
      lengths_ns[i] = bars[i].end_ns - bars[i].start_ns;
      longest_ns = MAX (longest_ns, lengths_ns[i]);
      gaps_ns |= i > 0 ? (uint64_t) (bars[i].start_ns - bars[i - 1].end_ns) : 0;
    }
#pragma GCC unroll 16
  for (uint32_t i = 0; i < CPROF_PACK_BARS; i++)
    are_longest |= (uint32_t) (lengths_ns[i] == longest_ns) << i;
  longest = (uint32_t) __builtin_ctz (are_longest);
  return (CprofLaneGroup){
    bars[0].start_ns, bars[15].end_ns,      longest_ns,
    longest,          count_bits (gaps_ns), bars[longest].word,
  };
}

static CprofLaneGroup
join_groups (const CprofLaneGroup *groups, int level)
{
  unsigned gap_bits = groups[0].gap_bits;
  uint32_t longest = 0;
  CprofLaneGroup group;

  for (uint32_t i = 1; i < 4; i++)
    {
      if (groups[i].longest_ns > groups[longest].longest_ns)
        longest = i;
      gap_bits = MAX (gap_bits, (unsigned) groups[i].gap_bits);
      gap_bits =
          MAX (gap_bits, count_bits ((uint64_t) (groups[i].start_ns - groups[i - 1].end_ns)));
    }
  group = groups[longest];
  group.start_ns = groups[0].start_ns;
  group.end_ns = groups[3].end_ns;
  group.longest_offset += longest << CPROF_LANE_SHIFT (level);
  group.gap_bits = gap_bits;
  return group;
}

void
cprof_lane_pack_tail (CprofLane *lane)
{
  CprofLaneGroup group = join_bars (lane->tail);
  CprofPack pack;

  /* A snapshot may point at the tail. If so it stays where it is, as an uncompressed pack. */
  if (lane->is_tail_viewed || !cprof_pack_pool_shrink (lane->pool, lane->tail, &pack))
    {
      pack = cprof_pack_tag (lane->tail, CPROF_PACK_PLAIN);
      lane->tail = cprof_pack_pool_claim (lane->pool);
      lane->is_tail_viewed = FALSE;
    }
  CPROF_STABLE_APPEND (ensure_array (&lane->packs), &pack);

  for (int level = 0; level < CPROF_LANE_N_LEVELS; level++)
    {
      CprofStableArray *groups = ensure_array (&lane->levels[level]);
      const CprofLaneGroup *last = CPROF_STABLE_APPEND (groups, &group);

      if (groups->length % 4 != 0)
        break;
      group = join_groups (last - 3, level);
    }
}

static const CprofLaneGroup *
lowest_group (const CprofLane *lane, uint64_t index)
{
  return CPROF_STABLE_AT (lane->levels[0], const CprofLaneGroup, index);
}

int64_t
cprof_lane_end_ns (const CprofLane *lane)
{
  if (lane->n_bars % CPROF_PACK_BARS != 0)
    return lane->tail[lane->n_bars % CPROF_PACK_BARS - 1].end_ns;
  if (lane->n_bars == 0)
    return CPROF_UNKNOWN;
  return lowest_group (lane, lane->n_bars / CPROF_PACK_BARS - 1)->end_ns;
}

void
cprof_lane_add_extra (CprofLane *lane, CprofLaneExtra extra)
{
  extra.index = lane->n_bars;
  lane->has_colors |= extra.rgb != CPROF_NO_COLOR;
  CPROF_STABLE_APPEND (ensure_array (&lane->extras), &extra);
}

void
cprof_lane_add_sample (CprofLane *lane, CprofLaneSample sample)
{
  CPROF_STABLE_APPEND (ensure_array (&lane->extras), &sample);
}

CprofLaneView
cprof_lane_view (CprofLane *lane)
{
  lane->is_tail_viewed = lane->n_bars % CPROF_PACK_BARS != 0;
  return (CprofLaneView){
    .lane = lane,
    .tail = lane->tail,
    .n_closed = lane->n_bars,
    .n_bars = lane->n_bars,
    .n_extras = lane->extras != NULL ? lane->extras->length : 0,
    .has_colors = lane->has_colors,
  };
}

uint64_t
cprof_lane_view_seek (const CprofLaneView *view, int64_t time_ns)
{
  uint64_t low = 0, high = view->n_closed / CPROF_PACK_BARS, index;

  while (low < high)
    {
      uint64_t middle = low + (high - low) / 2;

      if (lowest_group (view->lane, middle)->end_ns < time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  index = low * CPROF_PACK_BARS;
  while (index < view->n_bars && cprof_lane_view_at (view, index).end_ns < time_ns)
    index++;
  return index;
}

uint64_t
cprof_lane_view_seek_past (const CprofLaneView *view, int64_t time_ns)
{
  uint64_t index = cprof_lane_view_seek (view, time_ns);

  return index + (index < view->n_bars && cprof_lane_view_at (view, index).start_ns < time_ns);
}

const CprofLaneExtra *
cprof_lane_view_extra (const CprofLaneView *view, uint64_t index)
{
  /* Where every bar has an extra, these bounds are equal and there is no search. */
  uint64_t n_without = view->n_closed - view->n_extras;
  uint64_t low = index > n_without ? index - n_without : 0;
  uint64_t high = MIN (index, view->n_extras - 1);

  if (index >= view->n_closed)
    return &view->open_extra;
  while (low < high)
    {
      uint64_t middle = low + (high - low) / 2;

      if (CPROF_STABLE_AT (view->lane->extras, CprofLaneExtra, middle)->index < index)
        low = middle + 1;
      else
        high = middle;
    }
  return CPROF_STABLE_AT (view->lane->extras, CprofLaneExtra, low);
}
