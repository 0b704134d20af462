/* Workloads for the cost of --locks: `bench-locks alone|threaded|pool|hot COUNT`. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define N_WORKERS 4
#define QUEUE_LENGTH 16

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER,
                       table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER, emptied = PTHREAD_COND_INITIALIZER;
static long n_jobs, n_queued, n_taken;

static void
work (int n_steps)
{
  for (volatile int i = 0; i < n_steps; i = i + 1)
    continue;
}

static void
use_table (int n_steps)
{
  pthread_mutex_lock (&table_lock);
  work (n_steps);
  pthread_mutex_unlock (&table_lock);
}

static bool
take_job (void)
{
  bool has_job;

  pthread_mutex_lock (&queue_lock);
  while (n_taken == n_queued && n_taken < n_jobs)
    pthread_cond_wait (&filled, &queue_lock);
  has_job = n_taken < n_jobs;
  n_taken += has_job;
  pthread_mutex_unlock (&queue_lock);
  pthread_cond_signal (has_job ? &emptied : &filled);
  return has_job;
}

/* Jobs of a few microseconds, a fifth of it under one lock. */
static void *
serve (void *data)
{
  while (take_job ())
    {
      work (8000);
      use_table (2000);
    }
  return NULL;
}

/* The worst case: nothing but one lock. */
static void *
hammer (void *data)
{
  for (long i = 0; i < n_jobs / N_WORKERS; i++)
    use_table (20);
  return NULL;
}

static void *
do_nothing (void *data)
{
  return NULL;
}

static void
feed (void)
{
  while (n_queued < n_jobs)
    {
      pthread_mutex_lock (&queue_lock);
      while (n_queued - n_taken >= QUEUE_LENGTH)
        pthread_cond_wait (&emptied, &queue_lock);
      n_queued++;
      pthread_mutex_unlock (&queue_lock);
      pthread_cond_signal (&filled);
    }
}

static void
run_workers (void *(*function) (void *) )
{
  pthread_t workers[N_WORKERS];

  for (int i = 0; i < N_WORKERS; i++)
    pthread_create (&workers[i], NULL, function, NULL);
  if (function == serve)
    feed ();
  for (int i = 0; i < N_WORKERS; i++)
    pthread_join (workers[i], NULL);
}

/* Prints the nanoseconds of CPU time for a lock and an unlock. */
static void
time_pairs (void)
{
  clock_t start = clock ();

  for (long i = 0; i < n_jobs; i++)
    {
      pthread_mutex_lock (&table_lock);
      pthread_mutex_unlock (&table_lock);
    }
  printf ("%f\n", (double) (clock () - start + 1) * 1e9 / CLOCKS_PER_SEC / (double) n_jobs);
}

int
main (int argc, char **argv)
{
  if (argc != 3)
    return 2;
  n_jobs = strtol (argv[2], NULL, 10);
  if (strcmp (argv[1], "pool") == 0 || strcmp (argv[1], "hot") == 0)
    {
      run_workers (argv[1][0] == 'p' ? serve : hammer);
      return 0;
    }
  /* glibc's locks are cheaper until a second thread has started. */
  if (strcmp (argv[1], "threaded") == 0)
    run_workers (do_nothing);
  time_pairs ();
  return 0;
}
