/* The preloaded library: gives each thread of its host a CPU timer, and keeps the host from
 * blocking or taking the timer's signal. */
#include "preload/send.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

/* It is ignored by default, so it kills nobody who resets every handler or runs exec. */
#define TIMER_SIGNAL SIGURG
/* A main stack without a limit is reported to reach down to the next mapping, which may grow. */
#define MAX_STACK_BYTES (256 << 20)

#define EXPORT __attribute__ ((visibility ("default")))
/* The function that ours stands in for. Others' constructors may call before ours has run. */
#define NEXT(name) (next.name != NULL ? next.name : (find_next (), next.name))

static struct
{
  __typeof__ (dlclose) *dlclose;
  __typeof__ (pthread_create) *pthread_create;
  __typeof__ (pthread_sigmask) *pthread_sigmask;
  __typeof__ (sigaction) *sigaction;
  __typeof__ (signal) *signal;
  __typeof__ (sigprocmask) *sigprocmask;
  __typeof__ (thrd_create) *thrd_create;
} next;

typedef struct
{
  CprofSender sender;
  int timer;
  bool has_timer;
} Thread;

typedef struct
{
  void *(*posix_function) (void *);
  thrd_start_t c11_function;
  void *data;
} Start;

static __thread Thread self __attribute__ ((tls_model ("initial-exec")));
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static uint64_t period_ns; /* 0 unless sampling */
static struct sigaction host_action;
static pid_t host_pid;

static void
find_next (void)
{
  next.dlclose = dlsym (RTLD_NEXT, "dlclose");
  next.pthread_create = dlsym (RTLD_NEXT, "pthread_create");
  next.pthread_sigmask = dlsym (RTLD_NEXT, "pthread_sigmask");
  next.sigaction = dlsym (RTLD_NEXT, "sigaction");
  next.signal = dlsym (RTLD_NEXT, "signal");
  next.sigprocmask = dlsym (RTLD_NEXT, "sigprocmask");
  next.thrd_create = dlsym (RTLD_NEXT, "thrd_create");
}

static void
delete_timer (void)
{
  if (self.has_timer)
    syscall (SYS_timer_delete, self.timer);
  self.has_timer = false;
}

static void
on_signal (int number, siginfo_t *info, void *context)
{
  if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &period_ns)
    {
      int saved_errno = errno;

      if (cprof_send_is_closed ())
        delete_timer ();
      else
        cprof_send_sample (&self.sender, context, 1 + (uint64_t) info->si_overrun);
      errno = saved_errno;
    }
  else if (host_action.sa_handler != SIG_DFL && host_action.sa_handler != SIG_IGN)
    {
      if (host_action.sa_flags & SA_SIGINFO)
        host_action.sa_sigaction (number, info, context);
      else
        host_action.sa_handler (number);
    }
}

static void
arm_timer (void)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                            .sigev_signo = TIMER_SIGNAL,
                            .sigev_value.sival_ptr = &period_ns };
  struct timespec period = { period_ns / 1000000000, period_ns % 1000000000 };
  sigset_t signals;

  sigemptyset (&signals);
  sigaddset (&signals, TIMER_SIGNAL);
  NEXT (pthread_sigmask) (SIG_UNBLOCK, &signals, NULL);

  event._sigev_un._tid = syscall (SYS_gettid);
  self.has_timer = syscall (SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &self.timer) == 0;
  if (self.has_timer)
    syscall (SYS_timer_settime, self.timer, 0, &(struct itimerspec){ period, period }, NULL);
}

static void
begin_thread (void)
{
  pthread_attr_t attributes;
  void *start;
  size_t size;

  if (pthread_getattr_np (pthread_self (), &attributes) == 0)
    {
      if (pthread_attr_getstack (&attributes, &start, &size) == 0)
        {
          self.sender.stack_end = (uintptr_t) start + size;
          self.sender.stack_start =
              self.sender.stack_end - (size < MAX_STACK_BYTES ? size : MAX_STACK_BYTES);
        }
      pthread_attr_destroy (&attributes);
    }
  pthread_setspecific (exit_key, &self);
  arm_timer ();
}

static void
end_thread (void *data)
{
  delete_timer ();
  /* The collector has heard only of threads that were sampled, and would take the end of the last
   * one that it knows for the end of the process. So the first thread stays. */
  if (self.sender.name[0] != '\0' && syscall (SYS_gettid) != getpid ())
    cprof_send_task (PERF_RECORD_EXIT, 0);
}

