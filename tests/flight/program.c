/* Programs that never stop making new stacks, threads and processes. `program MODE N` */
#include "cprof.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DEPTH 24
#define N_CODED_TURNS 10

static void *volatile block;
static volatile int n_returns;

static void descend (uint64_t path, int depth, size_t size);

__attribute__ ((noinline)) static void
turn_left (uint64_t path, int depth, size_t size)
{
  descend (path, depth, size);
  n_returns++;
}

__attribute__ ((noinline)) static void
turn_right (uint64_t path, int depth, size_t size)
{
  descend (path, depth, size);
  n_returns--;
}

__attribute__ ((noinline)) static void
descend (uint64_t path, int depth, size_t size)
{
  if (depth > 0)
    (path >> (depth - 1) & 1 ? turn_right : turn_left) (path, depth - 1, size);
  else
    {
      block = malloc (size);
      free (block);
    }
  n_returns++;
}

/* Allocates under a random stack each time. The size, less 1, has the innermost turns as bits. */
static void
run_stacks (long n)
{
  uint64_t path = 88172645463325252;

  for (long i = 0; i < n; i++)
    {
      path ^= path << 13;
      path ^= path >> 7;
      path ^= path << 17;
      descend (path, DEPTH, 1 + path % (1 << N_CODED_TURNS));
    }
}

static void *
serve (void *number)
{
  char name[32];

  CPROF_SECTION ("request");
  snprintf (name, sizeof name, "worker %ld", *(long *) number);
  cprof_set_thread_name (name);
  return NULL;
}

static void
run_threads (long n)
{
  for (long i = 1; i <= n; i++)
    {
      pthread_t thread;

      if (pthread_create (&thread, NULL, serve, &i) != 0 || pthread_join (thread, NULL) != 0)
        exit (1);
    }
}

static void
in_child (void (*run) (long), long argument)
{
  pid_t child = fork ();

  if (child == 0)
    {
      run (argument);
      _exit (0);
    }
  if (child < 0 || waitpid (child, NULL, 0) != child)
    exit (1);
}

static void
serve_one (long number)
{
  serve (&number);
}

static void
run_forks (long n)
{
  for (long i = 1; i <= n; i++)
    in_child (serve_one, i);
}

static void
nap_ms (long ms)
{
  nanosleep (&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

static void
frame (long ms)
{
  CPROF_SECTION ("frame");
  if (ms > 0)
    nap_ms (ms);
}

/* Each line of input is the length of a frame in milliseconds. */
static void
run_frames (long unused)
{
  char line[32];

  while (fgets (line, sizeof line, stdin) != NULL)
    frame (strtol (line, NULL, 10));
}

static int parent_pipe[2];

/* Uses a section that its parent defined, once that has died and its names are overwritten. */
static void
start_daemon (long n)
{
  char byte = 0;

  frame (0);
  if (fork () != 0)
    return;
  run_forks (n);
  frame (0);
  _exit (write (parent_pipe[1], &byte, 1) != 1);
}

static void
run_daemon (long n)
{
  char byte;

  run_forks (n);
  if (pipe (parent_pipe) != 0)
    exit (1);
  in_child (start_daemon, n);
  close (parent_pipe[1]);
  if (read (parent_pipe[0], &byte, 1) != 1)
    exit (1);
}

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void *
wait_at_gate (void *unused)
{
  pthread_mutex_lock (&gate);
  pthread_mutex_unlock (&gate);
  return NULL;
}

/* One thread waits for a lock all along. */
static void
run_held (long n)
{
  pthread_t thread;

  pthread_mutex_lock (&gate);
  if (pthread_create (&thread, NULL, wait_at_gate, NULL) != 0)
    exit (1);
  run_stacks (n);
  pthread_mutex_unlock (&gate);
  pthread_join (thread, NULL);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) (long n);
  } modes[] = {
    { "stacks", run_stacks }, { "threads", run_threads }, { "forks", run_forks },
    { "daemon", run_daemon }, { "frames", run_frames },   { "held", run_held },
  };

  for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
    if (strcmp (argv[1], modes[i].name) == 0)
      {
        modes[i].run (argc > 2 ? strtol (argv[2], NULL, 10) : 0);
        return 0;
      }
  return 2;
}
