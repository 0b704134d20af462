/* Interns only the frames by which a stack differs from its lane's last. */
#include "sampling/heap-stack.h"

#include "sampling/thread.h"

/* Unknown code has /proc read again, but for no more than this share of the time. */
#define SCAN_SHARE 100

static const CprofMapping *
find_code (CprofTaskTable *tasks, CprofSeenProcess *process, uint64_t address)
{
  const CprofMapping *mapping =
      process != NULL ? cprof_space_find (&process->space, address) : NULL;
  uint64_t now_ns;

  if (mapping != NULL || process == NULL || (now_ns = cprof_now_ns ()) < process->next_scan_ns)
    return mapping;
  cprof_task_table_scan (tasks, process);
  mapping = cprof_space_find (&process->space, address);
  if (mapping == NULL)
    process->next_scan_ns = now_ns + (cprof_now_ns () - now_ns) * SCAN_SHARE;
  return mapping;
}

/* The first code of the loader, and of some programs, has no rule to tell the host so. */
static bool
is_entry (CprofCollector *collector, pid_t pid, uint64_t address)
{
  const CprofMapping *mapping = find_code (
      &collector->tasks, cprof_map_find (&collector->tasks.processes, pid)->pointer, address);
  const CprofRule *rule = mapping != NULL && mapping->image != NULL
                              ? cprof_image_rule (mapping->image, address - mapping->bias)
                              : NULL;

  return rule != NULL && cprof_rule_kind (rule) == CPROF_RULE_OUTERMOST;
}

static uint32_t
intern (CprofCollector *collector, pid_t pid, uint32_t parent, uint64_t address, bool *is_known)
{
  CprofSeenProcess *process = cprof_map_find (&collector->tasks.processes, pid)->pointer;
  const CprofMapping *mapping = find_code (&collector->tasks, process, address);

  *is_known = mapping != NULL;
  /* It is no code, so the frames beyond it were guesses. */
  if (mapping == NULL)
    return cprof_stacks_truncated (&collector->stacks);
  return cprof_stacks_extend (&collector->stacks, process, parent,
                              &(CprofUnwoundFrame){ mapping->image, address - mapping->bias });
}

uint32_t
cprof_heap_stacks_update (CprofHeapStacks *stacks, CprofHeapLaneStack *stack, pid_t pid,
                          uint32_t code, const CprofHeapRecord *record, const uint64_t *addresses,
                          size_t n_addresses)
{
  uint32_t *ids = stack->ids + record->n_kept, id;
  uint32_t *hashes = stack->hashes + record->n_kept;

  if (record->n_kept > stack->n_frames || record->n_kept + n_addresses > CPROF_HEAP_MAX_FRAMES)
    return 0;
  if (record->n_kept == 0)
    *ids = (record->flags & CPROF_HEAP_IS_CUT)
                   && (n_addresses == 0 || !is_entry (stacks->collector, pid, addresses[0]))
               ? cprof_stacks_truncated (&stacks->collector->stacks)
               : 0;
  stack->n_frames = record->n_kept + n_addresses;

  id = *ids;
  for (size_t i = 0; i < n_addresses; i++, *++ids = id)
    {
      uint64_t address = addresses[i];
      /* Unlike the id, this waits for no earlier step, so the steps are fetched together. */
      uint32_t hash = hashes[i + 1] =
          (address ^ (uint64_t) hashes[i] << 24) * UINT64_C (0x9e3779b97f4a7c15) >> 32;
      CprofHeapStep *step = &stacks->steps[hash >> (32 - CPROF_HEAP_STEP_BITS)];
      bool is_known;

      if (address & CPROF_HEAP_HIDDEN_FRAME)
        continue;
      if (step->address != address || step->parent != id || step->code != code)
        {
          uint32_t found = intern (stacks->collector, pid, id, address, &is_known);

          *step = (CprofHeapStep){ address, is_known ? code : 0, id, found };
        }
      id = step->stack;
    }
  return id;
}
