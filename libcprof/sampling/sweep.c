/* Marks what the collector holds, sweeps the dictionary, and drops what is gone from the caches. */
#include "sampling/sweep.h"

typedef struct
{
  CprofDictionary *dictionary;
  CprofIdSpace space;
} Purge;

static bool
is_defined (const CprofMapSlot *slot, void *data)
{
  const Purge *purge = data;

  return cprof_dictionary_has (purge->dictionary, purge->space, slot->number);
}

static void
purge (CprofMap *ids, CprofDictionary *dictionary, CprofIdSpace space)
{
  cprof_map_filter (ids, is_defined, &(Purge){ dictionary, space });
}

void
cprof_sweep_mark_look (CprofDictionary *dictionary, const CprofLook *look)
{
  cprof_dictionary_mark (dictionary, CPROF_ID_STACK, look->stack);
  cprof_dictionary_mark (dictionary, CPROF_ID_SITE, look->call);
  cprof_dictionary_mark (dictionary, CPROF_ID_SITE, look->object);
  cprof_dictionary_mark (dictionary, CPROF_ID_THREAD, look->holder);
}

static void
mark_tasks (CprofCollector *collector, CprofDictionary *dictionary)
{
  CprofMap living = { 0 };
  CprofSeenThread *task;

  CPROF_MAP_FOREACH (&collector->tasks.threads, task)
    {
      cprof_dictionary_mark (dictionary, CPROF_ID_THREAD, task->id);
      cprof_dictionary_mark (dictionary, CPROF_ID_THREAD, task->process->main_thread);
      cprof_waits_mark (task, dictionary);
      cprof_map_set_number (&living, task->id, 1);
    }
  cprof_lock_notes_mark (&collector->locks, &living, dictionary);
  cprof_map_clear (&living, NULL);
}

void
cprof_sweep_if_due (CprofCollector *collector, CprofWaitPoller *poller)
{
  CprofDictionary *dictionary = cprof_writer_dictionary (collector->tasks.writer);
  CprofSeenProcess *process;

  if (dictionary == NULL || !cprof_dictionary_wants_sweep (dictionary))
    return;

  mark_tasks (collector, dictionary);
  if (poller != NULL)
    cprof_wait_poller_mark (poller, dictionary);
  if (collector->heap != NULL)
    cprof_heap_source_mark (collector->heap, dictionary);
  cprof_dictionary_sweep (dictionary);

  cprof_wakes_purge (&collector->wakes, dictionary);
  purge (&collector->stacks.stacks, dictionary, CPROF_ID_STACK);
  purge (&collector->looker.sites, dictionary, CPROF_ID_SITE);
  CPROF_MAP_FOREACH (&collector->tasks.processes, process)
    purge (&process->frames, dictionary, CPROF_ID_FRAME);
}
