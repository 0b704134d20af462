/* Children, daemons, and plugins. */
#include "scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

static void
fork_inside (pid_t (*make_child) (void))
{
  pid_t child;

  {
    CPROF_SECTION ("outer");
    CPROF_BEGIN ("inner");
    tick (1);
    child = make_child ();
    tick (child == 0 ? 2 : 1);
    CPROF_END ();
  }
  if (child == 0)
    exit (0);
  reap (child);
  tick (1);
}

SCENARIO (fork) { fork_inside (fork); }

SCENARIO (raw_fork)
{
#if HAS_GLIBC(34)
  if (is_emulated () || HAS_SANITIZER)
    skip ("_Fork needs MADV_WIPEONFORK, and bypasses sanitizers");
  fork_inside (_Fork);
#else
  skip ("this libc has no _Fork");
#endif
}

static bool is_done;

static void *
invent_names (void *data)
{
  for (int i = 0; !__atomic_load_n (&is_done, __ATOMIC_RELAXED) && i < 100000; i++)
    {
      char name[32];

      snprintf (name, sizeof name, "%d", i);
      cprof_mark (name);
    }
  return NULL;
}

/* The other thread holds the recorder's locks for much of the time. */
SCENARIO (fork_among_threads)
{
  pthread_t thread = spawn (invent_names, NULL);

  for (int i = 0; i < 30; i++)
    {
      pid_t child = fork ();

      if (child == 0)
        {
          CPROF_BEGIN ("child");
          cprof_mark ("a new name");
          CPROF_END ();
          _exit (0);
        }
      reap (child);
    }
  __atomic_store_n (&is_done, true, __ATOMIC_RELAXED);
  join (thread);
}

SCENARIO (exec_child)
{
  CPROF_SECTION ("parent");

  run_child ("tick");
}

SCENARIO (start_and_exec_child)
{
  start ();
  CPROF_BEGIN ("parent");
  run_child ("start_and_tick");
  CPROF_END ();
  stop ();
}

SCENARIO (exec_self)
{
  if (is_emulated ())
    skip ("the emulator makes up a new start time at each exec");
  CPROF_BEGIN ("before");
  CPROF_END ();
  become ("tick");
}

SCENARIO (exec_self_unannounced)
{
  if (is_emulated ())
    skip ("the emulator makes up a new start time at each exec");
  start ();
  cprof_mark ("before");
  unsetenv ("CPROF_JOIN");
  become ("start_and_tick");
}

/* The child records only once its parent has ended, or has stopped the trace. */
static void
outlive (bool stops)
{
  int ends[2];
  char byte;

  tick (1);
  CHECK (pipe (ends) == 0);
  if (fork () != 0)
    {
      if (stops)
        stop ();
      return;
    }
  close (ends[1]);
  CHECK (read (ends[0], &byte, 1) == 0);
  CPROF_BEGIN ("orphan");
  CPROF_END ();
}

SCENARIO (outlive_exit) { outlive (false); }

SCENARIO (outlive_stop) { outlive (true); }

SCENARIO (late_child)
{
  char *join_value = strdup (getenv ("CPROF_JOIN"));

  cprof_mark ("parent");
  stop ();
  setenv ("CPROF_JOIN", join_value, 1);
  free (join_value);
  run_child ("tick");
}

SCENARIO (expect_busy) { CHECK (cprof_recording_start (TRACE, NULL) == -EBUSY); }

/* Runs the scenario @argument as a process that has nothing to do with this one. */
SCENARIO (stranger)
{
  start ();
  cprof_mark ("first");
  unsetenv ("CPROF_JOIN");
  if (strcmp (argument, "tick") == 0)
    setenv ("CPROF_OUTPUT", TRACE, 1);
  run_child (argument);
  stop ();
}

SCENARIO (daemon)
{
  struct stat status;
  int own;

  tick (1);
  CHECK (chdir ("/") == 0);
  for (int fd = 0; fd < 1024; fd++)
    close (fd);

  /* Every number that the recorder may have had now names a file of the program's own. */
  own = open (argument, O_RDWR | O_CREAT, 0644);
  for (int fd = 1; fd < 300; fd++)
    CHECK (dup2 (own, fd) == fd);
  tick (299999);
  stop ();
  CHECK (fstat (own, &status) == 0 && status.st_size == 0);
  for (int fd = 0; fd < 300; fd++)
    CHECK (fcntl (fd, F_GETFD) == 0);
}

SCENARIO (no_stdout)
{
  close (STDOUT_FILENO);
  start ();
  tick (1);
  CHECK (write (STDOUT_FILENO, "text", 4) == -1);
  stop ();
}

/* Returns where the plugin was. */
static void *
use_plugin (const char *name)
{
  void *plugin = dlopen (built (name), RTLD_NOW);
  void *address;

  CHECK (plugin != NULL && (address = dlsym (plugin, "plugin_run")) != NULL);
  ((void (*) (void)) address) ();
  CHECK (dlclose (plugin) == 0);
  return address;
}

SCENARIO (plugins)
{
  void *first;

  start ();
  CPROF_BEGIN ("host");
  use_plugin ("plugin-a.so");
  /* Once more, now that the recorder has mapped all that it needs. */
  first = use_plugin ("plugin-a.so");
  if (use_plugin ("plugin-b.so") != first && !is_emulated ())
    skip ("the second plugin was loaded at another address");
  CPROF_END ();
  stop ();
}

static int
stay_in_loader (struct dl_phdr_info *info, size_t size, void *barrier)
{
  pthread_barrier_wait (barrier);
  pthread_barrier_wait (barrier);
  return 1;
}

static void *
list_modules (void *barrier)
{
  dl_iterate_phdr (stay_in_loader, barrier);
  return NULL;
}

/* The other thread holds the loader's lock at the fork, as one that throws an exception may. */
SCENARIO (fork_beside_loader)
{
  void *plugin = dlopen (built ("plugin-a.so"), RTLD_NOW);
  pthread_barrier_t barrier;
  void (*run) (void);
  pthread_t thread;
  pid_t child;

  CHECK (plugin != NULL && (run = (void (*) (void)) dlsym (plugin, "plugin_run")) != NULL);
  pthread_barrier_init (&barrier, NULL, 2);
  thread = spawn (list_modules, &barrier);
  pthread_barrier_wait (&barrier);
  child = fork ();
  if (child == 0)
    {
      tick (1);
      run ();
      _exit (0);
    }
  pthread_barrier_wait (&barrier);
  join (thread);
  reap (child);
}
