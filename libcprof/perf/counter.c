/* CprofCounter: one counted event.
 *
 * A count is the difference of two readings. The kernel's reset would leave the two times alone,
 * and with them the scale.
 *
 * Where the cores are of several kinds, a hardware event is opened once for each, and the counts
 * are added. The caller sees only the first descriptor. */
#include "perf/counter.h"

#include "base/map.h"
#include "perf/cpus.h"
#include "perf/event.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#define READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

typedef struct __attribute__ ((may_alias))
{
  CprofCounterReading last;
  int other_fds[CPROF_MAX_CORE_KINDS - 1];
  uint8_t n_other_fds;
  bool is_by_kind;
  bool is_open;
  bool is_leader;
  bool is_on_one_cpu;
} Private;

_Static_assert(sizeof (Private) <= sizeof ((CprofCounter *) 0)->private_, "it must fit");

/* A member joins its leader on each kind of core. From the leader's public descriptor and the index
 * of a kind to the leader's descriptor there, plus 1. */
static CprofMap leaders;
static pthread_mutex_t leaders_lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t
leader_key (int fd, size_t kind)
{
  return (uint64_t) fd * CPROF_MAX_CORE_KINDS + kind;
}

static Private *
get_private (const CprofCounter *counter)
{
  return (Private *) counter->private_;
}

/* Takes 0 or a negative errno, and returns whether it is 0. */
static bool
set_result (CprofCounter *counter, int result)
{
  counter->has_error = result < 0;
  counter->error = -result;
  if (result < 0)
    {
      counter->value = 0;
      counter->is_scaled = false;
      errno = -result;
    }
  return result == 0;
}

static int
read_event (int fd, CprofCounterReading *reading)
{
  ssize_t size = read (fd, reading, sizeof *reading);

  if (size < 0)
    return -errno;
  /* A pinned event that lost its hardware counter reads as empty. */
  return size == sizeof *reading ? 0 : -ENODATA;
}

static int
take_reading (const CprofCounter *counter, CprofCounterReading *reading)
{
  const Private *priv = get_private (counter);
  int result = read_event (counter->fd, reading);

  for (size_t i = 0; i < priv->n_other_fds && result == 0; i++)
    {
      CprofCounterReading other = { 0 };

      result = read_event (priv->other_fds[i], &other);
      reading->count += other.count;
      reading->running_ns += other.running_ns;
      reading->enabled_ns = other.enabled_ns;
    }
  return result;
}

/* The last event goes on last and off first, so all the others cover the time that it is on. */
static int
switch_events (const CprofCounter *counter, bool on)
{
  const Private *priv = get_private (counter);
  int result = 0;

  for (size_t step = 0; step <= priv->n_other_fds && result == 0; step++)
    {
      size_t i = on ? step : priv->n_other_fds - step;

      result =
          cprof_event_switch (i > 0 ? priv->other_fds[i - 1] : counter->fd, priv->is_leader, on);
    }
  return result;
}

/* Opens the event on each kind of core that has it and, for a member, that has its leader. */
static void
open_by_kind (CprofCounter *counter, const struct perf_event_attr *attr, pid_t pid, int group_fd,
              unsigned long flags)
{
  const CprofCoreKinds *kinds = cprof_core_kinds ();
  Private *priv = get_private (counter);

  if (kinds->n_kinds == 0)
    return;
  pthread_mutex_lock (&leaders_lock);
  for (size_t i = 0; i < kinds->n_kinds; i++)
    {
      int fd, leader_fd = group_fd;

      if (!priv->is_leader)
        leader_fd = (int) cprof_map_find (&leaders, leader_key (group_fd, i))->number - 1;
      if (!priv->is_leader && leader_fd < 0)
        continue;
      fd = cprof_event_open_for_core (attr, READ_FORMAT, kinds->pmu_types[i], pid, -1, leader_fd,
                                      flags);
      if (fd < 0)
        continue;
      if (counter->fd < 0)
        counter->fd = fd;
      else
        priv->other_fds[priv->n_other_fds++] = fd;
      priv->is_by_kind = true;
      if (priv->is_leader)
        cprof_map_set_number (&leaders, leader_key (counter->fd, i), fd + 1);
    }
  pthread_mutex_unlock (&leaders_lock);
}

