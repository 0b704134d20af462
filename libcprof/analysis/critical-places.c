/* Charges the spans of a critical path to places and to threads.
 *
 * A running span is often shorter than the period of the samples. So all of a thread's running time
 * on the path is shared out among its samples that lie on the path. */
#include "analysis/critical-path.h"

#include "analysis/place-set.h"
#include "events/site-cache.h"
#include "store/walk.h"

typedef struct
{
  uint32_t share; /* in the path's threads, plus 1; or 0 */
  uint32_t group; /* the first thread on the path with its name */
  int64_t running_ns;
  int64_t sampled_ns;
  int64_t period_ns;
  int64_t weight_seen_ns; /* the parts of those two that have been charged */
  int64_t running_seen_ns;
} Thread;

typedef struct
{
  CprofCriticalPath *path;
  const CprofDependencies *dependencies;
  CprofCatalog *catalog;
  CprofPlaceSet places;
  CprofPairMap place_numbers; /* by site and group */
  GArray *longest_ns;         /* of int64_t: each place's longest blocked span */
  GHashTable *groups;         /* by name */
  Thread *threads;
} Sum;

static void
add_time (CprofPathShare *share, CprofPathState state, int64_t length_ns)
{
  share->total_ns += length_ns;
  share->state_ns[state] += length_ns;
}

/* Returns the number of the place. */
static uint32_t
charge (Sum *sum, const CprofPathSpan *span, uint32_t site, CprofPathState state, int64_t length_ns)
{
  const Thread *thread = &sum->threads[span->thread];
  GArray *places = sum->path->places;
  uint32_t number;

  if (length_ns == 0)
    return CPROF_NONE;
  number = cprof_pair_map_add (&sum->place_numbers, site, thread->group, places->len);
  if (number == places->len)
    g_array_append_vals (places,
                         &(CprofPathShare){ site, thread->group, CPROF_NONE, span->start_ns }, 1);
  add_time (&g_array_index (places, CprofPathShare, number), state, length_ns);
  add_time (&g_array_index (sum->path->threads, CprofPathShare, thread->share - 1), state,
            length_ns);
  sum->path->state_ns[state] += length_ns;
  return number;
}

/* Charges @span to the innermost sections of its thread. Outside them it has the state @outside. */
static void
charge_sections (Sum *sum, const CprofPathSpan *span, CprofPathState outside)
{
  const CprofTrack *track = cprof_trace_thread_track (cprof_dependencies_trace (sum->dependencies),
                                                      span->thread, CPROF_TRACK_SECTIONS);
  g_autoptr (CprofWalk) walk =
      track != NULL ? cprof_walk_new (track, 0, span->start_ns, span->end_ns) : NULL;
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  CprofEdge edges[CPROF_WALK_BATCH];
  int64_t time_ns = span->start_ns;
  size_t n_edges;

  while (walk != NULL && (n_edges = cprof_walk_read (walk, edges, NULL)) > 0)
    for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
      {
        int64_t length_ns = CLAMP (edge->time_ns, time_ns, span->end_ns) - time_ns;

        if (open->len > 0)
          charge (sum, span, g_array_index (open, uint32_t, open->len - 1), span->state, length_ns);
        else
          charge (sum, span, CPROF_NONE, outside, length_ns);
        time_ns += length_ns;
        if (edge->kind == CPROF_EDGE_BEGIN)
          g_array_append_vals (open, &edge->site, 1);
        else
          g_array_set_size (open, open->len - 1);
      }
  charge (sum, span, CPROF_NONE, outside, span->end_ns - time_ns);
}

static void
charge_wait (Sum *sum, const CprofPathSpan *span)
{
  const CprofWaitReason *reason =
      cprof_dependencies_explain (sum->dependencies, span->thread, span->start_ns, span->end_ns);
  int64_t length_ns = span->end_ns - span->start_ns;
  uint32_t stack = reason != NULL ? reason->stack : span->held_stack, number;
  const CprofCpuSample *samples;
  guint n_samples;

  /* A thread that was preempted was doing about what it was last seen to do. */
  samples =
      cprof_dependencies_samples (sum->dependencies, span->thread, -1, span->start_ns, &n_samples);
  if (stack == CPROF_NONE && span->state == CPROF_PATH_PREEMPTED && n_samples > 0)
    stack = samples[n_samples - 1].stack;
  if (stack == CPROF_NONE)
    {
      charge_sections (sum, span, span->state);
      return;
    }

  number = charge (sum, span, cprof_place_set_find (&sum->places, stack), span->state, length_ns);
  if (number >= sum->longest_ns->len)
    g_array_set_size (sum->longest_ns, number + 1);
  if (span->state == CPROF_PATH_BLOCKED && reason != NULL
      && length_ns > g_array_index (sum->longest_ns, int64_t, number))
    {
      g_array_index (sum->longest_ns, int64_t, number) = length_ns;
      g_array_index (sum->path->places, CprofPathShare, number).call =
          reason->call != CPROF_NONE ? reason->call : cprof_stack_place (sum->catalog, stack).call;
    }
}

/* Where switches were not recorded, a running span may hide waits. The thread's samples, and its
 * own clock, then limit how much of it can have been running. */
static int64_t
true_running_ns (const Sum *sum, uint32_t number)
{
  const Thread *thread = &sum->threads[number];
  int64_t cpu_ns = cprof_catalog_thread (sum->catalog, number)->cpu_ns;

  if (cprof_catalog_info (sum->catalog)->has_waits)
    return thread->running_ns;
  if (thread->sampled_ns > 0)
    return MIN (thread->running_ns, thread->sampled_ns + thread->period_ns);
  return cpu_ns != CPROF_UNKNOWN ? MIN (thread->running_ns, cpu_ns) : thread->running_ns;
}

