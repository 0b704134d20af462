/* The collector's end of the mailbox that the preloaded library writes to. */
#include "base/system-call.h"
#include "preload/inspect.h"
#include "sampling/source.h"
#include "sampling/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIN_SLOTS 512
#define SLOTS_PER_CPU 64
#define SWEEP_INTERVAL_NS (500 * CPROF_NS_PER_MS)

typedef struct
{
  uint64_t time_ns;
  uint32_t index;
} Ready;

/* The profiled program can write to the mailbox, so nothing in it is trusted. */
typedef struct
{
  CprofSampleSource source;
  int fd;
  CprofMailbox *mailbox;
  size_t size;
  size_t ring_offset; /* of the locks' notes, or 0 */
  uint32_t n_slots;
  uint32_t stack_bytes;
  char address[48];
  Ready ready[CPROF_MAILBOX_MAX_SLOTS]; /* in time order, from next_ready to n_ready */
  size_t next_ready;
  size_t n_ready;
  uint64_t gathered_ns; /* they are the letters up to this time */
  uint64_t next_sweep_ns;
  uint64_t unfinished_ns[CPROF_MAILBOX_MAX_SLOTS]; /* each letter's time at the last sweep, or 0 */
  uint64_t copy[(CPROF_MAX_STACK_BYTES + CPROF_MAILBOX_SLOT_EXTRA) / 8];
} TimerSource;

static bool
wait_for (CprofSampleSource *source, int fd, uint64_t timeout_ns)
{
  return cprof_poll_ns (&(struct pollfd){ fd, POLLIN }, 1, timeout_ns) > 0;
}

static int
compare_times (const void *a, const void *b)
{
  uint64_t a_ns = ((const Ready *) a)->time_ns, b_ns = ((const Ready *) b)->time_ns;

  return (a_ns > b_ns) - (a_ns < b_ns);
}

static void
deliver (TimerSource *self, uint32_t index, CprofCollector *collector)
{
  const CprofSlot *slot = cprof_mailbox_slot (self->mailbox, self->stack_bytes, index);
  size_t size = __atomic_load_n (&slot->size, __ATOMIC_RELAXED);

  if (size > cprof_mailbox_slot_size (self->stack_bytes) - sizeof *slot)
    size = 0;
  memcpy (self->copy, slot->records, size);
  __atomic_store_n (&self->mailbox->states[index], CPROF_SLOT_FREE, __ATOMIC_RELEASE);

  for (size_t offset = 0; size - offset >= sizeof (struct perf_event_header);)
    {
      const struct perf_event_header *header = (const void *) (self->copy + offset / 8);

      if (header->size == 0 || header->size % 8 != 0 || header->size > size - offset)
        break;
      if (header->type == CPROF_PERF_RECORD_LOCK_STACK)
        cprof_lock_ring_add_stack (collector, header);
      else
        cprof_collector_add (collector,
                             header->type == PERF_RECORD_SAMPLE ? 0 : CPROF_CHANNEL_TASKS, header);
      offset += header->size;
    }
}

/* Frees the slots whose writers were killed. A writer in another PID namespace may only seem to be
 * gone, so its letter must also have been unfinished at the previous sweep. */
static void
sweep (TimerSource *self)
{
  for (uint32_t i = 0; i < self->n_slots; i++)
    {
      uint32_t state = __atomic_load_n (&self->mailbox->states[i], __ATOMIC_ACQUIRE);
      pid_t tid = (pid_t) (state >> CPROF_SLOT_STATE_BITS);
      uint64_t time_ns =
          tid != 0 ? cprof_mailbox_slot (self->mailbox, self->stack_bytes, i)->time_ns | 1 : 0;

      if (tid != 0 && time_ns == self->unfinished_ns[i] && kill (tid, 0) != 0 && errno == ESRCH)
        __atomic_compare_exchange_n (&self->mailbox->states[i], &state, CPROF_SLOT_FREE, false,
                                     __ATOMIC_RELEASE, __ATOMIC_RELAXED);
      self->unfinished_ns[i] = time_ns;
    }
  self->next_sweep_ns = self->gathered_ns + SWEEP_INTERVAL_NS;
}

