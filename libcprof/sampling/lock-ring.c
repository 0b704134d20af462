/* Reads the lock hooks' ring, and unwinds the stacks that they send. */
#include "sampling/collector.h"
#include "sampling/thread.h"

#include <sys/param.h>

/* Past this many, the stacks that are kept for lending are forgotten. */
#define MAX_OBJECT_STACKS 65536
#define MAX_STACKS (1 << 20)

static CprofSeenThread *
find_task (CprofCollector *collector, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
  CprofSeenThread *task = cprof_map_find (&collector->tasks.threads, tid)->pointer;

  if (collector->locks.adds_threads && (pid_t) pid > 0 && (pid_t) tid > 0 && time_ns != 0)
    {
      task = cprof_task_table_get (&collector->tasks, pid, tid, time_ns);
      if (task != NULL)
        task->life.last_ns = MAX (task->life.last_ns, time_ns);
    }
  return task != NULL && task->process->pid == (pid_t) pid ? task : NULL;
}

/* Returns false if the note at @place is not written yet, or is later than @time_ns. */
static bool
take (CprofCollector *collector, uint64_t place, uint64_t time_ns)
{
  const CprofLockNote *cell = &collector->locks.ring->notes[place % CPROF_N_LOCK_NOTES];
  CprofSeenThread *task;
  CprofLockNote note;

  if (__atomic_load_n (&cell->sequence, __ATOMIC_ACQUIRE) != place + 1)
    return false;
  note = *cell;
  if (note.time_ns > time_ns)
    return false;
  task = note.start_ns <= note.time_ns ? find_task (collector, note.pid, note.tid, note.time_ns)
                                       : NULL;
  if (task != NULL)
    cprof_lock_notes_add (collector, task, &note);
  return true;
}

/* The ring's order is that of cause and effect, since a release is noted before it happens. */
void
cprof_lock_ring_read (CprofCollector *collector, uint64_t time_ns)
{
  CprofLockNotes *notes = &collector->locks;
  uint64_t first = notes->tail, head, end;
  size_t n_holes = 0;

  if (notes->ring == NULL)
    return;
  head = __atomic_load_n (&notes->ring->head, __ATOMIC_RELAXED);
  end = MIN (head, first + CPROF_N_LOCK_NOTES);

  for (size_t i = 0; i < notes->n_holes; i++)
    if (!take (collector, notes->holes[i], time_ns) && head - notes->holes[i] < CPROF_N_LOCK_NOTES)
      notes->holes[n_holes++] = notes->holes[i];
  notes->n_holes = n_holes;

  for (; notes->tail < end; notes->tail++)
    {
      const CprofLockNote *cell = &notes->ring->notes[notes->tail % CPROF_N_LOCK_NOTES];
      bool is_written = __atomic_load_n (&cell->sequence, __ATOMIC_ACQUIRE) == notes->tail + 1;

      if (take (collector, notes->tail, time_ns))
        continue;
      /* A time that has not come yet is damage. */
      if (is_written && cell->time_ns <= cprof_now_ns ())
        break;
      if (!is_written && notes->n_holes < CPROF_MAX_LOCK_HOLES)
        notes->holes[notes->n_holes++] = notes->tail;
    }
  /* The places beyond a full ring were never written. */
  if (notes->tail == end && head > end)
    notes->tail = head;
  if (notes->tail != first)
    __atomic_store_n (&notes->ring->tail, notes->tail, __ATOMIC_RELEASE);
}

static uint64_t
stack_key (const CprofSeenThread *task, uint32_t key, uint64_t object)
{
  return ((uint64_t) task->id << 32 | key) ^ object * UINT64_C (0x9e3779b97f4a7c15);
}

uint32_t
cprof_lock_ring_stack (const CprofLockNotes *notes, const CprofSeenThread *task,
                       const CprofLockNote *note)
{
  return (
      uint32_t) (cprof_map_find (&notes->object_stacks, stack_key (task, note->key, note->object))
                         ->number
                     ?: cprof_map_find (&notes->stacks, stack_key (task, note->key, 0))->number);
}

