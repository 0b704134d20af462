/* Samples from the kernel. An inherited event can only be mapped if it is tied to a CPU, so each
 * thread that exists gets one event for each channel and CPU, and its descendants inherit them. */
#include "format/live.h"
#include "perf/event.h"
#include "sampling/budget-plan.h"
#include "sampling/descriptors.h"
#include "sampling/ring-set.h"
#include "sampling/source.h"
#include "sampling/thread.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* Linux 6.0's PERF_FORMAT_LOST. */
#define FORMAT_LOST (1U << 4)

/* A ring should hold the samples of this long, within bounds. */
#define RING_SPAN_NS (128 * CPROF_NS_PER_MS)
#define MIN_WANTED_RING_BYTES (1 << 20)
#define MAX_RING_BYTES (32 << 20)
#define MAX_CHANNEL_BYTES (256 << 20) /* on all CPUs together */
#define BURSTY_RING_BYTES (8 << 20)   /* for events that do not come at a steady rate */
#define TASK_RING_BYTES (256 << 10)
#define SWITCH_RING_BYTES (4 << 20) /* the tasks' ring, if it takes switches too */

/* A sample takes up all its room for the stack in the ring, however little is copied. So the
 * largest is used only where the ring holds this long of them. */
#define MODEST_STACK_BYTES (32 << 10)
#define LARGE_STACK_SPAN_NS (50 * CPROF_NS_PER_MS)

#define MAX_ATTACH_TRIES 5

/* Each channel has an event. The stacks of waits have a second, which takes every switch and is on
 * only while there are few. A period cannot be changed in the copies that threads inherit. */
enum
{
  DENSE_WAIT_STACKS = CPROF_N_CHANNELS,
  /* A budget turns switches on and off apart from the tasks' other records, and has more clocks. */
  SWITCHES,
  SECOND_RUNG,
  N_ROLES = SECOND_RUNG + CPROF_N_RUNGS - 1,
};

typedef struct
{
  int fd;
  unsigned role;
} Event;

typedef struct
{
  CprofSampleSource source;
  CprofRingSet *rings;
  struct perf_event_attr attrs[N_ROLES]; /* with a size of 0 where there is none */
  Event *events;
  size_t n_events;
  pid_t pid;
  CprofCpuSet cpus;
  CprofDescriptorRoom room;
  CprofSpawners spawners;
  bool is_stopped;
  bool is_rationed;
  uint64_t n_dense_stacks; /* when that was last enforced */
  bool is_paced;
  CprofPace pace;
  bool is_on[N_ROLES]; /* of the roles that the pace decides on */
} PerfSource;

static unsigned
channel_of (unsigned role)
{
  if (role >= SWITCHES)
    return role == SWITCHES ? CPROF_CHANNEL_TASKS : 0;
  return role == DENSE_WAIT_STACKS ? CPROF_CHANNEL_WAIT_STACKS : role;
}

static bool
follows_pace (const PerfSource *self, unsigned role)
{
  return self->is_paced && role != CPROF_CHANNEL_TASKS;
}

static bool
is_wanted (const PerfSource *self, unsigned role)
{
  switch (role)
    {
    case DENSE_WAIT_STACKS:
      return self->pace.waits == CPROF_WAITS_ALL_STACKS && !self->is_rationed;
    case CPROF_CHANNEL_WAIT_STACKS:
      return self->pace.waits >= CPROF_WAITS_SOME_STACKS;
    case CPROF_CHANNEL_WAKES:
    case SWITCHES:
      return self->pace.waits >= CPROF_WAITS_SWITCHES;
    default:
      return self->pace.period_ns == self->attrs[role].sample_period;
    }
}

/* Events go off before others come on, so that no time is sampled twice. */
static void
set_pace (CprofSampleSource *source, CprofPace pace, bool refreshes)
{
  PerfSource *self = (PerfSource *) source;

  self->pace = pace;
  for (int on = 0; on <= 1; on++)
    for (size_t i = 0; i < self->n_events; i++)
      {
        unsigned role = self->events[i].role;

        if (follows_pace (self, role) && is_wanted (self, role) == on
            && (refreshes || self->is_on[role] != on))
          cprof_event_switch (self->events[i].fd, false, on);
      }
  for (unsigned role = 0; role < N_ROLES; role++)
    self->is_on[role] = is_wanted (self, role);
}

