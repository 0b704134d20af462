/* Waits and their stacks.
 *
 * A stack costs several times as much as a switch, so where switches are frequent the kernel takes
 * only a regular sample of them. Every wait still has its exact length. One without a stack borrows
 * that of the thread's latest sampled wait of about the same length: among those, each was as
 * likely to be sampled, so places get their true shares of the time. Long waits may be too few to
 * sample, but they leave time to read their stacks from outside. */
#include "sampling/waits.h"

#include "format/live.h"
#include "sampling/collector.h"
#include "sampling/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/uio.h>

/* Every switch has a stack while they come no more often than this, but for a burst. */
#define STACK_INTERVAL_NS 500000
#define BURST_NS (1000 * (uint64_t) STACK_INTERVAL_NS)

/* A stack is lent this many times at most, so that it does not outlast what it stood for. */
#define MAX_LOANS (8 * CPROF_RATIONED_WAIT_PERIOD)
#define MAX_LOANS_OF_PEEKED 16
#define MIN_PEEKED_WAIT_NS (2 * CPROF_NS_PER_MS)
#define MAX_PEEKS_AT_ONCE 64
#define MAX_HANDOVER_NS 5000

/* Lengths in one class differ by a quarter at most. */
static uint64_t
class_of (const CprofSeenThread *task, uint64_t length_ns)
{
  int shift = 61 - __builtin_clzll (length_ns | 4);

  return ((uint64_t) shift << 3 | length_ns >> shift) << 1 | task->was_preempted;
}

/* lent_stacks has, for each class, the number of loans left above the stack's id. */
static uint32_t
choose_stack (CprofSeenThread *task, uint64_t length_ns, uint32_t peeked_stack)
{
  const uint64_t one_loan = UINT64_C (1) << 32;
  uint64_t class = class_of (task, length_ns), lent;

  if (task->wait_stack != 0)
    {
      if (task->is_wait_stack_sampled)
        cprof_map_set_number (&task->lent_stacks, class, MAX_LOANS * one_loan | task->wait_stack);
      return task->wait_stack;
    }
  if (peeked_stack != 0 && task->is_peeked_whole)
    {
      cprof_map_set_number (&task->lent_stacks, class,
                            MAX_LOANS_OF_PEEKED * one_loan | peeked_stack);
      return peeked_stack;
    }

  lent = cprof_map_find (&task->lent_stacks, class)->number;
  if (lent < one_loan)
    return peeked_stack;
  cprof_map_set_number (&task->lent_stacks, class, lent - one_loan);
  return (uint32_t) lent;
}

void
cprof_waits_end (CprofCollector *collector, CprofSeenThread *task, uint64_t time_ns)
{
  uint64_t start_ns = task->life.off_since_ns, length_ns;
  uint32_t stack;

  if (start_ns == 0)
    return;
  length_ns = cprof_life_end_wait (&task->life, time_ns);
  if (length_ns > 0)
    cprof_writer_add (collector->tasks.writer,
                      &(CprofRecord){ .kind = CPROF_RECORD_WAIT,
                                      .time_ns = start_ns,
                                      .length_ns = length_ns,
                                      .thread = task->id,
                                      .flags = task->was_preempted ? CPROF_WAS_PREEMPTED : 0 });
  if (length_ns > 0 && collector->waits.has_stacks)
    {
      /* A stack that was read after the wait had ended is another wait's. */
      stack = choose_stack (task, length_ns, task->peeked_ns <= time_ns ? task->peeked_stack : 0);
      if (stack != 0)
        cprof_collector_write_sample (collector, CPROF_CHANNEL_WAIT_STACKS, task, start_ns, stack,
                                      length_ns);
      else
        collector->waits.unstacked_ns += length_ns;
    }
  task->wait_stack = task->peeked_stack = task->peeked_ns = 0;
  task->is_wait_stack_sampled = false;
}

/* Each switch is paid for with an interval of time. Rationing starts when they are a burst ahead of
 * the clock, and ends when it has caught up. */
static void
ration (CprofWaits *waits, uint64_t time_ns)
{
  if (waits->paid_until_ns <= time_ns)
    waits->is_rationed = false;
  waits->paid_until_ns = MAX (waits->paid_until_ns, time_ns) + STACK_INTERVAL_NS;
  if (waits->paid_until_ns > time_ns + BURST_NS)
    {
      waits->paid_until_ns = time_ns + BURST_NS;
      waits->is_rationed = true;
    }
}

