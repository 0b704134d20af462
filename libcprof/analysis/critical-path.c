/* Walks back through the wake-ups. */
#include "analysis/critical-path.h"

/* The other threads of a process that exits may outlast its main thread by this much. */
#define MAX_EXIT_NS 50000000

typedef struct
{
  const CprofDependencies *dependencies;
  GArray *spans; /* the latest first */
  GArray *woken; /* of uint32_t: the threads that the walk has come from, each once */
  guint *depths; /* for each thread, its index in that list plus 1, or 0 */
  int64_t from_ns;
  int64_t time_ns;
  uint32_t thread;
  const CprofWaitReason *behind; /* the wait for a lock of this thread that led here, or NULL */
} Walk;

/* Takes the walk back to @start_ns in one state. */
static void
add_span (Walk *walk, int64_t start_ns, CprofPathState state)
{
  CprofPathSpan span = { MAX (start_ns, walk->from_ns), walk->time_ns, walk->thread, state,
                         CPROF_NONE };

  if (span.start_ns >= span.end_ns)
    return;
  if (walk->behind != NULL && walk->behind->holder == walk->thread
      && walk->behind->start_ns < span.end_ns)
    {
      CprofPathSpan held = span;

      held.start_ns = span.end_ns = walk->time_ns = MAX (span.start_ns, walk->behind->start_ns);
      held.held_stack = walk->behind->holder_stack;
      g_array_append_val (walk->spans, held);
    }
  if (span.start_ns == span.end_ns)
    return;
  g_array_append_val (walk->spans, span);
  walk->time_ns = span.start_ns;
}

/* Takes the walk back to @start_ns on its thread. */
static void
stay (Walk *walk, int64_t start_ns)
{
  while (walk->time_ns > MAX (start_ns, walk->from_ns))
    {
      const CprofWaitReason *wait =
          cprof_dependencies_last_wait (walk->dependencies, walk->thread, walk->time_ns);

      add_span (walk, wait != NULL ? MAX (wait->end_ns, start_ns) : start_ns, CPROF_PATH_RUNNING);
      if (wait != NULL)
        add_span (walk, MAX (wait->start_ns, start_ns),
                  wait->is_preempted ? CPROF_PATH_PREEMPTED : CPROF_PATH_BLOCKED);
    }
}

static void
cut_woken (Walk *walk, guint length)
{
  for (guint i = length; i < walk->woken->len; i++)
    walk->depths[g_array_index (walk->woken, uint32_t, i)] = 0;
  g_array_set_size (walk->woken, length);
}

static void
move_to (Walk *walk, uint32_t thread)
{
  g_array_append_val (walk->woken, walk->thread);
  walk->depths[walk->thread] = walk->woken->len;
  if (walk->depths[thread] != 0)
    cut_woken (walk, walk->depths[thread] - 1);
  walk->thread = thread;
}

static gboolean
lives_at (const CprofDependencies *dependencies, uint32_t thread, int64_t time_ns)
{
  int64_t start_ns, end_ns;

  return cprof_dependencies_life (dependencies, thread, &start_ns, &end_ns) && start_ns < time_ns
         && time_ns <= end_ns;
}

/* A range may end in the middle of a wait. What counts then is the thread that is waited for. */
static void
move_to_later_wakers (Walk *walk)
{
  for (;;)
    {
      const CprofWaitReason *wait =
          cprof_dependencies_last_wait (walk->dependencies, walk->thread, walk->time_ns);
      const CprofWake *wake =
          wait != NULL && wait->end_ns > walk->time_ns
              ? cprof_dependencies_last_wake (walk->dependencies, walk->thread, wait->end_ns)
              : NULL;

      if (wake == NULL || wake->time_ns < walk->time_ns || walk->depths[wake->thread] != 0
          || !lives_at (walk->dependencies, wake->thread, walk->time_ns))
        return;
      move_to (walk, wake->thread);
    }
}

static void
step (Walk *walk)
{
  const CprofWake *wake =
      cprof_dependencies_last_wake (walk->dependencies, walk->thread, walk->time_ns);
  int64_t start_ns, end_ns;

  if (wake != NULL)
    {
      stay (walk, wake->resumed_ns);
      add_span (walk, wake->time_ns, CPROF_PATH_PREEMPTED);
      walk->behind = cprof_dependencies_explain (walk->dependencies, walk->thread,
                                                 wake->time_ns - 1, wake->time_ns);
      move_to (walk, wake->thread);
      return;
    }

  /* Nobody is known to have started this thread, so the wait for it stays with the waiter. */
  if (cprof_dependencies_life (walk->dependencies, walk->thread, &start_ns, &end_ns))
    stay (walk, start_ns);
  if (walk->woken->len == 0)
    add_span (walk, walk->from_ns, CPROF_PATH_BLOCKED);
  else
    {
      walk->thread = g_array_index (walk->woken, uint32_t, walk->woken->len - 1);
      cut_woken (walk, walk->woken->len - 1);
    }
}

