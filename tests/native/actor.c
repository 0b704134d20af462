/* Records what a script says. It takes the script as its argument, or line by line on standard
 * input, and then answers each line once it is done. A script is words such as "flat=1000". */
#include "cprof.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_WORKERS 3

static char *own_path;

static void
flat (long n)
{
  while (n-- > 0)
    {
      CPROF_SECTION ("flat");
    }
}

/* A reader that shows any other nesting has mixed up two chunks. */
static void
tree (long n)
{
  while (n-- > 0)
    {
      CPROF_SECTION ("trunk");
      for (int i = 0; i < 3; i++)
        {
          CPROF_SECTION ("branch");
          CPROF_SECTION ("leaf");
        }
    }
}

/* Long runs of plain edges, with notes and async sections that reach across them. */
static void *
work (void *data)
{
  CPROF_SECTION ("worker");

  for (long i = 0; i < 4; i++)
    {
      CPROF_SECTION ("phase");
      cprof_async_begin ("request", (uintptr_t) &i);
      tree (*(long *) data);
      cprof_annotate ("phase %ld", i);
      cprof_mark ("halfway");
      tree (*(long *) data);
      cprof_async_end ("request", (uintptr_t) &i);
    }
  return NULL;
}

static void
workers (long n)
{
  pthread_t threads[N_WORKERS];

  for (int i = 0; i < N_WORKERS; i++)
    if (pthread_create (&threads[i], NULL, work, &n) != 0)
      abort ();
  for (int i = 0; i < N_WORKERS; i++)
    pthread_join (threads[i], NULL);
}

static void *
live_briefly (void *data)
{
  cprof_set_thread_name ("brief");
  flat (1);
  return NULL;
}

static void
threads (long n)
{
  for (pthread_t thread; n-- > 0; pthread_join (thread, NULL))
    if (pthread_create (&thread, NULL, live_briefly, NULL) != 0)
      abort ();
}

static void
names (long n)
{
  char name[32];

  while (n-- > 0)
    {
      snprintf (name, sizeof name, "name %ld", n);
      cprof_async_begin (name, 1);
      cprof_async_end (name, 1);
    }
}

static void
open_sections (long n)
{
  while (n-- > 0)
    CPROF_BEGIN ("open");
}

static void
close_sections (long n)
{
  while (n-- > 0)
    CPROF_END ();
}

static void
fork_child (long n)
{
  pid_t child = fork ();

  if (child == 0)
    {
      flat (n);
      _exit (0);
    }
  waitpid (child, NULL, 0);
}

static void
exec_again (long n)
{
  execl (own_path, own_path, "tree=1", NULL);
  abort ();
}

static void
forever (long n)
{
  puts ("going");
  fflush (stdout);
  for (pid_t parent = getppid (); getppid () == parent;)
    tree (1000);
}

static void
die (long n)
{
  raise (SIGKILL);
}

static void
act (char *script)
{
  static const struct
  {
    const char *name;
    void (*run) (long n);
  } actions[] = {
    { "flat", flat },
    { "tree", tree },
    { "workers", workers },
    { "threads", threads },
    { "names", names },
    { "open", open_sections },
    { "close", close_sections },
    { "fork", fork_child },
    { "exec", exec_again },
    { "forever", forever },
    { "kill", die },
  };

  for (char *word = strtok (script, " \n"); word != NULL; word = strtok (NULL, " \n"))
    {
      const char *name = strsep (&word, "=");
      size_t i = 0;

      while (strcmp (name, actions[i].name) != 0)
        if (++i == sizeof actions / sizeof *actions)
          abort ();
      actions[i].run (word != NULL ? strtol (word, NULL, 10) : 1);
    }
}

int
main (int argc, char **argv)
{
  char line[256];

  own_path = argv[0];
  if (argc > 1)
    act (argv[1]);
  else
    while (fgets (line, sizeof line, stdin) != NULL)
      {
        act (line);
        puts ("done");
        fflush (stdout);
      }
  return 0;
}
