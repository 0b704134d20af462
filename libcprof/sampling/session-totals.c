/* Writes a session's totals, and says what its samples leave out. */
#include "sampling/session-private.h"

#include "format/live.h"
#include "sampling/left-alone.h"

#include <inttypes.h>
#include <sys/param.h>

void
cprof_session_warn_of_heap_gaps (CprofSession *session)
{
  CprofHeapGaps gaps = cprof_heap_source_gaps (session->collector->heap);

  if (gaps.n_lost > 0 && session->heap_gaps.n_lost == 0)
    cprof_session_warn (
        session, "heap.lost",
        "records of the heap were lost, so blocks that were freed may seem to have leaked");
  if (gaps.is_crowded && !session->heap_gaps.is_crowded)
    cprof_session_warn (session, "heap.threads",
                        "the heap of some threads went unrecorded, as they were too many or memory "
                        "was short, so blocks that they freed may seem to have leaked");
  session->heap_gaps = gaps;
}

/* Defines the event of @channel, or updates its counts. @cpu_ns is that of all threads so far. */
static void
write_event (CprofSession *session, unsigned channel, int64_t cpu_ns)
{
  CprofSampleTotals *tally = &session->collector->tallies[channel];
  bool is_waits = channel == CPROF_CHANNEL_WAIT_STACKS;
  const char *name = is_waits ? "off-cpu" : session->options.source.events[channel];
  CprofWaits *waits = &session->collector->waits;
  CprofRecord record = { .kind = CPROF_RECORD_EVENT,
                         .id = tally->event,
                         .name = cprof_bytes (name),
                         .unit =
                             cprof_bytes (tally->is_clock || is_waits ? "nanoseconds" : "count"),
                         /* A wait that lost its stack is no different from one that had none. */
                         .n_lost = is_waits ? 0 : tally->n_lost,
                         .unsampled_ns = CPROF_FORMAT_UNKNOWN };

  if (is_waits)
    record.unsampled_ns = waits->unstacked_blocked_ns;
  else if (tally->is_clock)
    record.unsampled_ns = cpu_ns > (int64_t) tally->weight ? cpu_ns - tally->weight : 0;
  tally->event = cprof_writer_add (session->writer, &record);

  if (!is_waits || !waits->has_kernel_stacks)
    return;
  record.id = waits->preempted_event;
  record.name = cprof_bytes ("preempted");
  record.unsampled_ns = waits->unstacked_preempted_ns;
  waits->preempted_event = cprof_writer_add (session->writer, &record);
}

void
cprof_session_write_totals (CprofSession *session, int64_t known_cpu_ns)
{
  int64_t cpu_ns = cprof_task_table_write_lives (&session->collector->tasks);
  uint64_t overhead_ns = session->budget != NULL
                             ? cprof_budget_cost_ns (session->budget)
                             : cprof_sampling_costs_total_ns (&session->costs, session->collector);

  cpu_ns = MAX (cpu_ns, known_cpu_ns);
  for (unsigned channel = 0; channel < session->options.source.n_events; channel++)
    write_event (session, channel, cpu_ns);
  if (!session->options.source.no_waits)
    write_event (session, CPROF_CHANNEL_WAIT_STACKS, cpu_ns);

  overhead_ns = MAX (overhead_ns, session->overhead_ns);
  cprof_writer_add (session->writer, &(CprofRecord){ .kind = CPROF_RECORD_OVERHEAD,
                                                     .value = overhead_ns - session->overhead_ns });
  session->overhead_ns = overhead_ns;
}

int64_t
cprof_session_read_counts (CprofSession *session)
{
  int64_t cpu_ns = CPROF_FORMAT_UNKNOWN;

  for (unsigned channel = 0; channel < CPROF_N_CHANNELS; channel++)
    {
      CprofSampleTotals *tally = &session->collector->tallies[channel];
      CprofSourceCount count = session->source->count (session->source, channel);

      tally->n_lost = MAX (tally->n_lost, count.n_lost);
      if (tally->is_clock)
        cpu_ns = MAX (cpu_ns, count.count);
    }
  return cpu_ns;
}