static void
gather (TimerSource *self)
{
  self->gathered_ns = cprof_now_ns ();
  self->next_ready = self->n_ready = 0;
  if (self->gathered_ns >= self->next_sweep_ns)
    sweep (self);

  /* A letter begun during this scan may follow one in a slot that the scan has passed. */
  for (uint32_t i = 0; i < self->n_slots; i++)
    if (__atomic_load_n (&self->mailbox->states[i], __ATOMIC_ACQUIRE) == CPROF_SLOT_READY)
      {
        uint64_t time_ns = cprof_mailbox_slot (self->mailbox, self->stack_bytes, i)->time_ns;

        if (time_ns <= self->gathered_ns)
          self->ready[self->n_ready++] = (Ready){ time_ns, i };
      }
  qsort (self->ready, self->n_ready, sizeof *self->ready, compare_times);
}

static void
deliver_until (CprofCollector *collector, uint64_t time_ns, void *data)
{
  TimerSource *self = data;

  if (time_ns > self->gathered_ns)
    gather (self);
  while (self->next_ready < self->n_ready && self->ready[self->next_ready].time_ns <= time_ns)
    {
      cprof_lock_ring_read (collector, self->ready[self->next_ready].time_ns);
      deliver (self, self->ready[self->next_ready++].index, collector);
    }
  cprof_lock_ring_read (collector, time_ns < self->gathered_ns ? time_ns : self->gathered_ns);
}

static void
drain (CprofSampleSource *source, CprofCollector *collector)
{
  deliver_until (collector, UINT64_MAX, source);
}

/* A letter needs the mappings that perf reported before it, and a process that perf has not yet
 * reported gone. */
void
cprof_timer_source_drain_beside (CprofSampleSource *source, CprofSampleSource *rings,
                                 CprofCollector *collector)
{
  uint64_t start_ns = cprof_now_ns ();

  collector->catch_up = deliver_until;
  collector->catch_up_data = source;
  rings->drain (rings, collector);
  collector->catch_up = NULL;
  deliver_until (collector, start_ns, source);
}

static CprofSourceCount
count (CprofSampleSource *source, unsigned channel)
{
  const TimerSource *self = (TimerSource *) source;

  return (CprofSourceCount){ CPROF_FORMAT_UNKNOWN, channel == 0 ? __atomic_load_n (
                                                       &self->mailbox->n_lost, __ATOMIC_RELAXED)
                                                                : 0 };
}

static void
stop (CprofSampleSource *source)
{
  __atomic_store_n (&((TimerSource *) source)->mailbox->is_closed, 1, __ATOMIC_RELAXED);
}

static void
set_pace (CprofSampleSource *source, CprofPace pace, bool refreshes)
{
  __atomic_store_n (&((TimerSource *) source)->mailbox->period_ns, pace.period_ns,
                    __ATOMIC_RELAXED);
}

static void
free_source (CprofSampleSource *source)
{
  TimerSource *self = (TimerSource *) source;

  if (self->mailbox != MAP_FAILED)
    munmap (self->mailbox, self->size);
  if (self->fd >= 0)
    close (self->fd);
  free (self);
}