static bool
wait_for (CprofSampleSource *source, int fd, uint64_t timeout_ns)
{
  return cprof_ring_set_wait (((PerfSource *) source)->rings, fd, timeout_ns);
}

static void
drain (CprofSampleSource *source, CprofCollector *collector)
{
  PerfSource *self = (PerfSource *) source;
  const CprofWaits *waits = &collector->waits;

  collector->spawners = &self->spawners;
  cprof_ring_set_drain (self->rings, collector);
  collector->spawners = NULL;
  cprof_spawners_expire (&self->spawners, cprof_now_ns ());

  if (self->is_paced && !self->is_stopped && waits->is_rationed != self->is_rationed)
    {
      self->is_rationed = waits->is_rationed;
      set_pace (source, self->pace, false);
    }
  /* An exec turns its thread's events on again. */
  if (!self->is_stopped && !self->is_paced
      && (waits->is_rationed != self->is_rationed
          || (waits->is_rationed && waits->n_dense_stacks != self->n_dense_stacks)))
    for (size_t i = 0; i < self->n_events; i++)
      if (self->events[i].role == DENSE_WAIT_STACKS)
        cprof_event_switch (self->events[i].fd, false, !waits->is_rationed);
  self->is_rationed = waits->is_rationed;
  self->n_dense_stacks = waits->n_dense_stacks;
}

/* An overflow that no record follows is in this count of lost records, but in no ring. */
static CprofSourceCount
count (CprofSampleSource *source, unsigned channel)
{
  const PerfSource *self = (PerfSource *) source;
  CprofSourceCount total = { 0 };

  for (size_t i = 0; i < self->n_events; i++)
    {
      uint64_t values[2] = { 0 };

      if (channel_of (self->events[i].role) == channel
          && read (self->events[i].fd, values, sizeof values) > 0)
        {
          total.count += values[0];
          total.n_lost += values[1];
        }
    }
  return total;
}

static void
switch_all (PerfSource *self, unsigned long request)
{
  for (size_t i = 0; i < self->n_events; i++)
    if (request == PERF_EVENT_IOC_DISABLE || !follows_pace (self, self->events[i].role))
      ioctl (self->events[i].fd, request, 0);
}

static void
stop (CprofSampleSource *source)
{
  ((PerfSource *) source)->is_stopped = true;
  switch_all ((PerfSource *) source, PERF_EVENT_IOC_DISABLE);
}

static void
close_events (PerfSource *self)
{
  while (self->n_events > 0)
    close (self->events[--self->n_events].fd);
}

static void
free_source (CprofSampleSource *source)
{
  PerfSource *self = (PerfSource *) source;

  close_events (self);
  cprof_spawners_expire (&self->spawners, UINT64_MAX);
  cprof_ring_set_free (self->rings);
  free (self->events);
  free (self);
}

static void
set_common (struct perf_event_attr *attr, const CprofSourceOptions *options)
{
  attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attr->read_format = FORMAT_LOST;
  attr->disabled = 1;
  attr->enable_on_exec = options->pid == 0;
  attr->inherit = 1;
  attr->inherit_thread = options->pid == getpid ();
  attr->sample_id_all = 1;
  attr->use_clockid = 1;
  attr->clockid = CLOCK_MONOTONIC;
}

static void
plan_samples (struct perf_event_attr *attr, const CprofSourceOptions *options, const char *name)
{
  cprof_event_attr (attr, name);
  set_common (attr, options);
  attr->sample_type = CPROF_SAMPLE_TYPE;
  attr->exclude_callchain_user = 1;
  attr->sample_regs_user = cprof_arch_native ()->perf_mask;
  attr->sample_stack_user = options->stack_bytes;
}

/* Asked for each sample's period, the kernel samples a software event at every count, whatever its
 * fixed period. The address, which nothing reads, keeps that word's place in the record. */
static void
fix_period (struct perf_event_attr *attr, uint64_t period)
{
  attr->sample_period = period;
  attr->sample_type = (attr->sample_type & ~(uint64_t) PERF_SAMPLE_PERIOD) | PERF_SAMPLE_ADDR;
}

static size_t
ring_bytes_for (uint64_t wanted)
{
  size_t most = MAX_CHANNEL_BYTES / sysconf (_SC_NPROCESSORS_ONLN);
  size_t bytes = MIN_WANTED_RING_BYTES;

  while (bytes < wanted && bytes < MAX_RING_BYTES && bytes * 2 <= most)
    bytes *= 2;
  return bytes;
}

