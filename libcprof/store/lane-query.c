/* The per-pixel query of one lane.
 *
 * The walk takes the largest groups that are shorter than a bucket or are solid crowds, and single
 * bars elsewhere. Those that start in one bucket form a run. Which groups are taken does not depend
 * on the range. */
#include "store/lane.h"

#define BARS (-1)

typedef struct
{
  const CprofLaneView *view;
  int64_t bucket_ns;
  int64_t crowd_ns; /* at least a bucket */
  int64_t from_ns;
  int64_t to_ns;
  GArray *runs;
  guint n_runs; /* the array is kept longer, since appending one by one is slow */
} Walk;

/* The run that is being gathered; it has no members at first. */
typedef struct
{
  uint64_t limit_ns; /* what starts before this joins it */
  int64_t start_ns;
  int64_t end_ns;
  int64_t longest_ns;
  uint64_t index;
  uint64_t n_members;
  uint32_t word;
} Gather;

static inline void
emit (Walk *walk, const Gather *run)
{
  if (run->n_members == 0 || run->end_ns < walk->from_ns || run->start_ns > walk->to_ns)
    return;
  if (walk->n_runs == walk->runs->len)
    g_array_set_size (walk->runs, walk->n_runs + 256);
  g_array_index (walk->runs, CprofRun, walk->n_runs++) = (CprofRun){
    .start_ns = run->start_ns,
    .end_ns = run->end_ns,
    .index = run->index,
    .longest_ns = run->longest_ns,
    .n_members = (uint32_t) MIN (run->n_members, UINT32_MAX),
    .site = run->word,
    .rgb = CPROF_NO_COLOR,
  };
}

/* Returns FALSE once past the range. */
__attribute__ ((always_inline)) static inline gboolean
take (Walk *walk, Gather *run, const CprofLaneGroup *item, uint64_t first, uint64_t n_members)
{
  if ((uint64_t) item->start_ns >= run->limit_ns || item->longest_ns >= walk->bucket_ns)
    {
      uint64_t bucket_ns = (uint64_t) walk->bucket_ns;
      uint64_t past_ns = (uint64_t) item->start_ns - run->limit_ns;

      emit (walk, run);
      if (past_ns < bucket_ns)
        run->limit_ns += bucket_ns;
      else
        run->limit_ns = ((uint64_t) item->start_ns / bucket_ns + 1) * bucket_ns;
      run->start_ns = item->start_ns;
      run->longest_ns = -1;
      run->n_members = 0;
      if (item->start_ns > walk->to_ns)
        return FALSE;
    }

  gboolean is_longer = item->longest_ns > run->longest_ns;

  run->index = is_longer ? first + item->longest_offset : run->index;
  run->word = is_longer ? item->longest_word : run->word;
  run->longest_ns = MAX (run->longest_ns, item->longest_ns);
  run->end_ns = item->end_ns;
  run->n_members += n_members;
  return TRUE;
}

static inline CprofLaneGroup
as_group (const CprofLaneBar *bar)
{
  return (
      CprofLaneGroup){ bar->start_ns, bar->end_ns, bar->end_ns - bar->start_ns, 0, 0, bar->word };
}

static inline gboolean
is_short (const Walk *walk, const CprofLaneGroup *group)
{
  int64_t length_ns = group->end_ns - group->start_ns;
  gboolean is_solid =
      (group->longest_ns < walk->bucket_ns) & (walk->bucket_ns >> group->gap_bits > 0);

  return length_ns < (is_solid ? walk->crowd_ns : walk->bucket_ns);
}

/* Returns the group of @level around bar @index if it is whole and may be drawn as one. */
static inline const CprofLaneGroup *
find_short_group (const Walk *walk, int level, uint64_t index)
{
  int shift = CPROF_LANE_SHIFT (level);
  const CprofLaneGroup *group;

  if (level >= CPROF_LANE_N_LEVELS || index >> shift >= walk->view->n_closed >> shift)
    return NULL;
  group = CPROF_STABLE_AT (walk->view->lane->levels[level], CprofLaneGroup, index >> shift);
  /* The walk hops between levels, which the processor does not foresee. */
  __builtin_prefetch (group + 8);
  return is_short (walk, group) ? group : NULL;
}

static void
walk_closed (Walk *walk, Gather *out, uint64_t index)
{
  const CprofLaneView *view = walk->view;
  Gather run = *out;
  gboolean more = TRUE;
  int level = BARS;

  while (find_short_group (walk, level + 1, index) != NULL)
    level++;
  if (level != BARS)
    index &= ~((UINT64_C (1) << CPROF_LANE_SHIFT (level)) - 1);

  while (more && index < view->n_closed)
    {
      const CprofLaneGroup *group = NULL;

      while (index % (UINT64_C (1) << CPROF_LANE_SHIFT (level + 1)) == 0
             && find_short_group (walk, level + 1, index) != NULL)
        level++;
      while (level != BARS && (group = find_short_group (walk, level, index)) == NULL)
        level--;

      if (level != BARS)
        {
          uint64_t size = UINT64_C (1) << CPROF_LANE_SHIFT (level);

          more = take (walk, &run, group, index, size);
          index += size;
          continue;
        }

      cprof_pack_prefetch (cprof_lane_view_pack (view, index + CPROF_PACK_BARS));

      CprofLaneBar room[CPROF_PACK_BARS];
      const CprofLaneBar *bar =
          cprof_pack_open (cprof_lane_view_pack (view, index), room) + index % CPROF_PACK_BARS;

      for (uint64_t end = MIN ((index | 15) + 1, view->n_closed); more && index < end; index++)
        {
          CprofLaneGroup item = as_group (bar++);

          more = take (walk, &run, &item, index, 1);
        }
    }
  *out = run;
}

void
cprof_lane_view_query (const CprofLaneView *view, const CprofQuery *query, GArray *runs)
{
  Walk walk = {
    .view = view,
    .bucket_ns = CLAMP (query->bucket_ns, 1, INT64_MAX / 4),
    .from_ns = MAX (query->from_ns, 0),
    .to_ns = query->to_ns,
    .runs = runs,
    .n_runs = runs->len,
  };
  Gather run = { 0 };

  walk.crowd_ns = CLAMP (query->crowd_ns, walk.bucket_ns, INT64_MAX / 4);
  /* A run that reaches into the range started less than a bucket and a crowd before it. */
  walk_closed (&walk, &run,
               cprof_lane_view_seek (view, walk.from_ns - walk.bucket_ns - walk.crowd_ns));
  if (view->n_bars > view->n_closed)
    {
      CprofLaneGroup item = as_group (&view->open);

      take (&walk, &run, &item, view->n_closed, 1);
    }
  emit (&walk, &run);
  g_array_set_size (runs, walk.n_runs);
}
