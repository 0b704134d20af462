/* Decides whether the host can be recorded, and starts and stops the features. */
#include "preload/host.h"

#include "preload/inspect.h"
#include "preload/send.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* The mailbox may take no more than this part of a limited address space. */
#define ADDRESS_SPACE_SHARE 16
/* A thread that is stopped while it sends must not hold up the host for good. */
#define MAX_WAIT_MS 1000
#define LARGEST_PAGE 65536

#define FOREACH_FEATURE(feature, flags, function)                                                  \
  for (const CprofFeature *const *at = features, *(feature); at < features + N_FEATURES; at++)     \
    if (((feature) = *at) != NULL && ((feature)->flag & (flags)) && (feature)->function != NULL)

static const CprofFeature *const features[] = { &cprof_timers_feature, &cprof_heap_feature,
                                                &cprof_locks_feature };
#define N_FEATURES (sizeof features / sizeof (void *))

/* glibc has pthread_atfork() only as a stub that each program links.
 * NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*) */
int __register_atfork (void (*prepare) (void), void (*parent) (void), void (*child) (void),
                       void *library);

CPROF_DECLARE_REAL (__register_atfork);
CPROF_DECLARE_REAL (getauxval);
CPROF_DECLARE_REAL (pthread_atfork);

CprofHost cprof_host;
CPROF_THREAD_LOCAL CprofHostThread *cprof_host_thread;

static const char *program = "";
static size_t header_size, slots_size;
static int n_withdrawing;

char *
cprof_host_variable (char *const *environment, const char *name)
{
  size_t length = strlen (name);

  for (; environment != NULL && *environment != NULL; environment++)
    if (strncmp (*environment, name, length) == 0 && (*environment)[length] == '=')
      return *environment + length + 1;
  return NULL;
}

unsigned long
cprof_host_auxiliary (unsigned long type)
{
  int saved_errno = errno;
  unsigned long value = CPROF_REAL (getauxval) != NULL ? CPROF_REAL (getauxval) (type) : 0;

  errno = saved_errno;
  return value;
}

CprofHostThread *
cprof_host_enter (uint32_t feature)
{
  CprofHostThread *thread = cprof_host_thread;

  /* Before the features are read, so that whoever withdraws either sees this or is seen. */
  if (thread == NULL || __atomic_exchange_n (&thread->is_inside, true, __ATOMIC_SEQ_CST))
    return NULL;
  if (cprof_host_has (feature)
      && !__atomic_load_n (&cprof_host.mailbox->is_closed, __ATOMIC_RELAXED))
    return thread;
  cprof_host_leave (thread);
  return NULL;
}

void
cprof_host_leave (CprofHostThread *thread)
{
  __atomic_store_n (&thread->is_inside, false, __ATOMIC_RELEASE);
}

void
cprof_host_note (CprofReason reason)
{
  cprof_mailbox_note (cprof_host.mailbox, reason, program);
}

static bool
is_anyone_inside (void)
{
  for (CprofHostThread *thread = __atomic_load_n (&cprof_host.threads, __ATOMIC_ACQUIRE);
       thread != NULL; thread = thread->next)
    if (__atomic_load_n (&thread->is_inside, __ATOMIC_SEQ_CST))
      return true;
  return false;
}

bool
cprof_host_is_present (void)
{
  return cprof_host_has (~0U)
         || (!cprof_host.is_confined && __atomic_load_n (&n_withdrawing, __ATOMIC_SEQ_CST) > 0);
}

static void
stop_features (uint32_t were_on, CprofReason reason)
{
  cprof_host_note (reason);
  FOREACH_FEATURE (feature, were_on, stop)
  feature->stop ();

  for (int i = 0; i < MAX_WAIT_MS && is_anyone_inside (); i++)
    CPROF_SYSCALL (SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000000 });
  if (!is_anyone_inside ())
    CPROF_SYSCALL (SYS_munmap, (char *) cprof_host.mailbox + header_size, slots_size);
}

void
cprof_host_withdraw (CprofReason reason)
{
  uint32_t were_on;

  __atomic_fetch_add (&n_withdrawing, 1, __ATOMIC_SEQ_CST);
  were_on = __atomic_exchange_n (&cprof_host.features, 0, __ATOMIC_SEQ_CST);
  if (were_on != 0)
    stop_features (were_on, reason);
  __atomic_fetch_sub (&n_withdrawing, 1, __ATOMIC_SEQ_CST);

  /* The caller is about to bind the whole process, so a thread that came first must be done. */
  for (int i = 0; i < 2 * MAX_WAIT_MS && !cprof_host.is_confined
                  && __atomic_load_n (&n_withdrawing, __ATOMIC_SEQ_CST) > 0;
       i++)
    CPROF_SYSCALL (SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000000 });
}

void
cprof_host_begin_thread (CprofHostThread *thread, bool is_forked)
{
  if (!cprof_host_has (~0U))
    return;
  thread->tid = CPROF_SYSCALL (SYS_gettid);
  FOREACH_FEATURE (feature, cprof_host.features, begin_thread)
  feature->begin_thread (thread, is_forked);
}

void
cprof_host_end_thread (CprofHostThread *thread)
{
  /* The timers come last, since they tell the collector that the thread is gone. */
  FOREACH_FEATURE (feature, cprof_host.features & ~(uint32_t) CPROF_FEATURE_TIMERS, end_thread)
  feature->end_thread (thread);
  if (cprof_host_has (CPROF_FEATURE_TIMERS))
    cprof_timers_feature.end_thread (thread);
}

void
cprof_host_forget_code (void)
{
  cprof_send_forget_mappings (false);
  FOREACH_FEATURE (feature, cprof_host.features, forget_code)
  feature->forget_code ();
}

