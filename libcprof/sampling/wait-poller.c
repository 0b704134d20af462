/* The scheduler counts each thread's time on a CPU and its time in the queue for one, so the rest
 * is blocked time. The counts are exact while the thread is blocked. What has come to it between
 * two looks is split evenly between them: looks fall at random moments, so each place gets its
 * share. */
#include "sampling/wait-poller.h"

#include "format/live.h"
#include "sampling/sweep.h"
#include "sampling/task-files.h"
#include "sampling/thread.h"
#include "symbols/ranges.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A thread that stays in one wait is asked again after this part of the wait so far, but no later
 * than this time for each thread that there is. */
#define IDLE_DIVISOR 8
#define IDLE_NS_PER_THREAD 300000
#define DISCOVERY_BUDGET ((CprofTimeBudget){ .share = 200, .burst_ns = 5 * CPROF_NS_PER_MS })
#define DISCOVERY_INTERVAL_NS (3 * CPROF_NS_PER_MS)
/* A thread that runs for less than this at a time is taken to block, not to be preempted. */
#define SHORT_RUN_NS 500000
/* A thread that has reported its end is still listed for a moment. */
#define LINGER_NS CPROF_NS_PER_S

typedef struct
{
  pid_t pid;
  pid_t tid;
  int fd;          /* of its counts, or -1 */
  uint32_t thread; /* in the trace, or 0 while the task table does not have it */
  uint64_t due_ns;
  uint64_t gone_ns;       /* when it was found gone, or 0 */
  bool may_have_children; /* that are new */

  uint64_t waking_ns;     /* the time in the queue that followed a wait, and counts as part of it */
  CprofTaskCounts counts; /* as last read */
  int64_t given_ns;       /* the blocked time so far, with an offset, that waits have been given */

  /* The wait that it was last found in, if look.stack is not 0. */
  CprofLook look;
  uint64_t start_ns;
  uint64_t seen_ns;
  bool goes_on;
  bool was_seen_twice;
} Watch;

struct CprofWaitPoller
{
  CprofCollector *collector;
  pid_t root;          /* the thread whose children are watched, or 0 */
  bool is_beside_perf; /* which tells of threads' starts, execs and ends */
  uint64_t start_ns;
  CprofMap watches; /* by tid */
  CprofMap stirred; /* the processes that may have new threads, by pid */
  Watch **list;
  size_t n_listed;
  size_t next; /* where the last turn's time ran out */
  uint64_t discovered_ns;
  uint64_t discovery_paid_until_ns;
};

static bool
read_counts (const Watch *watch, CprofTaskCounts *counts)
{
  return cprof_task_counts_read (watch->pid, watch->tid, watch->fd, counts);
}

static int64_t
blocked_so_far_ns (const Watch *watch, uint64_t now_ns)
{
  return (int64_t) (now_ns - watch->counts.cpu_ns - watch->counts.queued_ns + watch->waking_ns);
}

static CprofSeenThread *
find_task (const CprofWaitPoller *self, const Watch *watch)
{
  CprofSeenThread *task = cprof_map_find (&self->collector->tasks.threads, watch->tid)->pointer;

  return task != NULL && task->process->pid == watch->pid ? task : NULL;
}

static void
write_wait (CprofWaitPoller *self, Watch *watch, uint64_t end_ns)
{
  CprofCollector *collector = self->collector;
  uint64_t length_ns = end_ns - watch->start_ns;

  if (watch->look.stack != 0 && length_ns > 0)
    {
      /* A wait that was seen once stands for time that may have been many others'. */
      if (watch->was_seen_twice)
        cprof_writer_add (collector->tasks.writer, &(CprofRecord){ .kind = CPROF_RECORD_WAIT,
                                                                   .time_ns = watch->start_ns,
                                                                   .length_ns = length_ns,
                                                                   .thread = watch->thread });
      else
        watch->look.flags |= CPROF_BLOCKED_ESTIMATED;
      cprof_waits_write_sample (collector, false, watch->thread, watch->look.stack, watch->start_ns,
                                length_ns);
      cprof_look_write (collector, &watch->look, watch->thread, watch->start_ns, length_ns);
    }
  watch->look.stack = 0;
}