static void
close_other_kinds (const CprofCounter *counter)
{
  const Private *priv = get_private (counter);

  for (size_t i = 0; i < priv->n_other_fds; i++)
    close (priv->other_fds[i]);
  pthread_mutex_lock (&leaders_lock);
  for (size_t i = 0; i < CPROF_MAX_CORE_KINDS; i++)
    cprof_map_remove (&leaders, leader_key (counter->fd, i));
  pthread_mutex_unlock (&leaders_lock);
}

bool
cprof_counter_init (CprofCounter *counter, const struct perf_event_attr *attr, pid_t pid, int cpu,
                    int group_fd, unsigned long flags)
{
  Private *priv = get_private (counter);
  int fd;

  *counter = (CprofCounter){ .fd = -1 };
  if (attr == NULL)
    return set_result (counter, -EINVAL);
  priv->is_leader = group_fd == -1 || (flags & PERF_FLAG_FD_NO_GROUP) != 0;
  priv->is_on_one_cpu = pid != -1 && cpu != -1;

  if (cpu == -1 && (!priv->is_leader || cprof_event_is_for_any_core (attr)))
    open_by_kind (counter, attr, pid, group_fd, flags);
  fd = priv->is_by_kind ? counter->fd
                        : cprof_event_open_reading (attr, READ_FORMAT, pid, cpu, group_fd, flags);
  if (fd < 0)
    return set_result (counter, fd);
  counter->fd = fd;
  priv->is_open = true;
  return true;
}

/* Flags the use of a closed counter, keeping the reason why it did not open. */
static bool
check_open (CprofCounter *counter)
{
  return cprof_counter_is_valid (counter)
         || set_result (counter, counter->has_error ? -counter->error : -EBADF);
}

void
cprof_counter_start (CprofCounter *counter)
{
  Private *priv = get_private (counter);
  int result;

  if (!check_open (counter))
    return;

  counter->value = counter->enabled_ns = counter->running_ns = 0;
  counter->is_scaled = false;
  result = take_reading (counter, &priv->last);
  /* Enabling is what gives a pinned event another try. */
  if (result == 0 || result == -ENODATA)
    result = switch_events (counter, true);
  set_result (counter, result);
}

void
cprof_counter_settle (CprofCounter *counter, const CprofCounterReading *reading)
{
  Private *priv = get_private (counter);
  CprofCounterReading last = priv->last;
  long double estimate;

  /* A second stop keeps the results of the first. */
  if (reading->enabled_ns == last.enabled_ns && reading->count == last.count)
    return;

  priv->last = *reading;
  counter->value = reading->count - last.count;
  counter->enabled_ns = reading->enabled_ns - last.enabled_ns;
  counter->running_ns = reading->running_ns - last.running_ns;
  if (counter->running_ns > counter->enabled_ns)
    counter->running_ns = counter->enabled_ns;
  /* An event that is tied to a thread and a CPU also rests while the thread is on another CPU.
   * Scaling would count what happened there. */
  counter->is_scaled = counter->running_ns < counter->enabled_ns && !priv->is_on_one_cpu;
  if (!set_result (counter, counter->is_scaled && counter->running_ns == 0 ? -ENODATA : 0)
      || !counter->is_scaled)
    return;

  estimate = (long double) counter->value * counter->enabled_ns / counter->running_ns + 0.5L;
  counter->value = estimate < 0x1p64L ? (uint64_t) estimate : UINT64_MAX;
}

void
cprof_counter_stop (CprofCounter *counter)
{
  CprofCounterReading reading;
  int result;

  if (!check_open (counter))
    return;

  result = switch_events (counter, false);
  if (result == 0)
    result = take_reading (counter, &reading);
  if (result == 0)
    cprof_counter_settle (counter, &reading);
  else
    set_result (counter, result);
}

bool
cprof_counter_is_valid (const CprofCounter *counter)
{
  return counter != NULL && get_private (counter)->is_open;
}

void
cprof_counter_destroy (CprofCounter *counter)
{
  if (!cprof_counter_is_valid (counter))
    return;
  if (get_private (counter)->is_by_kind)
    close_other_kinds (counter);
  close (counter->fd);
  counter->fd = -1;
  get_private (counter)->is_open = false;
}
