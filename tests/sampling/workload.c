/* A program whose profile is known: `workload MODE WORD…`. */
#include "workload.h"

#include <linux/capability.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long
number (const char *word)
{
  return strtol (word, NULL, 10);
}

NOT_INLINED static void
sixty (void)
{
  spin (60);
}

INLINED void
thirty_inlined (void)
{
  spin (30);
}

NOT_INLINED static void
ten (void)
{
  spin (10);
}

static int
run_shares (char **words)
{
  for (long i = 0; i < number (words[0]); i++)
    {
      sixty ();
      thirty_inlined ();
      ten ();
    }
  return 0;
}

NOT_INLINED static int
run_spin (char **words)
{
  spin (number (words[0]));
  return 0;
}

/* As the threads of many pools do, it blocks every signal. */
NOT_INLINED static void *
in_thread (void *data)
{
  sigset_t all;

  sigfillset (&all);
  pthread_sigmask (SIG_BLOCK, &all, NULL);
  pthread_setname_np (pthread_self (), "worker");
  spin (60);
  return NULL;
}

NOT_INLINED static void
in_child (void)
{
  spin (61); /* or the compiler would merge it with sixty() */
}

/* A thread, a forked child and a child that runs exec take 60 ms each. */
static int
run_family (char **words)
{
  pthread_t thread;

  if (fork () == 0)
    {
      in_child ();
      _exit (0);
    }
  if (fork () == 0)
    {
      closefrom (3);
      execl (words[-2], "workload", "spin", "60", NULL);
    }
  pthread_create (&thread, NULL, in_thread, NULL);
  pthread_join (thread, NULL);
  while (wait (NULL) > 0)
    continue;
  return 0;
}

static void *
spin_and_exec (void *path)
{
  spin (300);
  execl (path, "workload", "spin", "1", NULL);
  abort ();
}

/* The thread that calls exec takes over the first thread's id, and brings its own clock along. */
static int
run_usurper (char **words)
{
  pthread_t thread;

  pthread_create (&thread, NULL, spin_and_exec, words[-2]);
  return pthread_join (thread, NULL);
}

static void *
do_nothing (void *data)
{
  return NULL;
}

/* Works for a quarter of a millisecond before each of 400 short threads, all on one CPU. */
static int
run_churn (char **words)
{
  pthread_t thread;
  cpu_set_t cpus;

  CPU_ZERO (&cpus);
  CPU_SET (sched_getcpu (), &cpus);
  sched_setaffinity (0, sizeof cpus, &cpus);
  for (int i = 0; i < 400; i++)
    {
      for (long end_us = cpu_time_us () + 250; cpu_time_us () < end_us;)
        for (volatile int j = 0; j < 5000; j++)
          continue;
      pthread_create (&thread, NULL, do_nothing, NULL);
      pthread_join (thread, NULL);
    }
  return 0;
}

NOT_INLINED static void
touch_pages (size_t n_pages)
{
  size_t size = n_pages * getpagesize ();
  volatile char *pages =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  madvise ((void *) pages, size, MADV_NOHUGEPAGE);
  for (size_t i = 0; i < size; i += getpagesize ())
    {
      pages[i] = 1;
      for (volatile int j = 0; j < 5000; j++)
        continue;
    }
}

static int
run_touch (char **words)
{
  touch_pages (number (words[0]));
  spin (100);
  return 0;
}

static pthread_t first_thread;

static void *
outlive_first_thread (void *words)
{
  pthread_join (first_thread, NULL);
  exit (run_touch (words));
}

/* The same, in a thread that starts its work once the first has ended. */
static int
run_headless (char **words)
{
  pthread_t thread;

  first_thread = pthread_self ();
  pthread_create (&thread, NULL, outlive_first_thread, words);
  pthread_exit (NULL);
}

