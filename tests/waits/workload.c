/* Threads that wait in known places.
 *
 *   stuck MS    blocks a thread in each way, and ends MS later; or, for 0, when its input does
 *   hidden MS   the same, in a process that may not be inspected
 *   mix MS      waits from 100 µs to a third of MS, then prints each place's nanoseconds
 *   idle N MS   N threads that never wake
 */
#include <dirent.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define NOT_INLINED __attribute__ ((noinline))
#define N_FORKS 3
#define NS_PER_MS 1000000L

static pthread_mutex_t forks[N_FORKS];
static pthread_mutex_t kept = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t seated;
static int n_started;

NOT_INLINED static void *
dine (void *seat)
{
  pthread_mutex_lock (&forks[(size_t) seat]);
  pthread_barrier_wait (&seated);
  __atomic_add_fetch (&n_started, 1, __ATOMIC_SEQ_CST);
  pthread_mutex_lock (&forks[((size_t) seat + 1) % N_FORKS]);
  return NULL;
}

/* It waits for a thread that is blocked, but in no cycle. */
NOT_INLINED static void *
want_kept (void *data)
{
  __atomic_add_fetch (&n_started, 1, __ATOMIC_SEQ_CST);
  pthread_mutex_lock (&kept);
  return NULL;
}

NOT_INLINED static int
leave_records (int depth)
{
  volatile int kept_in_frame = depth;

  return depth > 0 ? leave_records (depth - 1) + kept_in_frame : 0;
}

/* Its buffer has the frame records of leave_records() in it, and is larger than a sample's copy. */
NOT_INLINED static long
read_pipe (int fd)
{
  char buffer[100000];

  __atomic_add_fetch (&n_started, 1, __ATOMIC_SEQ_CST);
  return read (fd, buffer, sizeof buffer) + buffer[0];
}

NOT_INLINED static void *
start_reading (void *data)
{
  int ends[2];

  if (pipe (ends) != 0 || leave_records (20) < 0 || read_pipe (ends[0]) < 0)
    abort ();
  return NULL;
}

NOT_INLINED static void *
lock_file (void *data)
{
  if (flock (open ("held.lock", O_RDWR | O_CREAT, 0600), LOCK_EX) != 0)
    abort ();
  __atomic_add_fetch (&n_started, 1, __ATOMIC_SEQ_CST);
  flock (open ("held.lock", O_RDWR), LOCK_EX);
  return NULL;
}

NOT_INLINED static void *
serve (void *data)
{
  struct sockaddr_in address = { AF_INET, 0, { htonl (INADDR_LOOPBACK) } };
  int fd = socket (AF_INET, SOCK_STREAM, 0);

  if (bind (fd, (struct sockaddr *) &address, sizeof address) != 0 || listen (fd, 1) != 0)
    abort ();
  __atomic_add_fetch (&n_started, 1, __ATOMIC_SEQ_CST);
  while (close (accept (fd, NULL, NULL)) == 0)
    continue;
  return NULL;
}

static void *
rest (void *data)
{
  __atomic_add_fetch (&n_started, 1, __ATOMIC_SEQ_CST);
  pause ();
  return NULL;
}

static void
start (void *(*run) (void *), size_t data)
{
  pthread_attr_t attributes;
  pthread_t thread;

  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, 512 << 10);
  if (pthread_create (&thread, &attributes, run, (void *) data) != 0)
    abort ();
}

static int
count_sleepers (void)
{
  DIR *folder = opendir ("/proc/self/task");
  struct dirent *entry;
  int n_sleepers = 0;

  while (folder != NULL && (entry = readdir (folder)) != NULL)
    {
      char path[300], text[128] = "";
      int fd;

      snprintf (path, sizeof path, "/proc/self/task/%s/stat", entry->d_name);
      if (entry->d_name[0] == '.' || (fd = open (path, O_RDONLY)) < 0)
        continue;
      n_sleepers += read (fd, text, sizeof text - 1) > 0 && strstr (text, ") S ") != NULL;
      close (fd);
    }
  if (folder != NULL)
    closedir (folder);
  return n_sleepers;
}

static int
hold (int n_threads, long ms)
{
  while (__atomic_load_n (&n_started, __ATOMIC_SEQ_CST) < n_threads
         || count_sleepers () < n_threads)
    usleep (1000);
  printf ("%d\n", getpid ());
  fflush (stdout);
  if (ms > 0)
    usleep (ms * 1000);
  else
    while (getchar () != EOF)
      continue;
  return 0;
}

static int
get_stuck (long ms)
{
  pthread_barrier_init (&seated, NULL, N_FORKS);
  pthread_mutex_lock (&kept);
  for (size_t seat = 0; seat < N_FORKS; seat++)
    start (dine, seat);
  start (want_kept, 0);
  start (start_reading, 0);
  start (lock_file, 0);
  start (serve, 0);
  return hold (N_FORKS + 4, ms);
}

static long
now_ns (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

/* Each is a place of its own, which keeps the time that it was off the CPU. */
#define PLACE(name)                                                                                \
  static long name##_ns;                                                                           \
  NOT_INLINED static void name (long us)                                                           \
  {                                                                                                \
    long start_ns = now_ns (CLOCK_MONOTONIC) - now_ns (CLOCK_THREAD_CPUTIME_ID);                   \
                                                                                                   \
    usleep (us);                                                                                   \
    name##_ns += now_ns (CLOCK_MONOTONIC) - now_ns (CLOCK_THREAD_CPUTIME_ID) - start_ns;           \
  }

PLACE (short_often)
PLACE (short_seldom)
PLACE (middling)
PLACE (longer)
PLACE (longest)

static int
mix (long ms)
{
  long end_ns = now_ns (CLOCK_MONOTONIC) + ms * NS_PER_MS * 2 / 3;
  unsigned seed = 1;

  while (now_ns (CLOCK_MONOTONIC) < end_ns)
    {
      int choice = rand_r (&seed) % 1000;

      for (volatile int i = rand_r (&seed) % 20000; i > 0; i--)
        continue;
      if (choice < 700)
        short_often (100);
      else if (choice < 930)
        short_seldom (100);
      else if (choice < 995)
        middling (1000);
      else
        longer (15000);
    }
  longest (ms * 1000 / 3);
  printf ("short_often %ld\nshort_seldom %ld\nmiddling %ld\nlonger %ld\nlongest %ld\n",
          short_often_ns, short_seldom_ns, middling_ns, longer_ns, longest_ns);
  return 0;
}

int
main (int argc, char **argv)
{
  long number = argc > 2 ? strtol (argv[2], NULL, 10) : 0;

  if (argc < 3)
    return 2;
  /* Under Yama, the tests attach to a process that is not theirs. */
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (strcmp (argv[1], "mix") == 0)
    return mix (number);
  if (strcmp (argv[1], "hidden") == 0)
    prctl (PR_SET_DUMPABLE, 0L);
  if (argc == 3)
    return get_stuck (number);
  for (long i = 0; i < number; i++)
    start (rest, 0);
  return hold ((int) number, strtol (argv[3], NULL, 10));
}
