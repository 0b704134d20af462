/* Hosts with small or unusual stacks. */
#include "host.h"

#include <alloca.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define CANARY_BYTES 16384

static unsigned char arena[CANARY_BYTES + 65536] __attribute__ ((aligned (64)));

static char *
stack_above_canary (void)
{
  memset (arena, 0x5a, sizeof arena);
  return (char *) arena + CANARY_BYTES;
}

static int
count_damage (void)
{
  int n_damaged = 0;

  for (size_t i = 0; i < CANARY_BYTES; i++)
    n_damaged += arena[i] != 0x5a;
  printf ("%d bytes damaged\n", n_damaged);
  return n_damaged != 0;
}

/* musl has no fibers. */
#ifdef __GLIBC__
static void
spin_in_fiber (void *stack, size_t size)
{
  static ucontext_t home, fiber;

  getcontext (&fiber);
  fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
  fiber.uc_link = &home;
  makecontext (&fiber, host_spin, 0);
  swapcontext (&home, &fiber);
}

static int
run_fiber (char **words)
{
  spin_in_fiber (stack_above_canary (), 1024);
  return count_damage ();
}

/* The fiber's stack is carved out of the thread's own, below a guard page. */
static int
run_guard (char **words)
{
  size_t page = getpagesize ();
  char *stack = (char *) (((uintptr_t) alloca (4 * page) + page - 1) & ~(page - 1));

  mprotect (stack + 2 * page, page, PROT_NONE);
  spin_in_fiber (stack, 2 * page);
  return mprotect (stack + 2 * page, page, PROT_READ | PROT_WRITE);
}
#endif

static void *
spin_at_the_bottom (void *bottom)
{
  volatile char *rest = alloca ((char *) __builtin_frame_address (0) - (char *) bottom - 1024);

  rest[0] = 1;
  host_spin ();
  return NULL;
}

static int
run_small_thread (char **words)
{
  size_t size = PTHREAD_STACK_MIN;
  char *stack = mmap (NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_t attributes;
  pthread_t thread;

  mprotect (stack, size, PROT_NONE);
  pthread_attr_init (&attributes);
  pthread_attr_setstack (&attributes, stack + size, size);
  return pthread_create (&thread, &attributes, spin_at_the_bottom, stack + size) != 0
         || pthread_join (thread, NULL) != 0;
}

static void
on_signal_stack (int number)
{
  sigset_t none;

  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
  spin_at_the_bottom (arena + CANARY_BYTES);
}

/* Its handler all but fills the signal stack. */
static int
run_signal_stack (char **words)
{
  stack_t stack = { .ss_sp = stack_above_canary (), .ss_size = 32768 }, old;
  struct sigaction action = { .sa_handler = on_signal_stack, .sa_flags = SA_ONSTACK };

  sigaltstack (&stack, &old);
  printf ("flags %d, size %zu\n", old.ss_flags, old.ss_size);
  sigaction (SIGUSR1, &action, NULL);
  sigaction (SIGUSR1, NULL, &action);
  printf ("blocks SIGURG: %d\n", sigismember (&action.sa_mask, SIGURG));
  raise (SIGUSR1);
  host_work ();

  sigaltstack (&(stack_t){ .ss_flags = SS_DISABLE }, &old);
  printf ("was its own: %d\n", old.ss_sp == stack.ss_sp);
  return count_damage ();
}

/* The least that the kernel takes, which is too little for a signal on most CPUs. */
static int
run_tiny_signal_stack (char **words)
{
  stack_t stack = { .ss_sp = stack_above_canary (), .ss_size = 2048 };

  while (sigaltstack (&stack, NULL) != 0)
    stack.ss_size += 512;
  host_work ();
  return count_damage ();
}

#ifdef __x86_64__
static sigjmp_buf way_out;

static void
use_a_deep_stack (int number, siginfo_t *info, void *context)
{
  volatile char room[1 << 20];

  for (size_t i = sizeof room; i > 0; i -= 1024)
    room[i - 1] = 1;
  if (number == SIGUSR1)
    raise (SIGUSR2);
  printf ("signal %d %d, in %d\n", number, info->si_signo,
          sigismember (&((ucontext_t *) context)->uc_sigmask, SIGUSR1));
  if (number == SIGHUP)
    siglongjmp (way_out, 1);
}

static void *
raise_deep_signals (void *data)
{
  /* The rounding mode is among the registers that the handler's return restores. */
  unsigned mode = __builtin_ia32_stmxcsr ();

  __builtin_ia32_ldmxcsr (mode | 0x6000);
  if (sigsetjmp (way_out, 1) == 0)
    {
      raise (SIGUSR1);
      printf ("rounding %x\n", __builtin_ia32_stmxcsr () & 0x6000);
      raise (SIGHUP);
    }
  __builtin_ia32_ldmxcsr (mode);
  host_work ();
  return NULL;
}

/* Its handlers ask for a signal stack, but no thread has one. */
static int
run_no_signal_stack (char **words)
{
  struct sigaction action = { .sa_sigaction = use_a_deep_stack,
                              .sa_flags = SA_ONSTACK | SA_SIGINFO },
                   old;

  sigaction (SIGUSR1, &action, NULL);
  sigaction (SIGUSR2, &action, NULL);
  sigaction (SIGHUP, &action, NULL);
  raise_deep_signals (NULL);
  host_in_thread (raise_deep_signals, NULL);
  sigaction (SIGUSR1, NULL, &old);
  return old.sa_sigaction != use_a_deep_stack || signal (SIGUSR2, SIG_DFL) != action.sa_handler;
}
#endif

const HostMode host_stack_modes[] = {
#ifdef __GLIBC__
  { "fiber", run_fiber },
  { "guard", run_guard },
#endif
  { "small-thread", run_small_thread },
  { "signal-stack", run_signal_stack },
  { "tiny-signal-stack", run_tiny_signal_stack },
#ifdef __x86_64__
  { "no-signal-stack", run_no_signal_stack },
#endif
  { NULL },
};