static int
run_syscalls (char **words)
{
  static char buffer[1 << 20];
  FILE *zeros = fopen ("/dev/zero", "r");

  for (long end_us = cpu_time_us () + 100000; cpu_time_us () < end_us;)
    if (read (fileno (zeros), buffer, sizeof buffer) < 0)
      return 1;
  return fclose (zeros);
}

static void
say_ready (void)
{
  printf ("%d\n", getpid ());
  fflush (stdout);
}

/* Prints its pid after 50 ms of work, and works until it is ended. With a word, it ignores SIGINT.
 * It gives up after a minute, should a test fail to end it. */
static int
run_forever (char **words)
{
  if (words[0] != NULL)
    signal (SIGINT, SIG_IGN);
  alarm (60);
  sixty ();
  say_ready ();
  for (;;)
    ten ();
  return 1;
}

NOT_INLINED static void *
in_old_thread (void *data)
{
  getchar ();
  spin (60);
  return NULL;
}

/* Prints its pid, and once its input has ended works in a thread that it had and in a new one. */
static int
run_server (char **words)
{
  pthread_t thread;

  pthread_create (&thread, NULL, in_old_thread, NULL);
  say_ready ();
  pthread_join (thread, NULL);
  pthread_create (&thread, NULL, in_thread, NULL);
  return pthread_join (thread, NULL);
}

/* Stops its parent, the collector, while it works, so that the rings overflow. */
static int
run_flood (char **words)
{
  kill (getppid (), SIGSTOP);
  spin (150);
  return kill (getppid (), SIGCONT);
}

static volatile sig_atomic_t n_urgent;

static void
on_urgent (int signal_number)
{
  n_urgent++;
}

/* As Python does before it runs a command. */
static __attribute__ ((noinline)) void
reset_in_vfork_child (void)
{
  /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
  if (vfork () == 0)
    {
      sigaction (SIGURG, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
      _exit (0);
    }
  /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
}

/* Resets every signal, handles the timers' own, and fails if it gets any that it did not raise. */
static int
run_urgent (char **words)
{
  for (int i = 1; i < 32; i++)
    signal (i, SIG_DFL);
  sigaction (SIGURG, &(struct sigaction){ .sa_handler = on_urgent }, NULL);
  reset_in_vfork_child ();
  sixty ();
  raise (SIGURG);
  return n_urgent != 1;
}

/* `ordinary KIB COMMAND…` runs a command without the powers of root, and with that much locked
 * memory at most. */
static int
run_ordinary (char **words)
{
  static const int powers[] = { CAP_SYS_ADMIN, CAP_PERFMON, CAP_IPC_LOCK, CAP_SYS_PTRACE };
  struct rlimit limit;

  for (size_t i = 0; i < sizeof powers / sizeof *powers; i++)
    prctl (PR_CAPBSET_DROP, powers[i], 0, 0, 0);
  getrlimit (RLIMIT_MEMLOCK, &limit);
  if (limit.rlim_cur > (rlim_t) number (words[0]) << 10)
    limit.rlim_cur = number (words[0]) << 10;
  setrlimit (RLIMIT_MEMLOCK, &limit);
  execv (words[1], words + 1);
  return 99;
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    int (*run) (char **words);
  } modes[] = {
    { "shares", run_shares },
    { "spin", run_spin },
    { "family", run_family },
    { "usurper", run_usurper },
    { "churn", run_churn },
    { "touch", run_touch },
    { "syscalls", run_syscalls },
    { "forever", run_forever },
    { "server", run_server },
    { "headless", run_headless },
    { "flood", run_flood },
    { "urgent", run_urgent },
    { "ordinary", run_ordinary },
    { "stubs", cprof_workload_stubs },
    { "signal", cprof_workload_signal },
    { "plugins", cprof_workload_plugins },
    { "jit", cprof_workload_jit },
    { "deep", cprof_workload_deep },
  };

  for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
    if (strcmp (argv[1], modes[i].name) == 0)
      return modes[i].run (argv + 2);
  return 99;
}