static void
plan (PerfSource *self, const CprofSourceOptions *options, CprofCollector *collector,
      size_t *ring_bytes)
{
  bool may_see_kernel = cprof_event_probe ("cpu-clock:uk") == 0;
  struct perf_event_attr *attr;

  for (size_t i = 0; i < options->n_events; i++)
    {
      CprofSampleTotals *tally = &collector->tallies[i];

      attr = &self->attrs[i];
      plan_samples (attr, options, options->events[i]);
      if (may_see_kernel && strchr (options->events[i], ':') == NULL)
        attr->exclude_kernel = 0;
      /* Recent kernels refuse an ordinary user even a chain that would always be empty. */
      attr->exclude_callchain_kernel = attr->exclude_kernel;

      ring_bytes[i] = ring_bytes_for (RING_SPAN_NS / options->period_ns * options->stack_bytes);
      attr->sample_period = options->period_ns;
      if (tally->is_clock)
        continue;

      tally->is_software = attr->type == PERF_TYPE_SOFTWARE;
      if (ring_bytes[i] < BURSTY_RING_BYTES)
        ring_bytes[i] = ring_bytes_for (BURSTY_RING_BYTES);
      /* A period that follows the rate lags behind it, which favours bursts over steady code. */
      attr->freq = options->follows_rate;
      if (attr->freq)
        attr->sample_freq = (CPROF_NS_PER_S + options->period_ns - 1) / options->period_ns;
      else
        {
          tally->fixed_period = options->period_count != 0 ? options->period_count
                                                           : cprof_event_default_period (attr);
          fix_period (attr, tally->fixed_period);
        }
    }

  self->source.may_see_kernel = may_see_kernel;
  self->source.has_waits = !options->no_waits;
  self->source.has_wait_stacks = !options->no_waits && may_see_kernel;
  if (self->source.has_wait_stacks)
    {
      attr = &self->attrs[CPROF_CHANNEL_WAIT_STACKS];
      plan_samples (attr, options, "context-switches");
      attr->sample_period = 1;
      self->attrs[DENSE_WAIT_STACKS] = *attr;
      fix_period (attr, CPROF_RATIONED_WAIT_PERIOD);
      ring_bytes[CPROF_CHANNEL_WAIT_STACKS] = ring_bytes_for (BURSTY_RING_BYTES);
    }

  attr = &self->attrs[CPROF_CHANNEL_WAKES];
  if (options->wants_wakes && may_see_kernel
      && cprof_wakes_find_tracepoint (&collector->wakes, attr))
    {
      set_common (attr, options);
      attr->sample_type |= PERF_SAMPLE_RAW;
      ring_bytes[CPROF_CHANNEL_WAKES] = ring_bytes_for (SWITCH_RING_BYTES);
    }

  attr = &self->attrs[CPROF_CHANNEL_TASKS];
  *attr = (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof *attr,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .mmap = 1,
                                    .mmap2 = 1,
                                    .build_id = 1,
                                    .comm = 1,
                                    .comm_exec = 1,
                                    .task = 1,
                                    .context_switch = !options->no_waits };
  set_common (attr, options);
  ring_bytes[CPROF_CHANNEL_TASKS] =
      options->no_waits ? TASK_RING_BYTES : ring_bytes_for (SWITCH_RING_BYTES);
}

/* An exec would turn on again what the pace has turned off, so only the pace turns these on. */
static void
plan_pace (PerfSource *self, uint64_t top_period_ns)
{
  struct perf_event_attr *tasks = &self->attrs[CPROF_CHANNEL_TASKS];

  self->is_paced = self->source.can_pause = true;
  for (unsigned rung = 1; rung < CPROF_N_RUNGS; rung++)
    {
      self->attrs[SECOND_RUNG + rung - 1] = self->attrs[0];
      self->attrs[SECOND_RUNG + rung - 1].sample_period =
          cprof_rung_period_ns (top_period_ns, rung);
    }
  tasks->context_switch = 0;
  self->attrs[SWITCHES] = *tasks;
  self->attrs[SWITCHES].context_switch = 1;
  self->attrs[SWITCHES].mmap = self->attrs[SWITCHES].mmap2 = self->attrs[SWITCHES].build_id = 0;
  self->attrs[SWITCHES].comm = self->attrs[SWITCHES].comm_exec = self->attrs[SWITCHES].task = 0;
  for (unsigned role = 0; role < N_ROLES; role++)
    if (follows_pace (self, role))
      self->attrs[role].enable_on_exec = 0;
}

