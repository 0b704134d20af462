/* Control flow that does not nest: signals, jumps, stray ends, and a clock that steps back. */
#include "scenario.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#define N_SIGNALS 300

static sigjmp_buf target;
static volatile sig_atomic_t n_signals;

static void
set_timer (void (*handler) (int), int interval_us)
{
  struct itimerval timer = { { 0, interval_us }, { 0, interval_us } };

  CHECK (sigaction (SIGALRM, &(struct sigaction){ .sa_handler = handler }, NULL) == 0);
  CHECK (setitimer (ITIMER_REAL, &timer, NULL) == 0);
}

static void
record_in_handler (int number)
{
  CPROF_SECTION ("handler");

  n_signals++;
}

/* Prints how many ticks and how many handlers there were. */
SCENARIO (signals)
{
  long n_ticks = 0;

  set_timer (record_in_handler, is_emulated () || HAS_TSAN ? 1000 : 100);
  for (; n_signals < N_SIGNALS; n_ticks++)
    tick (1);
  set_timer (SIG_IGN, 0);
  printf ("%ld %d", n_ticks, n_signals);
}

SCENARIO (quiet_signal)
{
  CPROF_SECTION ("interrupted");

  CHECK (sigaction (SIGUSR1, &(struct sigaction){ .sa_handler = record_in_handler }, NULL) == 0);
  raise (SIGUSR1);
}

static void
jump_from_handler (int number)
{
  n_signals++;
  siglongjmp (target, 1);
}

/* Most of the jumps leave the recorder in the middle of an event. */
SCENARIO (signal_jumps)
{
  if (HAS_TSAN)
    skip ("ThreadSanitizer delays signals");
  {
    CPROF_SECTION ("outer");

    if (sigsetjmp (target, 1) == 0)
      set_timer (jump_from_handler, 500);
    while (n_signals < N_SIGNALS / 3)
      tick (1);
    set_timer (SIG_IGN, 0);
  }
  CPROF_BEGIN ("after");
  CPROF_END ();
}

static void
exit_from_handler (int number)
{
  exit (0);
}

SCENARIO (signal_exit)
{
  tick (1);
  set_timer (exit_from_handler, 5000);
  for (;;)
    tick (1);
}

static NOINLINE void
jumper (void)
{
  CPROF_SECTION ("inner");

  siglongjmp (target, 1);
}

static NOINLINE void
request (void)
{
  CPROF_SECTION ("request");

  jumper ();
}

SCENARIO (jump_in_section)
{
  {
    CPROF_SECTION ("outer");

    if (sigsetjmp (target, 0) == 0)
      request ();
  }
  CPROF_BEGIN ("by hand");
  if (sigsetjmp (target, 0) == 0)
    request ();
  CPROF_END ();
  tick (1);
}

/* No enclosing section ends here, to close those that were left. */
SCENARIO (jump_in_loop)
{
  if (HAS_ASAN)
    skip ("AddressSanitizer may keep variables off the stack");
  for (volatile int i = 0; i < 3; i++)
    if (sigsetjmp (target, 0) == 0)
      request ();
  CPROF_BEGIN ("after");
  CPROF_END ();
}

static NOINLINE void
jump_far_down (void)
{
  volatile char room[1024 * 1024];

  for (size_t i = sizeof room; i > 0; i--)
    room[i - 1] = 0;
  scenario_jump_in_loop (NULL);
  CHECK (room[0] == 0);
}

/* The second round is on a part of the stack that did not exist during the first. */
SCENARIO (jump_in_grown_stack)
{
  scenario_jump_in_loop (NULL);
  jump_far_down ();
}

#ifdef __GLIBC__
static ucontext_t caller_context, coroutine_context;

static void
coroutine (void)
{
  CPROF_SECTION ("coroutine");

  swapcontext (&coroutine_context, &caller_context);
}

/* A section on a lower stack must not be taken for one that a jump has left. */
SCENARIO (coroutine)
{
  static char stack[256 * 1024];

  if (HAS_SANITIZER)
    skip ("sanitizers do not follow swapcontext");
  getcontext (&coroutine_context);
  coroutine_context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
  coroutine_context.uc_link = &caller_context;
  makecontext (&coroutine_context, coroutine, 0);
  swapcontext (&caller_context, &coroutine_context);
  tick (1);
  swapcontext (&caller_context, &coroutine_context);
}
#else
SCENARIO (coroutine) { skip ("this libc has no swapcontext"); }
#endif

SCENARIO (stray_ends)
{
  CPROF_END ();
  {
    CPROF_SECTION ("scope");

    CPROF_END ();
    tick (1);
    CPROF_BEGIN ("never ended");
  }
  cprof_async_end ("never begun", 1);
  tick (1);
}

SCENARIO (deep)
{
  long depth = strtol (argument, NULL, 10);

  for (long i = 0; i < depth; i++)
    CPROF_BEGIN ("level");
  tick (300000);
  for (long i = 0; i < depth; i++)
    CPROF_END ();
  CPROF_BEGIN ("after");
  CPROF_END ();
}

#if !HAS_SANITIZER
static int64_t setback_s;

/* Takes the place of libc's, for the recorder too. */
int stepping_clock (clockid_t id, struct timespec *now) __asm__("clock_gettime");

int
stepping_clock (clockid_t id, struct timespec *now)
{
  static int (*real) (clockid_t, struct timespec *);
  int result;

  if (real == NULL)
    real = (int (*) (clockid_t, struct timespec *)) dlsym (RTLD_NEXT, "clock_gettime");
  result = real (id, now);
  now->tv_sec -= setback_s;
  return result;
}
#endif

SCENARIO (clock_steps_back)
{
#if HAS_SANITIZER
  skip ("sanitizers replace clock_gettime");
#else
  CPROF_SECTION ("outer");

  for (int i = 0; i < 6; i++)
    {
      CPROF_SECTION ("step");

      tick (1000);
      setback_s = i % 2 == 0 ? 5 : 0;
      usleep (3000);
    }
#endif
}
