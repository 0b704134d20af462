/* A program that does one turn of work, about 10 ms, for each byte of its input, and answers with
 * the wall and CPU time that it took: `paced STEPS EXCHANGES`. With no exchanges it only computes.
 * Otherwise two threads take turns through a socket, and compute for that many steps each time. It
 * keeps to one CPU, so that a second copy meets the same conditions. */
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static long n_steps;
static int sockets[2];

static double
read_clock_s (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

static void
compute (void)
{
  uint64_t state = 1;

  for (long i = 0; i < n_steps; i++)
    {
      state = (state ^ state >> 7) * UINT64_C (0x9e3779b97f4a7c15);
      __asm__ volatile("" : "+r"(state));
    }
}

static void *
answer (void *data)
{
  char ball;

  while (read (sockets[1], &ball, 1) == 1)
    {
      compute ();
      if (write (sockets[1], &ball, 1) != 1)
        break;
    }
  return NULL;
}

static void
keep_to_first_cpu (void)
{
  cpu_set_t cpus;
  int cpu = 0;

  sched_getaffinity (0, sizeof cpus, &cpus);
  while (!CPU_ISSET (cpu, &cpus))
    cpu++;
  CPU_ZERO (&cpus);
  CPU_SET (cpu, &cpus);
  sched_setaffinity (0, sizeof cpus, &cpus);
}

int
main (int argc, char **argv)
{
  pthread_t partner;
  long n_exchanges;
  char ball;

  if (argc != 3 || socketpair (AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
    return 2;
  n_steps = strtol (argv[1], NULL, 10);
  n_exchanges = strtol (argv[2], NULL, 10);
  keep_to_first_cpu ();
  if (n_exchanges > 0)
    pthread_create (&partner, NULL, answer, NULL);

  while (read (STDIN_FILENO, &ball, 1) == 1)
    {
      double times_s[] = { -read_clock_s (CLOCK_MONOTONIC),
                           -read_clock_s (CLOCK_PROCESS_CPUTIME_ID) };

      compute ();
      for (long i = 0; i < n_exchanges; i++)
        {
          if (write (sockets[0], &ball, 1) != 1 || read (sockets[0], &ball, 1) != 1)
            return 1;
          compute ();
        }
      times_s[0] += read_clock_s (CLOCK_MONOTONIC);
      times_s[1] += read_clock_s (CLOCK_PROCESS_CPUTIME_ID);
      if (write (STDOUT_FILENO, times_s, sizeof times_s) != sizeof times_s)
        return 1;
    }
  return 0;
}
