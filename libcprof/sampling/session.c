/* Chooses a source, joins it to the collector, and says what the samples leave out. */
#include "sampling/session.h"

#include "format/live.h"
#include "perf/event.h"
#include "preload/inspect.h"
#include "sampling/budget-plan.h"
#include "sampling/budget.h"
#include "sampling/heap-source.h"
#include "sampling/left-alone.h"
#include "sampling/sweep.h"
#include "sampling/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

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
/* Timers on standby take this part of a budget. */
#define STANDBY_PART 0.02
/* Each exec loads their library, in up to half a millisecond. They are dismissed after this many,
 * and this many more for each second and each percent of the budget. */
#define STANDBY_EXECS 32
#define STANDBY_EXEC_RATE 3

struct CprofSession
{
  CprofSessionOptions options;
  CprofWriter *writer;
  CprofSymbolizer *symbolizer;
  CprofCollector *collector;
  CprofSampleSource *source;  /* NULL if nothing works */
  CprofSampleSource *mailbox; /* the source itself, one beside perf for hooks, or NULL */
  CprofWaitPoller *poller;    /* if waits are wanted and the source has none */
  CprofBudget *budget;        /* or NULL */
  uint64_t min_period_ns;
  bool has_polled_for_budget;
  bool uses_timers;
  bool is_on_standby; /* of the mailbox's timers */
  CprofSamplingCosts standby_costs;
  CprofHeapGaps heap_gaps; /* that were told of */
  uint64_t start_ns;
  uint64_t next_poll_ns;
  uint64_t next_clocks_ns;
  uint64_t next_counts_ns;
  uint64_t next_ongoing_ns;
  uint64_t next_facts_ns;
  size_t ring_bytes; /* these two as in CprofPerfOutcome */
  size_t wanted_ring_bytes;
  CprofSamplingCosts costs;
  uint64_t overhead_ns; /* as the trace has it */
};

static CprofSessionOptions
with_defaults (const CprofSessionOptions *given)
{
  CprofSessionOptions options = *given;
  CprofSourceOptions *source = &options.source;

  if (source->n_events == 0)
    source->events[source->n_events++] = "cpu-clock";
  source->follows_rate = source->period_ns != 0 && source->period_count == 0;
  if (source->period_ns == 0)
    source->period_ns = CPROF_DEFAULT_PERIOD_NS;
  source->wants_wakes = (options.hooks & CPROF_FEATURE_LOCKS) != 0 && !source->no_waits;
  source->stack_bytes = (source->stack_bytes + 7) & ~7U;
  return options;
}

static uint64_t
to_hz (uint64_t period_ns)
{
  return (CPROF_NS_PER_S + period_ns / 2) / period_ns;
}

bool
cprof_session_event_is_clock (const char *name)
{
  struct perf_event_attr attr;
  const CprofPerfEventKind *kind =
      cprof_event_attr (&attr, name) == 0 ? cprof_event_kind (&attr) : NULL;

  return kind != NULL && kind->is_clock;
}

static bool
timers_will_do (const CprofSessionOptions *options)
{
  return options->method != CPROF_METHOD_PERF && options->source.n_events == 1
         && cprof_session_event_is_clock (options->source.events[0]);
}

static bool
is_look_forbidden (pid_t pid)
{
  CprofSystemCall call;

  return pid != 0 && cprof_look_read_call (pid, pid, &call) == CPROF_LOOK_FORBIDDEN;
}

/* The timers cannot get into a running process, but its waits can be seen from outside. */
static bool
waits_will_do (const CprofSessionOptions *options)
{
  pid_t pid = options->source.pid;

  return pid != 0 && pid != getpid () && !options->source.no_waits && options->source.n_events == 1
         && cprof_session_event_is_clock (options->source.events[0]) && !is_look_forbidden (pid);
}

static uint64_t
perf_floor_ns (void)
{
  int64_t limit_hz = cprof_perf_limits ().max_sample_rate_hz;
  uint64_t floor_ns = limit_hz > 0 ? (CPROF_NS_PER_S + limit_hz - 1) / limit_hz : 0;

  return floor_ns > CPROF_CLOCK_MIN_PERIOD_NS ? floor_ns : CPROF_CLOCK_MIN_PERIOD_NS;
}

uint64_t
cprof_session_floor_ns (const CprofSessionOptions *options)
{
  return options->method == CPROF_METHOD_TIMERS || cprof_event_probe ("cpu-clock") != 0
             ? cprof_timer_floor_ns ()
             : perf_floor_ns ();
}