/* The task has the look too, for the search for deadlocks. */
static void
leave_wait (Watch *watch, CprofSeenThread *task)
{
  if (task != NULL && watch->goes_on)
    {
      watch->look = task->look.stack != 0 ? task->look : watch->look;
      task->look = (CprofLook){ 0 };
    }
  watch->goes_on = false;
}

static void
refresh_name (CprofWaitPoller *self, CprofSeenThread *task)
{
  char path[64], name[CPROF_COMM_SIZE + 1];

  snprintf (path, sizeof path, "/proc/%d/task/%d/comm", task->process->pid, task->tid);
  if (cprof_live_read_text (path, name, sizeof name) == 0)
    return;
  name[strcspn (name, "\n")] = '\0';
  cprof_task_table_rename (&self->collector->tasks, task, name);
}

/* Nothing reports the exec of a program that has not loaded the timers. */
static void
notice_exec (CprofWaitPoller *self, CprofSeenThread *task)
{
  CprofSeenProcess *process = task->process;
  struct stat program;
  char path[64];

  snprintf (path, sizeof path, "/proc/%d/task/%d/exe", process->pid, task->tid);
  if (stat (path, &program) != 0 || program.st_ino == process->program_inode)
    return;
  if (process->program_inode != 0)
    {
      cprof_space_clear (&process->space);
      cprof_map_clear (&process->frames, NULL);
      process->next_scan_ns = 0;
    }
  process->program_inode = program.st_ino;
  refresh_name (self, task);
}

static void
begin_wait (CprofWaitPoller *self, Watch *watch, const CprofLook *look, uint64_t now_ns)
{
  int64_t blocked_ns = blocked_so_far_ns (watch, now_ns);
  uint64_t new_ns = MIN ((uint64_t) MAX (blocked_ns - watch->given_ns, 0), now_ns - watch->seen_ns);
  bool has_waited = watch->look.stack != 0;
  uint64_t earlier_ns = has_waited ? new_ns / 2 : 0;

  write_wait (self, watch, watch->seen_ns + earlier_ns);
  /* The first wait that is found may as well be a long one. */
  if (has_waited)
    cprof_waits_note_short (&self->collector->waits, now_ns, new_ns);
  watch->given_ns += (int64_t) new_ns;
  watch->look = *look;
  watch->start_ns = now_ns - (new_ns - earlier_ns);
  watch->seen_ns = now_ns;
  watch->goes_on = true;
  watch->was_seen_twice = false;
}

static void
prolong_wait (CprofWaitPoller *self, Watch *watch, CprofSeenThread *task, uint64_t now_ns)
{
  if (!watch->was_seen_twice)
    refresh_name (self, task);
  watch->was_seen_twice = true;
  watch->given_ns += (int64_t) (now_ns - watch->seen_ns);
  watch->seen_ns = now_ns;
  watch->due_ns =
      now_ns + MIN ((now_ns - watch->start_ns) / IDLE_DIVISOR, self->n_listed * IDLE_NS_PER_THREAD);
}

/* Returns false if the thread has ended. */
static bool
look_again (CprofWaitPoller *self, Watch *watch, CprofSeenThread *task, uint64_t now_ns)
{
  CprofLookResult result;
  CprofLook look;
  CprofTaskCounts after;

  /* The thread that calls exec becomes the first one. */
  if (!self->is_beside_perf && task->tid == watch->pid)
    notice_exec (self, task);
  result = cprof_look (self->collector, task, &look);
  if (result == CPROF_LOOK_FORBIDDEN)
    watch->due_ns = now_ns + LINGER_NS;
  if (result == CPROF_LOOK_BLOCKED && read_counts (watch, &after)
      && memcmp (&after, &watch->counts, sizeof after) == 0)
    {
      begin_wait (self, watch, &look, now_ns);
      task->look = look;
      task->life.was_found_blocked = true;
    }
  return result != CPROF_LOOK_ENDED;
}

