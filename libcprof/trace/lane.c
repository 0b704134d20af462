/* Appends to a lane, keeps its index, and finds single bars in it. */
#include "trace/lane.h"

CprofLane *
cprof_lane_new (void)
{
  return g_new0 (CprofLane, 1);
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
  cprof_stable_array_clear (&lane->bars);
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
  int64_t longest_ns = bars[0].end_ns - bars[0].start_ns;
  uint64_t gaps_ns = 0;
  uint32_t longest = 0;

  for (uint32_t i = 1; i < 16; i++)
    {
      int64_t length_ns = bars[i].end_ns - bars[i].start_ns;

      longest = length_ns > longest_ns ? i : longest;
      longest_ns = MAX (longest_ns, length_ns);
      gaps_ns |= (uint64_t) (bars[i].start_ns - bars[i - 1].end_ns);
    }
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
cprof_lane_index_last_group (CprofLane *lane)
{
  CprofLaneGroup group = join_bars ((const CprofLaneBar *) (void *) lane->bars.next - 16);

  for (int level = 0; level < CPROF_LANE_N_LEVELS; level++)
    {
      CprofStableArray *groups = ensure_array (&lane->levels[level]);
      const CprofLaneGroup *last = CPROF_STABLE_APPEND (groups, &group);

      if (groups->length % 4 != 0)
        break;
      group = join_groups (last - 3, level);
    }
}

void
cprof_lane_add_extra (CprofLane *lane, CprofLaneExtra extra)
{
  extra.index = lane->bars.length;
  lane->has_colors |= extra.rgb != CPROF_NO_COLOR;
  CPROF_STABLE_APPEND (ensure_array (&lane->extras), &extra);
}

void
cprof_lane_add_sample (CprofLane *lane, CprofLaneSample sample)
{
  CPROF_STABLE_APPEND (ensure_array (&lane->extras), &sample);
}

CprofLaneView
cprof_lane_view (const CprofLane *lane)
{
  return (CprofLaneView){
    .lane = lane,
    .n_closed = lane->bars.length,
    .n_bars = lane->bars.length,
    .n_extras = lane->extras != NULL ? lane->extras->length : 0,
    .has_colors = lane->has_colors,
  };
}

uint64_t
cprof_lane_view_seek (const CprofLaneView *view, int64_t time_ns)
{
  uint64_t low = 0, high = view->n_bars;

  while (low < high)
    {
      uint64_t middle = low + (high - low) / 2;

      if (cprof_lane_view_at (view, middle)->end_ns < time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

const CprofLaneExtra *
cprof_lane_view_extra (const CprofLaneView *view, uint64_t index)
{
  /* The bounds meet at once where every bar has an extra. */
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
