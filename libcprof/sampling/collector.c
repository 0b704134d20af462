/* Handles each kind of perf record. */
#include "sampling/collector.h"

#include "sampling/heap-source.h"
#include "sampling/task-files.h"
#include "sampling/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

/* A stack that runs into unknown code has /proc read again, but for no more than this share of the
 * time. */
#define SCAN_SHARE 100

#define WITH_ORIGIN(type) (sizeof (type) + sizeof (CprofPerfOrigin))

typedef struct
{
  const uint64_t *kernel;
  size_t n_kernel;
  uint64_t abi;
  CprofRegisters registers;
  CprofStackCopy stack;
} Sample;

CprofCollector *
cprof_collector_new (CprofWriter *writer, CprofSymbolizer *symbolizer)
{
  CprofCollector *collector = calloc (1, sizeof *collector);
  CprofImageSet *images = cprof_image_set_new (cprof_arch_native ());

  if (collector == NULL || images == NULL)
    {
      cprof_image_set_free (images);
      free (collector);
      return NULL;
    }
  collector->arch = cprof_arch_native ();
  collector->tasks = (CprofTaskTable){ writer, images };
  collector->stacks = (CprofStacks){ writer, symbolizer };
  return collector;
}

void
cprof_collector_free (CprofCollector *collector)
{
  if (collector == NULL)
    return;
  cprof_looker_clear (&collector->looker);
  cprof_lock_notes_clear (&collector->locks);
  cprof_wakes_clear (&collector->wakes);
  cprof_stacks_clear (&collector->stacks);
  cprof_task_table_clear (&collector->tasks);
  cprof_image_set_free (collector->tasks.images);
  free (collector);
}

static bool
parse_sample (const CprofArch *arch, const CprofPerfSample *record, Sample *sample)
{
  const uint64_t *word = (const uint64_t *) (record + 1);
  const uint64_t *end = (const uint64_t *) record + record->header.size / 8;
  uint64_t n_kernel = record->n_kernel_addresses;
  uint64_t room;

  if (n_kernel >= (size_t) (end - word))
    return false;
  sample->kernel = word;
  sample->n_kernel = n_kernel;
  word += n_kernel;
  for (; sample->n_kernel > 0 && *sample->kernel >= PERF_CONTEXT_MAX; sample->n_kernel--)
    sample->kernel++;

  sample->abi = *word++;
  if (sample->abi == PERF_SAMPLE_REGS_ABI_NONE)
    return true;
  if (arch->n_registers >= end - word)
    return false;
  cprof_arch_load_registers (arch, word, &sample->registers);
  word += arch->n_registers;

  room = *word++;
  sample->stack = (CprofStackCopy){ (const uint8_t *) word, sample->registers.values[arch->sp] };
  if (room > 0 && room / 8 < (size_t) (end - word) && sample->abi == PERF_SAMPLE_REGS_ABI_64)
    sample->stack.size = word[room / 8] < room ? word[room / 8] : room;
  return true;
}

static void
unwind_user_stack (CprofCollector *collector, CprofSeenProcess *process, const Sample *sample)
{
  const CprofArch *arch = collector->arch;
  CprofUnwound *unwound = &collector->unwound;
  uint64_t now_ns;

  /* Inside exec the registers are still the old program's, and a thread that is ending has none.
   * The kernel's frames are then all that there is. */
  if (sample->abi == PERF_SAMPLE_REGS_ABI_NONE
      || (process->is_loading && sample->n_kernel > 0
          && (sample->stack.size == 0
              || cprof_space_find (&process->space, sample->registers.values[arch->pc]) == NULL)))
    {
      unwound->n_frames = 0;
      unwound->end = sample->n_kernel > 0 ? CPROF_UNWOUND_WHOLE : CPROF_UNWOUND_CUT;
      return;
    }

  process->is_loading = false;
  cprof_unwind (arch, &process->space, &sample->registers, &sample->stack, unwound);
  /* The rules of a 32-bit program would be misread. */
  if (sample->abi != PERF_SAMPLE_REGS_ABI_64)
    {
      unwound->n_frames = 1;
      unwound->cause = CPROF_CUT_OTHER;
      unwound->end = CPROF_UNWOUND_CUT;
    }
  if (unwound->end != CPROF_UNWOUND_UNMAPPED || (now_ns = cprof_now_ns ()) < process->next_scan_ns)
    return;

  cprof_task_table_scan (&collector->tasks, process);
  cprof_unwind (arch, &process->space, &sample->registers, &sample->stack, unwound);
  if (unwound->end == CPROF_UNWOUND_UNMAPPED)
    process->next_scan_ns = now_ns + (cprof_now_ns () - now_ns) * SCAN_SHARE;
}

