/* Names a blocked system call, and the file, socket, lock or child that it waits for. */
#include "base/glibc-mutex.h"
#include "sampling/collector.h"
#include "sampling/look.h"
#include "sampling/task-files.h"

#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 5.14's FUTEX_LOCK_PI2. */
#define LOCK_PI2 13

typedef enum
{
  ON_NOTHING,
  ON_DESCRIPTOR, /* the first argument */
  ON_PATH,
  ON_PATH_AT, /* the second */
  ON_POLLED,  /* an array of struct pollfd, and its length */
  ON_CHILD,
  ON_FUTEX,
} ObjectKind;

#define CALL(name, kind) [SYS_##name] = { #name, kind }

/* The calls that are known to block. Any other goes by its number. */
static const struct
{
  const char *name;
  ObjectKind kind;
} calls[] = {
  CALL (accept, ON_DESCRIPTOR),
  CALL (accept4, ON_DESCRIPTOR),
  CALL (brk, ON_NOTHING),
  CALL (clock_nanosleep, ON_NOTHING),
  CALL (clone, ON_NOTHING),
  CALL (clone3, ON_NOTHING),
  CALL (close, ON_NOTHING),
  CALL (connect, ON_DESCRIPTOR),
  CALL (copy_file_range, ON_DESCRIPTOR),
  CALL (epoll_pwait, ON_NOTHING),
  CALL (epoll_pwait2, ON_NOTHING),
  CALL (execve, ON_NOTHING),
  CALL (exit_group, ON_NOTHING),
  CALL (faccessat, ON_PATH_AT),
  CALL (fallocate, ON_DESCRIPTOR),
  CALL (fcntl, ON_DESCRIPTOR),
  CALL (fdatasync, ON_DESCRIPTOR),
  CALL (flock, ON_DESCRIPTOR),
  CALL (fstat, ON_DESCRIPTOR),
  CALL (fsync, ON_DESCRIPTOR),
  CALL (ftruncate, ON_DESCRIPTOR),
  CALL (futex, ON_FUTEX),
  CALL (getdents64, ON_DESCRIPTOR),
  CALL (getrandom, ON_NOTHING),
  CALL (io_getevents, ON_NOTHING),
  CALL (io_submit, ON_NOTHING),
  CALL (io_uring_enter, ON_NOTHING),
  CALL (ioctl, ON_DESCRIPTOR),
  CALL (madvise, ON_NOTHING),
  CALL (membarrier, ON_NOTHING),
  CALL (mkdirat, ON_PATH_AT),
  CALL (mmap, ON_NOTHING),
  CALL (mprotect, ON_NOTHING),
  CALL (mq_timedreceive, ON_DESCRIPTOR),
  CALL (mq_timedsend, ON_DESCRIPTOR),
  CALL (mremap, ON_NOTHING),
  CALL (msgrcv, ON_NOTHING),
  CALL (msgsnd, ON_NOTHING),
  CALL (msync, ON_NOTHING),
  CALL (munmap, ON_NOTHING),
  CALL (nanosleep, ON_NOTHING),
  CALL (newfstatat, ON_PATH_AT),
  CALL (openat, ON_PATH_AT),
  CALL (ppoll, ON_POLLED),
  CALL (pread64, ON_DESCRIPTOR),
  CALL (preadv, ON_DESCRIPTOR),
  CALL (preadv2, ON_DESCRIPTOR),
  CALL (pselect6, ON_NOTHING),
  CALL (pwrite64, ON_DESCRIPTOR),
  CALL (pwritev, ON_DESCRIPTOR),
  CALL (pwritev2, ON_DESCRIPTOR),
  CALL (read, ON_DESCRIPTOR),
  CALL (readv, ON_DESCRIPTOR),
  CALL (recvfrom, ON_DESCRIPTOR),
  CALL (recvmmsg, ON_DESCRIPTOR),
  CALL (recvmsg, ON_DESCRIPTOR),
  CALL (renameat, ON_PATH_AT),
  CALL (renameat2, ON_PATH_AT),
  CALL (restart_syscall, ON_NOTHING),
  CALL (rt_sigsuspend, ON_NOTHING),
  CALL (rt_sigtimedwait, ON_NOTHING),
  CALL (semop, ON_NOTHING),
  CALL (semtimedop, ON_NOTHING),
  CALL (sendfile, ON_DESCRIPTOR),
  CALL (sendmmsg, ON_DESCRIPTOR),
  CALL (sendmsg, ON_DESCRIPTOR),
  CALL (sendto, ON_DESCRIPTOR),
  CALL (splice, ON_DESCRIPTOR),
  CALL (statx, ON_PATH_AT),
  CALL (sync, ON_NOTHING),
  CALL (sync_file_range, ON_DESCRIPTOR),
  CALL (syncfs, ON_DESCRIPTOR),
  CALL (unlinkat, ON_PATH_AT),
  CALL (wait4, ON_CHILD),
  CALL (waitid, ON_NOTHING),
  CALL (write, ON_DESCRIPTOR),
  CALL (writev, ON_DESCRIPTOR),
#ifdef SYS_open /* newer processors have only the successors of these */
  CALL (access, ON_PATH),
  CALL (epoll_wait, ON_NOTHING),
  CALL (lstat, ON_PATH),
  CALL (mkdir, ON_PATH),
  CALL (open, ON_PATH),
  CALL (pause, ON_NOTHING),
  CALL (poll, ON_POLLED),
  CALL (rename, ON_PATH),
  CALL (rmdir, ON_PATH),
  CALL (select, ON_NOTHING),
  CALL (stat, ON_PATH),
  CALL (unlink, ON_PATH),
  CALL (vfork, ON_NOTHING),
#endif
};

