/* The workload's modes that make stacks hard to unwind. */
#include "workload.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Spends its time in the PLT and the vDSO. */
int
cprof_workload_stubs (char **words)
{
  volatile size_t sum = 0;
  struct timespec now;

  for (long end_us = cpu_time_us () + 200000; cpu_time_us () < end_us;)
    for (int i = 0; i < 2000; i++)
      {
        clock_gettime (CLOCK_MONOTONIC, &now);
        for (int j = 0; j < 8; j++)
          sum += strlen (*(char *volatile *) &words[-1]);
      }
  return sum == 0;
}

NOT_INLINED static void
in_handler (int number)
{
  spin (100); /* NOLINT(bugprone-signal-handler) */
}

int
cprof_workload_signal (char **words)
{
  sigaction (SIGUSR1, &(struct sigaction){ .sa_handler = in_handler }, NULL);
  return raise (SIGUSR1);
}

/* Takes pairs of a library and its function. Each lands where the last was unloaded from. */
int
cprof_workload_plugins (char **words)
{
  for (; *words != NULL; words += 2)
    {
      void *library = dlopen (words[0], RTLD_NOW);
      void (*work) (long) = library != NULL ? dlsym (library, words[1]) : NULL;

      if (work == NULL)
        return 1;
      work (100);
      dlclose (library);
    }
  return 0;
}

NOT_INLINED static void
called_from_jit (void)
{
  spin (100);
}

/* Makes a function that keeps a frame record and calls its argument, and prints the name of the
 * file in which it lists it. */
int
cprof_workload_jit (char **words)
{
#ifdef __x86_64__
  static const uint8_t code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
  static const uint32_t code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#endif
  char *page = mmap (NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char path[64];
  FILE *map;

  memcpy (page, code, sizeof code);
  __builtin___clear_cache (page, page + sizeof code);
  snprintf (path, sizeof path, "/tmp/perf-%d.map", getpid ());
  if (mprotect (page, 4096, PROT_READ | PROT_EXEC) != 0 || (map = fopen (path, "w")) == NULL)
    return 1;

  /* The line stays in the buffer until the code has run. */
  fprintf (map, "%lx %zx made at run time\n", (unsigned long) page, sizeof code);
  ((void (*) (void (*) (void))) page) (called_from_jit);
  fputs (path, stdout);
  return fclose (map);
}

NOT_INLINED static int
recurse (int depth)
{
  char filler[500] = "";

  /* Or the compiler would keep only the byte that is read. */
  __asm__ volatile("" : : "r"(filler) : "memory");
  if (depth == 0)
    spin (60);
  else
    recurse (depth - 1);
  return filler[0];
}

/* Each level takes about half a KiB. */
int
cprof_workload_deep (char **words)
{
  return recurse (strtol (words[0], NULL, 10));
}
