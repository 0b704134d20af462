/* Stands in for mmap() and its kin, to record the anonymous memory that the program maps itself. */
#include "preload/heap.h"

#include <elf.h>
#include <stdarg.h>
#include <sys/mman.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

CPROF_DECLARE_REAL (mmap);
CPROF_DECLARE_REAL (mprotect);
CPROF_DECLARE_REAL (mremap);
CPROF_DECLARE_REAL (munmap);

/* What the allocator maps is the heap itself. */
#define IS_BY_PROGRAM()                                                                            \
  (!cprof_loaded_object_holds (&cprof_heap_host.allocator,                                         \
                               (uintptr_t) __builtin_return_address (0)))

/* Until then, mprotect() cannot add memory. */
static bool has_reserved;

static uint64_t
whole_pages (uint64_t size)
{
  uint64_t page_size = cprof_host_auxiliary (AT_PAGESZ);

  return (size + page_size - 1) & -page_size;
}

static __attribute__ ((noinline)) void
note_map (const void *address, size_t size, unsigned flags)
{
  CprofHeapThread *thread = cprof_heap_enter ();
  CprofWalkStart start;

  if (thread == NULL)
    return;
  cprof_walk_here (&start);
  cprof_heap_send_block (thread, CPROF_HEAP_MAP, flags, (uintptr_t) address, whole_pages (size),
                         &start);
  cprof_heap_leave (thread);
}

static void
note_range (CprofHeapKind kind, const void *address, size_t size, unsigned flags)
{
  CprofHeapThread *thread = cprof_heap_enter ();

  if (thread == NULL)
    return;
  /* The kernel refuses an address within a page. */
  if (whole_pages ((uintptr_t) address) == (uintptr_t) address)
    cprof_heap_send (thread, kind, flags, (uint64_t[]){ (uintptr_t) address, whole_pages (size) },
                     2);
  cprof_heap_leave (thread);
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT void *
mmap64 (void *wish, size_t size, int protection, int flags, int fd, off64_t offset)
{
  void *address;

  if ((flags & MAP_FIXED) && protection == PROT_NONE)
    cprof_walk_forget_readable ();
  address = CPROF_REAL (mmap) (wish, size, protection, flags, fd, offset);
  if (address == MAP_FAILED || !IS_BY_PROGRAM ())
    return address;
  /* A mapping with no access only reserves addresses. */
  if ((flags & MAP_ANONYMOUS) && protection != PROT_NONE)
    note_map (address, size, 0);
  else if (flags & MAP_ANONYMOUS)
    {
      __atomic_store_n (&has_reserved, true, __ATOMIC_RELAXED);
      note_range (CPROF_HEAP_RESERVE, address, size, 0);
    }
  else if (flags & MAP_FIXED)
    note_range (CPROF_HEAP_UNMAP, address, size, 0);
  return address;
}

/* With 64-bit offsets the header gives mmap() the symbol above, so the plain one needs a label. */
CPROF_EXPORT void *cprof_plain_mmap (void *wish, size_t size, int protection, int flags, int fd,
                                     off64_t offset) __asm__("mmap")
    __attribute__ ((alias ("mmap64"), nothrow, leaf));

CPROF_EXPORT int
munmap (void *address, size_t size)
{
  if (IS_BY_PROGRAM ())
    note_range (CPROF_HEAP_UNMAP, address, size, 0);
  return CPROF_REAL (munmap) (address, size);
}

CPROF_EXPORT void *
mremap (void *old, size_t old_size, size_t size, int flags, ...)
{
  void *address;
  va_list rest;

  /* Another thread may get the old addresses before this returns. */
  if (IS_BY_PROGRAM ())
    note_range (CPROF_HEAP_MOVE, old, old_size, 0);
  va_start (rest, flags);
  address = CPROF_REAL (mremap) (old, old_size, size, flags,
                                 flags & ~MREMAP_MAYMOVE ? va_arg (rest, void *) : NULL);
  va_end (rest);
  if (address != MAP_FAILED && IS_BY_PROGRAM ())
    {
      if (!(flags & MREMAP_DONTUNMAP))
        note_range (CPROF_HEAP_UNMAP, old, old_size, CPROF_HEAP_IS_MOVED);
      note_map (address, size, CPROF_HEAP_IS_MOVED);
    }
  return address;
}

CPROF_EXPORT int
mprotect (void *address, size_t size, int protection)
{
  int result;

  /* A fiber may get its stack, and a guard page, from within the thread's own. */
  if (!(protection & PROT_READ))
    cprof_walk_forget_readable ();
  result = CPROF_REAL (mprotect) (address, size, protection);
  if (result == 0 && protection != PROT_NONE && __atomic_load_n (&has_reserved, __ATOMIC_RELAXED)
      && IS_BY_PROGRAM ())
    note_map (address, size, CPROF_HEAP_IS_OPENED);
  return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
