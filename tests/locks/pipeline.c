/* Passes jobs through three threads, whose work is to sleep. */
#include "program.h"

#include <cprof.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define N_STAGES 3
#define N_JOBS 4

typedef struct
{
  pthread_mutex_t lock;
  pthread_cond_t filled;
  sem_t items;
  int pipe[2];
  int n_put;
} Queue;

static Queue queues[N_STAGES + 1];
static const char *way;
static long work_ms[N_STAGES];

static void
put (Queue *queue, int job)
{
  if (strcmp (way, "condition") == 0)
    {
      pthread_mutex_lock (&queue->lock);
      queue->n_put++;
      pthread_cond_signal (&queue->filled);
      pthread_mutex_unlock (&queue->lock);
    }
  else if (strcmp (way, "semaphore") == 0)
    sem_post (&queue->items);
  else
    {
      if (strcmp (way, "flow") == 0)
        cprof_flow_out ((uintptr_t) queue + job);
      if (write (queue->pipe[1], "", 1) != 1)
        abort ();
    }
}

static void
take (Queue *queue, int job)
{
  char byte;

  if (strcmp (way, "condition") == 0)
    {
      pthread_mutex_lock (&queue->lock);
      while (queue->n_put <= job)
        pthread_cond_wait (&queue->filled, &queue->lock);
      pthread_mutex_unlock (&queue->lock);
    }
  else if (strcmp (way, "semaphore") == 0)
    sem_wait (&queue->items);
  else if (read (queue->pipe[0], &byte, 1) == 1 && strcmp (way, "flow") == 0)
    cprof_flow_in ((uintptr_t) queue + job);
}

static void *
run_stage (void *data)
{
  Queue *queue = data;
  char name[] = { 's', (char) ('0' + (queue - queues)), '\0' };

  pthread_setname_np (pthread_self (), name);
  for (int job = 0; job < N_JOBS; job++)
    {
      if (queue > queues)
        take (queue, job);
      CPROF_BEGIN ("job");
      sleep_ms (work_ms[queue - queues]);
      CPROF_END ();
      put (queue + 1, job);
    }
  return NULL;
}

void
run_pipeline (char **words)
{
  pthread_t stages[N_STAGES];

  way = words[0];
  for (Queue *queue = queues; queue <= queues + N_STAGES; queue++)
    if (pipe (queue->pipe) != 0 || sem_init (&queue->items, 0, 0) != 0)
      abort ();
  for (int i = 0; i < N_STAGES; i++)
    work_ms[i] = strtol (words[1 + i], NULL, 10);
  /* The last stage is the main thread, so that no join is needed to find the path. */
  CPROF_BEGIN ("pipeline");
  for (int i = 0; i < N_STAGES - 1; i++)
    stages[i] = start_thread (run_stage, &queues[i]);
  run_stage (&queues[N_STAGES - 1]);
  CPROF_END ();
  for (int i = 0; i < N_STAGES - 1; i++)
    pthread_join (stages[i], NULL);
}
