/* Opens and ends a session: chooses a source, and joins it to the collector. */
#include "sampling/session-private.h"

#include "format/live.h"
#include "perf/event.h"
#include "preload/inspect.h"
#include "sampling/budget-plan.h"
#include "sampling/left-alone.h"
#include "sampling/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Timers on standby take this part of a budget. */
#define STANDBY_PART 0.02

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
                        cprof_period_to_hz (options.period_ns));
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
                        refusal, cprof_period_to_hz (floor_ns));
  else if (refusal != NULL)
    cprof_session_warn (session, "method",
                        "%s. Using CPU timers at %" PRIu64 " Hz; see `cprof doctor`.", refusal,
                        cprof_period_to_hz (period_ns > floor_ns ? period_ns : floor_ns));
  else if (period_ns < floor_ns && session->options.source.budget == 0)
    cprof_session_warn (session, NULL, "using CPU timers at %" PRIu64 " Hz, the kernel's tick",
                        cprof_period_to_hz (floor_ns));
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

static void
describe (CprofSession *session)
{
  const char *method = cprof_session_uses_perf (session) ? "perf"
                       : session->uses_timers            ? "timers"
                                                         : "none";

  cprof_writer_add (session->writer, &(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                                                     .name = cprof_bytes ("record.method"),
                                                     .text = cprof_bytes (method) });
  if (session->source == NULL)
    return;
  if (session->source->may_see_kernel)
    cprof_writer_add (session->writer, &(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                                                       .name = cprof_bytes ("record.kernel"),
                                                       .text = cprof_bytes ("allowed") });
  cprof_session_write_totals (session, CPROF_FORMAT_UNKNOWN);
  if (session->source->has_waits)
    cprof_writer_add (session->writer,
                      &(CprofRecord){ .kind = CPROF_RECORD_STATE, .flags = CPROF_FILE_HAS_WAITS });
}

static void
free_session (CprofSession *session, int cancel_fd)
{
  cprof_wait_poller_free (session->poller);
  cprof_budget_free (session->budget);
  if (cprof_session_has_two_sources (session))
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
  if (options->source.budget != 0 && (cprof_session_uses_perf (self) || self->uses_timers)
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

CprofSampleTotals
cprof_session_finish (CprofSession *session, int64_t cpu_ns, int cancel_fd)
{
  CprofSampleSource *source = session->source;
  CprofSampleTotals total = { 0 };

  if (source != NULL)
    {
      uint64_t end_ns;
      int64_t counted_ns;

      cprof_session_drain (session);
      cprof_session_look_at_waits (session, true);
      if (session->poller != NULL)
        cprof_wait_poller_end (session->poller);
      end_ns = cprof_now_ns ();
      source->stop (source);
      if (cprof_session_has_two_sources (session))
        session->mailbox->stop (session->mailbox);
      cprof_session_drain (session);
      cprof_collector_end (session->collector, end_ns);
      if (session->budget != NULL)
        cprof_budget_run (session->budget, true);
      counted_ns = cprof_session_read_counts (session);
      /* With waits, the threads' own times are whole. */
      if (session->collector->tasks.has_waits)
        cprof_session_write_totals (session, CPROF_FORMAT_UNKNOWN);
      else
        cprof_session_write_totals (session,
                                    counted_ns != CPROF_FORMAT_UNKNOWN ? counted_ns : cpu_ns);

      for (unsigned channel = 0; channel < CPROF_MAX_EVENTS; channel++)
        {
          CprofSampleTotals *tally = &session->collector->tallies[channel];

          total.n_samples += tally->n_samples;
          total.n_frames += tally->n_frames;
          total.n_truncated += tally->n_truncated;
          total.n_lost += tally->n_lost;
          total.n_throttled += tally->n_throttled;
        }
      cprof_session_warn_of_gaps (session, &total);
      if (cpu_ns != CPROF_FORMAT_UNKNOWN)
        cprof_session_warn_of_survivors (session);
    }
  free_session (session, cancel_fd);
  return total;
}
