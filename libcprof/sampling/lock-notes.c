/* Keeps each object's latest releases or signals, and looks among them when a wait ends. */
#include "sampling/sweep.h"

#include <stdlib.h>
#include <sys/param.h>

#define MAX_ACTS 1024
/* Once there are this many objects, those that have been quiet for a while are forgotten. */
#define MIN_OBJECTS 4096
#define QUIET_NS 1000000000

/* A wait is split among its holders in pieces of at least this length and part. */
#define MIN_PIECE_NS 50000
#define MAX_PIECES 16
/* A call that nobody is known to have ended, and that took less, did not wait. */
#define MIN_WAIT_NS 10000

typedef enum
{
  AWAITS_LOCK,
  AWAITS_SIGNAL,
  AWAITS_BARRIER,
  AWAITS_THREAD,
  AWAITS_CHILD,
} Awaited;

#define CALL_ROW(name, awaited) { #name, AWAITS_##awaited },

static const struct
{
  const char *name;
  Awaited awaited;
} calls[] = { CPROF_LOCK_CALLS (CALL_ROW) };

/* A release or a signal. */
typedef struct
{
  uint64_t time_ns;
  uint64_t since_ns; /* of a release: the lock was held by then; or 0 */
  uint32_t thread;
  uint32_t stack;
  bool is_for_all;
  bool is_used;
} Act;

typedef struct
{
  Act *acts; /* in time order */
  size_t n_acts;
  size_t capacity;
  bool is_named;
  uint32_t name; /* a site, or 0 */
} History;

static void
free_history (void *data)
{
  free (((History *) data)->acts);
  free (data);
}

void
cprof_lock_notes_clear (CprofLockNotes *notes)
{
  cprof_map_clear (&notes->objects, free_history);
  cprof_map_clear (&notes->stacks, NULL);
  cprof_map_clear (&notes->object_stacks, NULL);
}

static void
forget_quiet_objects (CprofLockNotes *notes, uint64_t now_ns)
{
  History *history;

  /* Removing an entry may move another into its slot. */
  for (size_t i = 0; i < notes->objects.n_slots; i++)
    while (
        (history = notes->objects.slots[i].pointer) != NULL
        && (history->n_acts == 0 || history->acts[history->n_acts - 1].time_ns + QUIET_NS < now_ns))
      {
        cprof_map_remove (&notes->objects, notes->objects.slots[i].key);
        free_history (history);
      }
  notes->n_objects_kept = notes->objects.n_used;
}

static bool
is_of_living_thread (const CprofMapSlot *slot, void *living)
{
  return cprof_map_find (living, slot->number >> 32)->number != 0;
}

static void
mark_stacks (CprofMap *stacks, CprofMap *living, CprofDictionary *dictionary)
{
  cprof_map_filter (stacks, is_of_living_thread, living);
  for (size_t i = 0; i < stacks->n_slots; i++)
    cprof_dictionary_mark (dictionary, CPROF_ID_STACK, (uint32_t) stacks->slots[i].number);
}

void
cprof_lock_notes_mark (CprofLockNotes *notes, CprofMap *living, CprofDictionary *dictionary)
{
  const History *history;

  mark_stacks (&notes->stacks, living, dictionary);
  mark_stacks (&notes->object_stacks, living, dictionary);
  for (size_t i = 0; i < CPROF_N_LOCK_CALLS; i++)
    cprof_dictionary_mark (dictionary, CPROF_ID_SITE, notes->call_sites[i]);
  CPROF_MAP_FOREACH (&notes->objects, history)
    {
      cprof_dictionary_mark (dictionary, CPROF_ID_SITE, history->name);
      for (size_t i = 0; i < history->n_acts; i++)
        cprof_dictionary_mark (dictionary, CPROF_ID_STACK, history->acts[i].stack);
    }
}

/* Processes that were forked have a shared lock at one address. Returns NULL without memory. */
static History *
find_history (CprofLockNotes *notes, const CprofSeenThread *task, uint64_t object, uint32_t flags)
{
  uint64_t key =
      object ^ (flags & CPROF_NOTE_SHARED ? 0 : task->process->id * UINT64_C (0x9e3779b97f4a7c15));
  History *history = cprof_map_find (&notes->objects, key)->pointer;

  if (history != NULL)
    return history;
  history = calloc (1, sizeof *history);
  if (history != NULL && !cprof_map_set_pointer (&notes->objects, key, history))
    {
      free (history);
      return NULL;
    }
  return history;
}

static void
add_act (History *history, Act act)
{
  if (history->n_acts == MAX_ACTS)
    {
      history->n_acts /= 2;
      memmove (history->acts, history->acts + history->n_acts, history->n_acts * sizeof act);
    }
  if (history->n_acts == history->capacity)
    {
      size_t capacity = MAX (2 * history->capacity, 2);
      Act *acts = reallocarray (history->acts, capacity, sizeof act);

      if (acts == NULL)
        return;
      history->acts = acts;
      history->capacity = capacity;
    }
  if (history->n_acts > 0)
    act.time_ns = MAX (act.time_ns, history->acts[history->n_acts - 1].time_ns);
  history->acts[history->n_acts++] = act;
}