static void
explain (const CprofSessionOptions *options, const struct perf_event_attr *attr, int error,
         char *message)
{
  pid_t pid = options->source.pid != getpid () ? options->source.pid : 0;
  CprofRefusal refusal = cprof_event_explain (attr, pid, error);
  const CprofPerfEventKind *kind = cprof_event_kind (attr);
  bool names_event = kind != NULL && !kind->is_clock;
  bool has_remedy = refusal.remedy[0] != '\0' && !timers_will_do (options);

  snprintf (message, CPROF_MESSAGE_SIZE, "cannot sample %s: %s%s%s",
            names_event ? kind->name : "with perf", refusal.reason, has_remedy ? "; " : "",
            has_remedy ? refusal.remedy : "");
}

int
cprof_session_check (const CprofSessionOptions *given, char *message)
{
  CprofSessionOptions options = with_defaults (given);

  for (size_t i = 0; i < options.source.n_events && !timers_will_do (&options); i++)
    {
      struct perf_event_attr attr;
      int fd;

      if (cprof_event_attr (&attr, options.source.events[i]) != 0)
        {
          snprintf (message, CPROF_MESSAGE_SIZE, "there is no event \"%.200s\"",
                    options.source.events[i]);
          return -EINVAL;
        }

      /* A process lives on after its first thread has ended. */
      fd = cprof_event_open (&attr, options.source.pid, -1, -1, 0);
      if (fd >= 0)
        close (fd);
      else if (fd != -ESRCH && !waits_will_do (&options))
        {
          explain (&options, &attr, fd, message);
          if (is_look_forbidden (options.source.pid) && cprof_event_probe ("cpu-clock") != 0)
            snprintf (message + strlen (message), CPROF_MESSAGE_SIZE - strlen (message),
                      ". To record its waits without perf, %s", cprof_look_remedy ());
          return fd;
        }
    }
  return 0;
}

void
cprof_session_warn (CprofSession *session, const char *key, const char *format, ...)
{
  char message[2 * CPROF_MESSAGE_SIZE];
  va_list args;

  va_start (args, format);
  vsnprintf (message, sizeof message, format, args);
  va_end (args);
  if (key != NULL)
    cprof_writer_add (session->writer, &(CprofRecord){ .kind = CPROF_RECORD_WARNING,
                                                       .name = cprof_bytes (key),
                                                       .text = cprof_bytes (message) });
  if (session->options.on_warning != NULL)
    session->options.on_warning (message, session->options.data);
}

static int
open_perf (CprofSession *session, char *message)
{
  CprofSourceOptions options = session->options.source;
  uint64_t floor_ns = perf_floor_ns ();
  CprofPerfOutcome outcome;
  int result;

  if (options.period_ns < floor_ns || options.budget != 0)
    options.period_ns = floor_ns;
  result = cprof_perf_source_open (&options, cprof_symbolizer_tid (session->symbolizer),
                                   session->collector, &session->source, &outcome);
  if (outcome.has_no_rings)
    snprintf (message, CPROF_MESSAGE_SIZE,
              "cannot sample with perf: the locked-memory limit (`ulimit -l`) leaves no room");
  else if (result != 0)
    explain (&session->options, &outcome.refused, result, message);
  if (result != 0)
    return result;

  if (options.period_ns != session->options.source.period_ns && options.budget == 0)
    cprof_session_warn (session, "rate", "lowered the rate to %" PRIu64 " Hz, the kernel's limit",
                        to_hz (options.period_ns));
  session->ring_bytes = outcome.ring_bytes;
  session->wanted_ring_bytes = outcome.wanted_ring_bytes;
  session->costs = outcome.costs;
  session->min_period_ns = outcome.period_ns;
  return 0;
}

/* The measuring makes the library's system calls, for which a seccomp filter may kill. */
static CprofSamplingCosts
measure_timers (const CprofSession *session)
{
  return cprof_timer_source_mailbox (session->mailbox)->n_seccomp_filters
                 >= cprof_inspect_seccomp_filters ()
             ? cprof_sampling_costs_of_timers ()
             : (CprofSamplingCosts){ 0 };
}