uint32_t
cprof_look_site (CprofCollector *collector, const char *name)
{
  CprofWriter *writer = collector->tasks.writer;
  uint32_t string = name != NULL && *name != '\0' ? cprof_writer_string (writer, name) : 0;
  uint32_t site = cprof_map_find (&collector->looker.sites, string)->number;

  if (site != 0 || string == 0)
    return site;
  site = cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_SITE,
                                                   .flags = CPROF_SITE_FLEETING,
                                                   .name = cprof_bytes (name) });
  if (site != 0)
    cprof_map_set_number (&collector->looker.sites, string, site);
  return site;
}

static const char *
after_prefix (const char *text, const char *prefix)
{
  return strncmp (text, prefix, strlen (prefix)) == 0 ? text + strlen (prefix) : NULL;
}

static uint32_t
name_descriptor (CprofCollector *collector, const CprofSeenThread *task, int fd)
{
  char link[64], target[PATH_MAX] = "";
  const char *rest;

  snprintf (link, sizeof link, "/proc/%d/task/%d/fd/%d", task->process->pid, task->tid, fd);
  if (readlink (link, target, sizeof target - 1) <= 0)
    return 0;
  if ((rest = after_prefix (target, "socket:[")) != NULL)
    return cprof_look_site (collector, cprof_sockets_name (&collector->looker.sockets, task->tid,
                                                           link, strtoull (rest, NULL, 10)));
  if (after_prefix (target, "pipe:") != NULL)
    return cprof_look_site (collector, "pipe");
  if ((rest = after_prefix (target, "anon_inode:")) == NULL)
    return cprof_look_site (collector, target);
  target[strcspn (target, "]")] = '\0';
  return cprof_look_site (collector, rest + (*rest == '['));
}

static uint32_t
name_path (CprofCollector *collector, const CprofSeenThread *task, uint64_t address)
{
  char path[PATH_MAX] = "";

  cprof_look_read_memory (task, address, path, sizeof path - 1);
  return cprof_look_site (collector, path);
}

static uint32_t
name_polled (CprofCollector *collector, const CprofSeenThread *task, const CprofSystemCall *call)
{
  struct pollfd polled;

  return call->arguments[1] == 1
                 && cprof_look_read_memory (task, call->arguments[0], &polled, sizeof polled)
                        == sizeof polled
             ? name_descriptor (collector, task, polled.fd)
             : 0;
}

static CprofSeenThread *
find_thread (CprofCollector *collector, uint32_t tid)
{
  return cprof_map_find (&collector->tasks.threads, tid)->pointer;
}

static bool
inherits_priority (const CprofSystemCall *call)
{
  unsigned operation = call->arguments[1] & FUTEX_CMD_MASK;

  return operation == FUTEX_LOCK_PI || operation == LOCK_PI2;
}

static bool
may_be_lock (const CprofSystemCall *call)
{
  uint32_t expected = call->arguments[2];

  return inherits_priority (call) || expected == 2 || (expected & FUTEX_WAITERS);
}