/* A child inherits no timer. */
static void
after_fork (void)
{
  int saved_errno = errno;

  host_pid = getpid ();
  cprof_send_forget_mappings (true);
  cprof_send_task (PERF_RECORD_FORK, getppid ());
  arm_timer ();
  errno = saved_errno;
}

static void
set_up (void)
{
  struct sigaction action = { .sa_sigaction = on_signal,
                              .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
  int saved_errno = errno;
  uint64_t wanted_ns = cprof_send_open ();

  find_next ();
  sigfillset (&action.sa_mask);
  if (wanted_ns != 0 && pthread_key_create (&exit_key, end_thread) == 0
      && next.sigaction (TIMER_SIGNAL, &action, &host_action) == 0)
    {
      host_pid = getpid ();
      period_ns = wanted_ns;
      pthread_atfork (NULL, NULL, after_fork);
      cprof_send_name (&self.sender, true);
      begin_thread ();
    }
  errno = saved_errno;
}

__attribute__ ((constructor)) static void
ensure_set_up (void)
{
  pthread_once (&once, set_up);
}

static void *
run_posix_thread (void *data)
{
  Start start = *(Start *) data;

  free (data);
  begin_thread ();
  return start.posix_function (start.data);
}

static int
run_c11_thread (void *data)
{
  Start start = *(Start *) data;

  free (data);
  begin_thread ();
  return start.c11_function (start.data);
}

/* Returns NULL if the thread is to run without a timer. */
static Start *
copy_start (Start start)
{
  Start *copy;

  ensure_set_up ();
  copy = period_ns != 0 ? malloc (sizeof *copy) : NULL;
  if (copy != NULL)
    *copy = start;
  return copy;
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORT int
pthread_create (pthread_t *thread, const pthread_attr_t *attributes, void *(*function) (void *),
                void *data)
{
  Start *start = copy_start ((Start){ .posix_function = function, .data = data });
  int result = start != NULL ? NEXT (pthread_create) (thread, attributes, run_posix_thread, start)
                             : NEXT (pthread_create) (thread, attributes, function, data);

  if (result != 0)
    free (start);
  return result;
}

EXPORT int
thrd_create (thrd_t *thread, thrd_start_t function, void *data)
{
  Start *start = copy_start ((Start){ .c11_function = function, .data = data });
  int result = start != NULL ? NEXT (thrd_create) (thread, run_c11_thread, start)
                             : NEXT (thrd_create) (thread, function, data);

  if (result != thrd_success)
    free (start);
  return result;
}

/* Another library may come to lie where this one was. */
EXPORT int
dlclose (void *handle)
{
  int result = NEXT (dlclose) (handle);

  cprof_send_forget_mappings (false);
  return result;
}

static const sigset_t *
without_timer_signal (int how, const sigset_t *signals, sigset_t *copy)
{
  if (period_ns == 0 || signals == NULL || how == SIG_UNBLOCK)
    return signals;
  *copy = *signals;
  sigdelset (copy, TIMER_SIGNAL);
  return copy;
}

EXPORT int
pthread_sigmask (int how, const sigset_t *signals, sigset_t *old)
{
  sigset_t copy;

  return NEXT (pthread_sigmask) (how, without_timer_signal (how, signals, &copy), old);
}

EXPORT int
sigprocmask (int how, const sigset_t *signals, sigset_t *old)
{
  sigset_t copy;

  return NEXT (sigprocmask) (how, without_timer_signal (how, signals, &copy), old);
}

/* A child of vfork() has no timer, and must not change the action that its parent keeps here. */
static bool
is_borrowed (int number)
{
  return number == TIMER_SIGNAL && period_ns != 0 && getpid () == host_pid;
}

EXPORT int
sigaction (int number, const struct sigaction *action, struct sigaction *old)
{
  struct sigaction previous = host_action;

  if (!is_borrowed (number))
    return NEXT (sigaction) (number, action, old);
  if (action != NULL)
    host_action = *action;
  if (old != NULL)
    *old = previous;
  return 0;
}

EXPORT sighandler_t
signal (int number, sighandler_t handler)
{
  sighandler_t previous = host_action.sa_handler;

  if (!is_borrowed (number))
    return NEXT (signal) (number, handler);
  host_action = (struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART };
  return previous;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