int
cprof_shared_memory_new (const char *name, size_t size, void **memory)
{
  struct rlimit limit;
  int fd, error;

  /* Going past the limit would raise SIGXFSZ. */
  if (getrlimit (RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
    return -EFBIG;
  if ((fd = memfd_create (name, MFD_CLOEXEC | MFD_ALLOW_SEALING)) < 0)
    return -errno;
  if (ftruncate (fd, size) == 0
      && (*memory = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) != MAP_FAILED)
    {
      fcntl (fd, F_ADD_SEALS, F_SEAL_SHRINK);
      return fd;
    }
  error = errno;
  close (fd);
  return -error;
}

static int
make_mailbox (TimerSource *self)
{
  void *memory = MAP_FAILED;

  self->fd = cprof_shared_memory_new ("cprof-mailbox", self->size, &memory);
  self->mailbox = memory;
  return self->fd < 0 ? self->fd : 0;
}

/* The command inherits our seccomp filters, as in a container. A child tries on them those system
 * calls of the library that an ordinary program may never make. Returns 0 if that kills it. */
static uint32_t
count_harmless_filters (void)
{
  static const long calls[] = { SYS_timer_create,  SYS_timer_settime,    SYS_timer_delete,
                                SYS_sigaltstack,   SYS_process_vm_readv, SYS_capget,
                                SYS_clock_gettime, SYS_rt_sigqueueinfo,  SYS_rt_tgsigqueueinfo };
  uint32_t n_filters = cprof_inspect_seccomp_filters ();
  pid_t child = n_filters > 0 ? fork () : -1;
  int status = 0;

  if (child == 0)
    {
      prctl (PR_SET_DUMPABLE, 0L);
      /* With these arguments each fails and does nothing. */
      for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        CPROF_SYSCALL (calls[i], -1, -1, -1, -1, -1);
      CPROF_SYSCALL (SYS_exit_group, 0);
    }
  return child > 0 && waitpid (child, &status, 0) == child && status != 0 ? 0 : n_filters;
}

int
cprof_timer_source_open (const CprofSourceOptions *options, uint32_t features,
                         CprofSampleSource **source)
{
  TimerSource *self = calloc (1, sizeof *self);
  long n_slots = MIN_SLOTS + SLOTS_PER_CPU * sysconf (_SC_NPROCESSORS_ONLN);
  int result;

  if (self == NULL)
    return -ENOMEM;
  self->source = (CprofSampleSource){ wait_for, drain, count, stop, free_source, set_pace };
  self->fd = -1;
  self->mailbox = MAP_FAILED;
  self->n_slots = n_slots < CPROF_MAILBOX_MAX_SLOTS ? n_slots : CPROF_MAILBOX_MAX_SLOTS;
  self->stack_bytes = options->stack_bytes != 0 ? options->stack_bytes : CPROF_MAX_STACK_BYTES;
  self->size = sizeof *self->mailbox + self->n_slots * cprof_mailbox_slot_size (self->stack_bytes);
  if (features & CPROF_FEATURE_LOCKS)
    {
      self->ring_offset = (self->size + _Alignof(CprofLockRing) - 1) & -_Alignof(CprofLockRing);
      self->size = self->ring_offset + sizeof (CprofLockRing);
    }
  result = make_mailbox (self);
  if (result != 0)
    {
      free_source (&self->source);
      return result;
    }

  self->mailbox->magic = CPROF_MAILBOX_MAGIC;
  self->mailbox->features = features;
  self->mailbox->n_seccomp_filters = count_harmless_filters ();
  self->mailbox->period_ns = options->period_ns;
  self->mailbox->stack_bytes = self->stack_bytes;
  self->mailbox->n_slots = self->n_slots;
  self->mailbox->lock_ring_offset = self->ring_offset;
  /* A path, unlike an inherited descriptor, survives a program that closes them all. */
  snprintf (self->address, sizeof self->address, "/proc/%d/fd/%d", getpid (), self->fd);
  *source = &self->source;
  return 0;
}

const char *
cprof_timer_source_address (const CprofSampleSource *source)
{
  return ((const TimerSource *) source)->address;
}

CprofMailbox *
cprof_timer_source_mailbox (const CprofSampleSource *source)
{
  return ((const TimerSource *) source)->mailbox;
}

CprofLockRing *
cprof_timer_source_lock_ring (const CprofSampleSource *source)
{
  const TimerSource *self = (const TimerSource *) source;

  return self->ring_offset != 0 ? (CprofLockRing *) ((char *) self->mailbox + self->ring_offset)
                                : NULL;
}

uint64_t
cprof_timer_floor_ns (void)
{
  struct timespec tick = { 0 };

  /* The coarse clock moves once a tick. */
  clock_getres (CLOCK_MONOTONIC_COARSE, &tick);
  return tick.tv_nsec > 0 ? (uint64_t) tick.tv_nsec : 10 * CPROF_NS_PER_MS;
}
