/* Answers questions about a profiler handle, and keeps its snapshots.
 *
 * Each answer is one block of memory: a head, an array, and then the strings. */
#include "record/handle.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define N_TRIES_BEFORE_SLEEP 100

/* Sleeps so that a preempted writer can run, whatever its priority. The lock is held, so the sleep
 * must not be a cancellation point. */
static void
pause_briefly (void)
{
  int state;

  pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, &state);
  usleep (50);
  pthread_setcancelstate (state, NULL);
}

/* Waits for a tally that is being changed, unless a fork has left it so for ever. */
static void
read_tally (const CprofHandleThread *thread, uint32_t place, CprofTally *copy)
{
  const CprofTally *tally = cprof_tallies_at (&thread->tallies, place);

  for (unsigned n_tries = 1;; n_tries++)
    {
      copy->sequence = __atomic_load_n (&tally->sequence, __ATOMIC_ACQUIRE);
      copy->total_ns = __atomic_load_n (&tally->total_ns, __ATOMIC_ACQUIRE);
      copy->min_ns = __atomic_load_n (&tally->min_ns, __ATOMIC_ACQUIRE);
      copy->max_ns = __atomic_load_n (&tally->max_ns, __ATOMIC_ACQUIRE);
      if (thread->n_forks != cprof_handle_n_forks
          || (copy->sequence % 2 == 0
              && copy->sequence == __atomic_load_n (&tally->sequence, __ATOMIC_RELAXED)))
        return;
      if (n_tries % N_TRIES_BEFORE_SLEEP == 0)
        pause_briefly ();
    }
}

/* Under the lock. */
static CprofStats
add_up (const CprofProfiler *profiler, const CprofHandleName *name)
{
  CprofStats stats = { .name = name->site.name };

  for (const CprofHandleThread *thread = profiler->threads; thread != NULL;
       thread = thread->next_of_profiler)
    {
      uint32_t place = cprof_tallies_find (&thread->tallies, stats.name);
      CprofTally tally;

      if (place == 0 || thread->epoch != profiler->epoch)
        continue;
      read_tally (thread, place, &tally);
      if (tally.sequence < 2)
        continue;
      if (stats.calls == 0 || tally.min_ns < stats.min_ns)
        stats.min_ns = tally.min_ns;
      if (tally.max_ns > stats.max_ns)
        stats.max_ns = tally.max_ns;
      stats.calls += tally.sequence / 2;
      stats.total_ns += tally.total_ns;
    }
  stats.avg_ns = stats.calls > 0 ? stats.total_ns / (int64_t) stats.calls : 0;
  return stats;
}

size_t
cprof_section_count (CprofProfiler *profiler)
{
  size_t n_ended;

  if (profiler == NULL)
    return 0;
  cprof_handle_lock ();
  n_ended = profiler->n_ended;
  cprof_handle_unlock ();
  return n_ended;
}

int
cprof_section_stats (CprofProfiler *profiler, const char *name, CprofStats *stats)
{
  const CprofHandleName *found;
  bool has_ended;

  if (profiler == NULL || name == NULL || stats == NULL)
    return -EINVAL;

  cprof_handle_lock ();
  found = cprof_byte_table_find (&profiler->names, cprof_bytes (name));
  has_ended = found != NULL && found->ended_epoch == profiler->epoch;
  if (has_ended)
    *stats = add_up (profiler, found);
  cprof_handle_unlock ();
  return has_ended ? 0 : -ENOENT;
}

/* Copies @text to *@strings, advances that pointer, and returns the copy. */
static char *
append_string (char **strings, const char *text)
{
  char *copy = *strings;

  *strings = stpcpy (copy, text) + 1;
  return copy;
}

