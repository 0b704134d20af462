/* Merges neighbouring samples whose stacks share functions from the root.
 *
 * Stored rows would take a bar for each frame of each sample at worst. Merging only what a query
 * picks takes no memory, and time in step with the pixels. */
#include "store/sample-track.h"

/* The most waits that are looked at between two samples. */
#define MAX_WAITS 64
/* The most that are stepped over, where a search would cost more. */
#define MAX_STEPS 6
#define N_WEIGHT_PROBES 16

static uint32_t
function_of (CprofCatalog *catalog, const CprofStack *stack)
{
  return cprof_catalog_site (catalog, stack->site)->function;
}

/* The part of @stack down to @row, or all of it if it is shallower. */
static const CprofStack *
cut_stack (CprofCatalog *catalog, uint32_t stack, uint32_t row)
{
  const CprofStack *frame = cprof_catalog_stack (catalog, stack);

  while (frame->depth > row)
    frame = cprof_catalog_stack (catalog, frame->parent);
  return frame;
}

static const CprofStack *
caller_of (CprofCatalog *catalog, const CprofStack *frame)
{
  return frame->parent == CPROF_NONE ? NULL : cprof_catalog_stack (catalog, frame->parent);
}

/* The number of rows from the root in which two stacks have the same functions. */
static uint32_t
count_shared_rows (CprofCatalog *catalog, const CprofStack *a, const CprofStack *b)
{
  uint32_t n_shared = MIN (a->depth, b->depth) + 1;

  while (a->depth >= n_shared)
    a = caller_of (catalog, a);
  while (b->depth >= n_shared)
    b = caller_of (catalog, b);
  for (; a != b; a = caller_of (catalog, a), b = caller_of (catalog, b))
    if (function_of (catalog, a) != function_of (catalog, b))
      n_shared = a->depth;
  return n_shared;
}

/* How a sample is drawn. */
typedef struct
{
  int64_t start_ns;
  gboolean joins; /* the sample before it */
} Placement;

/* The first wait that ends at or after @time_ns. It is mostly a few steps after @hint. */
static uint64_t
seek_wait (const CprofLaneView *waits, int64_t time_ns, uint64_t hint)
{
  if (hint > 0 && cprof_lane_view_at (waits, hint - 1).end_ns >= time_ns)
    return cprof_lane_view_seek (waits, time_ns);
  for (int n_steps = 0; n_steps < MAX_STEPS; n_steps++, hint++)
    if (hint == waits->n_bars || cprof_lane_view_at (waits, hint).end_ns >= time_ns)
      return hint;
  return cprof_lane_view_seek (waits, time_ns);
}

/* A sample covers the time before it, back to where its thread last woke up. It joins the sample
 * that ended at @previous_ns (or CPROF_UNKNOWN) if only preemption lies between them. What is
 * shorter than @bucket_ns counts for nothing. @hint starts as 0, and speeds up the next call. */
static Placement
place (const CprofTrack *track, int64_t previous_ns, int64_t start_ns, int64_t end_ns,
       int64_t bucket_ns, uint64_t *hint)
{
  gboolean has_previous = previous_ns != CPROF_UNKNOWN;
  Placement placed = { start_ns, has_previous && start_ns - previous_ns < bucket_ns };
  int64_t floor_ns = has_previous ? previous_ns : start_ns;
  int64_t preempted_ns = 0;
  uint64_t index;

  if (track->waits == NULL || (placed.joins && end_ns - start_ns < bucket_ns))
    return placed;
  *hint = seek_wait (track->waits, end_ns, *hint);
  index = MIN (*hint + 1, track->waits->n_bars);
  for (int n_waits = 0; index > 0 && n_waits < MAX_WAITS; n_waits++)
    {
      CprofLaneBar wait = cprof_lane_view_at (track->waits, --index);

      if (wait.end_ns <= floor_ns)
        break;
      if (wait.start_ns >= end_ns)
        continue;
      if (wait.word == CPROF_WAIT_PREEMPTED)
        preempted_ns += MIN (wait.end_ns, end_ns) - MAX (wait.start_ns, floor_ns);
      else if (wait.end_ns - wait.start_ns >= bucket_ns)
        return (Placement){ CLAMP (wait.end_ns, start_ns, end_ns), FALSE };
    }
  /* Samples come unevenly, so half of one may stay unexplained. */
  if (has_previous && preempted_ns > 0)
    placed.joins |=
        start_ns - previous_ns - preempted_ns < MAX (bucket_ns, (end_ns - start_ns) / 2);
  return placed;
}

