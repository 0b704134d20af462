/* Allocates from stacks that are hard to walk. */
#include "workload.h"

#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

typedef void Letter (unsigned word, unsigned rest);

static void *volatile kept;
static Letter letter_0, letter_1, letter_2, letter_3;
static Letter *const letters[] = { letter_0, letter_1, letter_2, letter_3 };

/* The digits of @word in base 4, from the lowest to below its leading 1, name the functions that
 * lead to a block of that size. */
static inline __attribute__ ((always_inline)) void
go_on (unsigned word, unsigned rest)
{
  if (rest == 1)
    free (malloc (word));
  else
    letters[rest % 4](word, rest / 4);
}

/* Two have frames of one size, so that only a return address tells their stacks apart. */
PLACE void
letter_0 (unsigned word, unsigned rest)
{
  go_on (word, rest);
  kept = NULL;
}

PLACE void
letter_1 (unsigned word, unsigned rest)
{
  go_on (word, rest);
  kept = NULL;
}

PLACE void
letter_2 (unsigned word, unsigned rest)
{
  kept = alloca (16 * (size_t) (1 + word % 5));
  go_on (word, rest);
  kept = NULL;
}

/* GCC finds the caller of this one through memory. */
PLACE void
letter_3 (unsigned word, unsigned rest)
{
  _Alignas(64) char aligned[64];

  kept = aligned;
  kept = alloca (1 + word % 40);
  go_on (word, rest);
  kept = NULL;
}

void
workload_spell (void)
{
  unsigned seed = 1, word = 0;

  for (int i = 0; i < 20000; i++)
    {
      unsigned n_bits = 2 * (4 + rand_r (&seed) % 3);

      /* Most differ from the last in one letter. */
      word ^= (rand_r (&seed) % 4) << 2 * (rand_r (&seed) % 6);
      go_on (1U << n_bits | (word & ((1U << n_bits) - 1)),
             1U << n_bits | (word & ((1U << n_bits) - 1)));
    }
}

PLACE void
recurse (int depth, size_t size)
{
  if (depth == 0)
    kept = malloc (size);
  else
    recurse (depth - 1, size);
}

PLACE void
in_handler (int number)
{
  kept = malloc (3); /* NOLINT(*signal-handler,cert-*) */
}

PLACE void
in_fiber (void)
{
  kept = malloc (4);
}

PLACE int
in_callback (const void *a, const void *b)
{
  kept = malloc (5);
  return 0;
}

/* Its frame pointer, with no rules beside it, leads to a page that cannot be read. */
#if defined(__x86_64__)
void call_without_rules (void (*function) (void), void *frame_pointer);
__asm__(".text\ncall_without_rules: push %rbp; mov %rsi, %rbp; call *%rdi; pop %rbp; ret");
#else
#define call_without_rules(function, frame_pointer) function ()
#endif

PLACE void
under_no_rules (void)
{
  kept = malloc (6);
}

void
workload_odd_stacks (void)
{
  size_t page = sysconf (_SC_PAGESIZE);
  char *room = alloca (10 * page), *stack = room + page - (uintptr_t) room % page;
  ucontext_t back, fiber;

  recurse (1500, 1);
  recurse (3000, 2);
  signal (SIGUSR1, in_handler);
  raise (SIGUSR1);
  qsort ((int[]){ 1, 2 }, 2, sizeof (int), in_callback);

  /* The guard is within the thread's stack, which earlier walks found readable. */
  CHECK (mprotect (stack + 8 * page, page, PROT_NONE) == 0 && getcontext (&fiber) == 0);
  fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = 8 * page };
  fiber.uc_link = &back;
  makecontext (&fiber, in_fiber, 0);
  swapcontext (&back, &fiber);
  call_without_rules (under_no_rules, stack + 8 * page);
  mprotect (stack + 8 * page, page, PROT_READ | PROT_WRITE);
}