void
cprof_collector_unwind (CprofCollector *collector, CprofSeenProcess *process,
                        const CprofRegisters *registers, const CprofStackCopy *stack)
{
  unwind_user_stack (
      collector, process,
      &(Sample){ .abi = PERF_SAMPLE_REGS_ABI_64, .registers = *registers, .stack = *stack });
}

void
cprof_collector_write_sample (CprofCollector *collector, unsigned channel,
                              const CprofSeenThread *task, uint64_t time_ns, uint32_t stack,
                              uint64_t weight)
{
  CprofSampleTotals *tally = &collector->tallies[channel];

  tally->n_samples++;
  tally->weight += weight;
  cprof_writer_add (collector->tasks.writer, &(CprofRecord){ .kind = CPROF_RECORD_SAMPLE,
                                                             .time_ns = time_ns,
                                                             .stack = stack,
                                                             .thread = task->id,
                                                             .weight = weight,
                                                             .event = tally->event });
}

static void
on_sample (CprofCollector *collector, unsigned channel, CprofSeenThread *task, const void *data)
{
  const CprofPerfSample *record = data;
  CprofSampleTotals *tally = &collector->tallies[channel];
  uint64_t weight = tally->fixed_period != 0 ? tally->fixed_period : record->period;
  uint32_t stack;
  Sample sample;

  if (channel == 0 && tally->is_clock
      && (weight = cprof_pace_weigh (&collector->pace, task->life.last_ns, weight)) == 0)
    return;
  if (!parse_sample (collector->arch, record, &sample))
    {
      tally->n_lost++;
      return;
    }

  unwind_user_stack (collector, task->process, &sample);
  stack = cprof_stacks_intern (&collector->stacks, task->process, &collector->unwound,
                               sample.kernel, sample.n_kernel);
  tally->n_frames += collector->unwound.n_frames + sample.n_kernel;
  tally->n_stack_bytes += sample.abi != PERF_SAMPLE_REGS_ABI_NONE ? sample.stack.size : 0;
  tally->n_truncated += collector->unwound.end != CPROF_UNWOUND_WHOLE;

  if (channel == CPROF_CHANNEL_WAIT_STACKS)
    cprof_waits_add_stack (&collector->waits, task, stack, record->period == 1);
  else
    cprof_collector_write_sample (collector, channel, task, task->life.last_ns, stack, weight);
  if (channel == 0 && tally->is_clock)
    task->life.sampled_ns += record->period;
}

/* Returns the string that follows the first @offset bytes of a record, or NULL if it has no end. */
static const char *
text_of (const struct perf_event_header *header, size_t offset)
{
  const char *text = (const char *) header + offset;

  return memchr (text, '\0', header->size - offset) != NULL ? text : NULL;
}

