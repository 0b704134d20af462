/* Merges neighbouring samples whose stacks share functions from the root.
 *
 * Stored rows would take a bar for each frame of each sample at worst. Merging only what a query
 * picks takes no memory, and time in step with the pixels. */
#include "store/sample-track.h"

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

void
cprof_sample_track_query (const CprofTrack *track, const CprofQuery *query, GArray *runs)
{
  uint32_t end_row = (uint32_t) MIN ((uint64_t) query->first_row + query->n_rows, track->n_rows);
  g_autoptr (GArray) picks = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  g_autofree guint *open = NULL; /* for each row, the run that the last pick is in */
  const CprofStack *previous = NULL;

  if (query->first_row >= end_row)
    return;
  open = g_new0 (guint, end_row - query->first_row);
  cprof_lane_view_query (&track->lanes[0], query, picks);

  for (guint i = 0; i < picks->len; i++)
    {
      const CprofRun *pick = &g_array_index (picks, CprofRun, i);
      const CprofStack *stack = cut_stack (track->catalog, pick->site, end_row - 1);
      uint32_t n_shared = 0;

      if (previous != NULL && pick->start_ns - pick[-1].end_ns < MAX (query->bucket_ns, 1))
        n_shared = count_shared_rows (track->catalog, previous, stack);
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

          run.row = stack->depth;
          run.site = stack->site;
          run.n_members = 1;
          run.longest_ns = run.end_ns - run.start_ns;
          open[run.row - query->first_row] = runs->len;
          g_array_append_val (runs, run);
        }
    }
}

uint32_t
cprof_sample_track_first_new_row (const CprofTrack *track, uint64_t index)
{
  CprofLaneBar sample = cprof_lane_view_at (&track->lanes[0], index);
  CprofLaneBar previous;

  if (index == 0)
    return 0;
  previous = cprof_lane_view_at (&track->lanes[0], index - 1);
  if (previous.end_ns < sample.start_ns)
    return 0;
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

  while (index > 0
         && cprof_lane_view_at (lane, index).start_ns - cprof_lane_view_at (lane, index - 1).end_ns
                < bucket_ns
         && find_member_site (&members, cprof_lane_view_at (lane, index - 1).word) != CPROF_NONE)
    index--;

  bar->row = members.prefix->depth;
  bar->index = index;
  bar->start_ns = bar->end_ns = cprof_lane_view_at (lane, index).start_ns;
  for (; index < lane->n_bars; index++)
    {
      CprofLaneBar sample = cprof_lane_view_at (lane, index);
      uint32_t site = find_member_site (&members, sample.word);
      double *weight;

      if (site == CPROF_NONE || sample.start_ns - bar->end_ns >= bucket_ns)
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
