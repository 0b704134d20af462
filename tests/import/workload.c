/* A program for perf and uftrace to record: two oddly named threads, each calling spin() 3 times.
 */
#include <pthread.h>

static volatile long sum;

__attribute__ ((noinline)) static void
spin (void)
{
  for (int i = 0; i < 5000000; i++)
    sum += i;
}

static void *
work (void *name)
{
  pthread_setname_np (pthread_self (), name);
  for (int i = 0; i < 3; i++)
    spin ();
  return NULL;
}

int
main (void)
{
  static char *const names[] = { "io worker 3", "[net 0]" };

  for (int i = 0; i < 2; i++)
    {
      pthread_t thread;

      if (pthread_create (&thread, NULL, work, names[i]) != 0 || pthread_join (thread, NULL) != 0)
        return 1;
    }
  return 0;
}