static Placement
place_sample (const CprofTrack *track, uint64_t index, int64_t bucket_ns, uint64_t *hint)
{
  CprofLaneBar sample = cprof_lane_view_at (track->lanes, index);

  return place (track,
                index > 0 ? cprof_lane_view_at (track->lanes, index - 1).end_ns : CPROF_UNKNOWN,
                sample.start_ns, sample.end_ns, bucket_ns, hint);
}

static void
insert_pick (const CprofTrack *track, uint64_t index, GArray *picks, guint at)
{
  CprofLaneBar sample = cprof_lane_view_at (track->lanes, index);
  CprofRun pick = { sample.start_ns, sample.end_ns, index, .site = sample.word,
                    .rgb = CPROF_NO_COLOR };

  if ((at == 0 || g_array_index (picks, CprofRun, at - 1).end_ns <= pick.start_ns)
      && (at == picks->len || pick.end_ns <= g_array_index (picks, CprofRun, at).start_ns))
    g_array_insert_val (picks, at, pick);
}

/* A bar may reach into the range across a preemption, from a sample on either side. */
static void
add_neighbours (const CprofTrack *track, const CprofQuery *query, GArray *picks)
{
  uint64_t first = cprof_lane_view_seek (track->lanes, query->from_ns);
  uint64_t end = cprof_lane_view_seek (track->lanes, query->to_ns);

  while (end < track->lanes->n_bars
         && cprof_lane_view_at (track->lanes, end).start_ns <= query->to_ns)
    end++;
  if (first > 0)
    insert_pick (track, first - 1, picks, 0);
  if (end < track->lanes->n_bars)
    insert_pick (track, end, picks, picks->len);
}

static void
drop_runs_outside (const CprofQuery *query, GArray *runs)
{
  CprofRun *all = (CprofRun *) (void *) runs->data;
  guint n_kept = 0;

  for (guint i = 0; i < runs->len; i++)
    if (all[i].end_ns >= query->from_ns && all[i].start_ns <= query->to_ns)
      all[n_kept++] = all[i];
  g_array_set_size (runs, n_kept);
}

void
cprof_sample_track_query (const CprofTrack *track, const CprofQuery *query, GArray *runs)
{
  uint32_t end_row = (uint32_t) MIN ((uint64_t) query->first_row + query->n_rows, track->n_rows);
  g_autoptr (GArray) picks = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  g_autofree guint *open = NULL; /* for each row, the run that the last pick is in */
  const CprofStack *previous = NULL;
  uint64_t hint = 0;
  guint n_runs = runs->len;

  if (query->first_row >= end_row)
    return;
  open = g_new0 (guint, end_row - query->first_row);
  cprof_lane_view_query (&track->lanes[0], query, picks);
  if (track->waits != NULL)
    add_neighbours (track, query, picks);

  for (guint i = 0; i < picks->len; i++)
    {
      const CprofRun *pick = &g_array_index (picks, CprofRun, i);
      const CprofStack *stack = cut_stack (track->catalog, pick->site, end_row - 1);
      Placement placed = place (track, i > 0 ? pick[-1].end_ns : CPROF_UNKNOWN, pick->start_ns,
                                pick->end_ns, MAX (query->bucket_ns, 1), &hint);
      uint32_t n_shared = 0;

      if (previous != NULL && placed.joins)
        n_shared = previous == stack ? stack->depth + 1
                                     : count_shared_rows (track->catalog, previous, stack);
      previous = stack;

      for (uint32_t row = query->first_row; row < n_shared; row++)
        {
          CprofRun *run = &g_array_index (runs, CprofRun, open[row - query->first_row]);

          run->end_ns = pick->end_ns;
          run->longest_ns = run->end_ns - run->start_ns;
        }
      for (; stack != NULL && stack->depth >= MAX (n_shared, query->first_row);
           stack = caller_of (track->catalog, stack))
        {
          CprofRun run = *pick;

          run.start_ns = placed.start_ns;
          run.row = stack->depth;
          run.site = stack->site;
          run.n_members = 1;
          run.longest_ns = run.end_ns - run.start_ns;
          /* Appending one by one is slow. */
          if (n_runs == runs->len)
            g_array_set_size (runs, n_runs + 1024);
          open[run.row - query->first_row] = n_runs;
          g_array_index (runs, CprofRun, n_runs++) = run;
        }
    }
  g_array_set_size (runs, n_runs);
  if (track->waits != NULL)
    drop_runs_outside (query, runs);
}