/* For arrays whose items start with a string. */
static int
compare_names (const void *a, const void *b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

/* Under the lock. */
static CprofReport *
copy_sections (const CprofProfiler *profiler)
{
  size_t size = sizeof (CprofReport) + profiler->n_ended * sizeof (CprofStats);
  CprofReport *report;
  char *strings;

  for (const CprofHandleName *name = profiler->ended; name != NULL; name = name->next_ended)
    size += strlen (name->site.name) + 1;
  report = malloc (size);
  if (report == NULL)
    return NULL;

  *report = (CprofReport){ .sections = (CprofStats *) (report + 1) };
  strings = (char *) (report->sections + profiler->n_ended);
  for (const CprofHandleName *name = profiler->ended; name != NULL; name = name->next_ended)
    {
      CprofStats *stats = &report->sections[report->n_sections++];

      *stats = add_up (profiler, name);
      stats->name = append_string (&strings, name->site.name);
    }
  return report;
}

CprofReport *
cprof_report (CprofProfiler *profiler)
{
  CprofReport *report;

  if (profiler == NULL)
    return NULL;
  cprof_handle_lock ();
  report = copy_sections (profiler);
  cprof_handle_unlock ();
  if (report != NULL)
    qsort (report->sections, report->n_sections, sizeof (CprofStats), compare_names);
  return report;
}

void
cprof_report_free (CprofReport *report)
{
  free (report);
}

/* Returns the name of active section @number, for one of those that share it. */
static const char *
distinct_name (const CprofHandleThread *thread, size_t number)
{
  const CprofTally *tally;

  if (thread->actives[number].tally == 0)
    return NULL;
  tally = cprof_handle_tally_of (thread, number);
  return tally->innermost == number ? tally->text : NULL;
}

char **
cprof_active_sections (CprofProfiler *profiler)
{
  const CprofHandleThread *thread = profiler != NULL ? cprof_handle_thread (profiler) : NULL;
  size_t n_names = 0;
  size_t n_bytes = 0;
  const char *text;
  char *strings;
  char **names;

  if (thread == NULL)
    return NULL;
  for (size_t i = 1; i < thread->n_actives; i++)
    if ((text = distinct_name (thread, i)) != NULL)
      {
        n_names++;
        n_bytes += strlen (text) + 1;
      }
  names = malloc ((n_names + 1) * sizeof *names + n_bytes);
  if (names == NULL)
    return NULL;

  names[n_names] = NULL;
  strings = (char *) (names + n_names + 1);
  for (size_t i = 1, n = 0; i < thread->n_actives; i++)
    if ((text = distinct_name (thread, i)) != NULL)
      names[n++] = append_string (&strings, text);
  qsort (names, n_names, sizeof *names, compare_names);
  return names;
}

/* Under the lock. */
static bool
make_room_for_snapshot (CprofProfiler *profiler)
{
  size_t capacity = 2 * profiler->n_snapshots + 8;
  CprofSnapshot *snapshots;

  if (profiler->n_snapshots < profiler->snapshots_capacity)
    return true;
  snapshots = reallocarray (profiler->snapshots, capacity, sizeof *snapshots);
  if (snapshots == NULL)
    return false;
  profiler->snapshots = snapshots;
  profiler->snapshots_capacity = capacity;
  return true;
}

int
cprof_record_memory (CprofProfiler *profiler, const char *label, uint64_t bytes)
{
  char *copy = NULL;

  if (profiler == NULL || label == NULL)
    return -EINVAL;

  cprof_handle_lock ();
  if (make_room_for_snapshot (profiler) && (copy = strdup (label)) != NULL)
    profiler->snapshots[profiler->n_snapshots++] = (CprofSnapshot){ copy, bytes };
  cprof_handle_unlock ();
  if (copy == NULL)
    return -ENOMEM;
  cprof_snapshot (label, bytes);
  return 0;
}

CprofMemoryReport *
cprof_memory_report (CprofProfiler *profiler)
{
  size_t size = sizeof (CprofMemoryReport);
  CprofMemoryReport *report;

  if (profiler == NULL)
    return NULL;

  cprof_handle_lock ();
  for (size_t i = 0; i < profiler->n_snapshots; i++)
    size += sizeof (CprofSnapshot) + strlen (profiler->snapshots[i].label) + 1;
  report = malloc (size);
  if (report != NULL)
    {
      char *strings;

      *report = (CprofMemoryReport){ profiler->n_snapshots, (CprofSnapshot *) (report + 1) };
      strings = (char *) (report->snapshots + report->n_snapshots);
      for (size_t i = 0; i < report->n_snapshots; i++)
        {
          report->snapshots[i] = profiler->snapshots[i];
          report->snapshots[i].label = append_string (&strings, profiler->snapshots[i].label);
        }
    }
  cprof_handle_unlock ();
  return report;
}

void
cprof_memory_report_free (CprofMemoryReport *report)
{
  free (report);
}

void
cprof_clear_memory (CprofProfiler *profiler)
{
  if (profiler == NULL)
    return;
  cprof_handle_lock ();
  for (size_t i = 0; i < profiler->n_snapshots; i++)
    free ((char *) profiler->snapshots[i].label);
  free (profiler->snapshots);
  profiler->snapshots = NULL;
  profiler->n_snapshots = profiler->snapshots_capacity = 0;
  cprof_handle_unlock ();
}
