/* Hosts that have their own use for the timers' signal. */
#include "host.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t n_calls;
static sigset_t mask_in_handler;
static stack_t stack_in_handler;

static void
on_urgent (int number)
{
  n_calls++;
  sigprocmask (SIG_BLOCK, NULL, &mask_in_handler);
  sigaltstack (NULL, &stack_in_handler);
}

static void *
show_mask (void *who)
{
  sigset_t mask;

  pthread_sigmask (SIG_BLOCK, NULL, &mask);
  printf ("%s blocks it: %d\n", (const char *) who, sigismember (&mask, SIGURG));
  return NULL;
}

static int
run_flags (char **words)
{
  struct sigaction action = { .sa_handler = on_urgent, .sa_flags = SA_RESETHAND | SA_NODEFER };

  sigaddset (&action.sa_mask, SIGUSR2);
  sigaction (SIGURG, &action, NULL);
  host_work ();
  raise (SIGURG);
  raise (SIGURG);
  sigaction (SIGURG, NULL, &action);
  printf ("%d calls; blocked %d %d %d; stack %d; reset %d\n", n_calls,
          sigismember (&mask_in_handler, SIGURG), sigismember (&mask_in_handler, SIGUSR1),
          sigismember (&mask_in_handler, SIGUSR2), stack_in_handler.ss_flags,
          action.sa_handler == SIG_DFL);
  return 0;
}

static atomic_int is_awake;

static void *
wake (void *sleeper)
{
  for (; !is_awake; usleep (1000))
    pthread_kill (*(pthread_t *) sleeper, SIGURG);
  return NULL;
}

/* Without SA_RESTART, the signal ends a read. */
static int
run_wake (char **words)
{
  pthread_t self = pthread_self (), waker;
  int ends[2];
  char byte;

  alarm (60);
  sigaction (SIGURG, &(struct sigaction){ .sa_handler = on_urgent }, NULL);
  if (pipe (ends) != 0 || pthread_create (&waker, NULL, wake, &self) != 0)
    return 1;
  printf ("interrupted: %d\n", read (ends[0], &byte, 1) < 0 && errno == EINTR);
  is_awake = 1;
  return pthread_join (waker, NULL);
}

static int
run_show_mask (char **words)
{
  struct sigaction action;

  show_mask ("a new program");
  sigaction (SIGURG, NULL, &action);
  printf ("and ignores it: %d\n", action.sa_handler == SIG_IGN);
  return 0;
}

static int
show_mask_after_exec (char **words)
{
  execl (words[-2], "host", "show-mask", NULL);
  return 1;
}

/* It blocks everything, but never gets the signal. */
static int
run_blocked (char **words)
{
  static sigjmp_buf unblocked;
  sigset_t all;

  sigfillset (&all);
  if (sigsetjmp (unblocked, 1) == 0)
    {
      sigprocmask (SIG_BLOCK, &all, NULL);
      siglongjmp (unblocked, 1);
    }
  show_mask ("after a jump it");

  sigprocmask (SIG_BLOCK, &all, NULL);
  host_work ();
  show_mask ("it");
  host_in_thread (show_mask, "its thread");
  if (fork () == 0)
    _exit (show_mask ("its child") != NULL);
  wait (NULL);
  return show_mask_after_exec (words);
}

static int
run_wait (char **words)
{
  sigset_t urgent, pending;
  siginfo_t info;

  sigemptyset (&urgent);
  sigaddset (&urgent, SIGURG);
  sigprocmask (SIG_BLOCK, &urgent, NULL);
  host_work ();
  sigpending (&pending);
  printf ("pending before: %d\n", sigismember (&pending, SIGURG));
  kill (getpid (), SIGURG);
  host_work ();
  printf ("taken: %d\n", sigtimedwait (&urgent, &info, &(struct timespec){ 0 }));
  printf ("from itself: %d\n", info.si_code == SI_USER && info.si_pid == getpid ());
  printf ("another: %d\n", sigtimedwait (&urgent, &info, &(struct timespec){ 0 }));
  return 0;
}

static int
run_ignored (char **words)
{
  signal (SIGURG, SIG_IGN);
  host_work ();
  return show_mask_after_exec (words);
}

static long
now_ms (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void
show_sleep (const char *call, int result, long *start_ms)
{
  printf ("%s: %d, errno %d, long enough %d\n", call, result, errno, now_ms () - *start_ms >= 10);
  errno = 0;
  *start_ms = now_ms ();
}

#define SHOW_SLEEP(call) show_sleep (#call, call, &start_ms)

/* It has no use for the signal, which keeps coming. */
static int
run_stray (char **words)
{
  const struct timespec length = { .tv_nsec = 10000000 };
  pthread_t self = pthread_self (), waker;
  int epoll = epoll_create1 (0);
  struct epoll_event event;
  struct timespec rest;
  sigset_t none, user;
  long start_ms = now_ms ();

  alarm (60);
  sigemptyset (&none);
  sigemptyset (&user);
  sigaddset (&user, SIGUSR1);
  if (pthread_create (&waker, NULL, wake, &self) != 0)
    return 1;
  errno = 0;
  SHOW_SLEEP (usleep (10000));
  SHOW_SLEEP (nanosleep (&length, NULL));
  SHOW_SLEEP (nanosleep (&length, &rest));
  SHOW_SLEEP (clock_nanosleep (CLOCK_MONOTONIC, 0, &length, NULL));
  SHOW_SLEEP (poll (NULL, 0, 10));
  SHOW_SLEEP (ppoll (NULL, 0, &length, &none));
  SHOW_SLEEP (select (0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = 10000 }));
  SHOW_SLEEP (pselect (0, NULL, NULL, NULL, &length, &none));
  SHOW_SLEEP (epoll_wait (epoll, &event, 1, 10));
  SHOW_SLEEP (epoll_pwait (epoll, &event, 1, 10, &none));
  SHOW_SLEEP (sigtimedwait (&user, NULL, &length));

  /* A signal that it handles still ends them. */
  sigaction (SIGALRM, &(struct sigaction){ .sa_handler = on_urgent }, NULL);
  ualarm (20000, 20000);
  SHOW_SLEEP (sleep (100) > 0);
  printf ("%d %d\n", pause (), sigsuspend (&none));
  ualarm (0, 0);
  is_awake = 1;
  pthread_join (waker, NULL);
  host_work ();
  return n_calls < 3;
}

const HostMode host_signal_modes[] = {
  { "stray", run_stray },     { "flags", run_flags },
  { "wake", run_wake },       { "show-mask", run_show_mask },
  { "blocked", run_blocked }, { "wait", run_wait },
  { "ignored", run_ignored }, { NULL },
};
