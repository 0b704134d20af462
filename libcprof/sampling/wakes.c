/* Remembers who started each thread, and decides whether its end woke that one.
 *
 * The kernel does not tell an ordinary user who woke a thread. An end counts as the waker only with
 * evidence: a hook or a look that shows what the wait was for, or a child that was reaped at once.
 */
#include "format/live.h"
#include "perf/event.h"
#include "sampling/sweep.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRACEPOINT_FORMAT "/sys/kernel/tracing/events/sched/sched_waking/format"
/* In a tracepoint's flags: it fired in a hard, soft or non-maskable interrupt. */
#define IN_INTERRUPT 0x58

/* From the record of a process's end until its parent runs. Its memory is freed in between. */
#define MAX_DYING_NS 100000000
/* The same, for a wait that was too short to be looked at. */
#define MAX_UNSEEN_DYING_NS 5000000

/* A thread's relations. A main thread's outlast it, for its process may be reaped much later. */
typedef struct
{
  uint32_t thread; /* the id of the one that has this tid now */
  pid_t creator_tid;
  CprofWaker own_end;    /* time_ns is 0 while it lives */
  CprofWaker last_spawn; /* of a main thread: by any of its process */
  CprofWaker waking;     /* as the kernel reported it for the current wait */
  /* The last of its children to end during its current wait. */
  CprofWaker child_end;
  pid_t child_tid;
  bool is_child_a_process;
} Family;

void
cprof_wakes_clear (CprofWakes *wakes)
{
  cprof_map_clear (&wakes->families, free);
}

static Family *
find_family (CprofCollector *collector, pid_t tid)
{
  return cprof_map_find (&collector->wakes.families, tid)->pointer;
}

/* Returns NULL if there is no memory. */
static Family *
get_family (CprofCollector *collector, pid_t tid, uint32_t thread)
{
  Family *family = find_family (collector, tid);

  if (family == NULL && (family = calloc (1, sizeof *family)) != NULL
      && !cprof_map_set_pointer (&collector->wakes.families, tid, family))
    {
      free (family);
      return NULL;
    }
  if (family != NULL && family->thread != thread)
    *family = (Family){ thread };
  return family;
}

static void
forget_family (CprofCollector *collector, pid_t tid)
{
  Family *family = find_family (collector, tid);

  if (family != NULL)
    cprof_map_remove (&collector->wakes.families, tid);
  free (family);
}

void
cprof_wakes_write (CprofCollector *collector, const CprofSeenThread *task, CprofWaker waker,
                   uint64_t resumed_ns)
{
  if (waker.thread != task->id && waker.thread != 0 && waker.time_ns <= resumed_ns)
    cprof_writer_add (collector->tasks.writer,
                      &(CprofRecord){ .kind = CPROF_RECORD_TYPED,
                                      .type = CPROF_EVENT_WAKE,
                                      .flags = waker.flags,
                                      .thread = task->id,
                                      .time_ns = waker.time_ns,
                                      .length_ns = resumed_ns - waker.time_ns,
                                      .other_thread = waker.thread,
                                      .other_stack = waker.stack });
}

bool
cprof_wakes_find_tracepoint (CprofWakes *wakes, struct perf_event_attr *attr)
{
  struct perf_event_attr found = { .type = PERF_TYPE_TRACEPOINT,
                                   .size = sizeof found,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_RAW,
                                   .disabled = 1 };
  char text[2048];
  const char *id, *field;
  int fd;

  if (cprof_live_read_text (TRACEPOINT_FORMAT, text, sizeof text) == 0
      || (id = strstr (text, "\nID: ")) == NULL
      || (field = strstr (text, " pid;\toffset:")) == NULL)
    return false;
  found.config = strtoull (strchr (id, ':') + 1, NULL, 10);
  wakes->pid_offset = strtoul (strchr (field, ':') + 1, NULL, 10);
  if ((fd = cprof_event_open (&found, 0, -1, -1, 0)) < 0)
    return false;
  close (fd);
  *attr = found;
  return true;
}

void
cprof_wakes_add_sample (CprofCollector *collector, const struct perf_event_header *header)
{
  const struct
  {
    struct perf_event_header header;
    CprofPerfOrigin origin;
    uint32_t size;
    /* The tracepoint's data starts here. */
    uint16_t type;
    uint8_t flags;
    uint8_t preempt_count;
    uint32_t tid;
  } *sample = (const void *) header;
  size_t offset = offsetof (__typeof__ (*sample), type) + collector->wakes.pid_offset;
  const CprofSeenThread *waker, *woken;
  Family *family;
  uint32_t tid;

  /* An interrupt only borrows the thread. In a PID namespace the data has other ids than ours. */
  if (offset + sizeof tid > header->size || (sample->flags & IN_INTERRUPT)
      || sample->tid != sample->origin.tid)
    return;
  memcpy (&tid, (const char *) header + offset, sizeof tid);
  waker = cprof_map_find (&collector->tasks.threads, sample->tid)->pointer;
  woken = cprof_map_find (&collector->tasks.threads, tid)->pointer;
  if (waker != NULL && woken != NULL
      && (family = get_family (collector, woken->tid, woken->id)) != NULL)
    family->waking = (CprofWaker){ sample->origin.time_ns + collector->clock_offset_ns, waker->id };
}

