/* One turn of a session: takes the records that have come, looks at waits, and keeps the budget. */
#include "sampling/session-private.h"

#include "sampling/sweep.h"
#include "sampling/thread.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>

#define TURN_MS 20
#define ONGOING_INTERVAL_NS (100 * CPROF_NS_PER_MS)
#define ONGOING_NS_PER_THREAD 500000
/* Reading threads' clocks takes no more than this share of the time. */
#define CLOCK_SHARE 50
/* perf does not report a command line, and /proc has it only while the process lives. So a turn
 * goes in steps: the shortest for a while after each exec, and longer ones while processes have
 * children, whose end is often followed by the next exec. */
#define AFTER_EXEC_NS (100 * CPROF_NS_PER_MS)
#define AFTER_EXEC_STEP_MS 1
#define FAMILY_STEP_MS 4
/* Each exec loads the library of the timers on standby, in up to half a millisecond. They are
 * dismissed after this many, and this many more for each second and each percent of the budget. */
#define STANDBY_EXECS 32
#define STANDBY_EXEC_RATE 3

void
cprof_session_drain (CprofSession *session)
{
  CprofHeapSource *heap = session->collector->heap;

  if (heap != NULL)
    cprof_heap_source_begin_turn (heap);
  if (cprof_session_has_two_sources (session))
    cprof_timer_source_drain_beside (session->mailbox, session->source, session->collector);
  else
    session->source->drain (session->source, session->collector);
  if (heap == NULL)
    return;
  cprof_heap_source_end_turn (heap);
  cprof_session_warn_of_heap_gaps (session);
}

static int
step_ms (const CprofSession *session, uint64_t now_ns)
{
  const CprofTaskTable *tasks = &session->collector->tasks;

  if (session->uses_timers || session->collector->only_pid != 0)
    return TURN_MS;
  if (now_ns < tasks->last_exec_ns + AFTER_EXEC_NS)
    return AFTER_EXEC_STEP_MS;
  return tasks->processes.n_used > 1 ? FAMILY_STEP_MS : TURN_MS;
}

void
cprof_session_look_at_waits (CprofSession *session, bool is_last)
{
  if (session->poller != NULL)
    cprof_wait_poller_run (session->poller, is_last);
  else if (session->collector->tasks.has_waits)
    cprof_waits_look (session->collector, is_last);
  cprof_waits_check_deadlocks (session->collector, is_last);
}

static void
dismiss_dear_standby (CprofSession *session)
{
  double elapsed_s = (double) (cprof_now_ns () - session->start_ns) / CPROF_NS_PER_S;

  if (session->is_on_standby
      && (double) session->collector->tasks.n_execs
             > STANDBY_EXECS + STANDBY_EXEC_RATE * session->options.source.budget * elapsed_s)
    session->mailbox->stop (session->mailbox);
}

/* Only perf can sample a program that the library has left alone. */
static bool
can_hand_over (const CprofSession *session)
{
  if (!session->is_on_standby || session->collector->tasks.has_waits
      || cprof_timer_source_mailbox (session->mailbox)->is_closed)
    return false;
  for (int reason = 0; reason < CPROF_N_REASONS; reason++)
    if (cprof_timer_source_mailbox (session->mailbox)->notes[reason].is_used)
      return false;
  return true;
}

/* Closes perf for good. What starts or ends between the two sources is found in /proc. */
static void
hand_over_to_timers (CprofSession *session)
{
  CprofSampleSource *perf = session->source;
  CprofCollector *collector = session->collector;
  CprofSeenThread *task;

  perf->stop (perf);
  __atomic_store_n (&cprof_timer_source_mailbox (session->mailbox)->is_on_standby, 0,
                    __ATOMIC_RELAXED);
  perf->drain (perf, collector);
  cprof_session_read_counts (session);
  if (session->poller != NULL)
    cprof_wait_poller_leave_perf (session->poller);
  /* The poller expects a thread that has been sampled to report its own end. */
  CPROF_MAP_FOREACH (&collector->tasks.threads, task)
    task->life.sampled_ns = 0;

  collector->clock_offset_ns = 0;
  session->source = session->mailbox;
  session->uses_timers = true;
  session->is_on_standby = false;
  session->ring_bytes = session->wanted_ring_bytes = 0;
  cprof_budget_use_timers (session->budget, session->source, &session->standby_costs);
  perf->free (perf);
  cprof_session_warn (session, "budget.timers",
                      "the program switches threads too often for perf to keep to the budget, so "
                      "after %.1f s CPU timers took over: up to %" PRIu64
                      " Hz, and no kernel frames. If anything else on this machine uses perf, only "
                      "--timers keeps to the budget",
                      (double) (cprof_now_ns () - session->start_ns) / CPROF_NS_PER_S,
                      cprof_period_to_hz (cprof_timer_floor_ns ()));
}