/* Returns the part of @total_ns that goes to the next @weight out of @whole. Rounding the sum so
 * far, and not each part, makes the parts add up exactly. */
static int64_t
share_out (int64_t total_ns, int64_t *seen, int64_t weight, int64_t whole)
{
  int64_t before_ns = (int64_t) ((__int128) total_ns * *seen / whole);

  *seen += weight;
  return (int64_t) ((__int128) total_ns * *seen / whole) - before_ns;
}

static void
charge_running (Sum *sum, const CprofPathSpan *span)
{
  Thread *thread = &sum->threads[span->thread];
  int64_t running_ns = true_running_ns (sum, span->thread),
          length_ns = span->end_ns - span->start_ns;
  int64_t own_ns = share_out (running_ns, &thread->running_seen_ns, length_ns, thread->running_ns);
  uint32_t held_place = cprof_place_set_find (&sum->places, span->held_stack);
  gboolean has_waits = cprof_catalog_info (sum->catalog)->has_waits;
  guint n_samples;
  const CprofCpuSample *samples = cprof_dependencies_samples (
      sum->dependencies, span->thread, span->start_ns, span->end_ns, &n_samples);

  if (thread->sampled_ns == 0 && running_ns == thread->running_ns && held_place == CPROF_NONE)
    {
      gboolean is_watched =
          cprof_catalog_thread (sum->catalog, span->thread)->cpu_ns != CPROF_UNKNOWN;

      charge_sections (sum, span,
                       has_waits || is_watched ? CPROF_PATH_RUNNING : CPROF_PATH_BLOCKED);
      return;
    }

  charge (sum, span, held_place, CPROF_PATH_BLOCKED, length_ns - own_ns);
  if (thread->sampled_ns == 0)
    charge (sum, span, held_place, CPROF_PATH_RUNNING, own_ns);
  for (guint i = 0; i < n_samples && thread->sampled_ns > 0; i++)
    charge (
        sum, span, cprof_place_set_find (&sum->places, samples[i].stack), CPROF_PATH_RUNNING,
        share_out (running_ns, &thread->weight_seen_ns, samples[i].weight_ns, thread->sampled_ns));
}

static void
note_command (Sum *sum, uint32_t process)
{
  const char *const *words = cprof_catalog_process (sum->catalog, process)->life.command;

  if (words != NULL && !g_hash_table_contains (sum->path->commands, GUINT_TO_POINTER (process)))
    g_hash_table_insert (sum->path->commands, GUINT_TO_POINTER (process),
                         g_strjoinv (" ", (char **) words));
}

static void
weigh_span (Sum *sum, const CprofPathSpan *span)
{
  Thread *thread = &sum->threads[span->thread];
  const CprofCpuSample *samples;
  guint n_samples;

  if (thread->share == 0)
    {
      const char *name = cprof_catalog_thread (sum->catalog, span->thread)->name;
      gpointer first;

      g_array_append_vals (
          sum->path->threads,
          &(CprofPathShare){ CPROF_NONE, span->thread, CPROF_NONE, span->start_ns }, 1);
      thread->share = sum->path->threads->len;
      if (name == NULL || !g_hash_table_lookup_extended (sum->groups, name, NULL, &first))
        g_hash_table_insert (sum->groups, (gpointer) name, first = GUINT_TO_POINTER (span->thread));
      thread->group = GPOINTER_TO_UINT (first);
      note_command (sum, cprof_catalog_thread (sum->catalog, span->thread)->process);
    }
  if (span->state != CPROF_PATH_RUNNING)
    return;

  thread->running_ns += span->end_ns - span->start_ns;
  samples = cprof_dependencies_samples (sum->dependencies, span->thread, span->start_ns,
                                        span->end_ns, &n_samples);
  for (guint i = 0; i < n_samples; i++)
    {
      thread->sampled_ns += samples[i].weight_ns;
      thread->period_ns = MAX (thread->period_ns, samples[i].weight_ns);
    }
}

static int
compare_shares (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofPathShare *) b)->total_ns,
                        ((const CprofPathShare *) a)->total_ns);
}

void
cprof_critical_path_sum (CprofCriticalPath *path, const CprofDependencies *dependencies)
{
  CprofCatalog *catalog = cprof_trace_catalog (cprof_dependencies_trace (dependencies));
  const CprofPathSpan *spans = (const CprofPathSpan *) path->spans->data;
  g_autofree Thread *threads = g_new0 (Thread, cprof_dependencies_n_threads (dependencies));
  g_autoptr (GArray) longest_ns = g_array_new (FALSE, TRUE, sizeof (int64_t));
  g_autoptr (GHashTable) groups = g_hash_table_new (NULL, NULL);
  Sum sum = { path, dependencies, catalog, { catalog }, { 0 }, longest_ns, groups, threads };

  path->places = g_array_new (FALSE, FALSE, sizeof (CprofPathShare));
  path->threads = g_array_new (FALSE, FALSE, sizeof (CprofPathShare));
  path->commands = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  for (guint i = 0; i < path->spans->len; i++)
    weigh_span (&sum, &spans[i]);
  for (guint i = 0; i < path->spans->len; i++)
    if (spans[i].state == CPROF_PATH_RUNNING)
      charge_running (&sum, &spans[i]);
    else
      charge_wait (&sum, &spans[i]);

  g_array_sort (path->places, compare_shares);
  g_array_sort (path->threads, compare_shares);
  cprof_place_set_clear (&sum.places);
  cprof_pair_map_clear (&sum.place_numbers);
}
