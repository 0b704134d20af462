/* An mremap() in which another thread maps the old addresses as soon as they are free. */
#include "workload.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static size_t freed_size;

PLACE void *
overtake (void *old)
{
  CHECK (mmap (old, freed_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0)
         == old);
  return NULL;
}

static pthread_barrier_t moved;

static void *
run (void *old)
{
  free (malloc (1));
  pthread_barrier_wait (&moved);
  pthread_barrier_wait (&moved);
  return overtake (old);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *
mremap (void *old, size_t old_size, size_t size, int flags, ...)
{
  long target = syscall (SYS_mmap, NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_t thread;

  freed_size = old_size;
  pthread_barrier_init (&moved, NULL, 2);
  CHECK (pthread_create (&thread, NULL, run, old) == 0);
  /* A thread that is still starting might map something else there. */
  pthread_barrier_wait (&moved);
  CHECK (syscall (SYS_mremap, old, old_size, size, MREMAP_MAYMOVE | MREMAP_FIXED, target)
         == target);
  pthread_barrier_wait (&moved);
  pthread_join (thread, NULL);
  return (void *) target;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