static CprofRegisters
registers_of (const CprofArch *arch, const CprofCaller *caller)
{
  CprofRegisters registers = {
    .known = UINT64_C (1) << arch->pc | UINT64_C (1) << arch->sp | UINT64_C (1) << arch->fp,
  };

  /* Inside the call instruction, which has the rule and the line. */
  registers.values[arch->pc] = (caller->pc & arch->address_mask) - 1;
  registers.values[arch->sp] = caller->sp;
  registers.values[arch->fp] = caller->fp;
  return registers;
}

/* The stack of a release ends where the lock was let go, and after a tail call it lacks the
 * function that held it. So the frame that took the lock goes on top of its caller, if that is
 * still there. */
static void
end_at_taker (CprofCollector *collector, const CprofSpace *space, const CprofLockStack *record,
              const CprofStackCopy *stack)
{
  const CprofArch *arch = collector->arch;
  CprofUnwound *unwound = &collector->unwound;
  CprofRegisters registers = registers_of (arch, &record->taker);
  const CprofMapping *own = cprof_space_find (space, registers.values[arch->pc]), *outer;
  CprofUnwoundFrame frame;
  const CprofRule *rule;
  size_t n_inner = 0;
  bool has_caller;

  if (own == NULL || own->image == NULL || unwound->n_frames == CPROF_MAX_FRAMES)
    return;
  frame = (CprofUnwoundFrame){ own->image, registers.values[arch->pc] - own->bias };
  rule = cprof_image_rule (frame.image, frame.address);
  if (rule == NULL || cprof_rule_kind (rule) == CPROF_RULE_NONE
      || cprof_rule_kind (rule) == CPROF_RULE_OUTERMOST)
    return;

  has_caller = cprof_rule_apply (rule, arch, stack, &registers);
  if (registers.values[arch->sp] != record->caller.sp || record->taker.sp == record->caller.sp)
    {
      outer = has_caller ? cprof_space_find (space, registers.values[arch->pc] - 1) : NULL;
      for (n_inner = 1; outer != NULL && n_inner < unwound->n_frames; n_inner++)
        if (unwound->frames[n_inner].image == outer->image
            && unwound->frames[n_inner].address == registers.values[arch->pc] - 1 - outer->bias)
          break;
      if (outer == NULL || n_inner >= unwound->n_frames)
        return;
    }
  memmove (unwound->frames + 1, unwound->frames + n_inner,
           (unwound->n_frames - n_inner) * sizeof frame);
  unwound->frames[0] = frame;
  unwound->n_frames += 1 - n_inner;
}

static void
keep_stack (CprofMap *stacks, size_t limit, uint64_t key, const CprofSeenThread *task,
            uint32_t stack)
{
  if (stacks->n_used >= limit)
    cprof_map_clear (stacks, NULL);
  cprof_map_set_number (stacks, key, (uint64_t) task->id << 32 | stack);
}

void
cprof_lock_ring_add_stack (CprofCollector *collector, const struct perf_event_header *header)
{
  const CprofLockStack *record = (const CprofLockStack *) header;
  CprofSeenThread *task =
      header->size >= sizeof *record ? find_task (collector, record->pid, record->tid, 0) : NULL;
  CprofRegisters registers;
  CprofStackCopy copy;
  uint32_t stack;

  if (task == NULL)
    return;
  registers = registers_of (collector->arch, &record->caller);
  copy = (CprofStackCopy){ (const uint8_t *) (record + 1), record->caller.sp,
                           header->size - sizeof *record };
  cprof_collector_unwind (collector, task->process, &registers, &copy);
  if (record->taker.pc != 0)
    end_at_taker (collector, &task->process->space, record, &copy);
  stack = cprof_stacks_intern (&collector->stacks, task->process, &collector->unwound, NULL, 0);
  if (stack == 0)
    return;
  keep_stack (&collector->locks.stacks, MAX_STACKS, stack_key (task, record->key, 0), task, stack);
  keep_stack (&collector->locks.object_stacks, MAX_OBJECT_STACKS,
              stack_key (task, record->key, record->object), task, stack);
}
