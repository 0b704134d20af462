/* Begins and ends the sections of a profiler handle. */
#include "record/handle.h"

#include <errno.h>
#include <stdlib.h>

/* Returns the new tally's place, or 0 if memory runs out. */
static uint32_t
add_tally (CprofProfiler *profiler, CprofHandleThread *thread, const char *text)
{
  CprofHandleName fresh = { 0 };
  CprofHandleName *name;
  uint32_t place = 0;

  cprof_handle_lock ();
  name = cprof_byte_table_find (&profiler->names, cprof_bytes (text));
  if (name == NULL)
    name = cprof_byte_table_add (&profiler->names, cprof_bytes (text), &fresh, sizeof fresh,
                                 &fresh.site.name);
  if (name != NULL && (place = cprof_tallies_add (&thread->tallies, text)) != 0)
    cprof_tallies_at (&thread->tallies, place)->name = name;
  cprof_handle_unlock ();
  return place;
}

static bool
add_gaps (CprofHandleThread *thread)
{
  size_t first = thread->n_actives > 0 ? thread->n_actives : 1;
  size_t n_actives = 2 * first + 6;
  CprofActive *actives =
      n_actives <= UINT32_MAX ? reallocarray (thread->actives, n_actives, sizeof *actives) : NULL;

  if (actives == NULL)
    return false;
  for (size_t i = first; i < n_actives; i++)
    actives[i] = (CprofActive){ .outer = i + 1 < n_actives ? i + 1 : 0 };
  thread->actives = actives;
  thread->n_actives = n_actives;
  thread->first_gap = first;
  return true;
}

static inline int
begin (CprofProfiler *profiler, CprofHandleThread *thread, const char *text, bool is_pushed,
       const void *caller)
{
  uint32_t place = cprof_tallies_find (&thread->tallies, text);
  CprofActive *active;
  CprofTally *tally;
  uint32_t number;

  if ((place == 0 && (place = add_tally (profiler, thread, text)) == 0)
      || (thread->first_gap == 0 && !add_gaps (thread)))
    return -ENOMEM;

  tally = cprof_tallies_at (&thread->tallies, place);
  number = thread->first_gap;
  active = &thread->actives[number];
  thread->first_gap = active->outer;
  *active = (CprofActive){
    .tally = place,
    .outer = tally->innermost,
    .before = thread->latest,
    .parent = thread->last_pushed,
    .is_pushed = is_pushed,
  };
  tally->innermost = thread->latest = number;
  if (is_pushed)
    thread->last_pushed = number;

  /* Read the clock last, so that the look-up is not counted in the section. */
  active->start_ns = is_pushed ? cprof_nested_begin_ (&tally->name->site, tally->name, caller)
                               : cprof_span_begin_ (&tally->name->site, &active->ticket);
  return 0;
}

static void
list_as_ended (CprofProfiler *profiler, const CprofHandleThread *thread, CprofHandleName *name)
{
  cprof_handle_lock ();
  if (thread->epoch == profiler->epoch && name->ended_epoch != profiler->epoch)
    {
      name->ended_epoch = profiler->epoch;
      name->next_ended = profiler->ended;
      profiler->ended = name;
      profiler->n_ended++;
    }
  cprof_handle_unlock ();
}

/* Release stores: a reader that sees a new time also sees the odd sequence before it. */
static inline void
add_call (CprofTally *tally, int64_t elapsed_ns)
{
  uint64_t sequence = tally->sequence;

  __atomic_store_n (&tally->sequence, sequence + 1, __ATOMIC_RELAXED);
  __atomic_store_n (&tally->total_ns, tally->total_ns + elapsed_ns, __ATOMIC_RELEASE);
  if (sequence == 0 || elapsed_ns < tally->min_ns)
    __atomic_store_n (&tally->min_ns, elapsed_ns, __ATOMIC_RELEASE);
  if (elapsed_ns > tally->max_ns)
    __atomic_store_n (&tally->max_ns, elapsed_ns, __ATOMIC_RELEASE);
  __atomic_store_n (&tally->sequence, sequence + 2, __ATOMIC_RELEASE);
}

/* The clock may step back a little at a sync point. */
static inline int64_t
elapsed (const CprofActive *active, int64_t now_ns)
{
  return now_ns > active->start_ns ? now_ns - active->start_ns : 0;
}

