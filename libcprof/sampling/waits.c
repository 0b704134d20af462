/* Waits and their stacks.
 *
 * Every wait has its exact length, but only some have a stack: those that a look from outside
 * catches, and those that the kernel samples, where it may. One without borrows from the thread's
 * latest wait of about the same length that had one. Among those, each was as likely to be caught,
 * so places get their true shares of the time. */
#include "sampling/waits.h"

#include "sampling/sweep.h"

#include <stdlib.h>
#include <sys/param.h>

/* Every switch has a stack while they come no more often than this, but for a burst. */
#define STACK_INTERVAL_NS 500000
#define BURST_NS (1000 * (uint64_t) STACK_INTERVAL_NS)

/* So that a loan does not outlast what it stood for, it ends once it has passed both limits. */
#define MAX_LOANS 16
#define MAX_LENT_NS (500 * CPROF_NS_PER_MS)
/* A shorter wait borrows no call: the record would cost more than it tells. */
#define MIN_CALL_NS 20000
#define MAX_SHORT_WAIT_NS (20 * CPROF_NS_PER_MS)
#define MAX_HANDOVER_NS 5000

/* A wait that goes on is noted after this time, and again when it has grown by that or by this
 * part. Each note stays in the file. */
#define ONGOING_NS (250 * CPROF_NS_PER_MS)
#define ONGOING_DIVISOR 8

/* A thread's loans are keyed by a class of lengths, or by this and a stack from the kernel. */
#define BY_STACK (UINT64_C (1) << 32)

typedef struct
{
  CprofLook look;
  uint64_t n_loans;
  uint64_t lent_ns;
} Loan;

/* Lengths in one class differ by a quarter at most. */
static uint64_t
class_of (const CprofSeenThread *task, uint64_t length_ns)
{
  int shift = 61 - __builtin_clzll (length_ns | 4);

  return ((uint64_t) shift << 3 | length_ns >> shift) << 1 | task->was_preempted;
}

static void
offer (CprofSeenThread *task, uint64_t key, const CprofLook *look)
{
  Loan *loan = cprof_map_find (&task->loans, key)->pointer;

  if (loan == NULL && (loan = malloc (sizeof *loan)) != NULL
      && !cprof_map_set_pointer (&task->loans, key, loan))
    {
      free (loan);
      return;
    }
  if (loan == NULL)
    return;
  *loan = (Loan){ *look };
  loan->look.flags = (look->flags & ~CPROF_BLOCKED_DEADLOCK) | CPROF_BLOCKED_ESTIMATED;
  loan->look.holder = 0;
}

static CprofLook
borrow (CprofSeenThread *task, uint64_t key, uint64_t length_ns)
{
  Loan *loan = cprof_map_find (&task->loans, key)->pointer;

  if (loan == NULL || (loan->n_loans >= MAX_LOANS && loan->lent_ns >= MAX_LENT_NS))
    return (CprofLook){ 0 };
  loan->n_loans++;
  loan->lent_ns += length_ns;
  return loan->look;
}

/* There are many classes, and each starts with nothing to lend. Until then a near one stands in. */
static CprofLook
borrow_by_length (CprofSeenThread *task, uint64_t length_ns)
{
  static const unsigned eighths[] = { 8, 9, 7, 11, 6, 13, 5, 16, 4 };
  CprofLook look = { 0 };

  for (size_t i = 0; look.stack == 0 && i < sizeof eighths / sizeof *eighths; i++)
    look = borrow (task, class_of (task, length_ns * eighths[i] / 8), length_ns);
  return look;
}

/* Returns the stack and the call of the wait that is ending, as far as they are known. */
static CprofLook
explain (CprofSeenThread *task, uint64_t length_ns)
{
  uint64_t class = class_of (task, length_ns);
  CprofLook look = task->look;

  if (task->wait_stack == 0 && look.stack == 0)
    return borrow_by_length (task, length_ns);

  if (task->wait_stack != 0 && look.stack == 0)
    look = borrow (task, BY_STACK | task->wait_stack, length_ns);
  if (task->wait_stack != 0)
    look.stack = task->wait_stack;
  if (task->wait_stack != 0 && task->look.stack != 0)
    offer (task, BY_STACK | task->wait_stack, &look);
  if (task->look.stack != 0 || task->is_wait_stack_sampled)
    offer (task, class, &look);
  return look;
}

void
cprof_waits_write_sample (CprofCollector *collector, bool is_preempted, uint32_t thread,
                          uint32_t stack, uint64_t start_ns, uint64_t length_ns)
{
  uint32_t event = is_preempted ? collector->waits.preempted_event
                                : collector->tallies[CPROF_CHANNEL_WAIT_STACKS].event;

  cprof_writer_add (collector->tasks.writer, &(CprofRecord){ .kind = CPROF_RECORD_SAMPLE,
                                                             .time_ns = start_ns,
                                                             .stack = stack,
                                                             .thread = thread,
                                                             .weight = length_ns,
                                                             .event = event });
}

static void
write_reason (CprofCollector *collector, CprofSeenThread *task, uint64_t start_ns,
              uint64_t length_ns)
{
  CprofWaits *waits = &collector->waits;
  CprofLook look = explain (task, length_ns);

  if (look.stack != 0)
    cprof_waits_write_sample (collector, task->was_preempted, task->id, look.stack, start_ns,
                              length_ns);
  else
    *(task->was_preempted ? &waits->unstacked_preempted_ns : &waits->unstacked_blocked_ns) +=
        length_ns;
  if (task->was_preempted)
    return;
  if (look.call != 0 && (length_ns >= MIN_CALL_NS || task->look.stack != 0))
    cprof_look_write (collector, &look, task->id, start_ns, length_ns);
  if (length_ns >= MIN_CALL_NS && length_ns < MAX_SHORT_WAIT_NS)
    cprof_waits_note_short (waits, start_ns + length_ns, length_ns);
}

