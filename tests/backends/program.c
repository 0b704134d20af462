/* Makes one of each kind of event, for a back end to pass on. */
#include "cprof.h"

#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static __attribute__ ((destructor)) void
record_late (void)
{
  CPROF_SECTION ("late");
}

/* A child has none of a back end's threads, and must still be able to exit. */
static int
run_child (char *program)
{
  pid_t child = fork ();
  int status;

  if (child == 0)
    {
      CPROF_SECTION ("child");

      if (program != NULL && setenv ("CPROF_BACKEND", "file", 1) == 0)
        execv (program, (char *[]){ program, "joined", NULL });
      exit (0);
    }
  return waitpid (child, &status, 0) != child || status != 0;
}

static sem_t has_begun;

/* Begins a section that it never ends. The thread's name says what it does then. */
static void *
leave_open (void *name)
{
  pthread_setname_np (pthread_self (), name);
  CPROF_BEGIN ("open");
  sem_post (&has_begun);
  while (strcmp (name, "blocks") == 0)
    pause ();
  while (strcmp (name, "works") == 0)
    {
      CPROF_SECTION ("step");
      usleep (1);
    }
  return NULL;
}

static int
exit_with_open_sections (void)
{
  static char names[][8] = { "blocks", "works", "returns" };
  pthread_t thread;

  sem_init (&has_begun, 0, 0);
  CPROF_BEGIN ("main");
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (pthread_create (&thread, NULL, leave_open, names[i]) != 0 || sem_wait (&has_begun) != 0)
      return 1;
  return pthread_join (thread, NULL);
}

static pthread_key_t key;

static void
record_in_destructor (void *unused)
{
  CPROF_SECTION ("destructor");
}

/* The thread's name says whether it records before its key's destructor does. */
static void *
set_key (void *name)
{
  pthread_setname_np (pthread_self (), name);
  pthread_setspecific (key, name);
  if (strcmp (name, "both") == 0)
    {
      CPROF_SECTION ("body");
    }
  return NULL;
}

static int
record_in_destructors (void)
{
  static char names[][8] = { "both", "late" };
  pthread_attr_t large;
  pthread_t thread;

  /* Too large for libc to keep for reuse, so a late write to the thread's own data crashes. */
  pthread_attr_init (&large);
  pthread_attr_setstacksize (&large, 64 << 20);
  pthread_key_create (&key, record_in_destructor);
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (pthread_create (&thread, &large, set_key, names[i]) != 0
        || pthread_join (thread, NULL) != 0)
      return 1;
  return 0;
}

static void *
outlive (void *main_thread)
{
  CPROF_SECTION ("outlive");

  cprof_set_thread_name ("last");
  pthread_join (*(pthread_t *) main_thread, NULL);
  /* Time for a back end to end the program too early. */
  usleep (150000);
  puts ("the last thread ends");
  return NULL;
}

static int
leave_main_first (void)
{
  static pthread_t main_thread;
  pthread_t thread;

  main_thread = pthread_self ();
  CPROF_BEGIN ("main");
  if (pthread_create (&thread, NULL, outlive, &main_thread) != 0)
    return 1;
  pthread_exit (NULL);
}

static void *
end_twice (void *unused)
{
  printf ("thread %d ended", (int) syscall (SYS_gettid));
  CPROF_END ();
  CPROF_END ();
  return NULL;
}

static int
end_on_another_thread (void)
{
  pthread_t thread;

  CPROF_BEGIN ("request");
  return pthread_create (&thread, NULL, end_twice, NULL) != 0 || pthread_join (thread, NULL) != 0;
}

/* More of them than Tracy's server can number, and then a longer one than its client can send. */
static int
use_many_names (void)
{
  static char name[70000];

  for (int i = 0; i <= 33000; i++)
    {
      if (i < 33000)
        sprintf (name, "name %d", i);
      else
        memset (name, 'x', sizeof name - 1);
      CPROF_SECTION_NAMED (name);
    }
  return 0;
}

static int
spawn (char **argv)
{
  pid_t child;
  int status;

  return posix_spawn (&child, argv[0], NULL, NULL, argv, environ) != 0
         || waitpid (child, &status, 0) != child || status != 0;
}

static __attribute__ ((noinline)) void
use_scopes (const char *name)
{
  static CprofFunctionSite_ method = { { "run", .line = CPROF_HAS_FUNCTION_ },
                                       "void Parser::run()" };
#line 200 "program.c"
  CPROF_FUNCTION ();
  CPROF_SECTION_NAMED (name);
  CPROF_ASYNC_SECTION ("request");

  /* What CPROF_FUNCTION makes in C++. */
  cprof_begin_ (&method.site);
  CPROF_END ();
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    int (*run) (void);
  } scenarios[] = {
    { "open", exit_with_open_sections }, { "destructors", record_in_destructors },
    { "main-first", leave_main_first },  { "stray", end_on_another_thread },
    { "names", use_many_names },
  };
  CprofProfiler *profiler;
  char name[] = "queue";

  for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
    if (strcmp (argv[1], scenarios[i].name) == 0)
      return scenarios[i].run ();
  if (argc > 2 && strcmp (argv[1], "spawn") == 0)
    return spawn (argv + 2);
  if (argc > 1 && strcmp (argv[1], "scopes") == 0)
    {
      use_scopes (name);
      return 0;
    }
  if (argc > 1)
    {
      CPROF_SECTION ("joined");
      return 0;
    }

  cprof_set_thread_name ("main thread");
#line 100 "program.c"
  CPROF_BEGIN ("outer");
  CPROF_BEGIN_IN ("gc", "mark");
  cprof_color (0xff8800);
  CPROF_END ();
  CPROF_BEGIN_IN ("off", "hidden");
  cprof_annotate ("hidden");
  CPROF_END ();
  cprof_annotate ("Qz%d!jX", 7);
  CPROF_END ();

  cprof_plot (name, 1.5);
  memset (name, 0, sizeof name);
  cprof_snapshot ("loaded", 4096);
  cprof_mark ("vsync");
  cprof_frame ();
  cprof_frame ();
  cprof_async_begin ("request", 1);
  cprof_async_begin ("request", 2);
  cprof_async_end ("request", 1);

  profiler = cprof_profiler_new ();
  cprof_push_section (profiler, "pushed");
  cprof_begin_section (profiler, "begun");
  cprof_pop_section (profiler, NULL);
  cprof_end_section (profiler, "begun");
  cprof_profiler_free (profiler);
  return run_child (NULL) || run_child (argv[0]);
}
