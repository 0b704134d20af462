/* Chooses a scenario, and has what they share. */
#include "program.h"

#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

void
sleep_ms (long ms)
{
  struct timespec left = { ms / 1000, ms % 1000 * 1000000 };

  while (nanosleep (&left, &left) != 0)
    continue;
}

pthread_t
start_thread (void *(*function) (void *), void *data)
{
  pthread_t thread;

  if (pthread_create (&thread, NULL, function, data) != 0)
    abort ();
  return thread;
}

static bool
sleeps_on (const char *path, const void *object, size_t size)
{
  FILE *file = fopen (path, "r");
  char line[256] = "", *rest;

  if (file == NULL)
    return false;
  if (fgets (line, sizeof line, file) == NULL)
    line[0] = '\0';
  fclose (file);
  return strtol (line, &rest, 10) == SYS_futex
         && strtoull (rest, NULL, 16) - (uintptr_t) object < size;
}

void
await_sleeper (const void *object, size_t size)
{
  for (bool is_found = false; !is_found; sleep_ms (1))
    {
      glob_t paths = { 0 };

      glob ("/proc/self/task/*/syscall", 0, NULL, &paths);
      for (size_t i = 0; i < paths.gl_pathc; i++)
        is_found |= sleeps_on (paths.gl_pathv[i], object, size);
      globfree (&paths);
    }
}

int
main (int argc, char **argv)
{
  if (argc < 2)
    return 2;
  if (strcmp (argv[1], "meanings") == 0)
    run_meanings ();
  else if (strcmp (argv[1], "contention") == 0)
    run_contention ();
  else if (strcmp (argv[1], "crowd") == 0)
    run_crowd ();
  else
    run_pipeline (argv + 1);
  return 0;
}
