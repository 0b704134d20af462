/* Makes threads wait in known places, behind known holders. A holder lets go only once its waiter
 * has been asleep for HOLD_MS, so the order holds on any machine. */
#include "program.h"

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define HOLD_MS 20
#define N_WORKERS 4
#define N_TURNS 50000

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER,
                       quiet_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t news_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t gate;
static sem_t tickets;
static bool has_news;
static pthread_t waiter;
static volatile long counter;

static void
keep_waiting (const void *object, size_t size)
{
  await_sleeper (object, size);
  sleep_ms (HOLD_MS);
}

static NOINLINE void *
read_table (void *lock)
{
  pthread_mutex_lock (lock);
  pthread_mutex_unlock (lock);
  return NULL;
}

/* Its unlock is a tail call, so it is on no stack by then. */
static NOINLINE void
rebuild_table (pthread_mutex_t *lock)
{
  pthread_mutex_lock (lock);
  waiter = start_thread (read_table, lock);
  keep_waiting (lock, sizeof *lock);
  pthread_mutex_unlock (lock);
}

static NOINLINE void *
write_index (void *data)
{
  pthread_rwlock_wrlock (&index_lock);
  pthread_rwlock_unlock (&index_lock);
  return NULL;
}

static NOINLINE void
scan_index (void)
{
  pthread_rwlock_rdlock (&index_lock);
  waiter = start_thread (write_index, NULL);
  keep_waiting (&index_lock, sizeof index_lock);
  pthread_rwlock_unlock (&index_lock);
}

static NOINLINE void *
idle (void *data)
{
  pthread_mutex_lock (&news_lock);
  while (!has_news)
    pthread_cond_wait (&news, &news_lock);
  pthread_mutex_unlock (&news_lock);
  sem_wait (&tickets);
  pthread_barrier_wait (&gate);
  return NULL;
}

static NOINLINE void
tell_slowly (void)
{
  pthread_mutex_lock (&news_lock);
  has_news = true;
  pthread_cond_signal (&news);
  keep_waiting (&news_lock, sizeof news_lock);
  pthread_mutex_unlock (&news_lock);
}

void
run_contention (void)
{
  pthread_mutex_t *nameless = calloc (1, sizeof *nameless);

  sem_init (&tickets, 0, 0);
  pthread_barrier_init (&gate, NULL, 2);
  waiter = start_thread (idle, NULL);
  keep_waiting (&news, sizeof news);
  tell_slowly ();
  keep_waiting (&tickets, sizeof tickets);
  sem_post (&tickets);
  keep_waiting (&gate, sizeof gate);
  pthread_barrier_wait (&gate);
  pthread_join (waiter, NULL);

  rebuild_table (&table_lock);
  pthread_join (waiter, NULL);
  rebuild_table (nameless);
  pthread_join (waiter, NULL);
  scan_index ();
  pthread_join (waiter, NULL);
  read_table (&quiet_lock);
  free (nameless);
}

static long long
now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static NOINLINE void
hold_long (void)
{
  pthread_mutex_lock (&table_lock);
  sleep_ms (2);
  pthread_mutex_unlock (&table_lock);
}

static void *
jostle (void *data)
{
  long long *waited_ns = data;

  for (int i = 0; i < N_TURNS; i++)
    {
      long long start_ns = now_ns ();

      pthread_mutex_lock (&table_lock);
      *waited_ns += now_ns () - start_ns;
      counter++;
      pthread_mutex_unlock (&table_lock);
      if (i % 2000 == 0)
        hold_long ();
    }
  return NULL;
}

/* Prints the count, and the time that jostle() spent in pthread_mutex_lock(). */
void
run_crowd (void)
{
  long long waited_ns[N_WORKERS] = { 0 }, sum_ns = 0;
  pthread_t workers[N_WORKERS];

  for (int i = 0; i < N_WORKERS; i++)
    workers[i] = start_thread (jostle, &waited_ns[i]);
  for (int i = 0; i < N_WORKERS; i++)
    {
      pthread_join (workers[i], NULL);
      sum_ns += waited_ns[i];
    }
  printf ("%ld %lld\n", counter, sum_ns);
}