/* The index of the first act at or after @time_ns. */
static size_t
first_from (const History *history, uint64_t time_ns)
{
  size_t low = 0, high = history->n_acts;

  while (low < high)
    {
      size_t middle = low + (high - low) / 2;

      if (history->acts[middle].time_ns < time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static uint32_t
name_of (CprofCollector *collector, const CprofSeenThread *task, History *history, uint64_t address)
{
  char name[CPROF_VARIABLE_NAME_SIZE];

  if (!history->is_named
      && cprof_variables_name (&collector->looker.variables, &task->process->space, address, true,
                               name))
    history->name = cprof_look_site (collector, name);
  history->is_named = true;
  return history->name;
}

/* Writes the part of @wait up to @end_ns, and leaves the rest in it. */
static void
write_piece (CprofCollector *collector, CprofRecord *wait, uint64_t end_ns, const Act *holder)
{
  wait->length_ns = end_ns - wait->time_ns;
  wait->other_thread = holder != NULL ? holder->thread : 0;
  wait->other_stack = holder != NULL ? holder->stack : 0;
  cprof_writer_add (collector->tasks.writer, wait);
  wait->time_ns = end_ns;
}

static void
write_wake (CprofCollector *collector, const CprofSeenThread *task, const CprofLockNote *note,
            const Act *waker, uint32_t flags)
{
  if (waker != NULL && !(note->flags & CPROF_NOTE_FAILED))
    cprof_wakes_write (collector, task,
                       (CprofWaker){ waker->time_ns, waker->thread, waker->stack, flags },
                       note->time_ns);
}

/* Each release ends the hold that the time before it is charged to. The time that the waiter took
 * to wake up goes to the last. */
static void
end_lock_wait (CprofCollector *collector, const CprofSeenThread *task, const CprofLockNote *note,
               const History *history, CprofRecord *wait)
{
  uint64_t piece_ns = MAX ((note->time_ns - note->start_ns) / MAX_PIECES, MIN_PIECE_NS);
  size_t first = first_from (history, note->start_ns),
         end = first_from (history, note->time_ns + 1);
  const CprofSeenThread *owner =
      cprof_map_find (&collector->tasks.threads, note->other_tid)->pointer;
  const Act *holder = NULL;

  if (first == end)
    {
      if (note->time_ns - note->start_ns >= MIN_WAIT_NS)
        write_piece (collector, wait, note->time_ns,
                     &(Act){ .thread = owner != NULL ? owner->id : 0 });
      return;
    }

  while (holder != &history->acts[end - 1])
    {
      size_t i =
          first_from (history, (holder != NULL ? holder->time_ns : note->start_ns) + piece_ns);
      const Act *next = &history->acts[MIN (i, end - 1)];

      if (holder != NULL && (holder->thread != next->thread || holder->stack != next->stack))
        {
          write_piece (collector, wait, holder->time_ns, holder);
          wait->flags = CPROF_CONTENTION_CONTINUED;
        }
      holder = next;
    }
  write_piece (collector, wait, note->time_ns, holder);
  write_wake (collector, task, note, holder, 0);
}

/* Takes the earliest signal from @start_ns on that has woken nobody else. */
static const Act *
use_signal (History *history, uint64_t start_ns, uint64_t end_ns)
{
  for (size_t i = first_from (history, start_ns);
       i < history->n_acts && history->acts[i].time_ns <= end_ns; i++)
    if (history->acts[i].is_for_all || !history->acts[i].is_used)
      {
        history->acts[i].is_used = true;
        return &history->acts[i];
      }
  return NULL;
}

/* A thread that takes a semaphore ahead of a waiter leaves it to wait for a later post. */
static void
use_oldest_post (History *history)
{
  size_t i = history->n_acts;

  while (i > 0 && !history->acts[i - 1].is_used)
    i--;
  if (i < history->n_acts)
    history->acts[i].is_used = true;
}

/* Nobody can arrive for the next round before the first has left this one. So when that happens,
 * the latest arrival is the one that opened the barrier. */
static const Act *
find_last_arrival (History *history, const CprofLockNote *note)
{
  size_t i = first_from (history, note->start_ns);

  if (i == history->n_acts)
    return NULL;
  while (i + 1 < history->n_acts && !history->acts[i].is_for_all)
    i++;
  history->acts[i].is_for_all = true;
  return &history->acts[i];
}

/* A thread that was signalled may still wait long for the mutex. That part is contention. */
static void
end_condition_wait (CprofCollector *collector, const CprofSeenThread *task,
                    const CprofLockNote *note, const Act *signal, CprofRecord *wait)
{
  History *history = find_history (&collector->locks, task, note->mutex, 0);
  const Act *waker = signal;

  for (size_t i = history != NULL ? first_from (history, signal->time_ns) : 0;
       history != NULL && i < history->n_acts && history->acts[i].time_ns <= note->time_ns; i++)
    {
      const Act *release = &history->acts[i];
      uint64_t start_ns = MAX (release->since_ns, waker->time_ns);

      if (release->since_ns == 0 || release->time_ns < start_ns + MIN_PIECE_NS)
        continue;
      if (waker == signal)
        {
          write_piece (collector, wait, start_ns, NULL);
          wait->address = note->mutex;
          wait->object = name_of (collector, task, history, note->mutex);
        }
      wait->flags = waker == signal ? 0 : CPROF_CONTENTION_CONTINUED;
      write_piece (collector, wait, release->time_ns, release);
      waker = release;
    }
  if (waker == signal)
    write_piece (collector, wait, note->time_ns, NULL);
  write_wake (collector, task, note, waker, 0);
}

static void
end_idle_wait (CprofCollector *collector, const CprofSeenThread *task, const CprofLockNote *note,
               History *history, CprofRecord *wait)
{
  Awaited awaited = calls[note->call].awaited;
  const Act *waker = NULL;

  if (awaited == AWAITS_BARRIER)
    waker = find_last_arrival (history, note);
  else if (!(note->flags & CPROF_NOTE_FAILED))
    waker = use_signal (history, note->start_ns, note->time_ns);

  if (waker != NULL ? waker->thread == task->id && awaited == AWAITS_BARRIER
                    : note->time_ns - note->start_ns < MIN_WAIT_NS)
    return;
  if (waker != NULL && note->mutex != 0)
    {
      end_condition_wait (collector, task, note, waker, wait);
      return;
    }
  write_piece (collector, wait, note->time_ns, NULL);
  write_wake (collector, task, note, waker, awaited == AWAITS_THREAD ? CPROF_WAKE_EXIT : 0);
}

static void
end_wait (CprofCollector *collector, const CprofSeenThread *task, const CprofLockNote *note)
{
  CprofLockNotes *notes = &collector->locks;
  Awaited awaited = calls[note->call].awaited;
  History *history =
      awaited != AWAITS_CHILD ? find_history (notes, task, note->object, note->flags) : NULL;
  CprofRecord wait = { .kind = CPROF_RECORD_TYPED,
                       .type = CPROF_EVENT_CONTENTION,
                       .flags = awaited != AWAITS_LOCK ? CPROF_CONTENTION_IDLE : 0,
                       .thread = task->id,
                       .time_ns = note->start_ns,
                       .stack = cprof_lock_ring_stack (notes, task, note) };

  if (notes->call_sites[note->call] == 0)
    notes->call_sites[note->call] = cprof_look_site (collector, calls[note->call].name);
  wait.site = notes->call_sites[note->call];
  if (awaited == AWAITS_CHILD
      && cprof_wakes_reap (collector, task, (pid_t) note->object, note->start_ns, note->time_ns,
                           !(note->flags & CPROF_NOTE_UNSURE)))
    write_piece (collector, &wait, note->time_ns, NULL);
  if (history == NULL)
    return;

  if (awaited != AWAITS_THREAD)
    {
      wait.address = note->object;
      wait.object = name_of (collector, task, history, note->object);
    }
  if (awaited == AWAITS_LOCK)
    end_lock_wait (collector, task, note, history, &wait);
  else
    end_idle_wait (collector, task, note, history, &wait);
}

void
cprof_lock_notes_add (CprofCollector *collector, CprofSeenThread *task, const CprofLockNote *note)
{
  CprofLockNotes *notes = &collector->locks;
  Act act = { note->time_ns, note->start_ns, task->id, 0, note->kind == CPROF_NOTE_BROADCAST };
  History *history;

  if (notes->objects.n_used >= MAX (MIN_OBJECTS, 2 * notes->n_objects_kept))
    forget_quiet_objects (notes, note->time_ns);

  if (note->kind == CPROF_NOTE_WAIT && note->call < CPROF_N_LOCK_CALLS)
    end_wait (collector, task, note);
  else if (note->kind == CPROF_NOTE_SPAWN)
    cprof_wakes_spawn (collector, task, note->time_ns);
  else if (note->kind == CPROF_NOTE_STARTED && note->other_tid != 0)
    cprof_wakes_start (collector, task, (pid_t) note->other_tid, note->start_ns ?: note->time_ns);
  else if (note->kind == CPROF_NOTE_STARTED)
    cprof_wakes_start_program (collector, task, (pid_t) note->object);
  else if (note->kind != CPROF_NOTE_WAIT && note->kind <= CPROF_NOTE_TAKE
           && (history = find_history (notes, task, note->object, note->flags)) != NULL)
    {
      if (note->kind == CPROF_NOTE_RELEASE)
        act.stack = cprof_lock_ring_stack (notes, task, note);
      if (note->kind == CPROF_NOTE_TAKE)
        use_oldest_post (history);
      else
        add_act (history, act);
    }
}
