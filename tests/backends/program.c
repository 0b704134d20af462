/* Makes one of each kind of event, for a back end to pass on. */
#include "cprof.h"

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

int
main (int argc, char **argv)
{
  CprofProfiler *profiler;
  char name[] = "queue";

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