/* @refusal says why perf is not used, or is NULL if it was not wanted. */
static void
open_timers (CprofSession *session, const char *refusal)
{
  uint64_t period_ns = session->options.source.period_ns, floor_ns = cprof_timer_floor_ns ();
  int result = cprof_timer_source_open (
      &session->options.source, CPROF_FEATURE_TIMERS | session->options.hooks, &session->mailbox);

  session->source = session->mailbox;
  session->uses_timers = result == 0;
  session->min_period_ns = floor_ns;
  if (session->uses_timers)
    session->costs = measure_timers (session);
  if (result != 0)
    cprof_session_warn (session, "method", "%s%sThe CPU timers cannot start (%s): no samples.",
                        refusal != NULL ? refusal : "", refusal != NULL ? ". " : "",
                        strerror (-result));
  else if (refusal != NULL && session->options.source.budget != 0)
    cprof_session_warn (session, "method",
                        "%s. Using CPU timers at up to %" PRIu64 " Hz; see `cprof doctor`.",
                        refusal, to_hz (floor_ns));
  else if (refusal != NULL)
    cprof_session_warn (session, "method",
                        "%s. Using CPU timers at %" PRIu64 " Hz; see `cprof doctor`.", refusal,
                        to_hz (period_ns > floor_ns ? period_ns : floor_ns));
  else if (period_ns < floor_ns && session->options.source.budget == 0)
    cprof_session_warn (session, NULL, "using CPU timers at %" PRIu64 " Hz, the kernel's tick",
                        to_hz (floor_ns));
}

static void
open_hooks (CprofSession *session)
{
  int result =
      cprof_timer_source_open (&session->options.source, session->options.hooks, &session->mailbox);

  if (result != 0)
    cprof_session_warn (session, "hooks", "the preloaded hooks cannot start (%s)",
                        strerror (-result));
}

/* Timers cannot be added to a running program, so they tick slowly from its start. */
static void
open_standby (CprofSession *session)
{
  const CprofSourceOptions *options = &session->options.source;
  CprofMailbox *mailbox;

  if (cprof_timer_source_open (options, CPROF_FEATURE_TIMERS, &session->mailbox) != 0)
    return;
  session->standby_costs = measure_timers (session);
  mailbox = cprof_timer_source_mailbox (session->mailbox);
  mailbox->is_on_standby = session->is_on_standby = true;
  mailbox->period_ns =
      MAX (cprof_budget_top_period_ns (STANDBY_PART * options->budget, &session->standby_costs),
           cprof_timer_floor_ns ());
}

static bool
uses_perf (const CprofSession *session)
{
  return session->source != NULL && session->source != cprof_empty_source ()
         && !session->uses_timers;
}

static void
open_locks (CprofSession *session)
{
  if (session->options.source.pid != 0)
    cprof_session_warn (session, "locks",
                        "the holders of locks are not recorded, since a running process cannot be "
                        "hooked; start it with `cprof record --locks -- COMMAND`");
  if (session->mailbox == NULL)
    return;
  session->collector->locks.ring = cprof_timer_source_lock_ring (session->mailbox);
  session->collector->locks.adds_threads = session->uses_timers;
  cprof_writer_add (session->writer, &(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                                                     .name = cprof_bytes ("record.locks"),
                                                     .text = cprof_bytes ("hooked") });
}

static bool
has_two_sources (const CprofSession *session)
{
  return session->mailbox != NULL && session->mailbox != session->source;
}

static void
open_heap (CprofSession *session)
{
  CprofMailbox *mailbox = cprof_timer_source_mailbox (session->mailbox);
  int result = cprof_heap_source_open (session->options.heap_interval, mailbox, session->collector,
                                       &session->collector->heap);

  if (result == 0)
    return;
  mailbox->features &= ~(uint32_t) CPROF_FEATURE_HEAP;
  cprof_session_warn (session, "heap", "the heap cannot be recorded (%s)", strerror (-result));
}

/* As soon as it is known, since cprof itself may be killed. */
static void
warn_of_heap_gaps (CprofSession *session)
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