/* Cuts the path to the run, and chooses its thread if it has none. */
static void
find_ends (CprofCriticalPath *path, const CprofDependencies *dependencies)
{
  CprofCatalog *catalog = cprof_trace_catalog (cprof_dependencies_trace (dependencies));
  int64_t run_start_ns = INT64_MAX, latest_ns = -1, start_ns, end_ns;
  uint32_t first = CPROF_NONE, last = CPROF_NONE;

  for (uint32_t i = 0; i < cprof_dependencies_n_threads (dependencies); i++)
    {
      if (!cprof_dependencies_life (dependencies, i, &start_ns, &end_ns))
        continue;
      if (start_ns < run_start_ns)
        {
          run_start_ns = start_ns;
          first = i;
        }
      if (start_ns < path->end_ns && MIN (end_ns, path->end_ns) > latest_ns)
        {
          latest_ns = MIN (end_ns, path->end_ns);
          last = i;
        }
    }

  if (path->thread == CPROF_NONE && last != CPROF_NONE)
    {
      cprof_dependencies_life (dependencies, first, &start_ns, &end_ns);
      path->thread = cprof_catalog_thread (catalog, first)->start_ns != CPROF_UNKNOWN
                             && end_ns > path->start_ns && end_ns >= latest_ns - MAX_EXIT_NS
                         ? first
                         : last;
    }
  if (path->thread >= cprof_dependencies_n_threads (dependencies)
      || !cprof_dependencies_life (dependencies, path->thread, &start_ns, &end_ns))
    {
      *path = (CprofCriticalPath){ .thread = CPROF_NONE };
      return;
    }
  path->start_ns = MAX (path->start_ns, run_start_ns);
  path->end_ns = MAX (MIN (path->end_ns, end_ns), path->start_ns);
}

CprofCriticalPath *
cprof_critical_path_new (const CprofDependencies *dependencies, uint32_t thread, int64_t from_ns,
                         int64_t to_ns)
{
  CprofCriticalPath *path = g_atomic_rc_box_new0 (CprofCriticalPath);
  uint32_t n_threads = cprof_dependencies_n_threads (dependencies);
  g_autofree guint *depths = g_new0 (guint, n_threads);
  g_autoptr (GArray) woken = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  Walk walk;

  *path = (CprofCriticalPath){ from_ns, to_ns, thread };
  find_ends (path, dependencies);
  path->spans = g_array_new (FALSE, FALSE, sizeof (CprofPathSpan));
  walk = (Walk){ dependencies,   path->spans,  woken,       depths,
                 path->start_ns, path->end_ns, path->thread };
  if (path->thread != CPROF_NONE)
    move_to_later_wakers (&walk);

  for (uint64_t n_idle_steps = 0; walk.time_ns > walk.from_ns;)
    {
      int64_t before_ns = walk.time_ns;

      step (&walk);
      n_idle_steps = walk.time_ns < before_ns ? 0 : n_idle_steps + 1;
      /* Wake-ups at one instant can lead round in a circle. */
      if (n_idle_steps > 2 * (uint64_t) n_threads)
        stay (&walk, walk.time_ns - 1);
    }

  for (guint i = 0, k = path->spans->len; i + 1 < k; i++, k--)
    {
      CprofPathSpan *spans = (CprofPathSpan *) path->spans->data, later = spans[i];

      spans[i] = spans[k - 1];
      spans[k - 1] = later;
    }
  cprof_critical_path_sum (path, dependencies);
  return path;
}

CprofCriticalPath *
cprof_critical_path_ref (CprofCriticalPath *path)
{
  return g_atomic_rc_box_acquire (path);
}

static void
clear_path (gpointer data)
{
  CprofCriticalPath *path = data;

  g_array_unref (path->spans);
  g_array_unref (path->places);
  g_array_unref (path->threads);
  g_hash_table_unref (path->commands);
}

void
cprof_critical_path_unref (CprofCriticalPath *path)
{
  g_atomic_rc_box_release_full (path, clear_path);
}