static void
on_mapping (CprofCollector *collector, unsigned channel, CprofSeenThread *task, const void *data)
{
  const CprofPerfMapping *record = data;
  CprofImageName name = { text_of (&record->header, sizeof *record) };

  if (!(record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
    name.inode = record->inode;
  else if (record->build_id_size <= sizeof record->build_id)
    {
      name.build_id = record->build_id;
      name.build_id_size = record->build_id_size;
    }
  if (name.path != NULL)
    cprof_task_table_map (&collector->tasks, task->process, record->start, record->size,
                          record->offset, name);
}

/* One thread may name another. */
static void
on_comm (CprofCollector *collector, unsigned channel, CprofSeenThread *task, const void *data)
{
  const CprofPerfComm *record = data;
  const char *name = text_of (&record->header, sizeof *record);

  task =
      record->header.misc & PERF_RECORD_MISC_COMM_EXEC
          ? cprof_task_table_exec (&collector->tasks, record->pid, task->life.last_ns)
          : cprof_task_table_get (&collector->tasks, record->pid, record->tid, task->life.last_ns);
  if (task != NULL && name != NULL)
    cprof_task_table_rename (&collector->tasks, task, name);
}

static void
on_fork (CprofCollector *collector, unsigned channel, CprofSeenThread *task, const void *data)
{
  CprofPerfTask record = *(const CprofPerfTask *) data;

  if (collector->only_pid != 0 && (pid_t) record.pid != collector->only_pid)
    return;
  record.time_ns += collector->clock_offset_ns;
  task = cprof_task_table_fork (&collector->tasks, &record);
  if (task != NULL && (pid_t) record.parent_tid != collector->own_tid)
    task->creator_tid = (pid_t) record.parent_tid;
  /* The timers do not know which thread forked, and the lock hooks then say it. */
  if (task != NULL && !collector->locks.adds_threads)
    cprof_wakes_start (collector, task, (pid_t) record.parent_tid, record.time_ns);
  if (task != NULL && collector->tasks.has_waits)
    {
      task->life.off_since_ns = record.time_ns;
      task->was_preempted = true;
    }
}

static void
on_task_exit (CprofCollector *collector, unsigned channel, CprofSeenThread *task, const void *data)
{
  const CprofPerfTask *record = data;

  task = cprof_map_find (&collector->tasks.threads, record->tid)->pointer;
  if (task == NULL)
    return;
  task->life.last_ns = MAX (task->life.last_ns, record->time_ns + collector->clock_offset_ns);
  cprof_waits_end (collector, task, task->life.last_ns);
  /* The timers add the thread's last reading of its own CPU clock. */
  if (record->header.size >= WITH_ORIGIN (CprofPerfTask) + sizeof (uint64_t))
    cprof_life_set_clock (&task->life, *(const uint64_t *) (record + 1));
  if (collector->spawners != NULL)
    cprof_spawners_add_child (collector->spawners, task->creator_tid, task->life.start_ns,
                              task->life.last_ns);
  cprof_wakes_exit (collector, task, task->life.last_ns);
  cprof_task_table_exit (&collector->tasks, task);
}

static void
on_process (CprofCollector *collector, unsigned channel, CprofSeenThread *task, const void *data)
{
  const CprofPerfProcess *record = data;
  CprofProcessFacts *facts = &task->process->facts;
  size_t length = MIN (record->text_length, record->header.size - WITH_ORIGIN (CprofPerfProcess));
  uint64_t counted_ns = facts->ended_cpu_ns + record->thread_cpu_ns;
  CprofLife *life = &task->life;

  /* A thread that calls exec becomes the first one, with CPU time that has been counted already. */
  if (record->header.type == CPROF_PERF_RECORD_COMMAND && !collector->tasks.has_waits
      && counted_ns > record->process_cpu_ns)
    life->clock_base_ns = counted_ns - record->process_cpu_ns;
  cprof_life_set_clock (life, record->thread_cpu_ns);
  /* A spawned program has been running for a while when the library is loaded. */
  if (life->clock_ns < life->last_ns)
    life->start_ns = MIN (life->start_ns, life->last_ns - life->clock_ns);
  facts->clock_ns = record->process_cpu_ns;

  if (record->header.type == CPROF_PERF_RECORD_STATUS)
    cprof_process_facts_set_status (facts, (const char *) (record + 1), length);
  else if (collector->tasks.keeps_commands)
    cprof_process_facts_set_command (facts, (const char *) (record + 1), length);
}

static void
on_lost (CprofCollector *collector, unsigned channel, CprofSeenThread *task, const void *data)
{
  collector->tallies[channel].n_lost += ((const CprofPerfLost *) data)->n_lost;
}

static void
on_throttle (CprofCollector *collector, unsigned channel, CprofSeenThread *task, const void *data)
{
  collector->tallies[channel].n_throttled++;
}

static const struct
{
  void (*handle) (CprofCollector *collector, unsigned channel, CprofSeenThread *task,
                  const void *data);
  size_t min_size;
  bool needs_task; /* the thread that caused the record */
} handlers[] = {
  [PERF_RECORD_SAMPLE] = { on_sample, sizeof (CprofPerfSample), true },
  [PERF_RECORD_SWITCH] = { NULL, WITH_ORIGIN (struct perf_event_header), true },
  [PERF_RECORD_MMAP2] = { on_mapping, WITH_ORIGIN (CprofPerfMapping), true },
  [PERF_RECORD_COMM] = { on_comm, WITH_ORIGIN (CprofPerfComm), true },
  [PERF_RECORD_FORK] = { on_fork, WITH_ORIGIN (CprofPerfTask) },
  [PERF_RECORD_EXIT] = { on_task_exit, WITH_ORIGIN (CprofPerfTask) },
  [CPROF_PERF_RECORD_COMMAND] = { on_process, WITH_ORIGIN (CprofPerfProcess), true },
  [CPROF_PERF_RECORD_STATUS] = { on_process, WITH_ORIGIN (CprofPerfProcess), true },
  [PERF_RECORD_LOST] = { on_lost, WITH_ORIGIN (CprofPerfLost) },
  [PERF_RECORD_THROTTLE] = { on_throttle, WITH_ORIGIN (struct perf_event_header) },
};

static void
catch_up (CprofCollector *collector, const struct perf_event_header *header)
{
  __typeof__ (collector->catch_up) function = collector->catch_up;
  CprofPerfOrigin origin;

  memcpy (&origin, (const char *) header + cprof_perf_origin_offset (header), sizeof origin);
  collector->catch_up = NULL;
  if (function != NULL)
    function (collector, origin.time_ns + collector->clock_offset_ns, collector->catch_up_data);
  collector->catch_up = function;
  if (collector->heap != NULL)
    cprof_heap_source_catch_up (collector->heap, origin.time_ns + collector->clock_offset_ns);
}

static void
advance (CprofCollector *collector, CprofSeenThread *task, const struct perf_event_header *header,
         uint64_t time_ns)
{
  /* An interrupt can put a later record ahead of the one that was being written. */
  time_ns = MAX (time_ns, task->life.last_ns);

  if (header->type != PERF_RECORD_SWITCH)
    {
      /* It is running, so if it seems to wait, the record that said otherwise was missed. */
      if (!(header->misc & PERF_RECORD_MISC_KERNEL))
        cprof_waits_end (collector, task, time_ns);
    }
  else if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
    cprof_waits_switch_out (collector, task, time_ns,
                            header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
  else
    {
      cprof_wakes_resume (collector, task, time_ns);
      cprof_waits_switch_in (collector, task, time_ns);
    }
  task->life.last_ns = time_ns;
}

/* A budget's events are on before the command's exec, and in the collector too. */
static bool
is_outside_command (const CprofCollector *collector, const struct perf_event_header *header,
                    pid_t pid)
{
  return collector->pace.own_pid != 0
         && (pid == collector->pace.own_pid
             || (collector->tasks.threads.n_used == 0
                 && (header->type == PERF_RECORD_SAMPLE || header->type == PERF_RECORD_SWITCH)));
}

void
cprof_collector_add (CprofCollector *collector, unsigned channel,
                     const struct perf_event_header *header)
{
  CprofSeenThread *task = NULL;
  CprofPerfOrigin origin;

  if (header->type >= sizeof handlers / sizeof *handlers || handlers[header->type].min_size == 0
      || header->size < handlers[header->type].min_size)
    return;
  if (collector->catch_up != NULL || collector->heap != NULL)
    catch_up (collector, header);

  /* The waker may be any thread of the machine, which must not be taken for one of ours. */
  if (channel == CPROF_CHANNEL_WAKES && header->type == PERF_RECORD_SAMPLE)
    {
      cprof_wakes_add_sample (collector, header);
      return;
    }
  if (handlers[header->type].needs_task)
    {
      memcpy (&origin, (const char *) header + cprof_perf_origin_offset (header), sizeof origin);
      /* A thread that has all but ended has lost its number. */
      if ((pid_t) origin.pid <= 0 || (pid_t) origin.tid <= 0
          || (pid_t) origin.tid == collector->own_tid
          || is_outside_command (collector, header, (pid_t) origin.pid)
          || (collector->only_pid != 0 && (pid_t) origin.pid != collector->only_pid))
        return;
      origin.time_ns += collector->clock_offset_ns;
      task = cprof_task_table_get (&collector->tasks, origin.pid, origin.tid, origin.time_ns);
      if (task == NULL)
        return;
      advance (collector, task, header, origin.time_ns);
    }
  if (handlers[header->type].handle != NULL)
    handlers[header->type].handle (collector, channel, task, header);
}

void
cprof_collector_adopt (CprofCollector *collector, pid_t pid, pid_t tid, uint64_t start_ns)
{
  CprofTaskStat stat = cprof_task_stat_read (pid, tid);
  CprofSeenThread *task;

  /* A thread that was just joined may still be listed. */
  if (stat.state == 'X' || stat.state == 'Z' || (tid != pid && stat.is_exiting)
      || (task = cprof_task_table_get (&collector->tasks, pid, tid, start_ns)) == NULL)
    return;

  cprof_task_table_rename (&collector->tasks, task, stat.name);
  task->life = (CprofLife){ .start_ns = start_ns, .last_ns = start_ns };
  cprof_life_read_clock (&task->life, pid, tid);
  task->life.clock_base_ns = task->life.clock_ns;
  task->life.clock_ns = task->life.clock_read_ns = 0;
  if (collector->tasks.has_waits && stat.state != 'R')
    task->life.off_since_ns = start_ns;
  if (task->process->space.n_mappings == 0)
    cprof_task_table_scan (&collector->tasks, task->process);
}

void
cprof_collector_end (CprofCollector *collector, uint64_t end_ns)
{
  CprofSeenThread *task;

  cprof_task_table_read_clocks (&collector->tasks);
  cprof_task_table_read_facts (&collector->tasks, 0);
  /* A thread may be gone though no record has said so. */
  CPROF_MAP_FOREACH (&collector->tasks.threads, task)
    if (tgkill (task->process->pid, task->tid, 0) == 0 || errno != ESRCH)
      {
        task->life.last_ns = MAX (task->life.last_ns, end_ns);
        cprof_waits_end (collector, task, task->life.last_ns);
      }
}