static void
adopt (CprofWaitPoller *self, Watch *watch, uint64_t now_ns)
{
  CprofSeenThread *task = find_task (self, watch);
  bool is_new = self->root != 0 || self->discovered_ns != 0;
  uint64_t start_ns = now_ns;

  if (is_new)
    start_ns -= MIN (watch->counts.cpu_ns + watch->counts.queued_ns, now_ns - self->start_ns);
  if (task == NULL && self->is_beside_perf)
    return;
  if (task == NULL)
    {
      cprof_collector_adopt (self->collector, watch->pid, watch->tid, start_ns);
      if ((task = find_task (self, watch)) == NULL)
        return;
      task->was_discovered = true;
      if (is_new)
        task->life.clock_base_ns = 0;
    }
  /* A process that has ended is found again until it is reaped. */
  if (!self->is_beside_perf && !task->life.is_polled)
    task->life.preempted_ns = is_new ? watch->counts.queued_ns : 0;
  task->life.is_polled = true;
  watch->thread = task->id;
  watch->seen_ns = now_ns;
  watch->given_ns = blocked_so_far_ns (watch, now_ns);
}

/* Ends the last wait of a thread that is gone, or has said that it is going. */
static void
let_go (CprofWaitPoller *self, Watch *watch, CprofSeenThread *task, uint64_t now_ns)
{
  uint64_t end_ns = watch->seen_ns + (watch->goes_on ? (now_ns - watch->seen_ns) / 2 : 0);

  leave_wait (watch, task);
  write_wait (self, watch, end_ns);
  if (task != NULL)
    task->life.alive_ns = MAX (task->life.alive_ns, end_ns);
  watch->thread = 0;
  watch->due_ns = now_ns + LINGER_NS;
}

/* Returns false if the thread has ended. */
static bool
poll_thread (CprofWaitPoller *self, Watch *watch, uint64_t now_ns)
{
  CprofSeenThread *task = find_task (self, watch);
  CprofTaskCounts before = watch->counts;
  bool blocks_often;

  if (!read_counts (watch, &watch->counts))
    return false;
  if (watch->thread == 0)
    {
      adopt (self, watch, now_ns);
      before.queued_ns = watch->counts.queued_ns;
    }
  else if (task == NULL || task->id != watch->thread)
    let_go (self, watch, NULL, now_ns);
  if (watch->thread == 0 || (task = find_task (self, watch)) == NULL)
    return true;

  task->life.alive_ns = now_ns;
  task->life.n_runs = watch->counts.n_runs;
  cprof_life_set_clock (&task->life, watch->counts.cpu_ns);
  if (watch->goes_on && memcmp (&before, &watch->counts, sizeof before) == 0)
    {
      watch->look = task->look.stack != 0 ? task->look : watch->look;
      prolong_wait (self, watch, task, now_ns);
      return true;
    }
  leave_wait (watch, task);
  /* After an exec, the counts may be another thread's. */
  before.queued_ns = MIN (before.queued_ns, watch->counts.queued_ns);
  watch->may_have_children = true;
  cprof_map_set_number (&self->stirred, watch->pid, watch->pid);
  blocks_often =
      watch->counts.cpu_ns - before.cpu_ns < (watch->counts.n_runs - before.n_runs) * SHORT_RUN_NS;
  if (blocks_often)
    watch->waking_ns += watch->counts.queued_ns - before.queued_ns;
  if (!blocks_often || !task->life.was_found_blocked)
    task->life.preempted_ns += watch->counts.queued_ns - before.queued_ns;
  if (!look_again (self, watch, task, now_ns))
    return false;
  /* Looks miss short waits most, and the time would go to longer ones. The next is likely short. */
  self->collector->waits.has_missed |= blocks_often && !watch->goes_on;
  return true;
}

static void
free_watch (void *data)
{
  Watch *watch = data;

  if (watch->fd >= 0)
    close (watch->fd);
  free (watch);
}

