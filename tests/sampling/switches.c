/* Programs that do little but switch threads, fault or allocate:
 * `switches rally|faults|blocks|relay COUNT`. */
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define N_PAGES 500

static int sockets[2];
static long count;

/* Prints the thread's id and its own CPU time in microseconds. */
NOT_INLINED static void *
rally (void *data)
{
  int fd = *(int *) data;
  char ball = 0;

  for (long i = 0; i < count; i++)
    if ((fd == sockets[0] && write (fd, &ball, 1) != 1) || read (fd, &ball, 1) != 1
        || (fd == sockets[1] && write (fd, &ball, 1) != 1))
      exit (1);
  printf ("%d %ld\n", gettid (), cpu_time_us ());
  return NULL;
}

NOT_INLINED static int
run_rally (void)
{
  pthread_t threads[2];

  if (socketpair (AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
    return 1;
  for (int i = 0; i < 2; i++)
    pthread_create (&threads[i], NULL, rally, &sockets[i]);
  for (int i = 0; i < 2; i++)
    pthread_join (threads[i], NULL);
  return 0;
}

NOT_INLINED static void
quickly (volatile char *pages, long page_size)
{
  for (long i = 0; i < N_PAGES; i++)
    pages[i * page_size] = 1;
}

NOT_INLINED static void
slowly (volatile char *pages, long page_size)
{
  for (long i = 0; i < N_PAGES; i++)
    {
      pages[i * page_size] = 1;
      take_steps (5000);
    }
}

/* Both functions take N_PAGES faults in each round. */
static int
run_faults (void)
{
  size_t size = (size_t) N_PAGES * getpagesize ();
  char *pages = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  madvise (pages, size, MADV_NOHUGEPAGE);
  for (long i = 0; i < 2 * count; i++)
    {
      (i % 2 == 0 ? quickly : slowly) (pages, getpagesize ());
      madvise (pages, size, MADV_DONTNEED);
    }
  return 0;
}

static void *volatile block;

NOT_INLINED static void
allocate_small (void)
{
  block = malloc (16);
  free (block);
}

NOT_INLINED static void
allocate_large (void)
{
  block = malloc (48);
  free (block);
}

static int
run_blocks (void)
{
  for (long i = 0; i < count; i++)
    {
      allocate_small ();
      allocate_large ();
    }
  return 0;
}

static void *
allocate_some (void *data)
{
  for (int i = 0; i < 100; i++)
    allocate_large ();
  take_steps (20000);
  return NULL;
}

static int
run_relay (void)
{
  pthread_t thread;

  for (long i = 0; i < count; i++)
    if (pthread_create (&thread, NULL, allocate_some, NULL) != 0
        || pthread_join (thread, NULL) != 0)
      return 1;
  return 0;
}

int
main (int argc, char **argv)
{
  if (argc != 3)
    return 99;
  count = strtol (argv[2], NULL, 10);
  if (strcmp (argv[1], "blocks") == 0)
    return run_blocks ();
  if (strcmp (argv[1], "relay") == 0)
    return run_relay ();
  return strcmp (argv[1], "rally") == 0 ? run_rally () : run_faults ();
}
