/* Interrupts itself at random places, and writes its registers and stack to the file that it is
 * given. It is linked statically, for x86-64 or for AArch64, where it can run under qemu. */
#include "snapshots.h"

#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define NOT_INLINED __attribute__ ((noinline))

/* Neither has call-frame rules. The first calls its argument from a frame with a record, and on
 * AArch64 with room above that. The second returns from a signal handler. */
void bare_call (void (*function) (void));
void bare_sigreturn (void);
#ifdef __x86_64__
__asm__(".text\n.p2align 7\n.skip 128\n"
        "bare_call: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
        "nop; bare_sigreturn: mov $15, %rax; syscall; nop\n");
#else
__asm__(".text\n.p2align 7\n.skip 128\n"
        "bare_call: stp x29, x30, [sp, -64]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 64; ret\n"
        "nop; bare_sigreturn: mov x8, 139; svc 0; nop\n");
#endif

static Snapshot snapshots[N_SNAPSHOTS];
static volatile int n_snapshots;
static volatile uint64_t pending_beyond, beyond_bare, in_handler, sink;
static char *stack_top;

static void
on_timer (int number, siginfo_t *info, void *data)
{
  const mcontext_t *context = &((ucontext_t *) data)->uc_mcontext;
  Snapshot *snapshot = &snapshots[n_snapshots];
  void *found[64];
  int n_found, first = 0;
  uint64_t pc, sp;

  if (n_snapshots == N_SNAPSHOTS)
    return;
#ifdef __x86_64__
  static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                               REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                               REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };

  for (int i = 0; i < 17; i++)
    snapshot->registers[i] = context->gregs[order[i]];
  pc = context->gregs[REG_RIP];
  sp = context->gregs[REG_RSP];
#else
  memcpy (snapshot->registers, context->regs, sizeof context->regs);
  sp = snapshot->registers[31] = context->sp;
  pc = snapshot->registers[32] = context->pc;
#endif

  /* Halfway through bare code, nothing can tell where the caller is. */
  if (pc >= (uint64_t) bare_call && pc < (uint64_t) bare_sigreturn)
    return;

  n_found = backtrace (found, 64);
  while (first < n_found && (uint64_t) found[first] != pc)
    first++;
  snapshot->n_expected = n_found - first;
  memcpy (snapshot->expected, found + first, snapshot->n_expected * sizeof *found);
  snapshot->beyond_bare = beyond_bare;
  snapshot->in_handler = in_handler;
  snapshot->stack_size = (uint64_t) stack_top - sp;
  memcpy (snapshot->stack, (void *) sp, snapshot->stack_size);
  n_snapshots++;
}

static int
compare (const void *a, const void *b)
{
  return strcmp (a, b);
}

/* Its frame has a size that only a register knows. */
NOT_INLINED static void
work (void)
{
  size_t n_words = 40 + sink % 8;
  char (*words)[8] = __builtin_alloca (n_words * 8);

  for (int round = 0; round < 20; round++)
    {
      for (size_t i = 0; i < n_words; i++)
        snprintf (words[i], 8, "%zu", (i * 7919 + sink) % 1000);
      qsort (words, n_words, 8, compare);
      sink += words[0][0];
    }
}

/* On x86-64 gcc realigns its stack, and describes that with DWARF expressions. */
NOT_INLINED static void
work_realigned (void)
{
  volatile char aligned[64] __attribute__ ((aligned (64)));
  volatile char *more = __builtin_alloca (16 + sink % 16);

  aligned[0] = more[0] = 1;
  work ();
  sink += aligned[0];
}

NOT_INLINED static void
work_under_bare (void)
{
  beyond_bare = pending_beyond;
  work ();
  beyond_bare = 0;
}

NOT_INLINED static void
call_bare (void)
{
  pending_beyond = (uint64_t) __builtin_return_address (0);
  bare_call (work_under_bare);
  sink++;
}

static void
on_user_signal (int number)
{
  in_handler = 1;
  work ();
  in_handler = 0;
}

static int
note_code (struct dl_phdr_info *info, size_t size, void *data)
{
  for (int i = 0; i < info->dlpi_phnum; i++)
    if (info->dlpi_phdr[i].p_type == PT_LOAD && (info->dlpi_phdr[i].p_flags & PF_X))
      for (Snapshot *snapshot = snapshots; snapshot < snapshots + N_SNAPSHOTS; snapshot++)
        {
          snapshot->code_start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
          snapshot->code_size = info->dlpi_phdr[i].p_filesz;
          snapshot->code_offset = info->dlpi_phdr[i].p_offset;
        }
  return 1;
}

int
main (int argc, char **argv)
{
  /* As the kernel takes it: the handler, SA_RESTORER, the restorer and the mask. */
  uint64_t user_action[] = { (uint64_t) on_user_signal, 0x04000000, (uint64_t) bare_sigreturn, 0 };
  struct itimerval timer = { .it_value.tv_usec = 500 };
  FILE *out = fopen (argv[1], "w");
  void *unused;

  stack_top = (char *) argv;
  dl_iterate_phdr (note_code, NULL);
  backtrace (&unused, 1);
  syscall (SYS_rt_sigaction, SIGUSR1, user_action, NULL, 8);
  sigaction (SIGALRM, &(struct sigaction){ .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO },
             NULL);

  /* Each kind of work gets a third of the snapshots. */
  while (n_snapshots < N_SNAPSHOTS)
    {
      int number = n_snapshots;

      setitimer (ITIMER_REAL, &timer, NULL);
      for (int i = 0; i < 100 && n_snapshots == number; i++)
        if (number % 3 == 0)
          work_realigned ();
        else if (number % 3 == 1)
          call_bare ();
        else
          raise (SIGUSR1);
    }
  return out == NULL || fwrite (snapshots, sizeof snapshots, 1, out) != 1 || fclose (out) != 0;
}
