/* Runs code from unusual places. The first argument says which. */
#define _GNU_SOURCE
#include "spin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <ucontext.h>
#include <unistd.h>

/* It starts a page of any size. */
__attribute__ ((noinline, section ("movable"), aligned (65536))) static void
moved (void)
{
  spin ();
}

static int
move_text (void)
{
  size_t page = sysconf (_SC_PAGESIZE);
  char *copy = mmap (NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  memcpy (copy, moved, page);
  if (mremap (copy, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, moved) == MAP_FAILED
      || mprotect (moved, page, PROT_READ | PROT_EXEC) != 0)
    return 1;
  moved ();
  return 0;
}

__attribute__ ((noinline)) static void
fiber (void)
{
  spin ();
}

static int
run_fiber (void)
{
  static char stack[1 << 18];
  static ucontext_t home, away;

  getcontext (&away);
  away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
  away.uc_link = &home;
  makecontext (&away, fiber, 0);
  return swapcontext (&home, &away);
}

/* Loads a copy of busy.so that has no path, and closes its descriptor unless @keeps_it. */
static int
load_copy (int fd, int keeps_it)
{
  void (*descend) (int);
  char path[64];

  sendfile (fd, open ("busy.so", O_RDONLY), NULL, 1 << 24);
  snprintf (path, sizeof path, "/proc/self/fd/%d", fd);
  descend = (void (*) (int)) dlsym (dlopen (path, RTLD_NOW), "descend");
  if (!keeps_it)
    close (fd);
  for (int i = 0; i < 3; i++)
    descend (0);
  return 0;
}

int
main (int argc, char **argv)
{
  int fd = open ("gone.so", O_RDWR | O_CREAT, 0700);

  unlink ("gone.so");
  if (strcmp (argv[1], "moved") == 0)
    sink = move_text ();
  else if (strcmp (argv[1], "fiber") == 0)
    sink = run_fiber ();
  else if (strcmp (argv[1], "memfd") == 0)
    sink = load_copy (memfd_create ("plugin", 0), 1);
  else
    sink = load_copy (fd, 0);
  return (int) sink;
}
