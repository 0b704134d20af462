/* A program that is easy to harm: `host MODE WORD…`. */
#include "host.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORK_NS 30000000

static long long
cpu_time_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

__attribute__ ((noinline)) void
host_spin (void)
{
  for (long long end_ns = cpu_time_ns () + WORK_NS; cpu_time_ns () < end_ns;)
    for (volatile int i = 0; i < 4000000; i++)
      continue;
}

void
host_work (void)
{
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  void *volatile block = malloc (1 << 20);

  pthread_mutex_lock (&lock);
  host_spin ();
  pthread_mutex_unlock (&lock);
  free (block);
}

void
host_in_thread (void *(*function) (void *), void *data)
{
  pthread_t thread;

  if (pthread_create (&thread, NULL, function, data) != 0 || pthread_join (thread, NULL) != 0)
    exit (90);
}

static void *
work (void *data)
{
  host_work ();
  return NULL;
}

int
main (int argc, char **argv)
{
  const HostMode *const lists[] = { host_stack_modes, host_signal_modes, host_limit_modes,
                                    host_child_modes };

  setvbuf (stdout, NULL, _IONBF, 0);
  if (argc == 1)
    {
      host_in_thread (work, NULL);
      puts ("worked");
      return 7;
    }
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    for (const HostMode *mode = lists[i]; mode->name != NULL; mode++)
      if (strcmp (argv[1], mode->name) == 0)
        return mode->run (argv + 2);
  return 99;
}