uint32_t
cprof_sample_track_first_new_row (const CprofTrack *track, uint64_t index)
{
  CprofLaneBar sample = cprof_lane_view_at (&track->lanes[0], index);
  CprofLaneBar previous;

  if (!place_sample (track, index, 1, &(uint64_t){ 0 }).joins)
    return 0;
  previous = cprof_lane_view_at (&track->lanes[0], index - 1);
  return count_shared_rows (track->catalog, cprof_catalog_stack (track->catalog, previous.word),
                            cprof_catalog_stack (track->catalog, sample.word));
}

/* Remembers which stacks belong to one bar, since a bar near the root may span millions of samples.
 */
typedef struct
{
  const CprofTrack *track;
  const CprofStack *prefix;
  GHashTable *sites; /* stack to its site in the bar's row, or to CPROF_NONE if it is outside */
} Members;

static uint32_t
find_member_site (Members *members, uint32_t stack)
{
  CprofCatalog *catalog = members->track->catalog;
  const CprofStack *frame;
  uint32_t site = CPROF_NONE;
  gpointer found;

  if (g_hash_table_lookup_extended (members->sites, GUINT_TO_POINTER (stack), NULL, &found))
    return GPOINTER_TO_UINT (found);
  frame = cut_stack (catalog, stack, members->prefix->depth);
  if (count_shared_rows (catalog, frame, members->prefix) > members->prefix->depth)
    site = frame->site;
  g_hash_table_insert (members->sites, GUINT_TO_POINTER (stack), GUINT_TO_POINTER (site));
  return site;
}

void
cprof_sample_track_get_bar (const CprofTrack *track, uint32_t row, uint64_t index,
                            int64_t bucket_ns, CprofBar *bar)
{
  g_autoptr (GHashTable) sites = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) weights = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  const CprofLaneView *lane = &track->lanes[0];
  Members members = {
    track,
    cut_stack (track->catalog, cprof_lane_view_at (lane, index).word, row),
    sites,
  };
  double heaviest = -1;
  uint64_t hint = 0;

  while (place_sample (track, index, bucket_ns, &hint).joins
         && find_member_site (&members, cprof_lane_view_at (lane, index - 1).word) != CPROF_NONE)
    index--;

  bar->row = members.prefix->depth;
  bar->index = index;
  bar->start_ns = bar->end_ns = place_sample (track, index, bucket_ns, &hint).start_ns;
  for (; index < lane->n_bars; index++)
    {
      CprofLaneBar sample = cprof_lane_view_at (lane, index);
      uint32_t site = find_member_site (&members, sample.word);
      double *weight;

      if (site == CPROF_NONE
          || (index > bar->index && !place_sample (track, index, bucket_ns, &hint).joins))
        break;
      weight = g_hash_table_lookup (weights, GUINT_TO_POINTER (site));
      if (weight == NULL)
        g_hash_table_insert (weights, GUINT_TO_POINTER (site), weight = g_new0 (double, 1));
      *weight += cprof_lane_view_sample (lane, index)->weight;
      if (*weight > heaviest)
        {
          heaviest = *weight;
          bar->site = site;
        }
      bar->end_ns = sample.end_ns;
      bar->weight += cprof_lane_view_sample (lane, index)->weight;
      bar->n_samples++;
    }
}

int64_t
cprof_track_sample_time (const CprofTrack *track, uint64_t index)
{
  return cprof_lane_view_sample (track->lanes, index)->time_ns;
}

uint32_t
cprof_track_sample_stack (const CprofTrack *track, uint64_t index)
{
  return cprof_lane_view_at (track->lanes, index).word;
}

double
cprof_track_estimate_weight (const CprofTrack *track)
{
  uint64_t n_samples = track->lanes->n_bars;
  uint64_t n_probes = MIN (n_samples, N_WEIGHT_PROBES);
  double weight = 0;

  for (uint64_t i = 0; i < n_probes; i++)
    weight += cprof_lane_view_sample (track->lanes, i * n_samples / n_probes)->weight
              * (double) n_samples / (double) n_probes;
  return weight;
}
