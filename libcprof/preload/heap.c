/* The heap feature's life: in the program, in each child of a fork, and in each thread. */
#include "preload/heap.h"

#include "preload/send.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define MAX_WAIT_MS 1000
#define LARGEST_PAGE 65536

CPROF_DECLARE_REAL (malloc);

CprofHeapHost cprof_heap_host;
CPROF_THREAD_LOCAL CprofHeapLocal cprof_heap_local;

/* Set in a thread that is getting its record, or could get none. */
static CPROF_THREAD_LOCAL bool is_unseated;

void *
cprof_heap_map (size_t size)
{
  long start = CPROF_SYSCALL (SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

  if (start <= 0)
    return NULL;
  CPROF_SYSCALL (SYS_madvise, start, size, MADV_WIPEONFORK);
  return (void *) start;
}

static bool
shares_namespaces (void)
{
  static const char *const paths[] = { CPROF_HEAP_NAMESPACES };

  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
    {
      uint64_t theirs = cprof_heap_host.area->namespaces[i];
      struct stat status = { 0 };

      if (CPROF_SYSCALL (SYS_newfstatat, AT_FDCWD, paths[i], &status, 0) == 0 && theirs != 0
          && status.st_ino != theirs)
        return false;
    }
  return true;
}

static bool
cut_lanes (void)
{
  bool is_anyone_inside = false;

  if (cprof_heap_host.process == NULL)
    return true;
  for (CprofHeapThread *thread =
           __atomic_load_n (&cprof_heap_host.process->threads, __ATOMIC_SEQ_CST);
       thread != NULL; thread = thread->next)
    {
      __atomic_store_n (&thread->lane->is_cut, 1, __ATOMIC_RELAXED);
      is_anyone_inside |= __atomic_load_n (&thread->is_inside, __ATOMIC_SEQ_CST);
    }
  return !is_anyone_inside;
}

/* The lanes stay, since counting takes no guard. */
static void
stop (void)
{
  uintptr_t area = (uintptr_t) cprof_heap_host.area, end = area + sizeof (CprofHeapArea);
  uintptr_t chunks = (area + offsetof (CprofHeapArea, chunks) + LARGEST_PAGE - 1)
                     & ~(uintptr_t) (LARGEST_PAGE - 1);

  for (int i = 0; area != 0 && i < MAX_WAIT_MS; i++)
    {
      if (cut_lanes ())
        {
          CPROF_SYSCALL (SYS_munmap, chunks, end - chunks);
          return;
        }
      CPROF_SYSCALL (SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000000 });
    }
}

static void
give_up (CprofReason reason)
{
  if (!cprof_host_has (~(uint32_t) CPROF_FEATURE_HEAP))
    {
      cprof_host_withdraw (reason);
      return;
    }
  __atomic_fetch_and (&cprof_host.features, ~(uint32_t) CPROF_FEATURE_HEAP, __ATOMIC_SEQ_CST);
  cprof_host_note (reason);
  stop ();
}

/* While the process has one thread. */
static bool
begin_process (CprofHeapProcess *process, bool is_forked)
{
  if (!shares_namespaces ())
    {
      give_up (CPROF_REASON_NAMESPACE);
      return false;
    }
  process->pid = CPROF_SYSCALL (SYS_getpid);
  process->is_forked = is_forked;
  process->takes_all = cprof_heap_host.interval == 0;
  process->number = __atomic_add_fetch (&cprof_heap_host.area->n_heaps, 1, __ATOMIC_RELAXED);
  return true;
}

/* A thread frees memory until its last instruction, so its record is reused only once it is gone.
 */
static CprofHeapThread *
reuse_record (const CprofHeapProcess *process, uint32_t tid)
{
  for (CprofHeapThread *thread = __atomic_load_n (&process->threads, __ATOMIC_ACQUIRE);
       thread != NULL; thread = thread->next)
    if (__atomic_load_n (&thread->may_be_dead, __ATOMIC_RELAXED)
        && __atomic_exchange_n (&thread->may_be_dead, false, __ATOMIC_ACQUIRE))
      {
        if (thread->tid == tid
            || CPROF_SYSCALL (SYS_tgkill, process->pid, thread->tid, 0) == -ESRCH)
          return thread;
        __atomic_store_n (&thread->may_be_dead, true, __ATOMIC_RELEASE);
      }
  return NULL;
}