static inline int64_t
end (CprofProfiler *profiler, CprofHandleThread *thread, uint32_t number)
{
  CprofActive *active = &thread->actives[number];
  CprofTally *tally = cprof_handle_tally_of (thread, number);
  int64_t now_ns = active->is_pushed ? cprof_nested_end_ (tally->name, true)
                                     : cprof_span_end_ (&tally->name->site, active->ticket, true);
  int64_t elapsed_ns = elapsed (active, now_ns);
  uint32_t *link = &tally->innermost;

  add_call (tally, elapsed_ns);
  if (tally->sequence == 2)
    list_as_ended (profiler, thread, tally->name);

  /* Both walks stop at once, unless pushes and begins of one name are mixed. */
  while (*link != number)
    link = &thread->actives[*link].outer;
  *link = active->outer;
  if (active->is_pushed)
    {
      for (link = &thread->last_pushed; *link != number;)
        link = &thread->actives[*link].parent;
      *link = active->parent;
    }

  thread->latest = active->before;
  active->tally = 0;
  active->outer = thread->first_gap;
  thread->first_gap = number;
  return elapsed_ns;
}

/* Returns the number of the innermost active section called @text, or 0. */
static inline uint32_t
find_active (const CprofHandleThread *thread, const char *text)
{
  uint32_t place = thread->latest != 0 ? thread->actives[thread->latest].tally : 0;

  if (place == 0 || strcmp (cprof_tallies_at (&thread->tallies, place)->text, text) != 0)
    place = cprof_tallies_find (&thread->tallies, text);
  return place != 0 ? cprof_tallies_at (&thread->tallies, place)->innermost : 0;
}

int
cprof_begin_section (CprofProfiler *profiler, const char *name)
{
  CprofHandleThread *thread;

  if (profiler == NULL || name == NULL)
    return -EINVAL;
  thread = cprof_handle_thread (profiler);
  return thread != NULL ? begin (profiler, thread, name, false, NULL) : -ENOMEM;
}

int64_t
cprof_end_section (CprofProfiler *profiler, const char *name)
{
  CprofHandleThread *thread;
  uint32_t number;

  if (profiler == NULL || name == NULL)
    return -EINVAL;
  thread = cprof_handle_thread (profiler);
  number = thread != NULL ? find_active (thread, name) : 0;
  return number != 0 ? end (profiler, thread, number) : -ENOENT;
}

/* Returns the full name of a child of the last pushed section, or NULL if memory runs out. */
static const char *
join_to_parent (CprofHandleThread *thread, const char *name)
{
  const char *parent = cprof_handle_tally_of (thread, thread->last_pushed)->text;
  size_t parent_length = strlen (parent);
  size_t size = parent_length + strlen (name) + 2;

  if (size > thread->scratch_size)
    {
      char *scratch = realloc (thread->scratch, 2 * size);

      if (scratch == NULL)
        return NULL;
      thread->scratch = scratch;
      thread->scratch_size = 2 * size;
    }
  *(char *) mempcpy (thread->scratch, parent, parent_length) = '/';
  memcpy (thread->scratch + parent_length + 1, name, size - parent_length - 1);
  return thread->scratch;
}

int
cprof_push_section (CprofProfiler *profiler, const char *name)
{
  CprofHandleThread *thread;

  if (profiler == NULL || name == NULL)
    return -EINVAL;
  thread = cprof_handle_thread (profiler);
  if (thread == NULL
      || (thread->last_pushed != 0 && (name = join_to_parent (thread, name)) == NULL))
    return -ENOMEM;
  return begin (profiler, thread, name, true, __builtin_return_address (0));
}

int64_t
cprof_pop_section (CprofProfiler *profiler, const char **full_name)
{
  CprofHandleThread *thread;

  if (profiler == NULL)
    return -EINVAL;
  thread = cprof_handle_thread (profiler);
  if (thread == NULL || thread->last_pushed == 0)
    return -ENOENT;

  if (full_name != NULL)
    *full_name = cprof_handle_tally_of (thread, thread->last_pushed)->name->site.name;
  return end (profiler, thread, thread->last_pushed);
}

int64_t
cprof_elapsed_ns (CprofProfiler *profiler, const char *name)
{
  CprofHandleThread *thread;
  uint32_t number;

  if (profiler == NULL || name == NULL)
    return -EINVAL;
  thread = cprof_handle_thread (profiler);
  number = thread != NULL ? find_active (thread, name) : 0;
  if (number == 0)
    return -ENOENT;
  return elapsed (&thread->actives[number], cprof_now_ns_ ());
}