void
cprof_session_warn_of_gaps (CprofSession *session, const CprofSampleTotals *total)
{
  const CprofCollector *collector = session->collector;
  uint64_t n_lost_tasks = collector->tallies[CPROF_CHANNEL_TASKS].n_lost;
  int missed_cpu =
      cprof_session_uses_perf (session) ? cprof_perf_source_missed_cpu (session->source) : -1;

  if (total->n_lost > 0 && session->ring_bytes < session->wanted_ring_bytes)
    cprof_session_warn (session, NULL,
                        "samples were lost after the limit on locked memory lowered the ring from "
                        "%zu to %zu KiB for each CPU; raise `ulimit -l`",
                        session->wanted_ring_bytes >> 10, session->ring_bytes >> 10);
  if (session->budget != NULL && cprof_budget_is_overrun (session->budget))
    cprof_session_warn (session, "budget",
                        "recording slowed the program by about %.3g%%, which is over the budget: "
                        "part of the cost does not fall with the rate, and little was left for "
                        "samples. Raise the budget, leave cprof a free CPU or, for a program that "
                        "switches threads all the time, start it with `cprof record --timers`",
                        cprof_budget_slowdown (session->budget));
  if (missed_cpu >= 0)
    cprof_session_warn (session, "cpus",
                        "CPU %d was added while recording, so what ran there has no samples and "
                        "reads as waiting; record again",
                        missed_cpu);
  if (collector->locks.ring != NULL && collector->locks.ring->n_lost > 0)
    cprof_session_warn (session, "locks.lost",
                        "%" PRIu64
                        " notes of lock waits were lost because cprof could not keep up, "
                        "so the time lost to locks reads too low; leave it a free CPU",
                        collector->locks.ring->n_lost);
  if (total->n_throttled > 0)
    cprof_session_warn (session, "throttled",
                        "the kernel throttled sampling %" PRIu64 " times; lower the rate",
                        total->n_throttled);
  if (n_lost_tasks > 0)
    cprof_session_warn (session, "tasks",
                        "%" PRIu64 " records of waits, threads and libraries were lost, so some "
                        "waits and names may be missing; --no-waits sends fewer",
                        n_lost_tasks);
  if (collector->looker.forbidden_name[0] != '\0' && !collector->waits.has_kernel_stacks)
    cprof_session_warn (session, "looks",
                        "the system forbids a look at %s while it is blocked, so its waits have no "
                        "stacks; %s",
                        collector->looker.forbidden_name, cprof_look_remedy ());
  if (collector->stacks.n_missing > 0)
    cprof_session_warn (session, "files",
                        "%.500s%s was deleted, replaced or unreadable while recording, so its "
                        "frames have no names and its stacks are cut",
                        collector->stacks.missing_path,
                        collector->stacks.n_missing > 1 ? ", among others," : "");
  if (session->mailbox == NULL || session->is_on_standby)
    return;
  for (int reason = 0; reason < CPROF_N_REASONS; reason++)
    {
      char message[CPROF_MESSAGE_SIZE];
      const char *key = cprof_left_alone_explain (cprof_timer_source_mailbox (session->mailbox),
                                                  reason, message, sizeof message);

      if (key != NULL)
        cprof_session_warn (session, key, "%s", message);
    }
}

void
cprof_session_warn_of_survivors (CprofSession *session)
{
  uint64_t own_birth = cprof_live_process_birth (0);
  const CprofSeenProcess *process;

  /* An older process has only the same number as one in another PID namespace. */
  CPROF_MAP_FOREACH (&session->collector->tasks.processes, process)
    if (own_birth != 0 && cprof_live_process_birth (process->pid) >= own_birth)
      {
        cprof_session_warn (session, NULL,
                            "process %d outlives the command, and is not recorded any further; "
                            "keep a daemon in the foreground, or attach to it with -p",
                            process->pid);
        return;
      }
}