static void
add_watch (CprofWaitPoller *self, pid_t pid, pid_t tid)
{
  const CprofTaskTable *tasks = &self->collector->tasks;
  /* A program that samples itself may need every descriptor that it can have. */
  bool keeps_fd = self->collector->only_pid == 0;
  Watch *watch;

  if (tid <= 0 || cprof_map_find (&self->watches, tid)->pointer != NULL
      || !cprof_array_grow ((void *) &self->list, self->n_listed, sizeof (Watch *))
      || (watch = malloc (sizeof *watch)) == NULL)
    return;
  *watch = (Watch){ pid, tid, keeps_fd ? cprof_task_counts_open (pid, tid) : -1,
                    .may_have_children = true };
  if ((keeps_fd && watch->fd < 0) || !cprof_map_set_pointer (&self->watches, tid, watch))
    {
      free_watch (watch);
      return;
    }
  self->list[self->n_listed++] = watch;
  if (cprof_task_table_has_seen (tasks, tid) && find_task (self, watch) == NULL)
    watch->due_ns = cprof_now_ns () + LINGER_NS;
  else if (read_counts (watch, &watch->counts))
    adopt (self, watch, cprof_now_ns ());
}

static void
add_threads (CprofWaitPoller *self, pid_t pid)
{
  struct dirent *entry;
  char path[32];
  DIR *folder;

  snprintf (path, sizeof path, "/proc/%d/task", pid);
  folder = opendir (path);
  if (folder == NULL)
    return;
  while ((entry = readdir (folder)) != NULL)
    add_watch (self, pid, (pid_t) strtol (entry->d_name, NULL, 10));
  closedir (folder);
}

static void
add_children (CprofWaitPoller *self, pid_t pid, pid_t tid)
{
  char path[64], text[4096], *rest = text;
  pid_t child;

  snprintf (path, sizeof path, "/proc/%d/task/%d/children", pid, tid);
  cprof_live_read_text (path, text, sizeof text);
  /* A number with no space after it was cut short. */
  while ((child = (pid_t) strtol (rest, &rest, 10)) > 0 && *rest == ' ')
    if (child != getpid () && cprof_map_find (&self->watches, child)->pointer == NULL)
      add_threads (self, child);
}

/* Only a thread that has run can have started another. */
static void
search_proc (CprofWaitPoller *self)
{
  if (self->root != 0 && self->n_listed == 0)
    add_children (self, getpid (), self->root);
  for (size_t i = 0; i < self->stirred.n_slots; i++)
    if (self->stirred.slots[i].number != 0)
      add_threads (self, (pid_t) self->stirred.slots[i].number);
  cprof_map_clear (&self->stirred, NULL);
  for (size_t i = 0; i < self->n_listed; i++)
    if (self->list[i]->may_have_children)
      {
        self->list[i]->may_have_children = false;
        add_children (self, self->list[i]->pid, self->list[i]->tid);
      }
}

static void
discover (CprofWaitPoller *self, uint64_t now_ns)
{
  const CprofSeenThread *task;

  if (self->is_beside_perf)
    {
      CPROF_MAP_FOREACH (&self->collector->tasks.threads, task)
        add_watch (self, task->process->pid, task->tid);
      cprof_map_clear (&self->stirred, NULL);
    }
  else
    search_proc (self);
  self->discovered_ns = now_ns;
  cprof_time_budget_charge (DISCOVERY_BUDGET, &self->discovery_paid_until_ns, now_ns,
                            cprof_now_ns ());
}

static void
remove_watch (CprofWaitPoller *self, size_t index)
{
  Watch *watch = self->list[index];
  CprofSeenThread *task = watch->thread != 0 ? find_task (self, watch) : NULL;

  let_go (self, watch, task, watch->gone_ns);
  /* Under the timers, the first thread stays until the task table finds the process gone, and one
   * that has been sampled reports its own end. */
  if (task != NULL && !self->is_beside_perf
      && (self->root == 0 || (task->tid != watch->pid && task->life.sampled_ns == 0)))
    cprof_task_table_exit (&self->collector->tasks, task);
  cprof_map_remove (&self->watches, watch->tid);
  self->list[index] = self->list[--self->n_listed];
  free_watch (watch);
}