static CprofHeapThread *
new_record (CprofHeapProcess *process)
{
  /* The thread that forked has its old one, wiped. */
  CprofHeapThread *thread =
      cprof_heap_local.thread != NULL ? cprof_heap_local.thread : cprof_heap_map (sizeof *thread);

  if (thread == NULL)
    return NULL;
  if ((thread->lane = cprof_heap_lane_take (process)) == NULL)
    {
      cprof_heap_local.thread = NULL;
      CPROF_SYSCALL (SYS_munmap, thread, sizeof *thread);
      return NULL;
    }
  thread->next = __atomic_load_n (&process->threads, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n (&process->threads, &thread->next, thread, true,
                                       __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
    continue;
  return thread;
}

static bool
is_on (void)
{
  return cprof_host_has (CPROF_FEATURE_HEAP)
         && !__atomic_load_n (&cprof_host.mailbox->is_closed, __ATOMIC_RELAXED);
}

static void
announce (const CprofHeapProcess *process)
{
  CprofHostThread *host_thread = cprof_host_enter (CPROF_FEATURE_TIMERS);
  CprofHeapThread *thread;

  /* Without perf, the collector has yet to hear of a thread that was never sampled. */
  if (host_thread != NULL)
    {
      if (host_thread->tid == cprof_heap_local.thread->tid)
        cprof_send_name (host_thread, false);
      cprof_host_leave (host_thread);
    }
  if ((thread = cprof_heap_enter ()) == NULL)
    return;
  cprof_heap_send (thread, CPROF_HEAP_BEGIN, process->is_forked ? CPROF_HEAP_IS_FORKED : 0, NULL,
                   0);
  cprof_heap_leave (thread);
}

static __attribute__ ((noinline)) CprofHeapThread *
seat_thread (void)
{
  CprofHeapProcess *process = cprof_heap_host.process;
  CprofHeapThread *thread;
  uint64_t interval;
  uint32_t tid;

  if (process == NULL || is_unseated || !is_on ())
    return NULL;
  if (process->number == 0)
    cprof_host_notice_fork ();
  if (!is_on () || (process->number == 0 && !begin_process (process, true)))
    return NULL;

  is_unseated = true;
  /* A child of vfork() allocates for its parent. */
  tid = cprof_host_thread != NULL && CPROF_SYSCALL (SYS_getpid) != process->pid
            ? cprof_host_thread->tid
            : CPROF_SYSCALL (SYS_gettid);
  if ((thread = reuse_record (process, tid)) == NULL && (thread = new_record (process)) == NULL)
    {
      __atomic_store_n (&cprof_heap_host.area->is_crowded, 1, __ATOMIC_RELAXED);
      return NULL;
    }

  thread->tid = tid;
  thread->is_inside = false;
  thread->shift = thread->pool_shift = cprof_heap_shift ();
  interval = cprof_heap_host.interval << thread->shift;
  thread->random = cprof_send_now_ns () ^ (uint64_t) tid << 40;
  thread->distance =
      cprof_heap_distance (&thread->random, cprof_heap_host.is_bypassed ? 0 : interval);
  thread->pool_distance = cprof_heap_distance (&thread->random, interval);
  cprof_walker_reset (&thread->walker, tid);
  /* Nothing will tell of the end of a thread that the library did not see start. */
  __atomic_store_n (&thread->may_be_dead, cprof_host_thread == NULL, __ATOMIC_RELEASE);
  cprof_heap_local.thread = thread;
  is_unseated = false;
  announce (process);
  return thread;
}

CprofHeapThread *
cprof_heap_enter (void)
{
  CprofHeapThread *thread = cprof_heap_local.thread;

  if (__builtin_expect (thread == NULL || thread->lane == NULL, 0)
      && (thread = seat_thread ()) == NULL)
    return NULL;
  /* Before the features are read, so that whoever withdraws either sees this or is seen. */
  if (__atomic_exchange_n (&thread->is_inside, true, __ATOMIC_SEQ_CST))
    {
      thread->lane->n_lost++;
      return NULL;
    }
  if (is_on ())
    return thread;
  cprof_heap_leave (thread);
  return NULL;
}

static bool
has_sanitizer (void)
{
  static const char *const names[] = { "__asan_init", "__lsan_init", "__tsan_init", "__msan_init",
                                       "__hwasan_init" };

  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (cprof_real_first (names[i]) != NULL)
      return true;
  return false;
}

void
cprof_heap_start_early (void)
{
  static bool has_tried;

  if (has_tried || environ == NULL)
    return;
  has_tried = true;
  /* A sanitizer allocates while it is not yet ready for the calls that starting takes. */
  if (!has_sanitizer ())
    cprof_host_set_up ();
}

static CprofHeapArea *
map_area (void)
{
  long fd = CPROF_SYSCALL (SYS_openat, AT_FDCWD, cprof_host.mailbox->heap_path, O_RDWR | O_CLOEXEC);
  long start = CPROF_SYSCALL (SYS_mmap, NULL, sizeof (CprofHeapArea), PROT_READ | PROT_WRITE,
                              MAP_SHARED, fd, 0);

  CPROF_SYSCALL (SYS_close, fd);
  if (start <= 0)
    return NULL;
  CPROF_SYSCALL (SYS_madvise, start, sizeof (CprofHeapArea), MADV_DONTDUMP);
  return (CprofHeapArea *) start;
}

static void
start (void)
{
  CprofLoadedObject library = cprof_loaded_object ((uintptr_t) start);
  CprofHeapProcess *process = NULL;

  cprof_heap_host.is_sanitized = has_sanitizer ();
  if (cprof_heap_host.is_sanitized)
    give_up (CPROF_REASON_SANITIZED_HEAP);
  else if ((cprof_heap_host.area = map_area ()) == NULL
           || (process = cprof_heap_map (sizeof *process)) == NULL)
    give_up (CPROF_REASON_ADDRESS_SPACE);
  if (process == NULL)
    return;

  /* Its pools and mappings can still be recorded. */
  cprof_heap_host.is_bypassed =
      !cprof_loaded_object_holds (&library, (uintptr_t) cprof_real_first ("malloc"))
      || !cprof_loaded_object_holds (&library, (uintptr_t) cprof_real_first ("free"));
  if (cprof_heap_host.is_bypassed)
    cprof_host_note (CPROF_REASON_OWN_ALLOCATOR);
  cprof_heap_host.allocator = cprof_loaded_object ((uintptr_t) CPROF_REAL (malloc));
  cprof_heap_host.interval = cprof_heap_host.area->interval;
  cprof_walk_set_up ();
  if (!begin_process (process, false))
    return;
  cprof_heap_host.process = process;
  if (!cprof_heap_host.is_bypassed)
    cprof_heap_follow_extensions ();
}

static void
begin_thread (CprofHostThread *host_thread, bool is_forked)
{
  CprofHeapProcess *process = cprof_heap_host.process;

  if (!is_forked)
    return;
  /* Emulators accept the advice to wipe, and ignore it. */
  if (process->number != 0 && process->pid != cprof_host.pid)
    {
      cprof_heap_local.thread = NULL;
      memset (process, 0, sizeof *process);
    }
  /* The collector is to be told again where code lies. */
  if (cprof_host_has (CPROF_FEATURE_TIMERS))
    cprof_walk_forget_code ();
  is_unseated = false;
  if (process->number == 0)
    begin_process (process, true);
}

static void
end_thread (CprofHostThread *host_thread)
{
  if (cprof_heap_local.thread != NULL && cprof_heap_local.thread->lane != NULL)
    __atomic_store_n (&cprof_heap_local.thread->may_be_dead, true, __ATOMIC_RELEASE);
}

const CprofFeature cprof_heap_feature = {
  .flag = CPROF_FEATURE_HEAP,
  .start = start,
  .begin_thread = begin_thread,
  .end_thread = end_thread,
  .forget_code = cprof_walk_forget_code,
  .stop = stop,
};
