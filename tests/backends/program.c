/* Makes one of each kind of event, for a back end to pass on. */
#include "cprof.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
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
  CprofProfiler *profiler;
  char name[] = "queue";

  if (argc > 1 && strcmp (argv[1], "open") == 0)
    return exit_with_open_sections ();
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
