/* Gathers siblings from the left, and goes down into any section that is too large alone. */
#include "store/segment.h"

#include "store/lane.h"

/* Counting costs a step for each row, and is done again in each row that is gone into. */
#define MAX_ROWS 1024
#define MAX_FIRST_ROW 64
/* How far a border moves to find two siblings that do not touch. */
#define MAX_TRIM 64

typedef struct
{
  const CprofTrack *track;
  uint64_t max_sections;
  GArray *segments;
} Plan;

/* Counts the sections of @row from @first to before @end, with about all that they hold. */
static uint64_t
count_sections (const Plan *plan, uint32_t row, uint64_t first, uint64_t end)
{
  const CprofLaneView *lanes = plan->track->lanes;
  int64_t start_ns = cprof_lane_view_at (&lanes[row], first).start_ns;
  int64_t end_ns = cprof_lane_view_at (&lanes[row], end - 1).end_ns;
  uint64_t n_in_row = end - first, n_sections = n_in_row;

  while (n_in_row > 0 && n_sections <= plan->max_sections && ++row < plan->track->n_lanes)
    {
      uint64_t last = cprof_lane_view_seek (&lanes[row], end_ns);

      n_in_row = last - cprof_lane_view_seek (&lanes[row], start_ns);
      n_sections += n_in_row;
      /* One that ends with its parent is not counted, but may hold any number. */
      n_in_row +=
          last < lanes[row].n_bars && cprof_lane_view_at (&lanes[row], last).start_ns < end_ns;
    }
  return n_sections;
}

/* Returns the end of the longest run from @first that is not too large; @first if none is. */
static uint64_t
gather (const Plan *plan, uint32_t row, uint64_t first, uint64_t end)
{
  uint64_t low = first, high = MIN (end, first + plan->max_sections);

  if (count_sections (plan, row, first, first + 1) > plan->max_sections)
    return first;
  while (low < high)
    {
      uint64_t middle = high - (high - low) / 2;

      if (count_sections (plan, row, first, middle) <= plan->max_sections)
        low = middle;
      else
        high = middle - 1;
    }
  return low;
}

/* Time alone cannot tell whose child a section of no length is, where two parents touch. */
static gboolean
is_border (const CprofLaneView *lane, uint64_t index)
{
  return index == 0 || index == lane->n_bars
         || cprof_lane_view_at (lane, index - 1).end_ns < cprof_lane_view_at (lane, index).start_ns;
}

/* Returns where the next segment may begin. */
static uint64_t
add_segment (Plan *plan, uint32_t row, uint64_t first, uint64_t stop)
{
  const CprofLaneView *lane = &plan->track->lanes[row];
  uint64_t end = stop;
  CprofSegment segment = { row };

  for (int i = 0; i < MAX_TRIM && first < end && !is_border (lane, first); i++)
    first++;
  for (int i = 0; i < MAX_TRIM && first < end && !is_border (lane, end); i++)
    end--;
  if (first == end || !is_border (lane, first) || !is_border (lane, end)
      || count_sections (plan, row, first, end) < plan->max_sections / CPROF_STRETCH_SPREAD)
    return stop;

  segment.start_ns = cprof_lane_view_at (lane, first).start_ns;
  segment.end_ns = cprof_lane_view_at (lane, end - 1).end_ns;
  segment.before_ns = first > 0 ? cprof_lane_view_at (lane, first - 1).end_ns : CPROF_UNKNOWN;
  g_array_append_val (plan->segments, segment);
  return end;
}

/* Divides the sections of @row that reach into a parent's time. @may_grow if that parent is open.
 */
static void
divide (Plan *plan, uint32_t row, int64_t start_ns, int64_t end_ns, gboolean may_grow)
{
  const CprofLaneView *lane = &plan->track->lanes[row];
  uint64_t first = cprof_lane_view_seek (lane, start_ns + 1);
  uint64_t end = cprof_lane_view_seek_past (lane, end_ns);

  while (first < end)
    {
      uint64_t stop = gather (plan, row, first, end);
      CprofLaneBar bar = cprof_lane_view_at (lane, first);

      if (stop == end && may_grow)
        return;
      if (stop > first)
        {
          first = add_segment (plan, row, first, stop);
          continue;
        }
      if (row < MAX_FIRST_ROW)
        divide (plan, row + 1, bar.start_ns, bar.end_ns, first == lane->n_closed);
      first++;
    }
}

GArray *
cprof_track_segments (const CprofTrack *track, uint64_t max_sections)
{
  Plan plan = { track, max_sections, g_array_new (FALSE, FALSE, sizeof (CprofSegment)) };
  uint64_t n_sections = 0;

  for (uint32_t row = 0; row < track->n_lanes; row++)
    n_sections += track->lanes[row].n_bars;
  if (track->kind == CPROF_TRACK_SECTIONS && track->n_lanes <= MAX_ROWS
      && n_sections > max_sections)
    divide (&plan, 0, -1, INT64_MAX, TRUE);
  return plan.segments;
}