CprofWaitPoller *
cprof_wait_poller_new (CprofCollector *collector, pid_t pid)
{
  CprofWaitPoller *self = calloc (1, sizeof *self);

  if (self == NULL)
    return NULL;
  *self = (CprofWaitPoller){ collector, pid == 0 ? gettid () : 0, .start_ns = cprof_now_ns () };
  if (pid != 0)
    {
      add_threads (self, pid);
      discover (self, self->start_ns);
    }
  return self;
}

CprofWaitPoller *
cprof_wait_poller_new_beside_perf (CprofCollector *collector)
{
  CprofWaitPoller *self = cprof_wait_poller_new (collector, 0);

  if (self == NULL)
    return NULL;
  self->is_beside_perf = true;
  discover (self, self->start_ns);
  return self;
}

void
cprof_wait_poller_leave_perf (CprofWaitPoller *self)
{
  discover (self, cprof_now_ns ());
  self->is_beside_perf = false;
}

void
cprof_wait_poller_run (CprofWaitPoller *self, bool is_last)
{
  CprofWaits *waits = &self->collector->waits;
  uint64_t now_ns = cprof_now_ns (), first_ns = now_ns;

  if (now_ns >= self->discovered_ns + DISCOVERY_INTERVAL_NS
      && cprof_time_budget_allows (DISCOVERY_BUDGET, self->discovery_paid_until_ns, now_ns))
    {
      discover (self, now_ns);
      now_ns = cprof_now_ns ();
    }
  for (size_t n_left = self->n_listed; n_left > 0 && self->n_listed > 0; n_left--)
    {
      uint64_t start_ns = now_ns;
      Watch *watch;

      if (self->next >= self->n_listed)
        self->next = 0;
      watch = self->list[self->next];
      /* A thread that is gone stays until the next run, by when its last records have been read. */
      if (watch->gone_ns != 0 && watch->gone_ns < first_ns)
        {
          remove_watch (self, self->next);
          continue;
        }
      if (watch->gone_ns != 0 || (watch->due_ns > now_ns && (!is_last || watch->thread == 0)))
        {
          self->next++;
          continue;
        }
      if (!is_last
          && !cprof_time_budget_allows (CPROF_LOOK_BUDGET, waits->looks_paid_until_ns, now_ns))
        break;
      if (!poll_thread (self, watch, now_ns))
        watch->gone_ns = now_ns;
      self->next++;
      now_ns = cprof_now_ns ();
      cprof_waits_charge_look (CPROF_LOOK_BUDGET, &waits->looks_paid_until_ns, start_ns, now_ns);
    }
}

void
cprof_wait_poller_note_ongoing (CprofWaitPoller *self, bool is_urgent)
{
  for (size_t i = 0; i < self->n_listed; i++)
    {
      const Watch *watch = self->list[i];
      CprofSeenThread *task =
          watch->goes_on && watch->was_seen_twice ? find_task (self, watch) : NULL;

      if (task != NULL && task->id == watch->thread)
        cprof_waits_note_ongoing (self->collector, task,
                                  task->look.stack != 0 ? task->look : watch->look, watch->start_ns,
                                  watch->seen_ns, is_urgent);
    }
}

void
cprof_wait_poller_end (CprofWaitPoller *self)
{
  for (size_t i = 0; i < self->n_listed; i++)
    {
      Watch *watch = self->list[i];

      let_go (self, watch, watch->thread != 0 ? find_task (self, watch) : NULL,
              watch->gone_ns ?: cprof_now_ns ());
    }
}

void
cprof_wait_poller_free (CprofWaitPoller *self)
{
  if (self == NULL)
    return;
  cprof_map_clear (&self->watches, free_watch);
  cprof_map_clear (&self->stirred, NULL);
  free ((void *) self->list);
  free (self);
}

void
cprof_wait_poller_mark (CprofWaitPoller *self, CprofDictionary *dictionary)
{
  const Watch *watch;

  CPROF_MAP_FOREACH (&self->watches, watch)
    {
      cprof_dictionary_mark (dictionary, CPROF_ID_THREAD, watch->thread);
      cprof_sweep_mark_look (dictionary, &watch->look);
    }
}