static void
drain (CprofSession *session)
{
  CprofHeapSource *heap = session->collector->heap;

  if (heap != NULL)
    cprof_heap_source_begin_turn (heap);
  if (has_two_sources (session))
    cprof_timer_source_drain_beside (session->mailbox, session->source, session->collector);
  else
    session->source->drain (session->source, session->collector);
  if (heap == NULL)
    return;
  cprof_heap_source_end_turn (heap);
  warn_of_heap_gaps (session);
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

/* Brings the threads' lives, the events' counts and the cost up to date. @known_cpu_ns is a total
 * from elsewhere, which may cover more than the threads do, or CPROF_FORMAT_UNKNOWN. */
static void
write_totals (CprofSession *session, int64_t known_cpu_ns)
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

/* Reading a perf event interrupts each CPU that runs a copy of it, so that waits for the end.
 * Returns what a clock has counted, or CPROF_FORMAT_UNKNOWN. */
static int64_t
read_counts (CprofSession *session)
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

static void
describe (CprofSession *session)
{
  const char *method = uses_perf (session) ? "perf" : session->uses_timers ? "timers" : "none";

  cprof_writer_add (session->writer, &(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                                                     .name = cprof_bytes ("record.method"),
                                                     .text = cprof_bytes (method) });
  if (session->source == NULL)
    return;
  if (session->source->may_see_kernel)
    cprof_writer_add (session->writer, &(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                                                       .name = cprof_bytes ("record.kernel"),
                                                       .text = cprof_bytes ("allowed") });
  write_totals (session, CPROF_FORMAT_UNKNOWN);
  if (session->source->has_waits)
    cprof_writer_add (session->writer,
                      &(CprofRecord){ .kind = CPROF_RECORD_STATE, .flags = CPROF_FILE_HAS_WAITS });
}

static void
free_session (CprofSession *session, int cancel_fd)
{
  cprof_wait_poller_free (session->poller);
  cprof_budget_free (session->budget);
  if (has_two_sources (session))
    session->mailbox->free (session->mailbox);
  if (session->collector != NULL)
    cprof_heap_source_free (session->collector->heap);
  if (session->source != NULL)
    session->source->free (session->source);
  if (session->symbolizer != NULL
      && !cprof_symbolizer_finish (session->symbolizer, cancel_fd, session->options.on_progress))
    cprof_session_warn (session, "names",
                        "naming was interrupted, so keep the program's files to read this trace");
  cprof_collector_free (session->collector);
  free (session);
}

int
cprof_session_open (CprofWriter *writer, const CprofSessionOptions *options, CprofSession **session,
                    char *message)
{
  CprofSession *self = calloc (1, sizeof *self);
  /* In a program that samples itself, a download would load curl and hold up its exit. */
  bool may_download = options->source.pid != getpid ();
  int result;

  cprof_writer_use_dictionary (writer, NULL);
  result =
      self != NULL ? cprof_symbolizer_start (writer, may_download, &self->symbolizer) : -ENOMEM;
  if (result == 0 && (self->collector = cprof_collector_new (writer, self->symbolizer)) == NULL)
    result = -ENOMEM;
  if (result != 0)
    snprintf (message, CPROF_MESSAGE_SIZE, "cannot start sampling: %s", strerror (-result));
  else
    {
      self->options = with_defaults (options);
      self->writer = writer;
      self->collector->only_pid = options->source.pid == getpid () ? getpid () : 0;
      for (size_t i = 0; i < self->options.source.n_events; i++)
        self->collector->tallies[i].is_clock =
            cprof_session_event_is_clock (self->options.source.events[i]);
      if (options->method != CPROF_METHOD_TIMERS)
        result = open_perf (self, message);
      if (self->source == NULL && timers_will_do (&self->options))
        {
          open_timers (self, result != 0 ? message : NULL);
          result = 0;
        }
      else if (self->source == NULL && waits_will_do (&self->options))
        {
          cprof_session_warn (
              self, "method",
              "%s. CPU timers cannot attach to a running process, so only its waits "
              "are recorded; for samples, start it with `cprof record -- COMMAND`.",
              message);
          self->source = cprof_empty_source ();
          result = 0;
        }
      else if (self->source != NULL && options->hooks != 0 && options->source.pid == 0)
        open_hooks (self);
      else if (self->source != NULL && options->has_standby && timers_will_do (&self->options))
        open_standby (self);
    }
  if (result != 0)
    {
      if (self != NULL)
        free_session (self, -1);
      return result;
    }

  self->collector->tasks.keeps_commands = options->keeps_commands;
  self->collector->tasks.reads_commands = options->keeps_commands && !self->uses_timers;
  if ((options->hooks & CPROF_FEATURE_HEAP) && self->mailbox != NULL)
    open_heap (self);
  else if ((options->hooks & CPROF_FEATURE_HEAP) && options->source.pid != 0)
    cprof_session_warn (self, "heap",
                        "the heap is not recorded, since the allocator of a running process cannot "
                        "be reached; start it with `cprof record --heap -- COMMAND`");
  if (options->hooks & CPROF_FEATURE_LOCKS)
    open_locks (self);
  if (options->source.budget != 0 && (uses_perf (self) || self->uses_timers)
      && (self->budget = cprof_budget_new (&self->options.source, self->source, self->collector,
                                           &self->costs, self->min_period_ns))
             == NULL)
    {
      snprintf (message, CPROF_MESSAGE_SIZE, "cannot start sampling: %s", strerror (ENOMEM));
      free_session (self, -1);
      return -ENOMEM;
    }
  describe (self);
  if (self->source != NULL && !self->source->has_waits && !options->source.no_waits)
    self->poller = cprof_wait_poller_new (self->collector, options->source.pid);
  self->start_ns = self->collector->tasks.last_exec_ns = cprof_now_ns ();
  self->next_counts_ns = self->start_ns + CPROF_NS_PER_S;
  *session = self;
  return 0;
}

const char *
cprof_session_mailbox (const CprofSession *session)
{
  return session->mailbox != NULL ? cprof_timer_source_address (session->mailbox) : NULL;
}

void
cprof_session_note_left_alone (CprofSession *session, CprofReason reason, const char *program)
{
  cprof_mailbox_note (cprof_timer_source_mailbox (session->mailbox), reason, program);
}

bool
cprof_session_has_process (const CprofSession *session, pid_t pid)
{
  return cprof_map_find (&session->collector->tasks.processes, pid)->pointer != NULL;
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

static void
look_at_waits (CprofSession *session, bool is_last)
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
  read_counts (session);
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
                      to_hz (cprof_timer_floor_ns ()));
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
      drain (session);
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
      drain (session);
      if (session->budget != NULL)
        keep_budget (session);
      look_at_waits (session, false);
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
        read_counts (session);
      write_totals (session, CPROF_FORMAT_UNKNOWN);
      session->next_counts_ns = now_ns + CPROF_NS_PER_S + (now_ns - session->start_ns) / 20;
    }
  return is_readable;
}