/* Gives up the newest feature of @attr that can be done without. */
static bool
suit_older_kernel (struct perf_event_attr *attr)
{
  if (attr->read_format != 0)
    attr->read_format = 0;
  else if (attr->inherit_thread)
    attr->inherit_thread = 0;
  else if (attr->build_id)
    attr->build_id = 0;
  else
    return false;
  return true;
}

static int
open_event (PerfSource *self, unsigned role, pid_t tid, size_t cpu_index)
{
  int cpu = cprof_ring_set_cpu (self->rings, cpu_index);
  Event *events = realloc (self->events, (self->n_events + 1) * sizeof *events);
  int fd;

  if (events == NULL)
    return -ENOMEM;
  self->events = events;
  while ((fd = cprof_event_open (&self->attrs[role], tid, cpu, -1, 0)) == -EINVAL
         && suit_older_kernel (&self->attrs[role]))
    continue;
  if (fd < 0)
    return fd;
  fd = cprof_descriptor_room_move (&self->room, fd);
  events[self->n_events++] = (Event){ fd, role };
  return cprof_ring_set_connect (self->rings, channel_of (role), cpu_index, fd);
}

/* The tasks' channel comes first, so that it is also enabled first. */
static int
open_thread (PerfSource *self, pid_t tid, CprofPerfOutcome *outcome)
{
  for (unsigned step = 0; step < N_ROLES; step++)
    {
      unsigned role = (CPROF_CHANNEL_TASKS + step) % N_ROLES;
      size_t n_cpus = self->attrs[role].size != 0 ? cprof_ring_set_n_cpus (self->rings) : 0;
      size_t n_absent = 0;

      for (size_t i = 0; i < n_cpus; i++)
        {
          int result = open_event (self, role, tid, i);

          /* Where the cores are of several kinds, some may lack the event. */
          if (result == 0 || (result == -ENOENT && ++n_absent < n_cpus))
            continue;
          outcome->refused = self->attrs[role];
          return result;
        }
    }
  return 0;
}

/* Adds @pid's threads to @tids, but for two. Returns how many were new. */
static size_t
list_threads (pid_t pid, pid_t other_tid, CprofMap *tids)
{
  size_t n_before = tids->n_used;
  struct dirent *entry;
  char path[32];
  DIR *folder;

  snprintf (path, sizeof path, "/proc/%d/task", pid);
  folder = opendir (path);
  if (folder == NULL)
    return 0;
  while ((entry = readdir (folder)) != NULL)
    {
      pid_t tid = strtol (entry->d_name, NULL, 10);

      if (tid > 0 && tid != gettid () && tid != other_tid)
        cprof_map_set_number (tids, tid, tid);
    }
  closedir (folder);
  return tids->n_used - n_before;
}

static int
open_threads (PerfSource *self, const CprofMap *tids, CprofPerfOutcome *outcome)
{
  for (size_t i = 0; i < tids->n_slots; i++)
    if (tids->slots[i].number != 0)
      {
        int result = open_thread (self, tids->slots[i].number, outcome);

        if (result != 0 && result != -ESRCH)
          return result;
      }
  return self->n_events > 0 ? 0 : -ESRCH;
}

/* A thread that starts while the events are being opened may or may not have inherited them.
 * Opening it too could count it twice, so the whole is done again until none has. */
static int
attach (PerfSource *self, pid_t pid, pid_t other_tid, CprofCollector *collector,
        CprofPerfOutcome *outcome)
{
  CprofMap tids = { 0 };
  uint64_t start_ns;
  int result, n_tries = 0;

  cprof_descriptor_room_open (&self->room, list_threads (pid, other_tid, &tids) * N_ROLES
                                               * cprof_ring_set_n_cpus (self->rings));
  do
    {
      close_events (self);
      cprof_map_clear (&tids, NULL);
      list_threads (pid, other_tid, &tids);
      result = open_threads (self, &tids, outcome);
    }
  while (result == 0 && list_threads (pid, other_tid, &tids) > 0 && ++n_tries < MAX_ATTACH_TRIES);
  cprof_descriptor_room_close (&self->room);

  if (result == 0)
    {
      /* Once for the mappings, which are slow to read, and again for who is waiting by now. */
      cprof_collector_adopt (collector, pid, pid, 0);
      switch_all (self, PERF_EVENT_IOC_ENABLE);
      start_ns = cprof_now_ns ();
      list_threads (pid, other_tid, &tids);
      for (size_t i = 0; i < tids.n_slots; i++)
        if (tids.slots[i].number != 0)
          cprof_collector_adopt (collector, pid, tids.slots[i].number, start_ns);
    }
  cprof_map_clear (&tids, NULL);
  return result;
}