void
cprof_wakes_start (CprofCollector *collector, const CprofSeenThread *task, pid_t creator_tid,
                   uint64_t time_ns)
{
  const CprofSeenThread *creator = cprof_map_find (&collector->tasks.threads, creator_tid)->pointer;
  Family *family = creator != NULL ? get_family (collector, task->tid, task->id) : NULL;

  if (family == NULL || family->creator_tid != 0)
    return;
  family->creator_tid = creator_tid;
  cprof_wakes_write (collector, task, (CprofWaker){ time_ns, creator->id, 0, CPROF_WAKE_START },
                     time_ns);
}

void
cprof_wakes_spawn (CprofCollector *collector, const CprofSeenThread *task, uint64_t time_ns)
{
  Family *family = get_family (collector, task->process->pid, task->process->main_thread);

  if (family != NULL)
    family->last_spawn = (CprofWaker){ time_ns, task->id, 0, CPROF_WAKE_START };
}

void
cprof_wakes_start_program (CprofCollector *collector, const CprofSeenThread *task, pid_t parent_pid)
{
  const Family *parent = find_family (collector, parent_pid);
  Family *family = get_family (collector, task->tid, task->id);

  /* After exec, the process has been started already. */
  if (family == NULL || family->creator_tid != 0)
    return;
  family->creator_tid = parent_pid;
  if (parent != NULL)
    cprof_wakes_write (collector, task, parent->last_spawn, parent->last_spawn.time_ns);
}

void
cprof_wakes_exit (CprofCollector *collector, const CprofSeenThread *task, uint64_t time_ns)
{
  bool is_main = task->tid == task->process->pid;
  CprofWaker end = { time_ns, task->id, 0, CPROF_WAKE_EXIT };
  Family *family = find_family (collector, task->tid), *creators;
  const CprofSeenThread *creator;

  if (family == NULL || family->thread != task->id)
    return;
  creator = cprof_map_find (&collector->tasks.threads, family->creator_tid)->pointer;
  if (creator != NULL && creator->life.off_since_ns != 0 && !creator->was_preempted
      && (creators = get_family (collector, creator->tid, creator->id)) != NULL)
    {
      creators->child_end = end;
      creators->child_tid = task->tid;
      creators->is_child_a_process = is_main;
    }
  if (is_main && collector->locks.ring != NULL)
    family->own_end = end;
  else
    forget_family (collector, task->tid);
}

static bool
is_reaped (pid_t pid)
{
  return kill (pid, 0) != 0 && errno == ESRCH;
}

/* Once the dictionary has forgotten a thread, nothing can be said of it. */
static bool
keep_family (const CprofMapSlot *slot, void *dictionary)
{
  Family *family = slot->pointer;

  if (cprof_dictionary_has (dictionary, CPROF_ID_THREAD, family->thread))
    return true;
  free (family);
  return false;
}

void
cprof_wakes_purge (CprofWakes *wakes, CprofDictionary *dictionary)
{
  cprof_map_filter (&wakes->families, keep_family, dictionary);
}

static bool
sleeps_for_a_time (long call)
{
  return call == SYS_nanosleep || call == SYS_clock_nanosleep;
}

/* @call is what the thread was seen to wait in, or NULL. */
static bool
was_for_child (const Family *family, const CprofSystemCall *call, uint64_t delay_ns)
{
  /* A join waits for the kernel to clear a word that holds the tid. */
  if (!family->is_child_a_process)
    return call != NULL && call->number == SYS_futex
           && (pid_t) call->arguments[2] == family->child_tid;
  if (call == NULL)
    return delay_ns < MAX_UNSEEN_DYING_NS && is_reaped (family->child_tid);
  if (call->number == SYS_wait4)
    return (pid_t) call->arguments[0] <= 0 || (pid_t) call->arguments[0] == family->child_tid;
  return !sleeps_for_a_time (call->number) && delay_ns < MAX_DYING_NS
         && is_reaped (family->child_tid);
}

void
cprof_wakes_resume (CprofCollector *collector, const CprofSeenThread *task, uint64_t time_ns)
{
  Family *family = find_family (collector, task->tid);

  if (family == NULL || family->thread != task->id || task->life.off_since_ns == 0)
    return;
  if (family->waking.time_ns >= task->life.off_since_ns && !task->was_preempted)
    cprof_wakes_write (collector, task, family->waking, time_ns);
  else if (family->child_tid != 0 && family->child_end.time_ns >= task->life.off_since_ns
           && was_for_child (
               family,
               task->look.stack != 0 && task->looked_ns <= time_ns ? &task->look.system_call : NULL,
               time_ns - family->child_end.time_ns))
    cprof_wakes_write (collector, task, family->child_end, time_ns);
  family->child_tid = 0;
}

bool
cprof_wakes_reap (CprofCollector *collector, const CprofSeenThread *task, pid_t child,
                  uint64_t start_ns, uint64_t end_ns, bool is_sure)
{
  const CprofSeenThread *living = cprof_map_find (&collector->tasks.threads, child)->pointer;
  const Family *family = find_family (collector, child);
  CprofWaker waker = { end_ns,
                       living != NULL   ? living->id
                       : family != NULL ? family->thread
                                        : 0,
                       0, CPROF_WAKE_EXIT };

  if (family != NULL && family->own_end.time_ns != 0)
    {
      /* A wait may begin while the child's memory is being freed. */
      is_sure = family->own_end.time_ns >= start_ns
                || (is_sure && end_ns - family->own_end.time_ns < MAX_UNSEEN_DYING_NS);
      waker.time_ns = family->own_end.time_ns > start_ns ? family->own_end.time_ns : start_ns;
      forget_family (collector, child);
    }
  if (is_sure)
    cprof_wakes_write (collector, task, waker, end_ns);
  return is_sure;
}