uint32_t
cprof_host_before_start (void)
{
  uint32_t flags = 0;

  /* A feature that has stopped may still owe a thread something. */
  FOREACH_FEATURE (feature, ~0U, before_start)
  flags |= feature->before_start () ? feature->flag : 0;
  return flags;
}

void
cprof_host_after_start (uint32_t before)
{
  FOREACH_FEATURE (feature, before, after_start)
  feature->after_start ();
}

static void
begin_child (void)
{
  cprof_host.pid = CPROF_SYSCALL (SYS_getpid);
  n_withdrawing = 0;
  cprof_threads_forget_others ();
  cprof_send_forget_mappings (true);
  if (cprof_host_thread != NULL)
    cprof_host_begin_thread (cprof_host_thread, true);
}

static uint32_t noticed_pid;

static void
after_fork (void)
{
  if (!cprof_host.is_confined && (noticed_pid == 0 || noticed_pid != CPROF_SYSCALL (SYS_getpid)))
    begin_child ();
  noticed_pid = 0;
}

void
cprof_host_notice_fork (void)
{
  begin_child ();
  noticed_pid = cprof_host.pid;
}

bool
cprof_host_fits_in (uint64_t address_space_bytes)
{
  return address_space_bytes / ADDRESS_SPACE_SHARE >= slots_size + cprof_host.mailbox->other_bytes;
}

static CprofReason
find_obstacle (void)
{
  /* These delay signals, or must see every write to memory. */
  static const char *const sanitizers[] = { "__tsan_init", "__msan_init", "__hwasan_init" };
  struct rlimit limit = { RLIM_INFINITY };

  /* First, as it takes only the system calls that the loader has already made. */
  cprof_host.is_confined = cprof_inspect_seccomp_filters () > cprof_host.mailbox->n_seccomp_filters;
  if (cprof_host.is_confined)
    return CPROF_REASON_SECCOMP;
  cprof_host.pid = CPROF_SYSCALL (SYS_getpid);

  for (size_t i = 0; i < sizeof sanitizers / sizeof *sanitizers; i++)
    if (cprof_real_first (sanitizers[i]) != NULL)
      return CPROF_REASON_SANITIZER;
  if (cprof_inspect_program (AT_FDCWD, "/proc/self/exe") == CPROF_REASON_GO)
    return CPROF_REASON_GO;
  CPROF_SYSCALL (SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
  return cprof_host_fits_in (limit.rlim_cur) ? CPROF_REASON_NONE : CPROF_REASON_ADDRESS_SPACE;
}

static CprofMailbox *
map_mailbox (long fd, size_t size)
{
  long address = CPROF_SYSCALL (SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

  return address > 0 ? (CprofMailbox *) address : NULL;
}

/* Maps the header, which is enough to give a reason, and then the slots if there is none. Returns
 * whether the host is to be recorded. */
static bool
open_mailbox (long fd, size_t size)
{
  CprofMailbox *header = map_mailbox (fd, header_size), *whole;
  CprofReason reason;

  if (header == NULL)
    return false;
  if (header->magic != CPROF_MAILBOX_MAGIC)
    {
      CPROF_SYSCALL (SYS_munmap, header, header_size);
      return false;
    }

  cprof_host.mailbox = header;
  slots_size = size - header_size;
  reason = find_obstacle ();
  if (reason != CPROF_REASON_NONE || (whole = map_mailbox (fd, size)) == NULL)
    {
      cprof_host_note (reason != CPROF_REASON_NONE ? reason : CPROF_REASON_ADDRESS_SPACE);
      return false;
    }

  cprof_host.mailbox = whole;
  CPROF_SYSCALL (SYS_munmap, header, header_size);
  /* It holds other processes' stacks, and would swell a core dump. */
  CPROF_SYSCALL (SYS_madvise, whole, size, MADV_DONTDUMP);
  return true;
}

static bool
join_recording (void)
{
  const char *path = cprof_host_variable (environ, CPROF_MAILBOX_VARIABLE);
  struct stat status = { 0 };
  bool has_joined;
  long fd;

  header_size = (sizeof (CprofMailbox) + LARGEST_PAGE - 1) & ~(size_t) (LARGEST_PAGE - 1);
  /* Once the recording is over, the path may lead to some other file. */
  if (path == NULL || cprof_host_auxiliary (AT_SECURE) != 0
      || CPROF_SYSCALL (SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0
      || !S_ISREG (status.st_mode) || (size_t) status.st_size <= header_size
      || (fd = CPROF_SYSCALL (SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC)) < 0)
    return false;
  has_joined = open_mailbox (fd, status.st_size);
  CPROF_SYSCALL (SYS_close, fd);
  return has_joined;
}

__attribute__ ((constructor)) void
cprof_host_set_up (void)
{
  static bool has_begun;

  /* The C library may not have its environment yet. */
  if (environ == NULL || __atomic_exchange_n (&has_begun, true, __ATOMIC_RELAXED))
    return;
  cprof_real_find_all ();
  cprof_send_find_clock ();
  if (cprof_host_auxiliary (AT_EXECFN) != 0)
    program = (const char *) cprof_host_auxiliary (AT_EXECFN);
  if (!join_recording ())
    return;

  if (CPROF_REAL (__register_atfork) != NULL)
    CPROF_REAL (__register_atfork) (NULL, NULL, after_fork, NULL);
  else if (CPROF_REAL (pthread_atfork) != NULL)
    CPROF_REAL (pthread_atfork) (NULL, NULL, after_fork);
  cprof_host.features = cprof_host.mailbox->features;
  FOREACH_FEATURE (feature, cprof_host.features, start)
  feature->start ();
  cprof_threads_start ();
}
