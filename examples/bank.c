/* Two threads move money between two accounts in opposite directions, and deadlock: each locks its
 * own account first. It never ends. docs/guide.md finds the two lines. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t savings_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t current_lock = PTHREAD_MUTEX_INITIALIZER;
static long savings;
static long current;

/* Stands for a request to another service. */
static void
ask_for_approval (void)
{
  usleep (1000);
}

static void
save (long amount)
{
  pthread_mutex_lock (&current_lock);
  ask_for_approval ();
  pthread_mutex_lock (&savings_lock);
  current -= amount;
  savings += amount;
  pthread_mutex_unlock (&savings_lock);
  pthread_mutex_unlock (&current_lock);
}

static void
withdraw (long amount)
{
  pthread_mutex_lock (&savings_lock);
  ask_for_approval ();
  pthread_mutex_lock (&current_lock);
  savings -= amount;
  current += amount;
  pthread_mutex_unlock (&current_lock);
  pthread_mutex_unlock (&savings_lock);
}

static void *
keep_saving (void *data)
{
  for (;;)
    save (10);
  return data;
}

int
main (void)
{
  pthread_t saver;

  if (pthread_create (&saver, NULL, keep_saving, NULL) != 0)
    {
      fputs ("bank: cannot start a thread\n", stderr);
      return 1;
    }
  for (;;)
    withdraw (10);
}