/* A join waits on a word that holds the other thread's id, until the kernel clears it. */
static bool
may_be_join (const CprofSystemCall *call)
{
  return (pid_t) call->arguments[2] > 0 && !(call->arguments[1] & FUTEX_PRIVATE_FLAG);
}

static CprofSeenThread *
find_owner (CprofCollector *collector, const CprofSeenThread *task, const CprofSystemCall *call)
{
  uint32_t expected = call->arguments[2];
  CprofGlibcMutex mutex;

  if (!may_be_lock (call)
      || cprof_look_read_memory (task, call->arguments[0], &mutex, sizeof mutex) != sizeof mutex)
    return NULL;
  if (inherits_priority (call) || (mutex.word & FUTEX_TID_MASK) == mutex.owner)
    return find_thread (collector, mutex.word & FUTEX_TID_MASK);
  return expected == 2 && mutex.word - 1 < 2 && mutex.n_users > 0
             ? find_thread (collector, mutex.owner)
             : NULL;
}

static CprofSeenThread *
find_joined (CprofCollector *collector, const CprofSeenThread *task, const CprofSystemCall *call)
{
  CprofSeenThread *other = find_thread (collector, call->arguments[2]);

  return other != NULL && other != task && other->process == task->process && may_be_join (call)
             ? other
             : NULL;
}

CprofSeenThread *
cprof_blocked_call_holder (CprofCollector *collector, const CprofSeenThread *task,
                           const CprofSystemCall *call)
{
  bool has_timeout = call->arguments[3] != 0;

  if (call->number != SYS_futex || has_timeout)
    return NULL;
  return find_owner (collector, task, call) ?: find_joined (collector, task, call);
}

static void
describe_futex (CprofCollector *collector, const CprofSeenThread *task, const CprofSystemCall *call,
                CprofLook *look)
{
  const CprofSeenThread *owner = find_owner (collector, task, call);
  const CprofSeenThread *holder = owner ?: find_joined (collector, task, call);
  char name[CPROF_VARIABLE_NAME_SIZE];

  look->address = call->arguments[0];
  look->holder = holder != NULL ? holder->id : 0;
  look->is_endless = (may_be_lock (call) || may_be_join (call)) && call->arguments[3] == 0;
  if (holder != NULL)
    look->flags = owner != NULL ? CPROF_BLOCKED_ON_MUTEX : CPROF_BLOCKED_ON_THREAD;
  /* Other kinds wait on one of several words inside themselves, so their offset says nothing. */
  if (cprof_variables_name (&collector->looker.variables, &task->process->space, look->address,
                            owner != NULL, name))
    look->object = cprof_look_site (collector, name);
}

static uint32_t
name_call (CprofCollector *collector, const CprofSeenThread *task, long number, ObjectKind *kind)
{
  char name[48];

  *kind = ON_NOTHING;
  if (number < 0)
    return cprof_look_site (
        collector, strchr ("Tt", cprof_task_stat_read (task->process->pid, task->tid).state) != NULL
                       ? "stopped"
                       : "page fault");
  if ((size_t) number < sizeof calls / sizeof *calls && calls[number].name != NULL)
    {
      *kind = calls[number].kind;
      return cprof_look_site (collector, calls[number].name);
    }
  snprintf (name, sizeof name, "system call %ld", number);
  return cprof_look_site (collector, name);
}

void
cprof_blocked_call_describe (CprofCollector *collector, const CprofSeenThread *task,
                             const CprofSystemCall *call, CprofLook *look)
{
  const CprofSeenThread *child;
  ObjectKind kind;

  look->call = name_call (collector, task, call->number, &kind);
  switch (kind)
    {
    case ON_NOTHING:
      break;
    case ON_DESCRIPTOR:
      look->object = name_descriptor (collector, task, (int) call->arguments[0]);
      break;
    case ON_PATH:
    case ON_PATH_AT:
      look->object = name_path (collector, task, call->arguments[kind == ON_PATH_AT]);
      break;
    case ON_POLLED:
      look->object = name_polled (collector, task, call);
      break;
    case ON_CHILD:
      child = find_thread (collector, call->arguments[0]);
      look->object = child != NULL ? cprof_look_site (collector, child->name) : 0;
      break;
    case ON_FUTEX:
      describe_futex (collector, task, call, look);
      break;
    }
}
