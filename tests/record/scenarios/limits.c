/* A trace that runs out of room, and one that keeps only the latest events. */
#include "scenario.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define N_OVERFLOWING 1000000

static void *
tick_once (void *data)
{
  tick (1);
  return NULL;
}

/* Makes N_OVERFLOWING + 3 events. */
static void
overflow (void)
{
  tick (N_OVERFLOWING);
  cprof_mark ("a new name");
  join (spawn (tick_once, NULL));
  CPROF_BEGIN ("last");
  CPROF_END ();
}

SCENARIO (overflow) { overflow (); }

SCENARIO (max_bytes)
{
  CHECK (cprof_recording_start (TRACE, &(CprofRecordingOptions){ .max_bytes = 200000 }) == 0);
  overflow ();
}

SCENARIO (file_limit)
{
  struct rlimit limit;

  CHECK (getrlimit (RLIMIT_FSIZE, &limit) == 0);
  limit.rlim_cur = 1000;
  CHECK (setrlimit (RLIMIT_FSIZE, &limit) == 0);
  CHECK (cprof_recording_start (TRACE, NULL) == -EFBIG);

  limit.rlim_cur = 200000;
  CHECK (setrlimit (RLIMIT_FSIZE, &limit) == 0);
  start ();
  overflow ();

  limit.rlim_cur = 10000;
  CHECK (setrlimit (RLIMIT_FSIZE, &limit) == 0);
  CHECK (cprof_recording_save ("copy.cprof") == -EFBIG && access ("copy.cprof", F_OK) != 0);
}

static bool
write_file (const char *path, const char *text)
{
  int fd = open (path, O_WRONLY);

  return fd >= 0 && write (fd, text, strlen (text)) > 0 && close (fd) == 0;
}

/* The mount is in a namespace of this process's own, and ends with it. */
static bool
mount_small_disk (const char *path)
{
  char uid_map[32], gid_map[32];

  snprintf (uid_map, sizeof uid_map, "0 %d 1", getuid ());
  snprintf (gid_map, sizeof gid_map, "0 %d 1", getgid ());
  return mkdir (path, 0755) == 0 && unshare (CLONE_NEWUSER | CLONE_NEWNS) == 0
         && write_file ("/proc/self/uid_map", uid_map)
         && write_file ("/proc/self/setgroups", "deny")
         && write_file ("/proc/self/gid_map", gid_map)
         && mount ("none", path, "tmpfs", 0, "size=200k") == 0;
}

SCENARIO (full_disk)
{
  int from, to;

  if (!mount_small_disk ("disk"))
    skip ("cannot mount a small file system in a namespace");
  CHECK (cprof_recording_start ("disk/" TRACE, NULL) == 0);
  overflow ();
  stop ();
  CHECK (cprof_recording_start ("disk/" TRACE, NULL) == -ENOSPC);

  from = open ("disk/" TRACE, O_RDONLY);
  to = open (TRACE, O_WRONLY | O_CREAT, 0644);
  CHECK (sendfile (to, from, NULL, 1 << 30) > 0);
}

/* Each round is a section with its number as a note, around a plot of the same number. */
static void
count_rounds (long first, long last)
{
  for (long i = first; i <= last; i++)
    {
      CPROF_SECTION ("round");

      cprof_annotate ("%ld", i);
      tick (20);
      cprof_plot ("round", (double) i);
    }
}

SCENARIO (wrap)
{
  CPROF_SECTION ("outer");

  cprof_mark ("overwritten");
  count_rounds (1, 100000);
  if (argument != NULL)
    raise (SIGKILL);
}

SCENARIO (wrap_until_killed)
{
  CPROF_SECTION ("outer");

  count_rounds (1, 1);
  CHECK (write (STDOUT_FILENO, "\n", 1) == 1);
  count_rounds (2, 50000000);
}

SCENARIO (save)
{
  CHECK (cprof_recording_start (TRACE, &(CprofRecordingOptions){ .keep_latest_bytes = 1 << 17 })
         == 0);
  CPROF_BEGIN ("outer");
  count_rounds (1, 20000);
  CHECK (cprof_recording_save ("copy.cprof") == 0);
  CHECK (cprof_recording_save (TRACE) == -EBUSY);
  count_rounds (20001, 40000);
  CPROF_END ();
}

/* More children than the ring has chunks, and none of them seals its own. */
SCENARIO (dying_children)
{
  for (int i = 0; i < 40; i++)
    {
      pid_t child = fork ();

      if (child == 0)
        {
          count_rounds (i, i);
          _exit (0);
        }
      reap (child);
    }
}

static pthread_barrier_t barrier;

static void *
hold_a_chunk (void *data)
{
  tick (1);
  pthread_barrier_wait (&barrier);
  return NULL;
}

/* More threads at once than the ring has chunks. */
SCENARIO (crowded_ring)
{
  pthread_t threads[20];
  size_t n = sizeof threads / sizeof *threads;

  pthread_barrier_init (&barrier, NULL, n);
  for (size_t i = 0; i < n; i++)
    threads[i] = spawn (hold_a_chunk, NULL);
  for (size_t i = 0; i < n; i++)
    join (threads[i]);
}
