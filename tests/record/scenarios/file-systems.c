/* Stands in for file systems that a test machine lacks.
 *
 *   file-systems flushes [no-statx]       records, and prints how often NFS would have flushed
 *   file-systems ENODEV|EINVAL COMMAND…   runs a command whose shared mappings fail so */
#include "scenario.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define SKIP_STATUS 77
#define N_SECTIONS 200000

#if HAS_GLIBC(33)
/* The linker's --wrap sends the recorder's calls here. */
int count_fstat (int fd, struct stat *status) __asm__("__wrap_fstat64");
int real_fstat (int fd, struct stat *status) __asm__("__real_fstat64");
int count_statx (int fd, const char *path, int flags, unsigned mask,
                 struct statx *status) __asm__("__wrap_statx");

static unsigned n_flushes;
static bool refuses_statx;

/* NFS writes a file's changed pages to the server before it tells the file's times. */
int
count_fstat (int fd, struct stat *status)
{
  n_flushes++;
  return real_fstat (fd, status);
}

int
count_statx (int fd, const char *path, int flags, unsigned mask, struct statx *status)
{
  if (refuses_statx)
    {
      errno = EPERM;
      return -1;
    }
  n_flushes += (mask & (STATX_CTIME | STATX_MTIME)) != 0 && !(flags & AT_STATX_DONT_SYNC);
  return syscall (SYS_statx, fd, path, flags, mask, status);
}

static int
print_flushes (bool has_statx)
{
  refuses_statx = !has_statx;
  n_flushes = 0;
  for (int i = 0; i < N_SECTIONS; i++)
    {
      CPROF_SECTION ("tick");
    }
  printf ("%u\n", n_flushes);
  return 0;
}
#else
static int
print_flushes (bool has_statx)
{
  fputs ("this libc has no fstat64() to stand in for", stderr);
  return SKIP_STATUS;
}
#endif

static int
run_without_shared_mappings (int cause, char **command)
{
  struct sock_filter filter[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3),
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, args[3])),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, MAP_SHARED | MAP_FIXED, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ERRNO | cause),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = { sizeof filter / sizeof *filter, filter };

  if (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
      || prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    {
      fputs ("there is no seccomp", stderr);
      return SKIP_STATUS;
    }
  execvp (command[0], command);
  perror (command[0]);
  return 1;
}

int
main (int argc, char **argv)
{
  if (strcmp (argv[1], "flushes") != 0)
    return run_without_shared_mappings (strcmp (argv[1], "EINVAL") == 0 ? EINVAL : ENODEV,
                                        argv + 2);
  return print_flushes (argc == 2);
}
