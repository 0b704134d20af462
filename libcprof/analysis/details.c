/* What lies inside one bar: its children, its waits and the recorder's overhead. */
#include "analysis/inspect.h"
#include "analysis/section-tally.h"
#include "store/lane.h"
#include "util/pair-map.h"

static int64_t
overlap_ns (const CprofLaneBar *inner, const CprofBar *bar)
{
  return MIN (inner->end_ns, bar->end_ns) - MAX (inner->start_ns, bar->start_ns);
}

/* Finds the bars of @lane that share time with @bar, or have no length and lie in it. */
static void
find_inside (const CprofLaneView *lane, const CprofBar *bar, uint64_t *first, uint64_t *end)
{
  *first = cprof_lane_view_seek (lane, bar->start_ns);
  if (*first < lane->n_bars && cprof_lane_view_at (lane, *first).start_ns < bar->start_ns
      && cprof_lane_view_at (lane, *first).end_ns == bar->start_ns)
    ++*first;
  *end = MAX (*first, cprof_lane_view_seek (lane, bar->end_ns));
  while (*end < lane->n_bars
         && (cprof_lane_view_at (lane, *end).start_ns < bar->end_ns
             || cprof_lane_view_at (lane, *end).end_ns == bar->end_ns))
    ++*end;
}

static int
compare_children (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofChild *) b)->total_ns, ((const CprofChild *) a)->total_ns);
}

/* Lists the sections of @row inside @bar, and returns their time. */
static int64_t
list_children (const CprofTrack *sections, uint32_t row, const CprofBar *bar, GArray *children)
{
  g_auto (CprofPairMap) places = { 0 };
  int64_t total_ns = 0;
  uint64_t index = 0, end = 0;

  g_array_set_size (children, 0);
  if (row < sections->n_rows)
    find_inside (&sections->lanes[row], bar, &index, &end);
  for (; index < end; index++)
    {
      CprofLaneBar inner = cprof_lane_view_at (&sections->lanes[row], index);
      uint32_t site = inner.word & CPROF_WORD_SITE;
      uint32_t place = cprof_pair_map_add (&places, site, 0, children->len);
      CprofChild *child;

      if (place == children->len)
        g_array_set_size (children, place + 1);
      child = &g_array_index (children, CprofChild, place);
      child->site = site;
      child->n_calls++;
      child->total_ns += overlap_ns (&inner, bar);
      total_ns += overlap_ns (&inner, bar);
    }
  g_array_sort (children, compare_children);
  return total_ns;
}

static uint64_t
count_inside (const CprofTrack *sections, uint32_t row, const CprofBar *bar)
{
  uint64_t first = 0, end = 0;

  if (row < sections->n_rows)
    find_inside (&sections->lanes[row], bar, &first, &end);
  return end - first;
}

static void
add_sections (const CprofTrace *trace, const CprofBar *bar, gboolean is_frame,
              CprofBarDetails *details)
{
  const CprofTrack *sections = cprof_trace_thread_track (trace, bar->thread, CPROF_TRACK_SECTIONS);
  int64_t length_ns = bar->end_ns - bar->start_ns;
  uint32_t row = is_frame ? 0 : bar->row + 1;
  uint64_t n_inside = 0, n_in_row;
  int64_t children_ns;
  double cost_ns;

  if (sections == NULL)
    return;
  children_ns = list_children (sections, row, bar, details->children);
  /* A section that wraps the whole frame, or the whole loop, explains nothing. */
  while (is_frame && details->children->len == 1 && children_ns >= length_ns / 10 * 9
         && count_inside (sections, row + 1, bar) > 0)
    children_ns = list_children (sections, ++row, bar, details->children);
  details->self_ns = length_ns - children_ns;

  while ((n_in_row = count_inside (sections, row++, bar)) > 0)
    n_inside += n_in_row;
  cost_ns = cprof_catalog_process (sections->catalog, sections->process)->section_cost_ns;
  if (cost_ns > 0)
    details->overhead_ns = (int64_t) MIN (cprof_overhead_ns (cost_ns, 1, (double) n_inside) + 0.5,
                                          MIN ((double) length_ns, 0x1p62));
}

static void
add_waits (const CprofTrace *trace, const CprofBar *bar, CprofBarDetails *details)
{
  const CprofTrack *waits = cprof_trace_thread_track (trace, bar->thread, CPROF_TRACK_WAITS);
  uint64_t index = 0, end = 0;

  details->wait_ns = details->preempted_ns = 0;
  if (waits != NULL)
    find_inside (waits->lanes, bar, &index, &end);
  for (; index < end; index++)
    {
      CprofLaneBar wait = cprof_lane_view_at (waits->lanes, index);

      details->wait_ns += overlap_ns (&wait, bar);
      details->preempted_ns += wait.word == CPROF_WAIT_PREEMPTED ? overlap_ns (&wait, bar) : 0;
    }
}

CprofBarDetails *
cprof_bar_details_new (const CprofTrace *trace, const CprofBar *bar)
{
  CprofTrackKind kind = cprof_trace_track_by_id (trace, bar->track_id)->kind;
  CprofBarDetails *details = g_new (CprofBarDetails, 1);

  *details = (CprofBarDetails){
    .self_ns = bar->end_ns - bar->start_ns,
    .wait_ns = CPROF_UNKNOWN,
    .preempted_ns = CPROF_UNKNOWN,
    .overhead_ns = CPROF_UNKNOWN,
    .children = g_array_new (FALSE, TRUE, sizeof (CprofChild)),
  };
  if (kind == CPROF_TRACK_SECTIONS || kind == CPROF_TRACK_FRAMES)
    add_sections (trace, bar, kind == CPROF_TRACK_FRAMES, details);
  if (kind != CPROF_TRACK_ASYNC && cprof_catalog_info (cprof_trace_catalog (trace))->has_waits)
    add_waits (trace, bar, details);
  return details;
}

void
cprof_bar_details_free (CprofBarDetails *details)
{
  g_array_unref (details->children);
  g_free (details);
}
