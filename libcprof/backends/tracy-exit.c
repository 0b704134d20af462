/* Lets a program end although Tracy's client has threads in it. */
#include "backends/tracy-exit.h"

#include "backends/tracy-threads.h"
#include "format/live.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TASKS "/proc/self/task"
#define WATCH_STEP_US 50000

static pid_t starter_pid;

/* This runs just ahead of Tracy's destructors, when the program's own exit handlers are done. In a
 * forked child they would crash on the threads that it does not have. */
static void
on_program_exit (int status, void *unused)
{
  if (getpid () == starter_pid)
    {
      cprof_tracy_threads_stop ();
      return;
    }
  fflush (NULL);
  _exit (status);
}

/* Whether a thread is Tracy's, or is the main one and has ended. Both stay until the exit. */
static bool
is_bystander (const char *tid)
{
  char path[PATH_MAX], line[64];
  const char *name_end;

  snprintf (path, sizeof path, TASKS "/%s/stat", tid);
  if (cprof_live_read_text (path, line, sizeof line) == 0
      || (name_end = strrchr (line, ')')) == NULL)
    return false;
  if (strtol (tid, NULL, 10) == starter_pid)
    return strncmp (name_end, ") Z", 3) == 0;
  return strstr (line, " (Tracy ") != NULL;
}

/* A listing may miss a thread that starts meanwhile, but the folder's count of links does not. */
static bool
is_last_thread (void)
{
  DIR *tasks = opendir (TASKS);
  nlink_t n_links = 3; /* the folder's own two, and this thread's */
  struct stat status;

  if (tasks == NULL)
    return false;
  for (const struct dirent *entry; (entry = readdir (tasks)) != NULL;)
    n_links += entry->d_name[0] != '.' && is_bystander (entry->d_name);
  closedir (tasks);
  return stat (TASKS, &status) == 0 && status.st_nlink == n_links;
}

static void *
exit_after_last_thread (void *unused)
{
  while (!is_last_thread ())
    usleep (WATCH_STEP_US);
  exit (0);
}

/* After pthread_exit() in main(), a program ends with its last thread, and Tracy's never end. */
static void
on_main_thread_exit (void *unused)
{
  pthread_t watcher;

  if (getpid () == starter_pid)
    pthread_create (&watcher, NULL, exit_after_last_thread, NULL);
}

void
cprof_tracy_exit_start (void)
{
  static pthread_key_t key;

  starter_pid = getpid ();
  on_exit (on_program_exit, NULL);
  if (syscall (SYS_gettid) == starter_pid && pthread_key_create (&key, on_main_thread_exit) == 0)
    pthread_setspecific (key, &key);
}