/* Where the record of a switch was lost, the time around it counts as waiting. The thread's clock
 * then shows how much too long that was, and later waits make up for it. */
void
cprof_waits_switch_out (CprofCollector *collector, CprofSeenThread *task, uint64_t time_ns,
                        bool is_preempted)
{
  CprofWaits *waits = &collector->waits;
  size_t slot = collector->cpu % CPROF_N_SWITCH_SLOTS;

  cprof_life_compare (&task->life, time_ns);
  cprof_waits_end (collector, task, time_ns);
  task->life.off_since_ns = time_ns;
  task->was_preempted = is_preempted;

  waits->n_switches++;
  waits->last_out[slot].time_ns = time_ns;
  waits->last_out[slot].tid = task->tid;
  ration (waits, time_ns);
}

void
cprof_waits_switch_in (CprofCollector *collector, CprofSeenThread *task, uint64_t time_ns)
{
  CprofWaits *waits = &collector->waits;
  size_t slot = collector->cpu % CPROF_N_SWITCH_SLOTS;

  if (task->life.off_since_ns == 0)
    {
      task->life.off_since_ns = task->life.last_ns;
      task->was_preempted = true;
    }
  waits->n_handovers += waits->last_out[slot].tid != task->tid
                        && time_ns - waits->last_out[slot].time_ns < MAX_HANDOVER_NS;
  cprof_life_compare (&task->life, time_ns);
  cprof_waits_end (collector, task, time_ns);
}

void
cprof_waits_add_stack (CprofWaits *waits, CprofSeenThread *task, uint32_t stack, bool is_dense)
{
  waits->n_stacks++;
  waits->n_dense_stacks += is_dense;
  task->wait_stack = stack;
  task->is_wait_stack_sampled |= !is_dense;
}

/* The kernel's line about a blocked thread ends with its stack pointer and program counter. */
static bool
read_registers (const CprofArch *arch, const CprofSeenThread *task, CprofRegisters *registers)
{
  const unsigned numbers[] = { arch->pc, arch->sp };
  char path[64], text[256];

  snprintf (path, sizeof path, "/proc/%d/task/%d/syscall", task->process->pid, task->tid);
  if (cprof_live_read_text (path, text, sizeof text) == 0)
    return false;
  for (size_t i = 0; i < 2; i++)
    {
      char *space = strrchr (text, ' ');

      if (space == NULL)
        return false;
      registers->values[numbers[i]] = strtoull (space, NULL, 16);
      registers->known |= UINT64_C (1) << numbers[i];
      *space = '\0';
    }
  return true;
}

static void
peek (CprofCollector *collector, CprofSeenThread *task)
{
  struct iovec here = { collector->peeked_bytes, sizeof collector->peeked_bytes }, there = here;
  CprofRegisters registers = { 0 };
  ssize_t size = -1;

  if (read_registers (collector->arch, task, &registers))
    {
      there.iov_base = (void *) (uintptr_t) registers.values[collector->arch->sp];
      size = process_vm_readv (task->tid, &here, 1, &there, 1, 0);
    }
  task->peeked_ns = cprof_now_ns ();
  if (size <= 0)
    return;

  cprof_unwind (collector->arch, &task->process->space, &registers,
                &(CprofStackCopy){ here.iov_base, (uintptr_t) there.iov_base, size },
                &collector->unwound);
  task->is_peeked_whole = collector->unwound.end == CPROF_UNWOUND_WHOLE;
  task->peeked_stack =
      cprof_stacks_intern (&collector->stacks, task->process, &collector->unwound, NULL, 0);
}

void
cprof_waits_peek (CprofCollector *collector, uint64_t now_ns)
{
  CprofSeenThread *task;
  int n_peeks = 0;

  if (!collector->waits.has_stacks)
    return;
  CPROF_MAP_FOREACH (&collector->tasks.threads, task)
    if (task->life.off_since_ns != 0 && task->life.off_since_ns + MIN_PEEKED_WAIT_NS < now_ns
        && !task->was_preempted && task->wait_stack == 0 && task->peeked_ns == 0
        && n_peeks++ < MAX_PEEKS_AT_ONCE)
      peek (collector, task);
}
