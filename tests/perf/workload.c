/* `workload touch N` faults N pages in itself and N in a child.
 * `workload refuse ERRNO COMMAND…` runs a command for which perf_event_open fails. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int
touch (size_t n_pages)
{
  size_t size = n_pages * getpagesize ();
  pid_t child = fork ();
  char *memory = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  madvise (memory, size, MADV_NOHUGEPAGE);
  memset (memory, 1, size);
  return child > 0 && waitpid (child, NULL, 0) != child;
}

static int
refuse (unsigned int error, char **command)
{
  struct sock_filter filter[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = { sizeof filter / sizeof *filter, filter };

  if (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
      && prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
    execv (command[0], command);
  return 99;
}

int
main (int argc, char **argv)
{
  unsigned long number = argc > 2 ? strtoul (argv[2], NULL, 10) : 0;

  return argc > 3 ? refuse (number, argv + 3) : touch (number);
}