/* For live readers, copies and killed recordings. */
static void
note_ongoing_waits (CprofSession *session, bool is_urgent)
{
  uint64_t now_ns = cprof_now_ns ();

  if (session->poller != NULL)
    cprof_wait_poller_note_ongoing (session->poller, is_urgent);
  else if (session->collector->tasks.has_waits)
    {
      cprof_session_drain (session);
      cprof_waits_note_all_ongoing (session->collector, now_ns, is_urgent);
    }
  session->next_ongoing_ns = now_ns + ONGOING_INTERVAL_NS
                             + session->collector->tasks.threads.n_used * ONGOING_NS_PER_THREAD;
}

/* While perf's switches cost too much, the poller stands in for them. */
static void
keep_budget (CprofSession *session)
{
  bool had_waits = session->collector->tasks.has_waits;

  dismiss_dear_standby (session);
  if (cprof_budget_is_perf_too_dear (session->budget) && can_hand_over (session))
    hand_over_to_timers (session);
  cprof_budget_run (session->budget, false);
  if (session->collector->tasks.has_waits == had_waits)
    return;
  if (session->poller != NULL)
    cprof_wait_poller_end (session->poller);
  cprof_wait_poller_free (session->poller);
  session->poller = had_waits ? cprof_wait_poller_new_beside_perf (session->collector) : NULL;
  if (session->has_polled_for_budget)
    return;
  session->has_polled_for_budget = true;
  cprof_writer_add (session->writer,
                    &(CprofRecord){ .kind = CPROF_RECORD_STATE, .flags = CPROF_FILE_LACKS_WAITS });
  cprof_session_warn (session, "budget.waits",
                      "the program switches threads too often for the budget, so its waits are "
                      "estimated; for exact ones, raise the budget");
}

/* Takes records for up to a turn. Returns whether @fd is readable. */
static bool
take_turn (CprofSession *session, int fd)
{
  uint64_t now_ns = cprof_now_ns (), end_ns = now_ns + TURN_MS * CPROF_NS_PER_MS;

  for (;;)
    {
      uint64_t step_ns = step_ms (session, now_ns) * CPROF_NS_PER_MS;
      uint64_t look_ns = cprof_waits_next_step_ns (&session->collector->waits, now_ns);
      bool is_readable;

      if (!session->options.source.no_waits)
        step_ns = MIN (step_ns, look_ns);
      if (session->budget != NULL)
        step_ns = MIN (step_ns, cprof_budget_step_ns (session->budget, now_ns));
      is_readable = session->source->wait (session->source, fd, step_ns);
      cprof_session_drain (session);
      if (session->budget != NULL)
        keep_budget (session);
      cprof_session_look_at_waits (session, false);
      now_ns = cprof_now_ns ();
      if (is_readable || step_ns == TURN_MS * CPROF_NS_PER_MS || now_ns >= end_ns)
        return is_readable;
      if (now_ns >= session->next_facts_ns)
        {
          cprof_task_table_read_facts (&session->collector->tasks,
                                       now_ns - MIN (now_ns, AFTER_EXEC_NS));
          session->next_facts_ns = now_ns + (cprof_now_ns () - now_ns) * CLOCK_SHARE;
        }
    }
}

bool
cprof_session_run (CprofSession *session, int fd)
{
  CprofTaskTable *tasks = &session->collector->tasks;
  uint64_t now_ns;
  bool is_readable;

  if (session->source == NULL)
    return poll (&(struct pollfd){ fd, POLLIN }, 1, TURN_MS) > 0;

  is_readable = take_turn (session, fd);
  cprof_symbolizer_flush (session->symbolizer);
  cprof_sweep_if_due (session->collector, session->poller);

  now_ns = cprof_now_ns ();
  if (now_ns >= session->next_clocks_ns && session->poller == NULL)
    {
      cprof_task_table_read_clocks (tasks);
      session->next_clocks_ns = now_ns
                                + MIN ((cprof_now_ns () - now_ns) * CLOCK_SHARE,
                                       (1 + tasks->threads.n_used) * CPROF_NS_PER_MS);
    }
  if (now_ns >= session->next_poll_ns)
    {
      cprof_task_table_poll (tasks, now_ns);
      session->next_poll_ns = now_ns + (TURN_MS - 2 + tasks->processes.n_used) * CPROF_NS_PER_MS;
    }
  if (now_ns >= session->next_ongoing_ns)
    note_ongoing_waits (session, false);
  /* For live readers and killed recordings. Each update stays in the file, so they thin out. */
  if (now_ns >= session->next_counts_ns)
    {
      if (session->uses_timers)
        cprof_session_read_counts (session);
      cprof_session_write_totals (session, CPROF_FORMAT_UNKNOWN);
      session->next_counts_ns = now_ns + CPROF_NS_PER_S + (now_ns - session->start_ns) / 20;
    }
  return is_readable;
}

void
cprof_session_update (CprofSession *session)
{
  if (session->source == NULL)
    return;
  cprof_session_drain (session);
  cprof_session_look_at_waits (session, true);
  note_ongoing_waits (session, true);
  cprof_symbolizer_hurry (session->symbolizer);
  cprof_session_write_totals (session, CPROF_FORMAT_UNKNOWN);
}