/* The kernel stamps records with the machine's clock, which a time namespace does not shift. */
static int64_t
read_clock_offset_ns (void)
{
  char text[256], *rest = NULL;
  int64_t seconds;

  if (cprof_live_read_text ("/proc/self/timens_offsets", text, sizeof text) > 0)
    rest = strstr (text, "monotonic");
  if (rest == NULL)
    return 0;
  seconds = strtoll (rest + strlen ("monotonic"), &rest, 10);
  return seconds * (int64_t) CPROF_NS_PER_S + strtoll (rest, NULL, 10);
}

int
cprof_perf_source_missed_cpu (const CprofSampleSource *source)
{
  const PerfSource *self = (const PerfSource *) source;
  CprofCpuSet usable;

  cprof_cpu_set_usable (&usable, self->pid);
  for (int cpu = 0; cpu < CPROF_MAX_CPUS; cpu++)
    if (cprof_cpu_set_has (&usable, cpu) && !cprof_cpu_set_has (&self->cpus, cpu))
      return cpu;
  return -1;
}

int
cprof_perf_source_open (const CprofSourceOptions *given, pid_t other_tid, CprofCollector *collector,
                        CprofSampleSource **source, CprofPerfOutcome *outcome)
{
  PerfSource *self = calloc (1, sizeof *self);
  size_t ring_bytes[CPROF_N_CHANNELS] = { 0 };
  CprofSourceOptions options = *given;
  int result;

  *outcome = (CprofPerfOutcome){ 0 };
  if (self == NULL)
    return -ENOMEM;
  self->source = (CprofSampleSource){ wait_for, drain, count, stop, free_source, set_pace };
  if (options.stack_bytes == 0)
    options.stack_bytes = MODEST_STACK_BYTES;
  plan (self, &options, collector, ring_bytes);
  if (options.budget == 0)
    outcome->costs = cprof_sampling_costs_of_perf (&self->attrs[0]);
  else
    {
      outcome->costs = cprof_sampling_costs_for_budget (&self->attrs[0], options.budget);
      options.period_ns =
          MAX (options.period_ns, cprof_budget_top_period_ns (options.budget, &outcome->costs));
      plan (self, &options, collector, ring_bytes);
    }
  outcome->period_ns = options.period_ns;
  outcome->refused = self->attrs[0];
  outcome->wanted_ring_bytes = ring_bytes[0];
  collector->tasks.has_waits = self->source.has_waits;
  collector->waits.has_kernel_stacks = self->source.has_wait_stacks;
  collector->clock_offset_ns = read_clock_offset_ns ();
  collector->own_tid = gettid ();
  self->pid = options.pid;
  cprof_cpu_set_usable (&self->cpus, options.pid);

  /* A ring must hold a few samples. */
  result =
      cprof_ring_set_new (&self->cpus, ring_bytes, 4 * (size_t) options.stack_bytes, &self->rings);
  outcome->ring_bytes = ring_bytes[0];
  outcome->has_no_rings = result == -ENOBUFS;
  if (given->stack_bytes == 0
      && ring_bytes[0] / CPROF_MAX_STACK_BYTES * options.period_ns >= LARGE_STACK_SPAN_NS)
    for (size_t i = 0; i < options.n_events; i++)
      if (collector->tallies[i].is_clock)
        self->attrs[i].sample_stack_user = CPROF_MAX_STACK_BYTES;
  if (options.budget != 0)
    plan_pace (self, options.period_ns);

  /* The events for a command stay off in this thread. The command inherits copies that its exec
   * turns on. */
  if (result == 0)
    result = options.pid == 0 ? open_thread (self, 0, outcome)
                              : attach (self, options.pid, other_tid, collector, outcome);
  if (result == 0 && self->is_paced && options.pid == 0)
    collector->pace.own_pid = getpid ();
  if (result == 0)
    *source = &self->source;
  else
    {
      collector->tasks.has_waits = collector->waits.has_kernel_stacks = false;
      collector->clock_offset_ns = collector->own_tid = 0;
      free_source (&self->source);
    }
  return result;
}
