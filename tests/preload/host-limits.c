/* Hosts that bind themselves. The kernel's headers are not used, since musl-gcc does not see them.
 */
#include "host.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum
{
  STRICT_MODE = 1,
  SET_FILTER = 1,
  LOAD_WORD = 0x20,
  JUMP_IF_EQUAL = 0x15,
  RETURN = 6
};

static int
run_mlockall (char **words)
{
  uint32_t header[2] = { 0x20080522 }, no_powers[6] = { 0 };
  struct rlimit limit;

  syscall (SYS_capset, header, no_powers);
  getrlimit (RLIMIT_MEMLOCK, &limit);
  limit.rlim_cur = limit.rlim_max < 8 << 20 ? limit.rlim_max : 8 << 20;
  setrlimit (RLIMIT_MEMLOCK, &limit);
  printf ("locked: %d\n", mlockall (MCL_CURRENT | MCL_FUTURE) == 0);
  host_spin ();
  return 0;
}

static int
run_address_space (char **words)
{
  void *volatile block;

  setrlimit (RLIMIT_AS, &(struct rlimit){ 32 << 20, 32 << 20 });
  block = malloc (16 << 20);
  printf ("allocated: %d\n", block != NULL);
  free (block);
  return 0;
}

/* Only read, write and exit are left, so it cannot read a clock. */
static int
run_strict (char **words)
{
  printf ("confined: %d\n", prctl (PR_SET_SECCOMP, (long) STRICT_MODE, 0L, 0L, 0L) == 0);
  for (volatile int i = 0; i < 40000000; i++)
    continue;
  return syscall (SYS_exit, 0);
}

static void *
work (void *data)
{
  host_work ();
  return NULL;
}

/* Is killed for what a sampler would do. It goes on with a thread and with the words as a command.
 */
static int
run_filter (char **words)
{
  struct
  {
    uint16_t code;
    uint8_t if_true, if_false;
    uint32_t operand;
  } steps[] = {
    { LOAD_WORD },
    { JUMP_IF_EQUAL, 4, 0, SYS_timer_create },
    { JUMP_IF_EQUAL, 3, 0, SYS_timer_delete },
    { JUMP_IF_EQUAL, 2, 0, SYS_sigaltstack },
    { JUMP_IF_EQUAL, 1, 0, SYS_process_vm_readv },
    { RETURN, 0, 0, 0x7fff0000 },
    { RETURN, 0, 0, 0x80000000 },
  };
  struct
  {
    unsigned short n_steps;
    void *steps;
  } program = { sizeof steps / sizeof *steps, steps };

  prctl (PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
  printf ("confined: %d\n", syscall (SYS_seccomp, SET_FILTER, 0, &program) == 0);
  host_work ();
  host_in_thread (work, NULL);
  return words[0] != NULL ? execv (words[0], words) : execl (words[-2], "host", NULL);
}

const HostMode host_limit_modes[] = {
  { "mlockall", run_mlockall },
  { "address-space", run_address_space },
  { "strict", run_strict },
  { "filter", run_filter },
  { NULL },
};
