/* Runs the scenario that the command line names, and holds what scenarios share. */
#include "scenario.h"

#include <dirent.h>
#include <limits.h>
#include <sys/wait.h>
#include <time.h>

#define MAX_SCENARIOS 128
#define SKIP_STATUS 77

static struct
{
  const char *name;
  void (*run) (const char *argument);
} scenarios[MAX_SCENARIOS];
static int n_scenarios;
static const char *program;

void
add_scenario (const char *name, void (*run) (const char *argument))
{
  CHECK (n_scenarios < MAX_SCENARIOS);
  scenarios[n_scenarios].name = name;
  scenarios[n_scenarios++].run = run;
}

void
fail (const char *condition, const char *file, int line)
{
  fprintf (stderr, "%s:%d: failed: %s (errno %d)\n", file, line, condition, errno);
  _exit (1);
}

void
skip (const char *reason)
{
  fputs (reason, stderr);
  _exit (SKIP_STATUS);
}

bool
is_emulated (void)
{
  return getenv ("CPROF_TEST_EMULATOR") != NULL;
}

void
start (void)
{
  CHECK (cprof_recording_start (TRACE, NULL) == 0);
}

void
stop (void)
{
  CHECK (cprof_recording_stop () == 0);
}

void
tick (long n)
{
  for (long i = 0; i < n; i++)
    {
      CPROF_SECTION ("tick");
    }
}

int64_t
now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C (1000000000) + now.tv_nsec;
}

pthread_t
spawn (void *(*run) (void *), void *data)
{
  pthread_t thread;

  CHECK (pthread_create (&thread, NULL, run, data) == 0);
  return thread;
}

void
join (pthread_t thread)
{
  CHECK (pthread_join (thread, NULL) == 0);
}

void
reap (pid_t child)
{
  int status;

  CHECK (child > 0 && waitpid (child, &status, 0) == child && status == 0);
}

void
become (const char *name)
{
  if (is_emulated ())
    execlp ("sh", "sh", "-c", "exec $CPROF_TEST_EMULATOR \"$0\" \"$1\"", program, name, NULL);
  else
    execl (program, program, name, NULL);
  fail ("exec", __FILE__, __LINE__);
}

void
run_child (const char *name)
{
  pid_t child = fork ();

  if (child == 0)
    become (name);
  reap (child);
}

const char *
built (const char *name)
{
  static char path[PATH_MAX];

  snprintf (path, sizeof path, "%.*s/%s", (int) (strrchr (program, '/') - program), program, name);
  return path;
}

int
count_descriptors (void)
{
  DIR *folder = opendir ("/proc/self/fd");
  int n = 0;

  CHECK (folder != NULL);
  while (readdir (folder) != NULL)
    n++;
  closedir (folder);
  return n;
}

int
count_mappings (void)
{
  FILE *file = fopen ("/proc/self/maps", "r");
  int n = 0;

  CHECK (file != NULL);
  for (int c; (c = getc (file)) != EOF;)
    n += c == '\n';
  fclose (file);
  return n;
}

long
resident_kib (void)
{
  FILE *file = fopen ("/proc/self/statm", "r");
  char line[128];

  CHECK (file != NULL && fgets (line, sizeof line, file) != NULL);
  fclose (file);
  return strtol (strchr (line, ' '), NULL, 10) * (getpagesize () / 1024);
}

int
main (int argc, char **argv)
{
  program = argv[0];
  for (int i = 0; argc > 1 && i < n_scenarios; i++)
    if (strcmp (scenarios[i].name, argv[1]) == 0)
      {
        scenarios[i].run (argv[2]);
        return 0;
      }
  fail ("a known scenario", __FILE__, __LINE__);
}