void
cprof_session_update (CprofSession *session)
{
  if (session->source == NULL)
    return;
  drain (session);
  look_at_waits (session, true);
  note_ongoing_waits (session, true);
  cprof_symbolizer_hurry (session->symbolizer);
  write_totals (session, CPROF_FORMAT_UNKNOWN);
}

static void
warn_of_gaps (CprofSession *session, const CprofSampleTotals *total)
{
  const CprofCollector *collector = session->collector;
  uint64_t n_lost_tasks = collector->tallies[CPROF_CHANNEL_TASKS].n_lost;
  int missed_cpu = uses_perf (session) ? cprof_perf_source_missed_cpu (session->source) : -1;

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

/* Without this, a daemon would leave an almost empty trace and no hint of why. */
static void
warn_of_survivors (CprofSession *session)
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

CprofSampleTotals
cprof_session_finish (CprofSession *session, int64_t cpu_ns, int cancel_fd)
{
  CprofSampleSource *source = session->source;
  CprofSampleTotals total = { 0 };

  if (source != NULL)
    {
      uint64_t end_ns;
      int64_t counted_ns;

      drain (session);
      look_at_waits (session, true);
      if (session->poller != NULL)
        cprof_wait_poller_end (session->poller);
      end_ns = cprof_now_ns ();
      source->stop (source);
      if (has_two_sources (session))
        session->mailbox->stop (session->mailbox);
      drain (session);
      cprof_collector_end (session->collector, end_ns);
      if (session->budget != NULL)
        cprof_budget_run (session->budget, true);
      counted_ns = read_counts (session);
      /* With waits, the threads' own times are whole. */
      if (session->collector->tasks.has_waits)
        write_totals (session, CPROF_FORMAT_UNKNOWN);
      else
        write_totals (session, counted_ns != CPROF_FORMAT_UNKNOWN ? counted_ns : cpu_ns);

      for (unsigned channel = 0; channel < CPROF_MAX_EVENTS; channel++)
        {
          CprofSampleTotals *tally = &session->collector->tallies[channel];

          total.n_samples += tally->n_samples;
          total.n_frames += tally->n_frames;
          total.n_truncated += tally->n_truncated;
          total.n_lost += tally->n_lost;
          total.n_throttled += tally->n_throttled;
        }
      warn_of_gaps (session, &total);
      if (cpu_ns != CPROF_FORMAT_UNKNOWN)
        warn_of_survivors (session);
    }
  free_session (session, cancel_fd);
  return total;
}
