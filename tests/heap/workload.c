/* Each mode allocates from places with names of their own. */
#include "workload.h"

#include <cprof.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_HANDED 20000

static char **words;
static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2;

/* clang-format off */
PLACE void *by_malloc (void) { return malloc (100); }
PLACE void *by_calloc (void) { return calloc (3, 70); }
PLACE void *by_realloc (void *old) { return realloc (old, 30000); }
PLACE void *by_reallocarray (void *old) { return reallocarray (old, 4, 10000); }
PLACE void *by_aligned_alloc (void) { return aligned_alloc (64, 512); }
PLACE void *by_memalign (void) { return memalign (128, 600); }
PLACE void *by_posix_memalign (void *block) { return posix_memalign (&block, 256, 700) == 0 ? block : NULL; }
PLACE void *by_valloc (void) { return valloc (800); }
PLACE void *by_strdup (void) { return strdup ("eight..."); }
PLACE void *empty (void) { return malloc (0); } /* NOLINT(*UnixAPI) */
PLACE void *not_resized (void) { return malloc (900); }
PLACE void *early (void) { return malloc (11); }
PLACE void *at_thread_exit (void) { return malloc (12); }
PLACE void *handed (void) { return malloc (48); }
PLACE void *in_parent (void) { return malloc (1 << 22); }
PLACE void *in_child (void) { return malloc (1 << 23); }
PLACE void *before_kill (void) { return malloc (1 << 22); }
PLACE void *tiny (void) { return malloc (8); }
PLACE void *medium (void) { return malloc (1000); }
PLACE void *large (void) { return malloc (6000); }
PLACE void *after_large (void) { return malloc (24); }
PLACE char *mapped (size_t size, int protection) { return mmap (NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
PLACE char *remapped (char *old, size_t size) { return mremap (old, size, 3 * size, MREMAP_MAYMOVE); }
PLACE char *reserved (size_t size) { return mmap (NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
PLACE void opened (char *start, size_t size) { CHECK (mprotect (start, size, PROT_READ | PROT_WRITE) == 0); }
PLACE char *duplicated (char *old, size_t size) { return mremap (old, size, size, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL); }
PLACE void pooled (const char *pool, void *block, size_t size) { cprof_heap_alloc (pool, block, size); }
/* clang-format on */

static void
keep (void *block)
{
  kept = block;
}

/* Leaves one block of each place, and frees another at once. */
static void
run_family (void)
{
  for (int i = 0; i < 2; i++)
    {
      void (*end) (void *) = i == 0 ? free : keep;

      end (by_malloc ());
      end (by_calloc ());
      end (by_realloc (NULL));
      end (by_aligned_alloc ());
      end (by_memalign ());
      end (by_posix_memalign (NULL));
      end (by_valloc ());
      end (by_strdup ());
      end (empty ());
    }
  kept = by_reallocarray (by_realloc (by_malloc ()));
  kept = not_resized ();
  CHECK (realloc (kept, too_much) == NULL);
  CHECK (malloc (too_much) == NULL && reallocarray (kept, too_much, 4) == NULL);
  errno = EDOM;
  free (by_malloc ());
  CHECK (errno == EDOM);
}

static void *slots[64];

/* Each frees what another allocated, and gets those addresses again. */
static void *
swap_blocks (void *data)
{
  for (unsigned i = 0; i < N_HANDED; i++)
    free (__atomic_exchange_n (&slots[i % 64], handed (), __ATOMIC_ACQ_REL));
  return NULL;
}

static void
run_threads (void)
{
  pthread_t threads[4];

  for (int i = 0; i < 4; i++)
    CHECK (pthread_create (&threads[i], NULL, swap_blocks, NULL) == 0);
  for (int i = 0; i < 4; i++)
    pthread_join (threads[i], NULL);
}

static pthread_key_t key;

/* It sets the key again, so that it runs after every other destructor too. */
static void
end_late (void *block)
{
  static __thread int n_rounds;

  free (block);
  if (++n_rounds < 3)
    pthread_setspecific (key, at_thread_exit ());
}

static void *
set_key (void *data)
{
  pthread_setspecific (key, at_thread_exit ());
  return NULL;
}

static __attribute__ ((constructor)) void
before_main (void)
{
  kept = early ();
}

/* There are more threads than lanes. */
static void
run_short_threads (void)
{
  pthread_t thread;

  pthread_key_create (&key, end_late);
  for (int i = 0; i < 4200; i++)
    CHECK (pthread_create (&thread, NULL, set_key, NULL) == 0 && pthread_join (thread, NULL) == 0);
}

static void
run_plugins (void)
{
  for (char **path = words + 2; *path != NULL; path++)
    {
      void *plugin = dlopen (*path, RTLD_NOW);

      CHECK (plugin != NULL);
      puts (((const char *(*) (void) ) dlsym (plugin, "plugin_run")) ());
      dlclose (plugin);
    }
}

static void
run_forks (void)
{
  void *block = in_parent ();

  for (int i = 0; i < 3; i++)
    {
      /* The system call runs no handlers. */
      if ((i == 0 ? syscall (SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork ()) == 0)
        {
          free (block);
          kept = in_child ();
          if (i == 2)
            execl (words[0], words[0], "family", NULL);
          _exit (0);
        }
      wait (NULL);
    }
  kept = block;
}

static void
run_killed (void)
{
  for (int i = 0; i < 10; i++)
    kept = before_kill ();
  raise (SIGKILL);
}

/* More records than there is room for, while the collector is stopped. */
static void
run_unheard (void)
{
  kill (getppid (), SIGSTOP);
  for (int i = 0; i < 1000000; i++)
    free (tiny ());
  kill (getppid (), SIGCONT);
}

static void
run_limited (void)
{
  void *block = in_parent ();

  prlimit (0, RLIMIT_AS, &(struct rlimit){ 256 << 20, 256 << 20 }, NULL);
  free (block);
}

static void
run_mixture (void)
{
  for (int i = 0; i < 20000; i++)
    {
      for (int j = 0; j < 50; j++)
        free (tiny ());
      free (empty ());
      kept = medium ();
      free (large ());
      free (after_large ());
    }
}

static void
run_mappings (void)
{
  size_t page = sysconf (_SC_PAGESIZE);
  char *holed = mapped (10 * page, PROT_READ);

  munmap (holed + 2 * page, 3 * page);
  munmap (mapped (page - 1, PROT_READ), page - 1);
  kept = remapped (mapped (4 * page, PROT_READ), 4 * page);
  kept = mapped (100 * page, PROT_NONE);
  kept = in_parent ();
}

static void
run_reservations (void)
{
  size_t page = sysconf (_SC_PAGESIZE);
  char *arena = remapped (reserved (100 * page), 100 * page), *fixed = mapped (5 * page, PROT_READ);

  opened (arena + page, 4 * page);
  opened (arena + page, 6 * page);
  opened (arena + 299 * page, 1);
  opened (fixed, 5 * page);
  CHECK (mmap (arena, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)
         == arena);
  CHECK (mremap (fixed, 5 * page, 0, 0) == MAP_FAILED);
  puts (duplicated (fixed, 5 * page) != MAP_FAILED ? "duplicated" : "");
}

static void
run_pools (void)
{
  char *arena = in_parent (), name[] = "nodes";

  /* They begin at one address, and each stays apart. */
  pooled (name, arena, 1 << 21);
  pooled ("strings", arena, 1 << 22);
  pooled ("strings", arena + 1, 1 << 23);
  cprof_heap_free ("strings", arena);
  cprof_heap_free ("nodes", arena + 1);
  cprof_heap_free (NULL, NULL);
  /* A block that is not sampled still ends the one at its address. */
  pooled ("reset", arena, 1 << 22);
  cprof_heap_alloc ("reset", arena, 0);
  kept = arena;
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) (void);
  } modes[] = {
    { "reservations", run_reservations },
    { "family", run_family },
    { "threads", run_threads },
    { "short-threads", run_short_threads },
    { "plugins", run_plugins },
    { "forks", run_forks },
    { "killed", run_killed },
    { "unheard", run_unheard },
    { "mixture", run_mixture },
    { "mappings", run_mappings },
    { "limited", run_limited },
    { "pools", run_pools },
    { "spell", workload_spell },
    { "odd-stacks", workload_odd_stacks },
  };

  words = argv;
  for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
    if (strcmp (argv[1], modes[i].name) == 0)
      {
        modes[i].run ();
        return 0;
      }
  return 99;
}
