/* Passes the blocks of a program's own pools to the library that `cprof record --heap` preloads. */
#include "cprof.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

static void (*note_alloc) (const char *pool, const void *pointer, size_t bytes, const void *caller);
static void (*note_free) (const char *pool, const void *pointer);

/* A weak reference would not do, as linkers resolve those of most programs at once. This runs
 * before the program's own constructors. */
static __attribute__ ((constructor (101))) void
find_hooks (void)
{
  int saved_errno = errno;

  if (getenv ("LD_PRELOAD") == NULL)
    return;
  note_free = dlsym (RTLD_DEFAULT, "cprof_preloaded_pool_free");
  if (note_free != NULL)
    note_alloc = dlsym (RTLD_DEFAULT, "cprof_preloaded_pool_alloc");
  else
    dlerror ();
  errno = saved_errno;
}

__attribute__ ((noinline)) void
cprof_heap_alloc (const char *pool, const void *pointer, size_t bytes)
{
  if (note_alloc != NULL && pool != NULL && pointer != NULL)
    note_alloc (pool, pointer, bytes, __builtin_return_address (0));
}

void
cprof_heap_free (const char *pool, const void *pointer)
{
  if (note_free != NULL && pool != NULL && pointer != NULL)
    note_free (pool, pointer);
}