void
cprof_waits_end (CprofCollector *collector, CprofSeenThread *task, uint64_t time_ns)
{
  uint64_t start_ns = task->life.off_since_ns, length_ns;

  if (start_ns == 0)
    return;
  /* A look that was over only after the wait may have seen another. */
  if (task->looked_ns > time_ns)
    task->look = (CprofLook){ 0 };
  length_ns = cprof_life_end_wait (&task->life, time_ns);
  task->life.preempted_ns += task->was_preempted ? length_ns : 0;
  if (length_ns > 0)
    cprof_writer_add (collector->tasks.writer,
                      &(CprofRecord){ .kind = CPROF_RECORD_WAIT,
                                      .time_ns = start_ns,
                                      .length_ns = length_ns,
                                      .thread = task->id,
                                      .flags = task->was_preempted ? CPROF_WAS_PREEMPTED : 0 });
  if (length_ns > 0)
    write_reason (collector, task, start_ns, length_ns);
  task->wait_stack = task->looked_ns = 0;
  task->look = (CprofLook){ 0 };
  task->is_wait_stack_sampled = false;
}

void
cprof_waits_note_ongoing (CprofCollector *collector, CprofSeenThread *task, CprofLook look,
                          uint64_t start_ns, uint64_t now_ns, bool is_urgent)
{
  uint64_t noted_ns = MAX (task->noted_ns, start_ns);

  if (now_ns
      <= noted_ns + (is_urgent ? 0 : MAX (ONGOING_NS, (noted_ns - start_ns) / ONGOING_DIVISOR)))
    return;
  look.flags |= CPROF_BLOCKED_ONGOING;
  cprof_look_write (collector, &look, task->id, start_ns, now_ns - start_ns);
  task->noted_ns = now_ns;
}

void
cprof_waits_note_all_ongoing (CprofCollector *collector, uint64_t now_ns, bool is_urgent)
{
  CprofSeenThread *task;

  CPROF_MAP_FOREACH (&collector->tasks.threads, task)
    if (task->life.off_since_ns != 0 && !task->was_preempted)
      {
        CprofLook look = task->look;

        look.stack = task->wait_stack ?: look.stack;
        cprof_waits_note_ongoing (collector, task, look, task->life.off_since_ns, now_ns,
                                  is_urgent);
      }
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

/* Under a budget, some switches are reported only to be counted. */
static bool
is_followed (const CprofCollector *collector, uint64_t time_ns)
{
  return collector->waits.exact_since_ns <= time_ns;
}

/* Where the record of a switch was lost, the time around it counts as waiting. The thread's clock
 * then shows how much too long that was, and later waits make up for it. */
void
cprof_waits_switch_out (CprofCollector *collector, CprofSeenThread *task, uint64_t time_ns,
                        bool is_preempted)
{
  CprofWaits *waits = &collector->waits;
  size_t slot = collector->cpu % CPROF_N_SWITCH_SLOTS;

  waits->n_switches++;
  waits->last_out[slot].time_ns = time_ns;
  waits->last_out[slot].tid = task->tid;
  ration (waits, time_ns);
  if (!is_followed (collector, time_ns))
    return;

  cprof_life_compare (&task->life, time_ns);
  cprof_waits_end (collector, task, time_ns);
  task->life.off_since_ns = time_ns;
  task->was_preempted = is_preempted;
}

void
cprof_waits_switch_in (CprofCollector *collector, CprofSeenThread *task, uint64_t time_ns)
{
  CprofWaits *waits = &collector->waits;
  size_t slot = collector->cpu % CPROF_N_SWITCH_SLOTS;

  waits->n_handovers += waits->last_out[slot].tid != task->tid
                        && time_ns - waits->last_out[slot].time_ns < MAX_HANDOVER_NS;
  if (!is_followed (collector, time_ns))
    return;
  if (task->life.off_since_ns == 0)
    {
      task->life.off_since_ns = task->life.last_ns;
      task->was_preempted = true;
    }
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

void
cprof_waits_set_exact (CprofCollector *collector, bool is_exact)
{
  CprofTaskTable *tasks = &collector->tasks;
  uint64_t now_ns = cprof_now_ns ();
  CprofSeenThread *task;

  if (tasks->has_waits == is_exact)
    return;
  CPROF_MAP_FOREACH (&tasks->threads, task)
    {
      if (is_exact)
        {
          cprof_life_resume_waits (&task->life, task->process->pid, task->tid, now_ns);
          task->look = (CprofLook){ 0 };
          task->wait_stack = task->looked_ns = 0;
          task->was_preempted = false;
        }
      else
        {
          cprof_waits_end (collector, task, now_ns);
          cprof_life_read_clock (&task->life, task->process->pid, task->tid);
        }
    }
  tasks->has_waits = is_exact;
  collector->waits.exact_since_ns = is_exact ? now_ns : UINT64_MAX;
}

/* The loans by stack are as many as the stacks, and the next look at such a wait makes a new one.
 */
static bool
keep_loan (const CprofMapSlot *slot, void *dictionary)
{
  Loan *loan = slot->pointer;

  if (slot->key & BY_STACK)
    {
      free (loan);
      return false;
    }
  cprof_sweep_mark_look (dictionary, &loan->look);
  return true;
}

void
cprof_waits_mark (CprofSeenThread *task, CprofDictionary *dictionary)
{
  cprof_dictionary_mark (dictionary, CPROF_ID_STACK, task->wait_stack);
  cprof_sweep_mark_look (dictionary, &task->look);
  cprof_map_filter (&task->loans, keep_loan, dictionary);
}
