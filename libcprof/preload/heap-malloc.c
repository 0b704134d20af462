/* Stands in for the malloc() family. Each call goes on to the same function of the allocator that
 * the program would have used. */
#include "preload/heap.h"

#include <malloc.h>
#include <stdlib.h>

CPROF_DECLARE_REAL (aligned_alloc);
CPROF_DECLARE_REAL (calloc);
CPROF_DECLARE_REAL (free);
CPROF_DECLARE_REAL (malloc);
CPROF_DECLARE_REAL (memalign);
CPROF_DECLARE_REAL (posix_memalign);
CPROF_DECLARE_REAL (pvalloc);
CPROF_DECLARE_REAL (realloc);
CPROF_DECLARE_REAL (reallocarray);
CPROF_DECLARE_REAL (valloc);

/* A sanitizer's leak check excuses the blocks of the loader, which it tells by the caller. So the
 * functions that the loader uses go on by a tail call. */
#define IS_SANITIZED __builtin_expect (cprof_heap_host.is_sanitized, 0)

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT void *
malloc (size_t size)
{
  if (IS_SANITIZED)
    return CPROF_REAL (malloc) (size);
  return cprof_heap_note_alloc (CPROF_REAL (malloc) (size), size);
}

static __attribute__ ((noinline)) void
free_slowly (void *block)
{
  cprof_heap_note_free (block, 0);
  CPROF_REAL (free) (block);
}

/* Nothing but calls in tail position, so that it needs no frame. */
CPROF_EXPORT void
free (void *block)
{
  void (*real) (void *) = __atomic_load_n (&real_free.address, __ATOMIC_RELAXED);

  if (__builtin_expect (real == NULL || cprof_heap_may_be_sampled ((uintptr_t) block), 0))
    free_slowly (block);
  else
    real (block);
}

CPROF_EXPORT void *
calloc (size_t n, size_t size)
{
  if (IS_SANITIZED)
    return CPROF_REAL (calloc) (n, size);
  return CPROF_HEAP_NOTE_ONCE (CPROF_REAL (calloc) (n, size), n * size);
}

/* The old block is noted first, since another thread may get its address before this returns. */
CPROF_EXPORT void *
realloc (void *old, size_t size)
{
  bool was_recorded;

  if (IS_SANITIZED)
    return CPROF_REAL (realloc) (old, size);
  was_recorded = cprof_heap_note_free (old, CPROF_HEAP_IS_RESIZED);
  return cprof_heap_end_resize (CPROF_HEAP_NOTE_ONCE (CPROF_REAL (realloc) (old, size), size), old,
                                was_recorded, size == 0);
}

CPROF_EXPORT void *
reallocarray (void *old, size_t n, size_t size)
{
  bool was_recorded = cprof_heap_note_free (old, CPROF_HEAP_IS_RESIZED);

  return cprof_heap_end_resize (
      CPROF_HEAP_NOTE_ONCE (CPROF_REAL (reallocarray) (old, n, size), n * size), old, was_recorded,
      n == 0 || size == 0);
}

CPROF_EXPORT void *
aligned_alloc (size_t alignment, size_t size)
{
  return CPROF_HEAP_NOTE_ONCE (CPROF_REAL (aligned_alloc) (alignment, size), size);
}

CPROF_EXPORT void *
memalign (size_t alignment, size_t size)
{
  return CPROF_HEAP_NOTE_ONCE (CPROF_REAL (memalign) (alignment, size), size);
}

CPROF_EXPORT int
posix_memalign (void **block, size_t alignment, size_t size)
{
  int result;

  CPROF_HEAP_NOTE_ONCE (
      (result = CPROF_REAL (posix_memalign) (block, alignment, size)) == 0 ? *block : NULL, size);
  return result;
}

CPROF_EXPORT void *
valloc (size_t size)
{
  return CPROF_HEAP_NOTE_ONCE (CPROF_REAL (valloc) (size), size);
}

CPROF_EXPORT void *
pvalloc (size_t size)
{
  return CPROF_HEAP_NOTE_ONCE (CPROF_REAL (pvalloc) (size), size);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
