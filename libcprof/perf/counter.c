/* CprofCounter: one counted event.
 *
 * A count is the difference of two readings. The kernel's reset would leave the two times alone,
 * and with them the scale. */
#include "perf/counter.h"

#include "perf/event.h"

#include <errno.h>
#include <unistd.h>

typedef struct __attribute__ ((may_alias))
{
  CprofCounterReading last;
  bool is_open;
  bool is_leader;
  bool is_on_one_cpu;
} Private;

_Static_assert(sizeof (Private) <= sizeof ((CprofCounter *) 0)->private_, "it must fit");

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
take_reading (const CprofCounter *counter, CprofCounterReading *reading)
{
  ssize_t size = read (counter->fd, reading, sizeof *reading);

  if (size < 0)
    return -errno;
  /* A pinned event that lost its hardware counter reads as empty. */
  return size == sizeof *reading ? 0 : -ENODATA;
}

bool
cprof_counter_init (CprofCounter *counter, const struct perf_event_attr *attr, pid_t pid, int cpu,
                    int group_fd, unsigned long flags)
{
  uint64_t read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  int fd = attr != NULL ? cprof_event_open_reading (attr, read_format, pid, cpu, group_fd, flags)
                        : -EINVAL;

  *counter = (CprofCounter){ .fd = -1 };
  if (fd < 0)
    return set_result (counter, fd);

  counter->fd = fd;
  *get_private (counter) = (Private){
    .is_open = true,
    .is_leader = group_fd == -1 || (flags & PERF_FLAG_FD_NO_GROUP) != 0,
    .is_on_one_cpu = pid != -1 && cpu != -1,
  };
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
    result = cprof_event_switch (counter->fd, priv->is_leader, true);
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

  result = cprof_event_switch (counter->fd, get_private (counter)->is_leader, false);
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
  close (counter->fd);
  counter->fd = -1;
  get_private (counter)->is_open = false;
}
