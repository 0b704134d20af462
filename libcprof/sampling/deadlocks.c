/* Follows each waiter to the holder of its mutex, until the chain ends or comes round. */
#include "sampling/collector.h"
#include "sampling/look.h"

#define MAX_CYCLE 64

/* A lock may have changed hands since the look, so this asks the thread again. */
static CprofSeenThread *
find_holder (CprofCollector *collector, CprofSeenThread *task)
{
  CprofSeenThread *holder;
  CprofSystemCall call;

  if (!task->look.is_endless
      || cprof_look_read_call (task->process->pid, task->tid, &call) != CPROF_LOOK_BLOCKED
      || call.arguments[0] != task->look.address)
    return NULL;
  holder = cprof_blocked_call_holder (collector, task, &call);
  /* At the look, the mutex may have been between owners, or its owner not yet reported. */
  if (holder != NULL && task->look.holder == 0)
    cprof_blocked_call_describe (collector, task, &call, &task->look);
  return holder;
}

/* Returns the length of the cycle that @first is in, or 0. */
static size_t
follow (CprofCollector *collector, CprofSeenThread *first, CprofSeenThread **cycle)
{
  CprofSeenThread *task = first;

  for (size_t n = 0; n < MAX_CYCLE && task != NULL;)
    {
      cycle[n++] = task;
      task = find_holder (collector, task);
      if (task == first)
        return n;
      for (size_t i = 1; i < n; i++)
        if (task == cycle[i])
          return 0;
    }
  return 0;
}

void
cprof_deadlocks_find (CprofCollector *collector)
{
  CprofSeenThread *task, *cycle[MAX_CYCLE], *again[MAX_CYCLE];

  CPROF_MAP_FOREACH (&collector->tasks.threads, task)
    {
      /* A member loses its mark with its look, so the search passes through marked threads. */
      size_t n = task->look.flags & CPROF_BLOCKED_DEADLOCK ? 0 : follow (collector, task, cycle);

      /* The links are read one after another, so once round may join waits of different moments. */
      if (n == 0 || follow (collector, task, again) != n
          || memcmp ((void *) cycle, (void *) again, n * sizeof (void *)) != 0)
        continue;
      for (size_t i = 0; i < n; i++)
        {
          cycle[i]->look.flags |= CPROF_BLOCKED_DEADLOCK;
          cycle[i]->look.holder = cycle[(i + 1) % n]->id;
          cycle[i]->noted_ns = 0;
        }
    }
}
